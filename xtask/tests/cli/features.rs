//! `features`, as a user runs it.

use std::{fs, io::Read, path::Path};

use assert_cmd::Command;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};
use tempfile::TempDir;

const APP: &str = r#"(module
  (@producers (language "C11" "") (processed-by "clang" "22.1.8"))
  (memory 1 1 shared)
  (func $_ZN2fe3mulEyy (param i64 i64) (result i64)
    (i64.add128 (i64.mul_wide_u (local.get 0) (local.get 1)) (i64.const 1) (i64.const 0)) drop)
  (func $clear (memory.fill (i32.const 0) (i32.const 0) (i32.const 8)))
  (@custom "target_features" "\03+\07atomics+\0fbulk-memory-opt+\07simd128"))"#;
const PLAIN: &str = "(module (func))";

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    fn paths(&self) -> Value {
        self.json()["modules"].as_array().unwrap().iter().map(|module| module["path"].clone()).collect()
    }
}

/// A folder with `app.wasm` and `plain.wat`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("app.wasm", wat::parse_str(APP).unwrap());
        folder.write("plain.wat", PLAIN);
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn features(&self, arguments: &str) -> Outcome {
        features_in(self.0.path(), arguments, b"")
    }
}

fn features_in(folder: &Path, arguments: &str, stdin: &[u8]) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wasmgap"));
    // The user's own cache may remember probes, which would join the report.
    command.env("WASMGAP_CACHE", folder.join("no-cache"));
    command.current_dir(folder).arg("features").args(arguments.split(' ')).write_stdin(stdin);
    let output = command.output().unwrap();
    Outcome {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[test]
fn the_stored_cases_give_their_expected_answers() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/feature-cases");
    let expected = fs::read_to_string(cases.join("expected.json")).unwrap();
    let expected: serde_json::Map<String, Value> = serde_json::from_str(&expected).unwrap();
    assert!(!expected.is_empty());
    for (file, case) in expected {
        let report = features_in(&cases, &format!("{file} --format json"), b"").json();
        assert_eq!(report["modules"][0]["required"], case["required"], "{file}");
    }
}

#[test]
fn one_module_is_shown_in_full_in_each_format() {
    let folder = Folder::new();
    for format in ["table", "markdown", "csv", "json"] {
        let outcome = folder.features(&format!("app.wasm --format {format}"));
        assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
        insta::assert_snapshot!(format, outcome.stdout);
    }
}

#[test]
fn several_files_give_one_table() {
    insta::assert_snapshot!("comparison", Folder::new().features("app.wasm plain.wat").stdout);
}

#[test]
fn rare_mvp_opcodes_are_shown_on_request() {
    let folder = Folder::new();
    let operators = ["add", "sub", "mul", "and", "or", "xor", "shl", "eq", "ne", "rotl", "rotr"];
    let code = operators.map(|name| format!("i32.{name} ")).concat();
    folder.write("many.wat", format!("(module (func unreachable {code} drop))"));
    assert!(folder.features("many.wat").stdout.contains("--all-opcodes shows 4 more"));
    assert_eq!(folder.features("many.wat --all-opcodes").stdout.matches("i32.").count(), operators.len());
}

#[test]
fn both_encodings_of_select_count_under_one_name() {
    let folder = Folder::new();
    folder.write("select.wat", "(module (func unreachable select select (result i32) drop))");
    assert_eq!(folder.features("select.wat --format json").json()["modules"][0]["opcodes"]["select"], 2);
}

#[test]
fn allow_says_what_where_and_which_flag() {
    let folder = Folder::new();
    let refused = folder.features("app.wasm --allow wasm1+threads");
    assert_eq!(refused.status, 1);
    insta::assert_snapshot!("allow", refused.stderr);
    assert_eq!(folder.features("app.wasm --allow LIME1+wide_arithmetic --allow threads").status, 0);
    assert_eq!(folder.features("app.wasm --allow bulk-memory,wide,atomics").status, 0);
    assert_eq!(folder.features("plain.wat --allow mvp").status, 0);
}

