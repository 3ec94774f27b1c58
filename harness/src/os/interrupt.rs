//! Ctrl-C and its kin: end every child process, then leave. Samples are on disk already.

use std::{
    collections::BTreeMap,
    fs, process,
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
};

use anyhow::Result;
use nix::{
    sys::{
        signal::{Signal, kill, killpg},
        wait::waitpid,
    },
    unistd::Pid,
};
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    iterator::Signals,
};

static ADVICE: Mutex<String> = Mutex::new(String::new());

/// From now on, SIGINT and SIGTERM end this program and all that it started.
pub fn end_children_on_signal() -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let advice = hold_off();
            kill_descendants();
            toolbox::progress::say(&format!("interrupted{advice}"));
            process::exit(128 + signal);
        }
    });
    Ok(())
}

/// Never returns while an interrupt is being handled, whose victims would look like failures.
pub fn give_way() {
    drop(hold_off());
}

/// Sets what an interrupted user is told.
pub(crate) fn set_advice(advice: &str) {
    *hold_off() = format!("; {advice}");
}

/// Blocks for ever once an interrupt is being handled, and delays one until the guard is dropped.
/// So no worker starts after the sweep, and none that the sweep killed is recorded as a crash.
pub(crate) fn hold_off() -> MutexGuard<'static, String> {
    ADVICE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn kill_descendants() {
    // A child can start another between a listing and its own death.
    for _ in 0..10 {
        let doomed = descendants();
        if doomed.is_empty() {
            return;
        }
        for &pid in &doomed {
            // A group also holds those whose parent has ended, which are no longer our descendants.
            let _ = killpg(pid, Signal::SIGKILL);
            let _ = kill(pid, Signal::SIGKILL);
        }
        for &pid in &doomed {
            let _ = waitpid(pid, None);
        }
    }
}

fn descendants() -> Vec<Pid> {
    let mut children: BTreeMap<i32, Vec<i32>> = BTreeMap::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let stat = fs::read_to_string(entry.path().join("stat")).unwrap_or_default();
        if let Some((pid, parent)) = pid_and_parent(&stat) {
            children.entry(parent).or_default().push(pid);
        }
    }
    let mut found = Vec::new();
    let mut parents = vec![Pid::this().as_raw()];
    while let Some(parent) = parents.pop() {
        let pids = children.remove(&parent).unwrap_or_default();
        found.extend(pids.iter().copied().map(Pid::from_raw));
        parents.extend(pids);
    }
    found
}

/// The line is `pid (name) state parent ...`, and the name may hold anything.
fn pid_and_parent(stat: &str) -> Option<(i32, i32)> {
    let pid = stat.split(' ').next()?.parse().ok()?;
    let parent = stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
    Some((pid, parent))
}
