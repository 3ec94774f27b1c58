//! Running a tool to its end.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};

const LINES_QUOTED: usize = 15;
const CHARACTERS_PER_LINE: usize = 300;

/// Runs a tool and returns its standard output. If it fails, the error quotes its last words.
pub fn run(command: impl Into<Command>) -> Result<String> {
    let mut command: Command = command.into();
    let program = Path::new(command.get_program()).to_owned();
    let output = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .output()
        .with_context(|| format!("cannot start {}", program.display()))?;
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() {
        return Ok(stdout);
    }
    let said = stdout + &String::from_utf8_lossy(&output.stderr);
    let lines: Vec<String> = said
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| line.chars().take(CHARACTERS_PER_LINE).collect())
        .collect();
    let name = program.file_name().unwrap_or_default().display();
    bail!(
        "{name} ended with {}:\n{}",
        output.status,
        lines[lines.len().saturating_sub(LINES_QUOTED)..].join("\n")
    )
}
