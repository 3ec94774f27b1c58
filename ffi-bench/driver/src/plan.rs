//! Which processes a run starts.

use std::time::SystemTime;

use analysis::ffi::{Experiment, Job, PUBLISHED_TOKENS};

/// From 64 bytes to 8 MB, by way of the published experiment's 1 KB, 10 KB, 2048 tokens and 100 KB.
const TOKENS: [u32; 10] = [7, 32, 128, 512, 1280, PUBLISHED_TOKENS, 12_800, 32_768, 1 << 17, 1 << 20];
const QUICK_TOKENS: [u32; 5] = [7, 128, PUBLISHED_TOKENS, 1 << 17, 1 << 20];

/// The batch of all 100 is close to the published one in size.
const BATCHING: Experiment = Experiment::Batching { calls: 100, tokens_each: 20 };
const MEMORY_CALLS: u32 = 10_000;

/// The jobs of a run, in order.
#[derive(Debug, Clone)]
pub struct Plan {
    pub is_quick: bool,
    pub jobs: Vec<Job>,
}

impl Plan {
    /// `processes` is for each experiment that takes times.
    pub fn new(is_quick: bool, processes: Option<u32>) -> Self {
        let (sizes, usual_processes, milliseconds, fewest_rounds, memory_tokens) = match is_quick {
            true => (QUICK_TOKENS.as_slice(), 3, 250, 2, 128),
            false => (TOKENS.as_slice(), 8, 800, 5, PUBLISHED_TOKENS),
        };
        let transfers = sizes.iter().map(|&tokens| Experiment::Transfer { tokens });
        let pass: Vec<_> = transfers.chain([Experiment::EmptyCalls, BATCHING]).collect();
        // An experiment's processes are spread over the run, so that its interval includes the drift
        // of a shared machine's speed. Memory grows alike in every process.
        let experiments = pass.repeat(processes.unwrap_or(usual_processes) as usize).into_iter();
        let experiments =
            experiments.chain([Experiment::Memory { tokens: memory_tokens, calls: MEMORY_CALLS }]);
        let first_seed: u64 = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.subsec_nanos().into());
        let jobs = experiments.zip(first_seed..);
        let jobs = jobs.map(|(experiment, seed)| Job { experiment, milliseconds, fewest_rounds, seed });
        Self { is_quick, jobs: jobs.collect() }
    }
}
