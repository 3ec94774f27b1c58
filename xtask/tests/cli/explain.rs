//! `explain` on real hosts. The rules for causes are tested in the crate `explain`, on profiles that hold no noise.

use std::fs;

use serde_json::Value;

use crate::support::{Sandbox, rows, texts};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("planted.c"), include_str!("../planted/planted.c")).unwrap();
    sandbox
}

fn function<'a>(row: &'a Value, name: &str) -> &'a Value {
    let functions = row["functions"].as_array().unwrap();
    functions
        .iter()
        .find(|function| function["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {row:#}"))
}

#[test]
fn every_host_names_its_functions_and_the_run_is_stored() {
    let sandbox = sandbox();
    let hosts = "--hosts wasmtime,wasm2c-tuned,node --no-remedies";
    let printed = sandbox.json(&format!("explain --source planted.c {hosts} --out run -- library 200"), 0);
    assert_eq!(texts(rows(&printed), "host"), ["wasmtime", "wasm2c-tuned", "node"]);
    for row in rows(&printed) {
        // clang inlines all of these into one function of wasm2c's.
        for name in ["first", "second", "third", "planted_library"] {
            let times = ["native_ns", "wasm_ns"].map(|side| function(row, name)[side].as_f64().unwrap());
            assert!(times.iter().all(|&ns| ns > 0.0), "{name} on {}", row["id"]);
        }
        assert!(
            texts(function(row, "planted_library")["helpers"].as_array().unwrap(), "name").contains(&"fma")
        );
    }

    assert_eq!(sandbox.json("report run", 0), printed);
    assert!(fs::read_to_string(sandbox.path("run/report.html")).unwrap().contains("wasmgap explain"));
    sandbox.run("report run --speedscope flames.json", 0);
    let flames: Value = serde_json::from_slice(&fs::read(sandbox.path("flames.json")).unwrap()).unwrap();
    assert_eq!(flames["profiles"].as_array().unwrap().len(), 4);
    assert!(texts(flames["shared"]["frames"].as_array().unwrap(), "name").contains(&"planted_library"));

    let profiles = fs::read_to_string(sandbox.path("run/profiles.json")).unwrap();
    fs::write(sandbox.path("run/profiles.json"), profiles.replace("\"frames\":[0", "\"frames\":[99999"))
        .unwrap();
    assert!(sandbox.error("report run").contains("profiles.json is damaged"));
}

#[test]
fn a_stripped_module_gets_its_own_indices_and_is_set_against_another_host() {
    let sandbox = Sandbox::new();
    // The timer adds imports, which shift every index.
    let module = r#"(module (memory (export "memory") 1)
        (func (export "_start") (i32.store (i32.const 0) (call 1 (i32.const 40000000))))
        (func (param i32) (result i32) (local i32)
          (loop (local.set 1 (i32.mul (i32.xor (local.get 1) (local.get 0)) (i32.const 2654435761)))
            (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
          (local.get 1)))"#;
    fs::write(sandbox.path("m.wasm"), wat::parse_str(module).unwrap()).unwrap();
    let printed = sandbox.json("explain --module m.wasm --no-remedies", 0);
    let [row] = rows(&printed) else { panic!("{printed:#}") };
    assert!(function(row, "func[1]")["native_ns"].as_f64().unwrap() > 0.0);
    assert_ne!(row["id"], row["reference"]);
    assert!(printed["warnings"].to_string().contains("--strip-all"), "{printed:#}");
}

#[test]
fn an_interpreter_is_refused_as_one() {
    let sandbox = Sandbox::new();
    let module = r#"(module (memory (export "memory") 1) (func (export "_start") (local i32)
        (loop (br_if 0 (i32.ne (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 20000000))))))"#;
    fs::write(sandbox.path("m.wasm"), wat::parse_str(module).unwrap()).unwrap();
    let printed = sandbox.json("explain --module m.wasm --hosts wasmtime,wasmtime-pulley --no-remedies", 1);
    let pulley = rows(&printed).iter().find(|row| row["host"] == "wasmtime-pulley").unwrap();
    assert!(pulley["reason"].as_str().unwrap().contains("is an interpreter"), "{printed:#}");
}

#[test]
fn a_warm_node_worker_names_its_optimised_code() {
    let sandbox = Sandbox::new();
    let module = r#"(module (func $mix (export "mix") (param i32) (result i32) (local i32)
        (loop (local.set 1 (i32.mul (i32.xor (local.get 1) (local.get 0)) (i32.const 2654435761)))
          (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
        (local.get 1)))"#;
    fs::write(sandbox.path("m.wasm"), wat::parse_str(module).unwrap()).unwrap();
    let printed =
        sandbox.json("explain --module m.wasm --invoke mix(10000) --hosts node,wasmtime --no-remedies", 0);
    assert!(rows(&printed)[0]["attributed"].as_f64().unwrap() > 0.9, "{printed:#}");
    assert!(!printed.to_string().contains("wasmgap_driver"), "{printed:#}");

    let files = fs::read_dir(sandbox.path(".")).unwrap().map(|file| file.unwrap().file_name());
    let mut files = Vec::from_iter(files);
    files.sort();
    assert_eq!(files, ["m.wasm", "wasmgap-runs"]);
}

#[test]
fn an_interrupted_explain_is_to_be_run_again_and_not_resumed() {
    let sandbox = Sandbox::new();
    sandbox.copy_explained_run();
    fs::remove_file(sandbox.path("run/profiles.json.gz")).unwrap();
    fs::write(sandbox.path("run/samples.jsonl"), "").unwrap();
    let report = sandbox.command("report run").output().unwrap();
    let report = String::from_utf8([report.stdout, report.stderr].concat()).unwrap();
    for said in [report, sandbox.error("bench --resume run")] {
        assert!(said.contains("run `explain` again") && !said.contains("--resume"), "{said}");
    }
}

#[test]
fn what_is_for_bench_alone_is_refused() {
    assert!(Sandbox::new().error("explain --protocol article").contains("are for `bench`"));
}
