//! How long a worker has been on a core, and how long it has waited for one.

use std::{fs, ops::Sub, time::Duration};

use nix::{time::clock_getcpuclockid, unistd::Pid};

/// Over all threads of a process and of its children.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Usage {
    pub(crate) run_ns: u64,
    /// Ready to run while something else had the core.
    pub(crate) wait_ns: u64,
}

impl Usage {
    pub(crate) fn of(process: Pid) -> Self {
        let run = clock_getcpuclockid(process).and_then(|clock| clock.now()).map(Duration::from);
        let mut usage = Self { run_ns: run.unwrap_or_default().as_nanos() as u64, wait_ns: 0 };
        for thread in fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
            let numbers = |name: &str| -> Vec<u64> {
                let text = fs::read_to_string(thread.path().join(name)).unwrap_or_default();
                text.split_whitespace().filter_map(|number| number.parse().ok()).collect()
            };
            usage.wait_ns += numbers("schedstat").get(1).unwrap_or(&0);
            // A user's own runtime may be a script that starts the engine.
            for child in numbers("children") {
                let theirs = Self::of(Pid::from_raw(child as i32));
                usage.run_ns += theirs.run_ns;
                usage.wait_ns += theirs.wait_ns;
            }
        }
        usage
    }
}

impl Sub for Usage {
    type Output = Self;

    /// The kernel forgets the waits of a thread that has ended, so a sum can fall.
    fn sub(self, earlier: Self) -> Self {
        Self {
            run_ns: self.run_ns.saturating_sub(earlier.run_ns),
            wait_ns: self.wait_ns.saturating_sub(earlier.wait_ns),
        }
    }
}
