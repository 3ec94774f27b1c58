//! Running a tool to its end. Neither it nor its children outlive us.

use std::{
    io::Read,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use wait4::Wait4;

use crate::Watchdog;

const LINES_QUOTED: usize = 15;
const CHARACTERS_PER_LINE: usize = 300;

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
    let name = program.file_name().unwrap_or_default().display();
    bail!("{name} ended with {}:\n{}", output.status, excerpt(&(stdout + &stderr)))
}

/// The last lines. A compiler's warnings can push its error out of those, so the first error is kept too.
fn excerpt(said: &str) -> String {
    let lines: Vec<String> = said
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| line.chars().take(CHARACTERS_PER_LINE).collect())
        .collect();
    let (earlier, last) = lines.split_at(lines.len().saturating_sub(LINES_QUOTED));
    match earlier.iter().find(|line| line.contains("error:")) {
        Some(error) => format!("{error}\n[...]\n{}", last.join("\n")),
        None => last.join("\n"),
    }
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
}