#[test]
fn require_is_not_met_by_a_declaration() {
    let folder = Folder::new();
    assert_eq!(folder.features("app.wasm --require wide_arithmetic,bulk-memory-opt").status, 0);
    let refused = folder.features("app.wasm --require simd --format json");
    assert_eq!((refused.status, &refused.json()["refusals"][0]["feature"]), (1, &json!("simd128")));
    assert!(refused.stderr.contains("it is declared"), "{}", refused.stderr);

    let without_instructions = folder.features("app.wasm --require threads");
    assert_eq!(without_instructions.status, 0);
    assert!(without_instructions.stderr.contains("no instruction uses atomics, only shared memory"));
}

#[test]
fn an_unknown_feature_is_bad_usage_and_lists_the_known() {
    let outcome = Folder::new().features("app.wasm --allow lime1+smid");
    assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""));
    assert!(["--allow", "smid", "simd128", "wasm2"].iter().all(|word| outcome.stderr.contains(word)));
}

#[test]
fn folders_components_and_standard_input_are_read() {
    let folder = Folder::new();
    folder.write("dist/notes.txt", "not a module");
    folder.write("dist/sub/b.wat", "(component (core module) (core module (func return_call 0)))");
    folder.write("dist/a.wasm", wat::parse_str(PLAIN).unwrap());
    let outcome = features_in(folder.0.path(), "dist - --format json", PLAIN.as_bytes());
    assert_eq!(outcome.paths(), json!(["dist/a.wasm", "dist/sub/b.wat#0", "dist/sub/b.wat#1", "-"]));
    assert_eq!(folder.features("dist/sub/b.wat --require tail-call").status, 0);
    assert_eq!(folder.features("dist/sub/b.wat --allow wasm2").status, 1);
}

const SIMD: &str = "(module (func (local v128)))";
const SIMD_IN_BROTLI: &[u8] = include_bytes!("../fixtures/simd.wasm.br");

fn gzip(contents: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    flate2::read::GzEncoder::new(contents, Default::default()).read_to_end(&mut packed).unwrap();
    packed
}

fn zstd(contents: &[u8]) -> Vec<u8> {
    compress_to_vec(contents, CompressionLevel::Fastest)
}

#[test]
fn a_folders_modules_are_found_by_content_and_decompressed() {
    let folder = Folder::new();
    let simd = wat::parse_str(SIMD).unwrap();
    // The first eight bytes alone are a valid module that needs nothing.
    let (header, rest) = simd.split_at(8);
    let frame_to_skip = b"\x50\x2a\x4d\x18\x01\0\0\0x".to_vec();
    let modules = [
        ("dist/a", simd.clone()),
        ("dist/b.txt", format!(";; A comment.\n{SIMD}").into_bytes()),
        ("dist/c.data", SIMD_IN_BROTLI.to_vec()),
        ("dist/d.wasm", [gzip(header), gzip(rest)].concat()),
        ("dist/e.bin", [frame_to_skip, zstd(header), zstd(rest)].concat()),
        ("dist/f.gz", gzip(SIMD.as_bytes())),
    ];
    for (name, contents) in &modules {
        folder.write(name, contents);
        assert_eq!(folder.features(&format!("{name} --require simd")).status, 0, "{name}");
    }
    folder.write("dist/glue.wasm.js", "(module => module.run())(this)");
    folder.write("dist/glue.js.gz", gzip(b"(function () {})()"));
    folder.write("dist/empty", "");

    let outcome = folder.features("dist --allow lime1 --format json");
    assert_eq!((outcome.status, outcome.paths()), (1, json!(modules.map(|(name, _)| name))));
    assert_eq!(outcome.json()["refusals"].as_array().unwrap().len(), 6);
}

