use std::fs;

use super::*;

fn read(text: &str, names: &[&str]) -> Result<Vec<ProgramSpec>> {
    let folder = tempfile::Builder::new().prefix("[odd]*").tempdir().unwrap();
    fs::create_dir(folder.path().join("src")).unwrap();
    for (name, text) in [("src/b.c", ""), ("src/a.c", ""), ("in.txt", ""), ("wasmgap.toml", text)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    programs(&folder.path().join("wasmgap.toml"), &Vec::from_iter(names.iter().map(|&name| name.to_owned())))
}

const TWO: &str = r#"
[hosts.mine]
run = "engine {module}"

[programs.zip_it]
sources = ["src/b.c", "src/*.c"]
flags = "-DNAME='a b'"
wasm-flags = ["-DWASM"]
args = "-9 src/a.c"
env = { LEVEL = "9" }
stdin = "in.txt"
dirs = "src::/data"

[programs.lua]
build = ["make", "CFLAGS=$(evil) -O2"]
output = "lua"
"#;

#[test]
fn entries_become_specs_in_the_files_order() {
    let strings = |all: &[&str]| Vec::from_iter(all.iter().map(|&text| text.to_owned()));
    let [zip, lua] = <[_; 2]>::try_from(read(TWO, &["lua", "ZIP-IT"]).unwrap()).unwrap();
    let flags = CompilerFlags {
        all: strings(&["-DNAME=a b"]),
        wasm: strings(&["-DWASM"]),
        ..CompilerFlags::default()
    };
    assert_eq!(zip.recipe, Recipe::Zig { sources: strings(&["src/b.c", "src/a.c"]), flags });
    let inputs = Inputs {
        training: run_format::TrainingInputs::default(),
        arguments: strings(&["-9", "src/a.c"]),
        environment: vec![("LEVEL".into(), "9".into())],
        stdin: Some("in.txt".into()),
        folders: strings(&["src::/data"]),
    };
    assert_eq!(zip.inputs, inputs);
    assert!(matches!(&lua.recipe, Recipe::Command { command, .. } if command == "make 'CFLAGS=$(evil) -O2'"));
    assert_eq!(read(&format!("\u{feff}{}", TWO.replace('\n', "\r\n")), &["all"]).unwrap(), [zip, lua]);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (from, to, expected) in [
        ("args =", "arsg =", "line 9: unknown field `arsg`"),
        ("src/*.c", "source/*.c", "line 6: no file matches"),
        ("in.txt", "out.txt", "line 11: there is no file"),
        ("src::", "source::", "line 12: there is no folder"),
        ("output = \"lua\"", "", "line 15: `build` needs `output`"),
        ("build =", "sources =", "line 16: this goes with `build`"),
        ("programs.lua", "programs.zip-it", "line 14: the name zip-it is taken"),
        ("programs.lua", "program.lua", "line 14: unknown field `program`"),
    ] {
        let error = read(&TWO.replace(from, to), &["all"]).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert!(read(TWO, &["luna"]).unwrap_err().to_string().ends_with("its programs are zip_it, lua"));
}
