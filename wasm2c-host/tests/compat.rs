//! The released interface, used as an outside program would use it.

#![expect(deprecated, reason = "these are the tests of the deprecated functions")]

use std::{fs, process::Command};

use engine_hosts::{Route, releases};
use harness::Host;
use toolbox::Cache;
use wasm2c_host::{Library, Standalone, Step, Tuning, Wasm2c};

const EXITS_WITH_7: &str = r#"(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
    (memory (export "memory") 1) (func (export "_start") (call $exit (i32.const 7)))"#;

fn route(cache: &Cache) -> Route {
    Route::to(releases("wasm2c").last().unwrap(), cache)
}

#[test]
fn a_tuning_and_a_route_make_a_host() {
    let cache = Cache::from_env().unwrap();
    assert_eq!(Wasm2c::new(Tuning::Without(Step::Segue), route(&cache)).name(), "wasm2c-no-segue");
    assert_eq!(Wasm2c::new(Tuning::Stock, route(&cache)).release().unwrap().year, Some(2026));
}

#[test]
fn a_standalone_executable_runs() {
    let (cache, folder) = (Cache::from_env().unwrap(), tempfile::tempdir().unwrap());
    let (module, output) = (folder.path().join("exits.wasm"), folder.path().join("exits"));
    fs::write(&module, wat::parse_str(EXITS_WITH_7).unwrap()).unwrap();
    let standalone = Standalone { tuning: Tuning::Tuned, cpu: "native", route: route(&cache) };
    standalone.write(&module, &output, &cache).unwrap();
    assert_eq!(Command::new(output).status().unwrap().code(), Some(7));
}

#[test]
fn a_library_is_built() {
    let (cache, module) = (Cache::from_env().unwrap(), wat::parse_str("(module)").unwrap());
    let embedding = "#include \"module.h\"\nvoid guest_trapped(wasm_rt_trap_t trap) { __builtin_trap(); }\n";
    let library =
        Library::build(&module, embedding, Tuning::Stock, &route(&cache), "a test", &cache).unwrap();
    assert!(fs::read(library.path).unwrap().starts_with(b"\x7fELF"));
}
