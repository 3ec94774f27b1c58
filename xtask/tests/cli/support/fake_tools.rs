//! A machine with an empty cache, and only shell scripts on its `PATH`.

use std::{fs, process::Command};

use super::{Sandbox, expect_status};

pub(crate) struct FakeTools(Sandbox);

impl FakeTools {
    /// Each tool's name and its script. Every call is logged to the file that `$CALLS` names.
    pub(crate) fn new(tools: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new();
        fs::create_dir(sandbox.path("bin")).unwrap();
        for (name, script) in tools {
            let text = format!("#!/bin/sh\necho \"{name} $*\" >> \"$CALLS\"\n{script}\n");
            // Another process writes it. If we did, a child that another test forks meanwhile would inherit the
            // open file, and Linux refuses to run a file that is open for writing.
            let mut write = Command::new("sh");
            write.args(["-c", r#"printf %s "$1" > "$0" && chmod +x "$0""#]);
            expect_status(write.arg(sandbox.path("bin").join(name)).arg(text), 0);
        }
        Self(sandbox)
    }

    /// `wasmgap` with these words, on this machine.
    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = self.0.command(words);
        command.envs(
            [("PATH", "bin"), ("WASMGAP_CACHE", "cache"), ("CALLS", "calls")]
                .map(|(name, path)| (name, self.0.path(path))),
        );
        command
    }

    /// One line for each call so far: the tool's name and its arguments.
    pub(crate) fn calls(&self) -> String {
        fs::read_to_string(self.0.path("calls")).unwrap_or_default()
    }
}
