//! `wasmgap rewrite`, from the command line.

use std::{
    fs::{self, File},
    os::unix::fs::{PermissionsExt, symlink},
};

use serde_json::json;
use toolbox::{Cache, Zig};

use crate::support::{Sandbox, expect_status, texts};

const WIDE: &str = r#"(module (@custom ".debug_<b>|" "")
    (func (param i64) (result i64) local.get 0 local.get 0 i64.mul_wide_u i64.xor))"#;
const LOWER: &str = "rewrite in.wasm -o out.wasm --lower-wide";

fn sandbox(input: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("in.wasm"), input).unwrap();
    sandbox
}

fn stdout(sandbox: &Sandbox, words: &str) -> String {
    String::from_utf8(sandbox.run(words, 0).stdout).unwrap()
}

fn files(sandbox: &Sandbox) -> usize {
    fs::read_dir(sandbox.path("")).unwrap().count()
}

#[test]
fn what_zig_compiles_is_raised_though_stripped() {
    let sandbox = Sandbox::new();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rewrite/multiply.c");
    let mut zig = Zig::install(&Cache::from_env().unwrap()).unwrap().command("cc", &sandbox.path(""));
    zig.args(["-target", "wasm32-freestanding", "-O2", "-s", "-Wl,--no-entry", "-o", "in.wasm", source]);
    expect_status(&mut zig, 0);

    let report = sandbox.json("rewrite in.wasm -o out.wasm --raise-wide", 0);
    let changes = report["changes"].as_array().unwrap();
    assert_eq!(texts(changes, "change")[..2], ["raised", "inlined"]);
    assert_eq!(changes[1]["count"], 3);
    let opcodes = &sandbox.json("features out.wasm", 0)["modules"][0]["opcodes"];
    assert_eq!([&opcodes["i64.mul_wide_u"], &opcodes["i64.mul_wide_s"]], [3, 1]);
}

#[test]
fn changes_are_reported_in_each_format() {
    let input = wat::parse_str(WIDE).unwrap();
    let sandbox = sandbox(&input);
    let report = sandbox.json(LOWER, 0);
    let expected = json!({
        "format_version": 1, "rewrite": "lower-wide", "input": "in.wasm", "output": "out.wasm",
        "input_bytes": input.len(), "output_bytes": fs::read(sandbox.path("out.wasm")).unwrap().len(),
        "changed": true,
        "changes": [
            {"change": "lowered", "subject": "i64.mul_wide_u", "count": 1, "detail": "now plain instructions"},
            {"change": "dropped", "subject": ".debug_<b>|", "count": 1, "detail": "DWARF for the old code"},
        ],
    });
    assert_eq!(report, expected);
    sandbox.run("features out.wasm --allow mvp", 0);

    assert!(stdout(&sandbox, LOWER).starts_with("Wrote out.wasm ("));
    let csv = stdout(&sandbox, &format!("{LOWER} --format csv"));
    assert!(csv.starts_with("change,subject,count,detail\nlowered,i64.mul_wide_u,1,"), "{csv}");
    let markdown = stdout(&sandbox, &format!("{LOWER} --format markdown"));
    assert!(markdown.contains("| dropped") && !markdown.contains("<b>|"), "{markdown}");
    assert_eq!(files(&sandbox), 2);
}

#[test]
fn a_module_with_nothing_to_change_is_copied_and_that_is_said() {
    let input = wat::parse_str(WIDE).unwrap();
    let sandbox = sandbox(&input);
    let raise = "rewrite in.wasm -o out.wasm --raise-wide";
    assert!(stdout(&sandbox, raise).ends_with("out.wasm is in.wasm, byte for byte.\n"));
    assert_eq!(fs::read(sandbox.path("out.wasm")).unwrap(), input);
    assert_eq!(sandbox.json(raise, 0)["changed"], false);
    assert!(sandbox.run(&format!("{raise} --format csv"), 0).stderr.starts_with(b"Nothing to change"));
}

#[test]
fn text_and_standard_input_are_taken() {
    let sandbox = sandbox(WIDE);
    let mut command = sandbox.command("rewrite - -o out.wasm --raise-wide");
    let output = expect_status(command.stdin(File::open(sandbox.path("in.wasm")).unwrap()), 0);
    assert!(output.stdout.ends_with(b"assembled.\n"));
    assert_eq!(fs::read(sandbox.path("out.wasm")).unwrap(), wat::parse_str(WIDE).unwrap());
}

#[test]
fn bad_input_is_named_and_leaves_the_old_output() {
    let whole = wat::parse_str(WIDE).unwrap();
    let cases: [(&[u8], &str); 6] = [
        (b"", "empty"),
        (b"\x1f\x8b", "gzip"),
        (&whole[..12], "truncated"),
        (b"(module (func i64.add128))", "invalid WebAssembly under"),
        (b"(module (fnuc))", "invalid WebAssembly text"),
        (b"(component)", "component"),
    ];
    for (input, cause) in cases {
        let sandbox = sandbox(input);
        fs::write(sandbox.path("out.wasm"), "old").unwrap();
        let error = sandbox.error(LOWER);
        assert!(error.starts_with("error: in.wasm: ") && error.contains(cause), "{error}");
        assert_eq!((error.lines().count(), files(&sandbox)), (1, 2));
        assert_eq!(fs::read(sandbox.path("out.wasm")).unwrap(), b"old");
    }
}

#[test]
fn bad_usage_and_bad_outputs_lose_nothing() {
    let sandbox = sandbox(WIDE);
    symlink("in.wasm", sandbox.path("soft")).unwrap();
    fs::hard_link(sandbox.path("in.wasm"), sandbox.path("hard")).unwrap();
    fs::write(sandbox.path("locked"), "old").unwrap();
    fs::set_permissions(sandbox.path("locked"), PermissionsExt::from_mode(0o444)).unwrap();
    for (words, cause) in [
        ("in.wasm -o ./in.wasm --lower-wide", "it is the input"),
        ("in.wasm -o soft --lower-wide", "it is the input"),
        ("in.wasm -o hard --lower-wide", "it is the input"),
        ("in.wasm -o locked --lower-wide", "read-only"),
        ("in.wasm -o . --lower-wide", "folder"),
        ("in.wasm -o - --lower-wide", "standard output"),
        ("in.wasm -o absent/out --lower-wide", "absent/out: cannot write it"),
        ("in.wasm -o absent/ --lower-wide", "absent/: cannot write it"),
        ("absent -o out --lower-wide", "absent: cannot open it"),
        (". -o out --lower-wide", "folder"),
        ("in.wasm -o out", "--raise-wide"),
        ("in.wasm -o out --lower-wide --raise-wide", "cannot be used with"),
    ] {
        let error = sandbox.error(&format!("rewrite {words}"));
        assert!(error.contains(cause), "{words}: {error}");
    }
    assert_eq!(fs::read_to_string(sandbox.path("in.wasm")).unwrap(), WIDE);
    assert_eq!(files(&sandbox), 4);
}

#[test]
fn an_output_that_is_a_link_stays_one() {
    let sandbox = sandbox(WIDE);
    symlink("target", sandbox.path("out.wasm")).unwrap();
    for _target_is in ["absent", "present"] {
        sandbox.run(LOWER, 0);
        assert!(sandbox.path("out.wasm").is_symlink());
        assert!(fs::read(sandbox.path("target")).unwrap().starts_with(b"\0asm"));
        fs::write(sandbox.path("target"), "\0asm, but older").unwrap();
    }
}
