//! The in-tree WASI, as the C program in `guest/` finds it. One build serves every test.

use std::{
    fs,
    os::unix::fs::symlink,
    path::Path,
    process::{Command, Output},
    sync::LazyLock,
};

use catalog::Route;
use harness::{Grant, Host, Invocation, Prepared, Program, Target};
use tempfile::TempDir;
use toolbox::{Cache, Zig};
use wasm_artifacts::Variant;
use wasm2c_host::{Pipeline, Wasm2c};

static GUEST: LazyLock<Program> = LazyLock::new(|| {
    let module = Path::new(env!("CARGO_TARGET_TMPDIR")).join("wasi-checks.wasm");
    let zig = Zig::install(&Cache::from_env().unwrap()).unwrap();
    let mut command = zig.command("build-exe", &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/guest"));
    // The settings of libsodium's baseline, so that Zig builds its C library once for both.
    command.args("-O ReleaseFast -fno-lto -lc -fstrip -target wasm32-wasi -mcpu baseline".split(' '));
    command.args(["main.c", "escapes.c", "files.c", "pointers.c", "rights.c", "waiting.c"]);
    command.arg(format!("-femit-bin={}", module.display()));
    toolbox::run(command).unwrap();
    Program::new("the WASI checks".into(), Target::Wasm(Variant::Baseline), module).unwrap()
});

fn prepare(invocation: Invocation) -> Prepared {
    let cache = Cache::from_env().unwrap();
    let host = Wasm2c::with_pipeline(Pipeline::Tuned, Route::to_default("wasm2c", &cache).unwrap());
    host.prepare(&Program { invocation, ..GUEST.clone() }, &cache).unwrap()
}

fn grant(host: &str, guest: &str) -> Grant {
    Grant { host: host.to_owned(), guest: guest.to_owned() }
}

/// Runs one of the guest's groups of checks, with the folder `granted`.
fn run_checks(arguments: &[&str], folder: &Path) {
    let invocation = Invocation {
        arguments: arguments.iter().map(|&argument| argument.to_owned()).collect(),
        environment: vec![("NAME".to_owned(), "value".to_owned())],
        grants: vec![grant("granted", "/data")],
        ..Invocation::default()
    };
    let line = format!("ulimit -n 256; {} <.", prepare(invocation).launch);
    let output = Command::new("sh").args(["-c", &line]).current_dir(folder).output().unwrap();
    assert_eq!(said(&output), "0 failed\n");
}

fn said(output: &Output) -> String {
    (String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr)).into_owned()
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn furnished() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir_all(path("granted/sub")).unwrap();
    fs::create_dir(path("empty")).unwrap();
    fs::write(path("secret"), "secret").unwrap();
    fs::write(path("granted/file"), "whole").unwrap();
    symlink(path("secret"), path("granted/absolute")).unwrap();
    symlink("..", path("granted/up")).unwrap();
    folder
}

#[test]
fn no_path_leaves_a_granted_folder() {
    let folder = furnished();
    let secret = folder.path().join("secret");
    let modified = || fs::metadata(&secret).unwrap().modified().unwrap();
    let before = modified();
    run_checks(&["escapes", secret.to_str().unwrap()], folder.path());
    assert_eq!(names(folder.path()), ["empty", "granted", "secret"]);
    assert_eq!((fs::read_to_string(&secret).unwrap().as_str(), modified()), ("secret", before));
}

#[test]
fn a_bad_pointer_is_an_error_and_changes_nothing() {
    let folder = furnished();
    run_checks(&["pointers"], folder.path());
    assert_eq!(names(&folder.path().join("granted")), ["absolute", "file", "sub", "up"]);
    assert_eq!(fs::read(folder.path().join("granted/file")).unwrap(), b"whole");
}

#[test]
fn file_work_reaches_the_disk() {
    let folder = tempfile::tempdir().unwrap();
    let granted = folder.path().join("granted");
    fs::create_dir(&granted).unwrap();
    run_checks(&["files"], folder.path());
    assert_eq!(names(&granted), ["d", "soft"]);
    assert_eq!(fs::read(granted.join("d/é b")).unwrap(), b"hello W!");
}

#[test]
fn a_dropped_right_is_refused_and_never_comes_back() {
    let folder = furnished();
    run_checks(&["rights"], folder.path());
    assert_eq!(names(&folder.path().join("granted")), ["absolute", "file", "sub", "up"]);
    assert_eq!(fs::read(folder.path().join("granted/file")).unwrap(), b"whole");
}

#[test]
fn a_wait_ends_with_its_first_event() {
    run_checks(&["waiting"], furnished().path());
}

#[test]
fn the_guest_gets_its_invocation_and_nothing_else() {
    let texts = ["--help", "", "a b", "'\"$x\\", "k=v", "a::b:c", "line\nline", "é日本", "-", "--", " "];
    let folder = tempfile::tempdir().unwrap();
    let host = "-a b::'é=\n";
    fs::create_dir(folder.path().join(host)).unwrap();
    let invocation = Invocation {
        arguments: texts.map(str::to_owned).to_vec(),
        environment: texts
            .iter()
            .zip((0..20).rev())
            .map(|(text, n)| (format!("é {n}"), (*text).to_owned()))
            .collect(),
        grants: texts.map(|text| grant(host, text)).to_vec(),
        ..Invocation::default()
    };
    let expected = (texts.iter().map(|text| format!("argument {text}\0")))
        .chain(invocation.variables().map(|variable| format!("variable {variable}\0")))
        .chain(texts.iter().map(|text| format!("folder {text}\0")));
    let prepared = prepare(invocation.clone());
    let output = prepared.launch.command().current_dir(folder.path()).output().unwrap();
    assert_eq!(said(&output), expected.collect::<String>());
    assert_eq!(prepared.flags, prepare(Invocation::default()).flags);
}

#[test]
fn the_user_grants_by_variables() {
    let folder = furnished();
    let launch = prepare(Invocation::default()).launch.arg("x");
    let run = |variables: &[(&str, &str)]| {
        let output = launch.command().envs(variables.iter().copied()).current_dir(&folder).output().unwrap();
        (output.status.code().unwrap(), said(&output))
    };
    assert_eq!(run(&[("OWN", "1")]), (0, "argument x\0".to_owned()));
    assert_eq!(
        run(&[("OWN", "1"), ("WASMGAP_ENV", "UNSET"), ("WASMGAP_ENV_2", "OWN"), ("WASMGAP_DIR", "empty")]),
        (0, "argument x\0variable OWN=1\0folder empty\0".to_owned())
    );
    for (name, phrase) in [
        ("WASMGAP_DIR", "cannot grant \"secret\": Not a directory"),
        ("WASMGAP_DIR_2", "out of sequence"),
        ("WASMGAP_ENV_X", "out of sequence"),
    ] {
        let (status, message) = run(&[(name, "secret")]);
        assert!(status == 126 && message.contains(phrase), "{name}: {status} {message}");
    }
}

#[test]
fn the_guest_imports_all_of_wasi_and_its_cost_is_recorded() {
    let imports = wasm_artifacts::imports(&fs::read(&GUEST.path).unwrap()).unwrap();
    assert_eq!(
        imports.iter().map(|import| &import.name).collect::<std::collections::BTreeSet<_>>().len(),
        46
    );
    let prepared = prepare(Invocation::default());
    let compilation = prepared.compilation.unwrap();
    assert_eq!(
        compilation.artifact_bytes,
        fs::metadata(prepared.launch.command().get_program()).unwrap().len()
    );
    assert!(compilation.cpu_seconds > 0.0);
}
