//! No output flag loses a file.

use std::{fs, os::unix::fs::symlink};

use crate::support::Sandbox;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_explained_run();
    fs::write(sandbox.path("m.wasm"), wat::parse_str(r#"(module (func (export "_start")))"#).unwrap())
        .unwrap();
    sandbox
}

#[test]
fn a_file_that_holds_something_else_is_kept() {
    let sandbox = sandbox();
    symlink("mine", sandbox.path("link")).unwrap();
    for (words, file, contents) in [
        ("report run --speedscope mine", "mine", r#"{"my": "only copy"}"#),
        ("report run --speedscope link", "mine", "my only copy"),
        ("report run --html mine", "mine", "<project>my only copy</project>"),
        ("report run --html page.html", "page-gap.svg", "<svg>my only copy</svg>"),
        ("rewrite m.wasm --lower-wide -o mine", "mine", "(module (; my only copy ;))"),
        ("wasm2c m.wasm -o mine", "mine", "my only copy"),
        ("wasm2c m.wasm -o app --train --profile mine", "mine", "my only copy"),
        ("wasm2c m.wasm -o mine --train -- mine", "mine", "\x7fELF, which the module reads"),
    ] {
        fs::write(sandbox.path(file), contents).unwrap();
        sandbox.expect_error(words, "would be lost");
        assert_eq!(fs::read_to_string(sandbox.path(file)).unwrap(), contents, "{words}");
    }
}

#[test]
fn a_stored_run_still_reads_the_same() {
    let sandbox = sandbox();
    let before = sandbox.json("report run", 0);
    for flag in ["report run --speedscope", "report run --html", "rewrite m.wasm --lower-wide -o"] {
        // This run is compressed, so its plain files do not exist. They would be read if they did.
        for file in ["run.json", "profiles.json.gz", "profiles.json", "samples.jsonl"] {
            sandbox.expect_error(&format!("{flag} run/{file}"), "a stored run is read from that file");
        }
    }
    assert_eq!(sandbox.json("report run", 0), before);
}

#[test]
fn an_empty_file_and_an_earlier_output_are_replaced() {
    let sandbox = sandbox();
    for flag in ["report run --speedscope", "report run --html", "rewrite m.wasm --lower-wide -o"] {
        fs::write(sandbox.path("out"), "").unwrap();
        sandbox.run(&format!("{flag} out"), 0);
        sandbox.run(&format!("{flag} out"), 0);
        assert_ne!(fs::read(sandbox.path("out")).unwrap(), b"");
    }
}
