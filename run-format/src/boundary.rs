//! What `ffi` measures, as the cases, rows and samples of an ordinary run.
//!
//! Each experiment is a case, each host with a strategy is a row, and each process of an experiment is a pass.

mod answer;
mod load;
mod store;

use std::{collections::BTreeMap, fmt};

pub use answer::{
    Answer, Batching, EmptyCalls, Experiment, Job, Memory, Phases, Route, Transfer, Transferred,
};
pub use load::answers;
pub use store::{Recorder, check};

use crate::{
    Case, Execution, FORMAT_VERSION, Machine, Manifest, Metric, Protocol, Request, Role, Row, Workload,
    WorkloadSpec,
};

/// The size of the published experiment's batch.
pub const PUBLISHED_TOKENS: u32 = 2048;

// These are facts about a whole process, and stand on the reference row.
const PAYLOAD: Metric = Metric::named("payload_bytes");
const CLOCK: Metric = Metric::named("clock_ns");
const WAITING: Metric = Metric::named("waiting_share");
const MEMCPY: Metric = Metric::named("memcpy_ns");

const PHASES: [Metric; 6] = [
    Metric::named("produce_ns"),
    Metric::named("encode_ns"),
    Metric::named("copy_ns"),
    Metric::named("call_ns"),
    Metric::named("decode_ns"),
    Metric::named("compute_ns"),
];
/// A sample's iterations are the number of calls that took that long.
const LATENCY: Metric = Metric::named("latency_ns");
const MEMORY_GROWTH: Metric = Metric::named("memory_growth_bytes");
/// Empty calls have no strategy, and stand on their host's first row.
const HOST_TO_GUEST: Metric = Metric::named("host_to_guest_ns");
const GUEST_TO_HOST: Metric = Metric::named("guest_to_host_ns");
const SEPARATE: Metric = Metric::named("separate_ns");
const BATCHED: Metric = Metric::named("batched_ns");
const LINEAR_MEMORY: Metric = Metric::named("linear_memory_bytes");

/// All that a run of `ffi` knows before its first sample.
#[derive(Debug)]
pub struct Plan {
    pub wasmgap_version: String,
    pub created: String,
    pub quick: bool,
    pub machine: Machine,
    pub tools: BTreeMap<String, String>,
    pub jobs: Vec<Job>,
    pub routes: Vec<Route>,
}

impl Plan {
    /// The entry of `tools` that holds the hash of the guest's module.
    pub const GUEST: &str = "guest";

    pub fn into_manifest(self) -> Manifest {
        let guest = self.tools.get(Self::GUEST).map(|hash| hash.trim_start_matches("sha256:").to_owned());
        let rows: Vec<Row> = self.routes.iter().map(row).collect();
        let passes = self.jobs.iter().filter(|job| job.experiment == Experiment::EmptyCalls).count() as u32;
        Manifest {
            format_version: FORMAT_VERSION,
            wasmgap_version: self.wasmgap_version,
            created: self.created,
            protocol: Protocol::Boundary,
            machine: self.machine,
            workload: Workload {
                name: "the host-guest boundary".to_owned(),
                source_sha256: guest.unwrap_or_default(),
                ..Workload::default()
            },
            cases: experiments(&self.jobs).into_iter().map(case).collect(),
            reference: rows
                .iter()
                .find(|row| row.role == Role::Reference)
                .map(|row| row.id.clone())
                .unwrap_or_default(),
            rows,
            request: Request {
                workload: WorkloadSpec::Boundary { jobs: self.jobs, tools: self.tools },
                quick: self.quick,
                passes,
                ..Request::default()
            },
        }
    }
}

/// The jobs of a run, which are none unless it is of `ffi`.
pub fn jobs(manifest: &Manifest) -> &[Job] {
    if let WorkloadSpec::Boundary { jobs, .. } = &manifest.request.workload { jobs } else { &[] }
}

/// Each once, in the order of the cases.
fn experiments(jobs: &[Job]) -> Vec<Experiment> {
    let mut experiments = Vec::new();
    for job in jobs {
        experiments.extend(Some(job.experiment).filter(|experiment| !experiments.contains(experiment)));
    }
    experiments
}

fn case(experiment: Experiment) -> Case {
    let name = match experiment {
        Experiment::Transfer { tokens } => format!("transfer-{tokens}"),
        Experiment::EmptyCalls => "empty-calls".to_owned(),
        Experiment::Batching { calls, tokens_each } => format!("batching-{calls}x{tokens_each}"),
        Experiment::Memory { tokens, calls } => format!("memory-{calls}x{tokens}"),
    };
    let has_times = matches!(experiment, Experiment::Transfer { .. });
    Case {
        name,
        excluded: (!has_times).then(|| "only transfers are in a row's mean".to_owned()),
        ..Case::default()
    }
}

fn row(route: &Route) -> Row {
    Row {
        id: format!("{}/{}", route.host, route.strategy),
        host: route.host.clone(),
        variant: route.strategy.clone(),
        role: if route.is_floor { Role::Reference } else { Role::Subject },
        execution: if route.is_native { Execution::Native } else { Execution::AheadOfTime },
        ..Row::default()
    }
}

impl fmt::Display for Experiment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Transfer { tokens } => write!(f, "a batch of {tokens} tokens"),
            Self::EmptyCalls => f.write_str("empty calls"),
            Self::Batching { calls, .. } => write!(f, "{calls} small calls against one"),
            Self::Memory { calls, .. } => write!(f, "memory over {calls} calls"),
        }
    }
}
