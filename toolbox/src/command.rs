//! Running a tool to its end. Neither it nor its children outlive us.

use std::{
    error::Error,
    fmt,
    io::Read,
    path::Path,
    process::{Command, ExitStatus, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use wait4::Wait4;

use crate::Watchdog;

const LINES_QUOTED: usize = 15;
/// Of the first error, with the source lines and notes that follow it.
const ERROR_LINES_QUOTED: usize = 8;
const CHARACTERS_PER_LINE: usize = 300;
/// The remedy is often at the end of the message.
const CHARACTERS_PER_ERROR: usize = 1000;

/// The error of a tool that ran and failed. Its message quotes a part of the tool's output.
#[derive(Debug)]
pub struct FailedTool {
    name: String,
    status: ExitStatus,
    output: String,
}

impl FailedTool {
    /// All of its standard output, then all of its standard error.
    pub fn output(&self) -> &str {
        &self.output
    }
}

impl fmt::Display for FailedTool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ended with {}:\n{}", self.name, self.status, excerpt(&self.output))
    }
}

impl Error for FailedTool {}

/// Runs a tool and returns its standard output. If it fails, the error quotes the end of its output.
pub fn run(command: impl Into<Command>) -> Result<String> {
    run_to_end(command.into()).map(|(stdout, _)| stdout)
}

/// Runs a tool as [`run`] does, and returns the CPU time that it and its children took. Unlike the
/// time on the clock, that changes little with the number of cores, or with other builds beside it.
pub fn run_timed(command: impl Into<Command>) -> Result<Duration> {
    run_to_end(command.into()).map(|(_, cpu_time)| cpu_time)
}

fn run_to_end(mut command: Command) -> Result<(String, Duration)> {
    let program = Path::new(command.get_program()).to_owned();
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, _watchdog) =
        Watchdog::spawn(&mut command).with_context(|| format!("cannot start {}", program.display()))?;
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let (stdout, stderr) = thread::scope(|scope| {
        let stderr = scope.spawn(|| text_of(stderr));
        (text_of(stdout), stderr.join().unwrap_or_default())
    });
    let output = child.wait4()?;
    if output.status.success() {
        return Ok((stdout, output.rusage.utime + output.rusage.stime));
    }
    let name = program.file_name().unwrap_or_default().display().to_string();
    bail!(FailedTool { name, status: output.status, output: stdout + &stderr })
}

/// The last lines. A compiler's warnings can push its error out of those, so the first error is kept too.
fn excerpt(said: &str) -> String {
    let lines: Vec<String> = said
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| {
            let most = if line.contains("error:") { CHARACTERS_PER_ERROR } else { CHARACTERS_PER_LINE };
            line.chars().take(most).collect()
        })
        .collect();
    let (earlier, last) = lines.split_at(lines.len().saturating_sub(LINES_QUOTED));
    let Some(first) = earlier.iter().position(|line| line.contains("error:")) else { return last.join("\n") };
    let is_its_own = |line: &&String| !line.contains("error:") && !line.contains("warning:");
    let hints = earlier[first + 1..].iter().take(ERROR_LINES_QUOTED - 1).take_while(is_its_own).count();
    let gap = if first + hints + 1 < earlier.len() { "[...]\n" } else { "" };
    format!("{}\n{gap}{}", earlier[first..=first + hints].join("\n"), last.join("\n"))
}

fn text_of(stream: Option<impl Read>) -> String {
    let mut bytes = Vec::new();
    // What was read before an error is still worth quoting.
    let _ = stream.map(|mut stream| stream.read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_error_is_quoted_however_many_warnings_follow_it() {
        let said = format!("a.c:1: error: no chown\n{}", "a.c:2: warning: old\n".repeat(50));
        let excerpt = super::excerpt(&said);
        assert!(excerpt.starts_with("a.c:1: error: no chown\n[...]\n") && excerpt.lines().count() == 17);
    }

    #[test]
    fn an_error_keeps_its_hints() {
        let error = format!("a.c:1: error: {}; use -DX\na.c:1: note: did you mean b?\n", "long ".repeat(80));
        assert!(super::excerpt(&(error.clone() + &"a.c:2: warning: old\n".repeat(50))).starts_with(&error));
    }
}
