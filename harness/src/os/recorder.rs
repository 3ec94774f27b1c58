//! Samples of a process's registers and stack, through `perf_event_open`. The software clock needs no hardware
//! counters, and a process of our own needs no privilege.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt, fs,
    io::{self, ErrorKind},
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use anyhow::{Result, anyhow, ensure};
use perf_event::{Builder, SampleFlag, Sampler, data::Record, events::Software};

use super::child::Cores;
use crate::recording::{Mapping, RawSample, Recording};

/// Not a round number, so that it cannot keep step with a timer of the program's.
const PERIOD_NS: u64 = 997_000;
/// Enough to get from a library routine, or an engine's WASI, back to the program's own functions.
const STACK_BYTES: u32 = 16 << 10;
/// What any user may lock in memory for each core. It holds 30 samples.
const BUFFER_BYTES: usize = 512 << 10;
const DRAIN_INTERVAL: Duration = Duration::from_millis(4);
/// A longer run keeps every second sample, then every fourth, and so on.
const MOST_SAMPLES: usize = 4096;
/// `rbp`, `rsp` and `rip`, as Linux numbers the registers of x86-64.
const REGISTERS: u64 = 1 << 6 | 1 << 7 | 1 << 8;
const PRIVILEGE_MASK: u16 = 7;
const IN_KERNEL: u16 = 1;

/// What this machine lets us sample.
#[derive(Debug, Clone, Copy)]
pub struct Permission {
    /// Whether time in the kernel gets samples too, and so can be charged to the function that caused it.
    pub sees_kernel: bool,
}

/// Follows one process at a time, from its next `exec`, with its threads and children.
pub(crate) struct Recorder {
    permission: Permission,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    buffers: Vec<Sampler>,
    mappings: Vec<Mapping>,
    samples: Vec<RawSample>,
    /// Of the samples that were `seen`, one in two to this power is kept.
    halvings: u32,
    seen: u64,
    lost: u64,
}

impl Permission {
    /// Fails, with the setting to change, where the kernel allows no sampling.
    pub fn ask() -> Result<Self> {
        ensure!(
            cfg!(target_arch = "x86_64"),
            "`explain` reads x86-64 machine code; run it on such a machine"
        );
        let try_with = |permission: Self| permission.event().build().map(|_| permission);
        try_with(Self { sees_kernel: true })
            .or_else(|_| try_with(Self { sees_kernel: false }))
            .map_err(refusal)
    }

    fn event(self) -> Builder<'static> {
        let mut event = Builder::new(Software::CPU_CLOCK);
        event.sample_period(PERIOD_NS).exclude_kernel(!self.sees_kernel).mmap(true).mmap2(true);
        event.sample(SampleFlag::TID | SampleFlag::TIME | SampleFlag::REGS_USER | SampleFlag::STACK_USER);
        event.sample_regs_user(REGISTERS).sample_stack_user(STACK_BYTES);
        event
    }
}

fn refusal(error: io::Error) -> anyhow::Error {
    let remedy = match error.kind() {
        ErrorKind::PermissionDenied => {
            "allow it with `sudo sysctl kernel.perf_event_paranoid=2`, and start a Docker container with \
             `--cap-add PERFMON`"
        }
        _ => "it needs a Linux kernel that was built with CONFIG_PERF_EVENTS",
    };
    anyhow!("the kernel does not let us sample a program ({error}); {remedy}")
}

impl Recorder {
    pub(crate) fn new(permission: Permission) -> Self {
        Self { permission, state: Arc::default() }
    }

