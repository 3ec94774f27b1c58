//! Saying in one line why a run ended early.

use std::{os::unix::process::ExitStatusExt, process::ExitStatus};

use nix::libc::SIGSEGV;
use run_format::{Failure, Status};

use crate::{host::one_line, os::child::failed};

/// The words with which engines begin a trap's cause. Some print it before the backtrace, and some after.
const CAUSES: [&str; 9] = [
    "wasm trap: ",
    "wasm error: ",
    "RuntimeError: ",
    "RangeError: ",
    "execution failed: ",
    "Exception: ",
    "InternalError: ",
    "failed during execution of _start: ",
    "function[_start] failed: stack overflow",
];
/// How those causes name a full stack, in lower case.
const FULL_STACK: [&str; 4] =
    ["call stack exhausted", "call stack size exceeded", "stack overflow", "too much recursion"];
/// These mark the other lines of an engine's report.
const BACKTRACE: [&str; 5] =
    ["wasm backtrace:", "wasm stack trace:", "Caused by:", "] [error] ", "memory fault at"];
const MOST_QUOTED_BYTES: usize = 300;

/// For a guest, the engine's cause and then the program's last words. `native_ran` says that the program works
/// with a native stack, so that a full one is this host's limit and not endless recursion.
pub(super) fn failure(status: ExitStatus, [stdout, stderr]: [&[u8]; 2], native_ran: bool) -> Failure {
    let [stdout, stderr] = [stdout, stderr].map(String::from_utf8_lossy);
    let Some(cause) = stderr.lines().rev().chain(stdout.lines().rev()).find_map(cause_in).map(one_line)
    else {
        let quoted = last_output(if stderr.is_empty() { &stdout } else { &stderr });
        // Some engines do not catch a full stack. A guest's other faults are traps, which every engine reports.
        let guess = match native_ran && status.signal() == Some(SIGSEGV) {
            true => ", probably as the program's calls nest more deeply than this host's stack allows",
            false => "",
        };
        return failed(format!("it crashed or trapped, and ended with {status}{guess}{quoted}"));
    };
    if FULL_STACK.iter().any(|words| cause.to_lowercase().contains(words)) {
        return Failure {
            status: if native_ran { Status::Unsupported } else { Status::Failed },
            reason: format!("{cause}; the program's calls nest more deeply than this host's stack allows"),
        };
    }
    let is_engines =
        |line: &&str| cause_in(line).is_some() || BACKTRACE.iter().any(|words| line.contains(words));
    let own = Vec::from_iter(stderr.lines().take_while(|line| !is_engines(line))).join("\n");
    failed(format!("{cause}; it ended with {status}{}", last_output(&own)))
}

fn cause_in(line: &str) -> Option<&str> {
    CAUSES.iter().filter_map(|start| line.find(start)).min().map(|at| line[at..].trim_end_matches('.'))
}

/// Nothing, or a colon and the end of the text.
pub(crate) fn last_output(text: &str) -> String {
    let quoted = one_line(&text[text.ceil_char_boundary(text.len().saturating_sub(MOST_QUOTED_BYTES))..]);
    if quoted.is_empty() { quoted } else { format!(": {quoted}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(stderr: &str, native_ran: bool) -> Failure {
        failure(ExitStatus::from_raw(134 << 8), [b"", stderr.as_bytes()], native_ran)
    }

    #[test]
    fn the_cause_comes_first_on_either_side_of_a_backtrace() {
        let frames = "    0: 0x1f - main\n".repeat(100);
        let after =
            format!("bad\nerror at wasm backtrace:\n{frames}\nCaused by:\n    wasm trap: unreachable\n");
        let before = format!("bad\nmodule failed: wasm trap: unreachable\nwasm stack trace:\n{frames}");
        for said in [after, before] {
            assert_eq!(of(&said, true).reason, "wasm trap: unreachable; it ended with exit status: 134: bad");
        }
    }

    #[test]
    fn a_full_stack_is_the_hosts_limit_only_if_native_ran() {
        let said = "RangeError: Maximum call stack size exceeded";
        assert_eq!([of(said, true).status, of(said, false).status], [Status::Unsupported, Status::Failed]);
        assert_eq!(of("lua: stack overflow\nwasm trap: unreachable", true).status, Status::Failed);
        assert!(
            failure(ExitStatus::from_raw(SIGSEGV), [b"", b""], true).reason.contains("this host's stack")
        );
    }
}
