//! `bench --go`, with the real Go. No assertion depends on a time.

use std::{fs, process::Command};

use harness::{Host, Program, Target};
use native_host::Native;
use toolbox::Cache;

use crate::support::{Sandbox, expect_status, rows, texts};

const BENCH: &str = "bench --hosts wasmtime --processes 3";
/// It prints each file that it is given. It avoids `fmt`, which takes long to compile.
const CAT: &str = r#"package main

import "os"

func main() {
	for _, name := range os.Args[1:] {
		text, err := os.ReadFile(name)
		if err != nil {
			panic(err)
		}
		os.Stdout.Write(text)
	}
}
"#;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    let files = [
        ("go.mod", "module example\n\ngo 1.21\n"),
        ("library.go", "package example\n"),
        ("cat/main.go", CAT),
        ("cat/data/in.txt", "inner\n"),
        ("data/in.txt", "outer\n"),
        ("wasmgap.toml", "[programs.cat]\ngo = 'cat'\n[programs.c]\nbuild = 'make'\noutput = 'c'\n"),
    ];
    for (name, text) in files {
        fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
        fs::write(sandbox.path(name), text).unwrap();
    }
    sandbox
}

fn git(sandbox: &Sandbox, words: &str) -> Vec<u8> {
    let mut command = Command::new("git");
    command.current_dir(sandbox.path(".")).env("GIT_CONFIG_GLOBAL", "/dev/null");
    expect_status(command.args(["-c", "user.name=t", "-c", "user.email=t@t"]).args(words.split(' ')), 0)
        .stdout
}

#[test]
fn a_package_reads_its_folders_by_relative_paths_and_stays_as_it_was() {
    let sandbox = project();
    ["init", "add .", "commit -m base"].into_iter().for_each(|words| _ = git(&sandbox, words));
    let report = sandbox.json(&format!("{BENCH} --go cat --dir data -- data/in.txt"), 0);
    assert_eq!(texts(rows(&report), "variant"), ["native", "as-given"]);
    assert_eq!(texts(rows(&report), "status"), ["ok", "ok"]);
    let mut from_below =
        sandbox.command(&format!("{BENCH} --go main.go --dir . --dir ../data -- data/in.txt ../data/in.txt"));
    expect_status(from_below.current_dir(sandbox.path("cat")), 0);
    assert_eq!(git(&sandbox, "status --porcelain"), b"");

    fs::write(sandbox.path("cat/main.go"), CAT.replace("panic(err)", "panic(name)")).unwrap();
    let report = sandbox.json(&format!("{BENCH} --program cat --against HEAD"), 0);
    assert_eq!(texts(rows(&report), "build"), ["base", "head", "base", "head"]);
    assert_ne!(rows(&report)[2]["module_sha256"], rows(&report)[3]["module_sha256"]);
}

#[test]
fn the_native_program_has_one_core_as_the_module_does() {
    let sandbox = Sandbox::new();
    let main = "package main\nimport \"runtime\"\nfunc main() { println(runtime.GOMAXPROCS(0)) }\n";
    fs::write(sandbox.path("p.go"), main).unwrap();
    let cache = Cache::from_env().unwrap();
    let cores = |program: &Program| {
        let mut command = Native::Full.prepare(program, &cache).unwrap().launch.command();
        String::from_utf8(expect_status(&mut command, 0).stderr).unwrap()
    };
    let mut native = sandbox.build("go = 'p.go'", &[], Target::Native).program;
    assert_eq!(cores(&native), "1\n");
    native.invocation.environment.push(("GOMAXPROCS".to_owned(), "3".to_owned()));
    assert_eq!(cores(&native), "3\n");

    let module = sandbox.build("go = 'p.go'", &[], Target::Given).instrumented.unwrap().original;
    fs::write(sandbox.path("p.wasm"), module).unwrap();
    fs::copy(&native.path, sandbox.path("p")).unwrap();
    fs::write(sandbox.path("p.stderr.expected"), "1\n").unwrap();
    let report = sandbox.json(&format!("{BENCH} --module p.wasm --native p"), 0);
    assert_eq!(texts(rows(&report), "status"), ["ok", "ok"]);
}

#[test]
fn mistakes_are_named() {
    let sandbox = project();
    let mistakes = [
        ("--go nowhere", "no folder or .go file"),
        ("--go .", "not a main package"),
        ("--go cat --variants simd", "none of the variants"),
        ("--program all", "measure `--program cat` by itself"),
    ];
    for (flags, expected) in mistakes {
        sandbox.expect_error(&format!("{BENCH} {flags}"), expected);
    }
}
