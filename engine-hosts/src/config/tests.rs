use std::fs;

use super::*;

fn read(text: &str) -> Result<Config> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("wasmgap.toml"), text).unwrap();
    Config::read(&folder.path().join("wasmgap.toml"), &["wasmtime".to_owned()])
}

#[test]
fn a_build_and_a_command_read_right() {
    let text = "\u{feff}[hosts.mine]\r\nruntime = 'WAMR_segue'\r\nprogram = 'out/iwasm'\r\ncompile-flags = \"-a 'b c'\"\r\n\
                [hosts.another]\r\nrun = ['wasm3', '{module}']\r\n";
    let Config { hosts } = read(text).unwrap();
    assert_eq!((hosts[0].kind.unwrap().name().as_str(), hosts[1].name.as_str()), ("wamr-segue", "another"));
    assert!(hosts[0].compiler.is_absolute() && hosts[0].compiler.ends_with("out/wamrc"));
    assert_eq!(hosts[0].compile_flags, ["-a", "b c"]);
    assert_eq!(hosts[1].program, Path::new("wasm3"));
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (text, line, phrase) in [
        ("[host.a]", 1, "expected `hosts`"),
        ("[hosts.a]\nruntime = 'node'\nprogramm = 'x'", 3, "`program`"),
        ("[hosts.a]\nruntime = 'nodee'", 2, "wasmer-llvm"),
        ("[hosts.a]\nruntime = node", 2, "quoted"),
        ("[hosts.a]\nruntime = 'node'\nflags = 3", 3, "a string or a list"),
        ("[hosts.a]\nruntime = 'node'\ncompile_flags = '-x'", 3, "give `flags`"),
        ("[hosts.a]\nruntime = 'bun-cold'\ncompile_flags = '-x'", 3, "bun compiles nothing"),
        ("\n[hosts.a]\nprogram = 'x'", 2, "either `runtime`"),
        ("[hosts.Wasmtime]\nruntime = 'wasmtime'", 1, "is taken"),
        ("[hosts.'a@b']\nruntime = 'node'", 1, "only letters"),
        ("[hosts.a]\nruntime = 'node'\nyear = 26", 3, "2024, 2025, 2026"),
        (
            "[hosts.a]\nruntime = 'node'\nyear = 2024\n[hosts.b]\nruntime = 'node'\nyear = 2024",
            4,
            "a already",
        ),
        ("[hosts.a]\nruntime = 'wavm'\nbuild_failure = 'no LLVM'", 3, "needs `version`"),
        ("[hosts.a]\nruntime = 'wavm'\nbuild_failure = ' '", 3, "needs the reason"),
        ("[hosts.a]\nruntime = 'wavm'\nbuild_failure = 'x'\nversion = '1'\nprogram = 'y'", 3, "no program"),
        ("[hosts.a]\nruntime = 'wasmi'\nyear = 2026", 3, "leave `year` out"),
        ("[hosts.a]\nruntime = 'wamr'\ninterpreter = true", 3, "wamr-interpreter"),
        ("[hosts.a]\nrun = []", 2, "{module}"),
        ("[hosts.a]\nrun = 'x {modul}'", 2, "{module}"),
        ("[hosts.a]\nrun = 'x {compiled}'", 2, "`compile` command"),
        ("[hosts.a]\nrun = 'x {module}'\nflags = '-x'", 3, "in the command"),
    ] {
        let message = read(text).unwrap_err().to_string();
        assert!(message.contains(&format!("line {line}:")) && message.contains(phrase), "{text}: {message}");
    }
}
