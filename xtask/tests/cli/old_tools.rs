//! Machines whose package clients are old. Shell scripts stand in for the clients, so nothing is downloaded.

use std::fs;

use serde_json::Value;

use crate::support::{Sandbox, expect_status, fake_tools::FakeTools};

const OLD_GO: &str = r#"[ "$1" = version ] && echo "go version go1.19.8 linux/amd64""#;

/// It can install nothing, but its log shows what it was asked to.
fn python(version: &str) -> String {
    format!(r#"[ "$3" = --version ] && echo "pip 23.0.1 from /lib/pip (python {version})""#)
}

/// Its environments hold one program, which logs its call and fails.
fn micromamba(program: &str) -> String {
    format!(
        r#"/bin/mkdir -p "$4/bin"
echo '#!/bin/sh
echo "our {program} $* GOROOT=$GOROOT" >> "$CALLS"; exit 1' > "$4/bin/{program}"
/bin/chmod +x "$4/bin/{program}""#
    )
}

/// The status and the detail of the item whose name starts with `item`.
fn doctor(tools: &FakeTools, item: &str, status: i32) -> (String, String) {
    let output = expect_status(&mut tools.command("doctor --format json"), status);
    let json: Value = serde_json::from_slice(&output.stdout).unwrap();
    let text = |check: &Value, field: &str| check[field].as_str().unwrap().to_owned();
    let checks = json["checks"].as_array().unwrap();
    let check = checks.iter().find(|check| text(check, "item").starts_with(item)).unwrap();
    (text(check, "status"), text(check, "detail"))
}

#[test]
fn ours_replaces_a_client_that_is_too_old_or_broken() {
    for (client, script, words, cause, call) in [
        ("go", OLD_GO, "engines install wazero", "is version 1.19, but", "our go install"),
        ("go", "echo go version go1.24.4", "engines install wazero", "needs 1.25 or later", "our go install"),
        ("npm", "echo 6.14.18", "engines install bun", "needs 7.18 or later", "our npm pack"),
        ("npm", "exit 127", "engines install bun", "fails when asked for its version", "our npm pack"),
        ("cargo", "echo cargo 1.90.0", "engines install wasmer@newest", "needs 1.95", "our cargo install"),
    ] {
        let tools = FakeTools::new(&[(client, script), ("micromamba", &micromamba(client))]);
        let output = expect_status(tools.command(words).env("GOROOT", "/old/go"), 1);
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(said.contains(cause) && said.contains("using conda-forge's"), "{said}");
        let calls = tools.calls();
        let ours = calls.lines().find(|line| line.starts_with(call)).expect(&calls);
        assert!(client != "go" || ours.ends_with("GOROOT="), "{ours}");
        let (status, detail) = doctor(&tools, client, 1);
        assert!(status == "unsuitable" && detail.contains(cause), "{status}: {detail}");
    }
}

#[test]
fn a_client_that_is_new_enough_is_used() {
    let go = r#"[ "$1" = version ] && echo "go version go1.25.0 linux/amd64""#;
    let tools = FakeTools::new(&[("go", go), ("micromamba", "exit 1")]);
    expect_status(&mut tools.command("engines install wazero"), 1);
    let calls = tools.calls();
    assert!(calls.contains("go install") && !calls.contains("micromamba"), "{calls}");
    assert_eq!(doctor(&tools, "go", 1).0, "present");
}

#[test]
fn a_go_program_is_built_by_the_user_s_go_if_that_knows_wasi() {
    let knows_wasi = OLD_GO.replace("1.19.8", "1.21.0");
    for (go, builder) in [(OLD_GO, "our go build"), (knows_wasi.as_str(), "go build")] {
        let tools = FakeTools::new(&[("go", go), ("micromamba", &micromamba("go"))]);
        let project = Sandbox::new();
        fs::write(project.path("main.go"), "package main\n").unwrap();
        expect_status(tools.command("bench --hosts native --go").arg(project.path("main.go")), 2);
        let calls = tools.calls();
        assert!(calls.lines().any(|line| line.starts_with(builder)), "{calls}");
    }
}

#[test]
fn cargo_fetches_crates_without_the_shorthand_that_came_in_1_91() {
    let cargo = r#"[ "$1" = --version ] && printf 'cargo 1.85.0\nhost: some-host\n'"#;
    let tools = FakeTools::new(&[("cargo", cargo), ("micromamba", "exit 1")]);
    expect_status(&mut tools.command("engines install wamr"), 1);
    assert!(tools.calls().contains("--filter-platform some-host"), "{}", tools.calls());
}

#[test]
fn python_3_9_installs_wheels_and_says_what_conda_forge_needs() {
    let tools = FakeTools::new(&[("python3", &python("3.9"))]);
    let remedy = "needs 3.10 or later; install Python 3.10 or later";
    let table = expect_status(&mut tools.command("engines install node"), 1).stdout;
    assert!(String::from_utf8(table).unwrap().contains(remedy));
    assert!(!tools.calls().contains("py-rattler"));
    let (status, detail) = doctor(&tools, "simde", 1);
    assert!(status == "blocked" && detail.contains(remedy) && detail.contains("micromamba"), "{detail}");
    assert_eq!(doctor(&tools, "Python", 1).0, "unsuitable");
    assert_eq!(doctor(&tools, "ziglang", 1).0, "missing");

    let with_conda = FakeTools::new(&[("python3", &python("3.9")), ("micromamba", "exit 1")]);
    assert_eq!(doctor(&with_conda, "Python", 0).0, "present");
}

#[test]
fn a_newer_python_beside_the_system_s_installs_py_rattler() {
    let tools = FakeTools::new(&[("python3", &python("3.9")), ("python3.12", &python("3.12"))]);
    expect_status(&mut tools.command("engines install node"), 1);
    let calls = tools.calls();
    assert!(
        calls.lines().any(|line| line.starts_with("python3.12") && line.contains("py-rattler")),
        "{calls}"
    );
}

#[test]
fn a_tool_that_ours_cannot_replace_is_named_with_the_version_that_is_needed() {
    let rustc = r#"printf 'rustc 1.90.0\nhost: some-host\n'"#;
    let tools = FakeTools::new(&[
        ("python3", &python("3.6")),
        ("apt-get", "echo 'apt 1.8.2 (amd64)'"),
        ("cargo", "echo cargo 1.90.0"),
        ("rustc", rustc),
    ]);
    for (item, needed) in [("ziglang", "needs 3.8"), ("apt-get", "needs 2.2"), ("Rust for ffi", "Rust 1.")] {
        let (status, detail) = doctor(&tools, item, 1);
        assert!(status != "present" && detail.contains(needed), "{item} is {status}: {detail}");
    }
    let said = String::from_utf8(expect_status(&mut tools.command("ffi"), 2).stderr).unwrap();
    assert!(said.contains("rustc 1.90.0 is too old; install Rust"), "{said}");
}
