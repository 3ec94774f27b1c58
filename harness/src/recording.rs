//! The samples of one run of a program, before their addresses have names.

use std::{collections::BTreeMap, ops::Range, path::PathBuf};

use anyhow::Result;

pub use crate::os::recorder::Permission;

/// How a session samples the programs that it runs.
#[derive(Clone, Copy)]
pub struct Sampling<'a> {
    pub permission: Permission,
    /// Gets the row, the case and the recording of each run. No program is being timed meanwhile.
    pub take: &'a dyn Fn(usize, usize, Recording) -> Result<()>,
}

#[derive(Debug, Default)]
pub struct Recording {
    /// The run's time, less any wait for a core.
    pub ns: u64,
    /// More than 1 only for a worker.
    pub iterations: u32,
    /// Over all threads. `None` for a worker, which lives on after the recording.
    pub cpu_ns: Option<u64>,
    /// The CPU time that one sample stands for.
    pub sample_ns: u64,
    /// In order of time.
    pub samples: Vec<RawSample>,
    /// How many more there would be, had we read them in time.
    pub lost: u64,
    /// Executable memory. Where two overlap, the later one counts.
    pub mappings: Vec<Mapping>,
    /// By process, its JIT's list of the code that it made.
    pub perf_maps: BTreeMap<u32, String>,
}

#[derive(Debug, Default)]
pub struct RawSample {
    pub process: u32,
    pub thread: u32,
    pub time: u64,
    /// If so, the registers and the stack are those with which the program entered the kernel.
    pub is_in_kernel: bool,
    /// The frame pointer, the stack pointer and the instruction pointer.
    pub registers: Option<[u64; 3]>,
    /// From the stack pointer upwards.
    pub stack: Vec<u8>,
}

#[derive(Debug, Clone)]
pub struct Mapping {
    pub process: u32,
    pub addresses: Range<u64>,
    pub file_offset: u64,
    /// A file, or a name such as `[vdso]`.
    pub path: PathBuf,
}