#[test]
fn what_claims_to_be_a_module_and_cannot_be_read_fails_a_gate() {
    let module = wat::parse_str(APP).unwrap();
    let (in_gzip, mut in_zstd) = (gzip(&module), zstd(&module));
    *in_zstd.last_mut().unwrap() ^= 1;
    let cases: [(&str, &[u8], &str); 6] = [
        ("cut", &module[..40], "truncated"),
        ("cut.gz", &in_gzip[..in_gzip.len() - 4], "as gzip"),
        ("cut.wasm.br", &SIMD_IN_BROTLI[..SIMD_IN_BROTLI.len() - 4], "Brotli"),
        ("changed.wasm.zst", &in_zstd, "wrong checksum"),
        ("other.wasm.xz", b"\xfd7zXZ\0", "compressed with xz"),
        ("page.WASM.gz", &gzip(b"<html>"), "an HTML or XML page"),
    ];
    for (name, contents, cause) in cases {
        let folder = Folder::new();
        folder.write("dist/plain.wat", PLAIN);
        folder.write(&format!("dist/{name}"), contents);
        let Outcome { status, stderr, .. } = folder.features("dist --allow mvp");
        assert!(status == 2 && stderr.contains(name) && stderr.contains(cause), "{name}: {stderr}");
    }
}

#[test]
fn one_component_is_not_told_to_name_one_file() {
    let folder = Folder::new();
    folder.write("two.wat", "(component (core module) (core module (func return_call 0)))");
    assert!(!folder.features("two.wat").stdout.contains("Name one file"));
    assert!(folder.features("two.wat plain.wat").stdout.contains("Name one file"));
}

#[test]
fn json_keeps_a_files_name_but_not_its_raw_control_characters() {
    let folder = Folder::new();
    folder.write("a\u{9b}2J.wat", PLAIN);
    let outcome = folder.features("a\u{9b}2J.wat --format json");
    assert!(!outcome.stdout.contains('\u{9b}'));
    assert_eq!(outcome.paths(), json!(["a\u{9b}2J.wat"]));
}

#[test]
fn each_bad_file_gets_one_line_and_the_others_are_still_reported() {
    let folder = Folder::new();
    let app = wat::parse_str(APP).unwrap();
    folder.write("empty.wasm", "");
    folder.write("header.wasm", &app[..3]);
    folder.write("cut.wasm", &app[..40]);
    folder.write("invalid.wasm", wat::parse_str("(module (func i32.add))").unwrap());
    folder.write("gzip.wasm", b"\x1f\x8b\x08\0");
    folder.write("page.wasm", "\n<!DOCTYPE html><title>404</title>");
    folder.write("lfs.wasm", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n");
    folder.write("noise.wasm", b"\xcf\xff\x01");
    folder.write("typo.wat", "(module\n  (func i32.ad))");
    folder.write("bare/notes.txt", "");
    fs::File::create(folder.0.path().join("huge.wasm")).unwrap().set_len((2 << 30) + 1).unwrap();

    let outcome = folder.features(
        "empty.wasm header.wasm cut.wasm invalid.wasm gzip.wasm page.wasm lfs.wasm noise.wasm typo.wat \
         bare huge.wasm absent.wasm plain.wat --format json",
    );
    assert_eq!((outcome.status, outcome.paths()), (2, json!(["plain.wat"])));
    assert_eq!(outcome.json()["errors"].as_array().unwrap().len(), outcome.stderr.lines().count());
    insta::assert_snapshot!("bad_input", outcome.stderr);
    assert_eq!(folder.features("empty.wasm app.wasm --allow mvp").status, 2);
}

#[test]
fn names_put_no_control_character_on_the_terminal() {
    let folder = Folder::new();
    let name = r#""a\1b[2J\u{9b}\u{202e}\0d\7f""#;
    folder.write(
        "names.wat",
        format!(
            r#"(module (@producers (language {name} {name})) (@custom "target_features" "\01+\02\c2\9b")
                 (global (export {name}) (mut i32) (i32.const 0)) (func (@name {name}) return_call 0))"#
        ),
    );
    folder.write("twice.wat", format!("(module (func (export {name}) (export {name})))"));
    for format in ["table", "markdown", "csv", "json"] {
        let outcome = folder.features(&format!("names.wat twice.wat --allow mvp --format {format}"));
        assert!(outcome.stdout.contains("2J") && outcome.stderr.contains("2J"));
        let is_unsafe =
            |character: char| character != '\n' && character.is_control() || character == '\u{202e}';
        assert!(!(outcome.stdout + &outcome.stderr).contains(is_unsafe), "{format}");
    }
}
