//! The released interface, whose types are those of run format 1. Each function converts them and calls the live one.
#![allow(deprecated)]

use std::{
    marker::PhantomData,
    path::{Path, PathBuf},
    time::Duration,
};

use analysis::run;
use anyhow::Result;
use run_format::migration;
use serde::{Serialize, de::DeserializeOwned};
use toolbox::Cache;

use crate::{
    Finished, Folder, Host, Launch, Program, Target, process, session,
    workload::{self, BuildRequest, Counter, Kind, RunSpec},
};

/// The counts of the worker protocol as it was released.
const COUNTERS: [Counter; 4] = [
    Counter { name: "asserts", tolerance: 1.5, verifying_ns: 0.0 },
    Counter { name: "prints", tolerance: f64::INFINITY, verifying_ns: 1e3 },
    Counter { name: "random bytes", tolerance: 1.0, verifying_ns: 0.0 },
    Counter { name: "bytes allocated", tolerance: 1.5, verifying_ns: 0.0 },
];

/// The types of format 1 that released signatures name, so that no host or workload must depend on `analysis`.
pub mod format_1 {
    pub use analysis::run::{Compilation, Programs, Protocol, Release, Workload};
}

/// Facts about this machine.
pub mod machine {
    pub use crate::os::machine::{cpu_fingerprint, has_cpu_feature};

    /// What the stored run says about this machine.
    #[deprecated = "it gives a type of run format 1"]
    pub fn describe() -> analysis::run::Machine {
        super::convert(&crate::os::machine::describe())
    }
}

/// A set of cases that can be built for any target.
pub trait Workload: Sync {
    /// What the stored run says about the workload.
    fn describe(&self) -> run::Workload;

    fn cases(&self) -> &[Case];

    /// Under the paired protocol, one program that answers the requests in `docs/method.md`. Under
    /// the others, one for each case of the order.
    fn build(&self, order: &Order, cache: &Cache) -> Result<Vec<Program>>;
}

/// What a workload is asked to build.
#[derive(Debug, Clone, Copy)]
pub struct Order<'a> {
    pub protocol: run::Protocol,
    pub target: Target,
    pub cases: &'a [&'a str],
    /// Under the article's protocol, a program runs its case this often and prints the picoseconds of one.
    pub iterations: u32,
}

/// One benchmark of a workload.
#[derive(Debug, Clone, Default)]
pub struct Case {
    pub name: String,
    pub family: Option<String>,
    /// Why the case is known to do different work on different hosts, or next to none.
    pub excluded: Option<String>,
    /// Whether `--quick` runs it.
    pub quick: bool,
    /// Under the paired protocol. If there is none, every row must print what the reference does.
    pub expected_output: Option<Vec<u8>>,
    pub work: Option<run::Work>,
    /// Under the whole-process protocol.
    pub script: Script,
}

/// How a case that is a whole program is run and checked.
#[derive(Debug, Clone, Default)]
pub struct Script {
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub stdin: Option<PathBuf>,
    pub folders: Vec<Folder>,
    /// Each file's name, and what it holds.
    pub expected_stdout: Option<(String, Vec<u8>)>,
    pub expected_stderr: Option<(String, Vec<u8>)>,
    /// The time that counts is that between the module's own marks.
    pub timed_region: bool,
}

/// A run whose rows are all built and ready to start.
pub struct Session<'a>(session::Session, PhantomData<&'a ()>);

/// Between two types that are stored alike.
fn convert<T: DeserializeOwned>(value: &impl Serialize) -> T {
    serde_json::to_value(value).and_then(serde_json::from_value).expect("both types have the same fields")
}

/// Runs a program on any core. One that floods its output or outlasts `timeout` is killed.
#[deprecated = "it gives a type of run format 1"]
pub fn run_to_end(launch: &Launch, timeout: Duration) -> Result<Finished, run::Failure> {
    process::run_to_end(launch, timeout).map_err(|failure| convert(&failure))
}

/// A description and its cases as the trait [`Workload`] gives them.
pub fn as_released(
    description: &run_format::Workload,
    cases: &[workload::Case],
) -> (run::Workload, Vec<Case>) {
    let cases = cases.iter().cloned().map(|case| {
        let workload::Case { name, family, excluded, quick, expected_output, throughput, run, .. } = case;
        let RunSpec {
            arguments,
            environment,
            stdin,
            folders,
            expected_stdout,
            expected_stderr,
            timed_region,
            ..
        } = run;
        let script =
            Script { arguments, environment, stdin, folders, expected_stdout, expected_stderr, timed_region };
        Case { name, family, excluded, quick, expected_output, work: convert(&throughput), script }
    });
    (convert(description), cases.collect())
}

fn upgraded(case: Case) -> workload::Case {
    let Case { name, family, excluded, quick, expected_output, work, script } = case;
    let Script { arguments, environment, stdin, folders, expected_stdout, expected_stderr, timed_region } =
        script;
    let run = RunSpec {
        arguments,
        environment,
        stdin,
        folders,
        expected_stdout,
        expected_stderr,
        timed_region,
        ..RunSpec::default()
    };
    workload::Case {
        name,
        family,
        excluded,
        runs_when_named: false,
        quick,
        is_long_interpreted: false,
        expected_output,
        throughput: convert(&work),
        run,
    }
}

impl<'a> Session<'a> {
    /// Installs and builds all that the request needs. A native reference is the first host.
    #[deprecated = "it takes types of run format 1; `wasmgap bench --program` measures any program"]
    pub fn prepare(
        protocol: run::Protocol,
        request: run::Request,
        workload: &'a dyn Workload,
        hosts: &[Box<dyn Host>],
        modules: &[Target],
        cache: &Cache,
    ) -> Result<Self> {
        let request = migration::upgrade_request(serde_json::to_value(request)?, convert(&protocol))?;
        let iterations = request.iterations.unwrap_or(session::DEFAULT_ITERATIONS);
        let kind = match (&request.workload, protocol) {
            (run_format::WorkloadSpec::Programs(programs), _) => Kind::Programs {
                working_folder: programs.working_folder.clone().into(),
                limits: programs.limits,
            },
            (_, run::Protocol::Article) => Kind::SelfTiming { iterations },
            _ => Kind::Worker(&COUNTERS),
        };
        let workload = workload::Workload {
            description: convert(&workload.describe()),
            cases: workload.cases().iter().cloned().map(upgraded).collect(),
            kind,
            builder: Box::new(move |&BuildRequest { target, cases, .. }, cache| {
                let programs = workload.build(&Order { protocol, target, cases, iterations }, cache)?;
                Ok(programs.into_iter().map(Into::into).collect())
            }),
        };
        session::Session::prepare(request, workload, hosts, modules, cache)
            .map(|session| Self(session, PhantomData))
    }

    /// The id of each row that can start, and a shell's line for each of its programs.
    pub fn into_commands(self) -> Vec<(String, String)> {
        self.0.into_commands()
    }

    /// Measures a new run into `folder`.
    pub fn start(&self, folder: &Path) -> Result<run::Run> {
        run::Run::downgrade(&self.0.start(folder)?)
    }

    /// Goes on with the run in `folder`, provided that it would measure the same things.
    pub fn resume(&self, folder: &Path) -> Result<run::Run> {
        run::Run::downgrade(&self.0.resume(folder)?)
    }
}
