//! Ending a process group when wasmgap ends, even by `kill -9`.

use std::{
    io,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

/// A shell that waits on a pipe from us, and kills a whole process group if our end closes. The kernel
/// can end our child with us, but not what that child started. Dropping this ends the shell alone.
#[derive(Debug)]
pub struct Watchdog(Child);

impl Watchdog {
    /// Watches a group from outside, so that stopping the group does not stop the watchdog.
    pub fn of_group(group: u32) -> io::Result<Self> {
        Self::start(&format!("-{group}"))
    }

    /// Starts `command` in the watchdog's own group, so that it is watched from its first instruction.
    /// It stays our own child, and the CPU time that `wait4` reports for it holds none of the watchdog's.
    pub(crate) fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let watchdog = Self::start("0")?;
        Ok((command.process_group(watchdog.0.id() as i32).spawn()?, watchdog))
    }

    /// `target` is as `kill` takes it, where 0 is the shell's own group.
    fn start(target: &str) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        // The kernel sends SIGHUP to a group that loses its parent while a member is stopped.
        shell.args(["-c", r#"trap '' HUP; read -r line; kill -s KILL -- "$0""#, target]);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        shell.process_group(0).spawn().map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
