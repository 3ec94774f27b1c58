//! `cache`, `completions` and `dist`.

use std::{fs, process::Command};

use serde_json::Value;
use toolbox::{Cache, Key};

use crate::support::{Sandbox, expect_status, texts};

fn cache(sandbox: &Sandbox, words: &str, status: i32) -> Value {
    let mut command = sandbox.command(&format!("cache {words} --format json"));
    let output = expect_status(command.env("WASMGAP_CACHE", sandbox.path("cache")), status);
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn cleaning_spares_tools_notes_the_user_s_files_and_a_running_job() {
    let sandbox = Sandbox::new();
    assert_eq!(cache(&sandbox, "clean", 0)["entries"], Value::Array(Vec::new()));
    let kept = ["notes/checksums/zig", "tools/mine/file", "scratch/mine/file"];
    for file in kept.into_iter().chain(["tools/zig/lock", "scratch/npm/download"]) {
        let path = sandbox.path("cache").join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, [1; 5000]).unwrap();
    }
    let job = Cache::at(&sandbox.path("cache")).unwrap();
    let built = job.build("thing", "a test", &Key::default(), |_| Ok(())).unwrap();
    assert!(cache(&sandbox, "clean", 2).as_str().unwrap().contains("another job is using"));
    drop(job);

    let kinds = |words| texts(cache(&sandbox, words, 0)["entries"].as_array().unwrap(), "kind").join(" ");
    assert!(cache(&sandbox, "list", 0)["entries"][0]["bytes"].as_u64() >= Some(5000));
    assert_eq!(
        ["list", "clean", "clean --all", "list"].map(kinds),
        ["tools builds scratch", "builds scratch", "tools", ""]
    );
    assert!(!built.exists() && kept.iter().all(|file| sandbox.path("cache").join(file).exists()));
}

#[test]
fn bash_completes_a_verb_s_flags() {
    let sandbox = Sandbox::new();
    let script = String::from_utf8(sandbox.run("completions bash", 0).stdout).unwrap();
    let typing =
        "COMP_WORDS=(wasmgap report --ht); COMP_CWORD=2; _wasmgap wasmgap --ht report; echo ${COMPREPLY[*]}";
    fs::write(sandbox.path("script"), script + typing).unwrap();
    assert_eq!(expect_status(Command::new("bash").arg(sandbox.path("script")), 0).stdout, b"--html\n");
}

#[test]
fn the_archive_holds_a_program_that_runs_anywhere() {
    let sandbox = Sandbox::new();
    let refusal = expect_status(sandbox.command("dist").env_remove("CARGO_MANIFEST_DIR"), 2).stderr;
    assert!(String::from_utf8_lossy(&refusal).contains("cargo xtask dist"));
    expect_status(sandbox.command("dist --out .").env("CARGO_MANIFEST_DIR", env!("CARGO_MANIFEST_DIR")), 0);
    let unpack = "sha256sum --check *.sha256 && tar -xf *.tar.gz --strip-components 1 && ls docs/method.md completions/_wasmgap \
                  && echo '(module (func (drop (v128.const i64x2 0 0))))' | ./wasmgap features - --require simd128";
    expect_status(Command::new("sh").args(["-c", unpack]).current_dir(sandbox.path("")), 0);
    let notices = fs::read_to_string(sandbox.path("NOTICES")).unwrap();
    let of = |name: &str| notices.split("\n==== ").find(|notice| notice.starts_with(&format!("{name} ")));
    assert!(of("anyhow").unwrap().contains("Permission is hereby granted"));
    assert_eq!([of("insta"), of("toolbox")], [None, None]);
}