    /// The kernel follows a process's children only with an event for each core that they may run on.
    pub(super) fn attach(&self, process: u32, cores: Cores) -> io::Result<()> {
        let cores = cores.list();
        let mut event = self.permission.event();
        event.observe_pid(process as i32).inherit(true).enable_on_exec(true);
        let buffers = cores.into_iter().map(|core| event.one_cpu(core).build()?.sampled(BUFFER_BYTES));
        let earlier = std::mem::replace(&mut lock(&self.state).buffers, buffers.collect::<io::Result<_>>()?);
        if !earlier.is_empty() {
            return Ok(());
        }
        let state = Arc::downgrade(&self.state);
        let keep_draining = move || {
            while state.upgrade().map(|state| lock(&state).drain()).is_some() {
                thread::sleep(DRAIN_INTERVAL);
            }
        };
        thread::Builder::new().spawn(keep_draining).map(drop)
    }

    /// The samples since the last call. `ns` and `cpu_ns` are the times of that stretch.
    pub(crate) fn take(&self, ns: u64, cpu_ns: Option<u64>) -> Recording {
        let mut state = lock(&self.state);
        state.drain();
        let mut samples = std::mem::take(&mut state.samples);
        samples.sort_by_key(|sample| sample.time);
        let perf_maps = state.processes().into_iter().filter_map(|process| {
            Some((process, String::from_utf8_lossy(&fs::read(perf_map(process)).ok()?).into_owned()))
        });
        Recording {
            perf_maps: BTreeMap::from_iter(perf_maps),
            ns,
            iterations: 1,
            cpu_ns,
            sample_ns: PERIOD_NS << state.halvings,
            samples,
            lost: std::mem::take(&mut state.lost) >> std::mem::take(&mut state.halvings),
            mappings: state.mappings.clone(),
        }
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").finish_non_exhaustive()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let mut state = lock(&self.state);
        state.drain();
        state.processes().into_iter().for_each(|process| _ = fs::remove_file(perf_map(process)));
    }
}

/// Where a JIT lists the code that it makes. The place is a convention of `perf`'s, and ignores `TMPDIR`.
fn perf_map(process: u32) -> PathBuf {
    format!("/tmp/perf-{process}.map").into()
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl State {
    fn processes(&self) -> BTreeSet<u32> {
        self.mappings.iter().map(|mapping| mapping.process).collect()
    }

    fn drain(&mut self) {
        let mut buffers = std::mem::take(&mut self.buffers);
        for buffer in &mut buffers {
            while let Some(record) = buffer.next_record() {
                match record.parse_record() {
                    Ok(Record::Mmap2(map)) => self.mappings.push(Mapping {
                        process: map.pid,
                        addresses: map.addr..map.addr + map.len,
                        file_offset: map.pgoff,
                        path: map.filename_os().into(),
                    }),
                    Ok(Record::Sample(sample)) => self.add(RawSample {
                        process: sample.pid().unwrap_or_default(),
                        thread: sample.tid().unwrap_or_default(),
                        time: sample.time().unwrap_or_default(),
                        is_in_kernel: record.misc() & PRIVILEGE_MASK == IN_KERNEL,
                        registers: sample.regs_user().and_then(|user| user.regs[..].try_into().ok()),
                        stack: sample.stack_user().unwrap_or_default().to_vec(),
                    }),
                    Ok(Record::Lost(lost)) => self.lost += lost.lost,
                    _ => {}
                }
            }
        }
        self.buffers = buffers;
    }

    fn add(&mut self, sample: RawSample) {
        self.seen += 1;
        if self.seen.is_multiple_of(1 << self.halvings) {
            self.samples.push(sample);
        }
        if self.samples.len() == MOST_SAMPLES {
            self.samples = std::mem::take(&mut self.samples).into_iter().step_by(2).collect();
            self.halvings += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_is_thinned_evenly() {
        let mut state = State::default();
        (0..20_000).for_each(|time| state.add(RawSample { time, ..RawSample::default() }));
        assert_eq!((state.halvings, state.samples.len()), (3, 2500));
        assert_eq!(state.samples.iter().filter(|sample| sample.time < 10_000).count(), 1250);
    }

    #[test]
    fn a_refusal_names_the_setting() {
        assert!(
            refusal(ErrorKind::PermissionDenied.into()).to_string().contains("kernel.perf_event_paranoid=2")
        );
    }
}
