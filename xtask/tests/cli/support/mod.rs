//! Running `wasmgap bench` for real. Tools are installed into the usual cache on first use.

mod built;
pub(crate) mod fake_tools;

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

/// A folder to run commands in.
pub(crate) struct Sandbox(TempDir);

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `wasmgap` with these words, where `TINY` is the tiny libsodium tree.
    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wasmgap"));
        command.args(words.split(' ').map(|word| if word == "TINY" { tiny_sodium() } else { word.into() }));
        if let Some(cache) = std::env::var_os("WASMGAP_CACHE").filter(|cache| !cache.is_empty()) {
            command.env("WASMGAP_CACHE", std::path::absolute(cache).unwrap());
        }
        command.current_dir(self.0.path());
        command
    }

    pub(crate) fn run(&self, words: &str, status: i32) -> Output {
        expect_status(&mut self.command(words), status)
    }

    pub(crate) fn json(&self, words: &str, status: i32) -> Value {
        let (flags, arguments) = words.split_at(words.find(" -- ").unwrap_or(words.len()));
        serde_json::from_slice(&self.run(&format!("{flags} --format json{arguments}"), status).stdout)
            .unwrap()
    }

    pub(crate) fn error(&self, words: &str) -> String {
        String::from_utf8(self.run(words, 2).stderr).unwrap()
    }

    #[track_caller]
    pub(crate) fn expect_error(&self, words: &str, expected: &str) {
        let message = self.error(words);
        assert!(message.contains(expected), "{words}: {message}");
    }

    /// Copies the published run of `explain` into the folder `run`.
    pub(crate) fn copy_explained_run(&self) {
        fs::create_dir(self.path("run")).unwrap();
        for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../results/explain")).unwrap() {
            let file = file.unwrap();
            fs::copy(file.path(), self.path("run").join(file.file_name())).unwrap();
        }
    }

    pub(crate) fn records(&self, run: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.path(run).join("samples.jsonl")).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}

pub(crate) fn expect_status(command: &mut Command, status: i32) -> Output {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr) + String::from_utf8_lossy(&output.stdout);
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{said}");
    output
}

pub(crate) fn tiny_sodium() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/tiny-sodium")
}

pub(crate) fn rows(report: &Value) -> &[Value] {
    report["rows"].as_array().unwrap()
}

pub(crate) fn texts<'a>(items: &'a [Value], field: &str) -> Vec<&'a str> {
    items.iter().map(|item| item[field].as_str().unwrap()).collect()
}
