//! What may make a report's figures misleading.

use std::fmt;

use run_format::Protocol;
use serde::{Serialize, Serializer};

use crate::formatting;

/// A doubt about a run. Its text gives the remedy.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Warning {
    ArticleProtocol,
    TornLine { run: String, line: usize },
    Unfinished { run: String, is_of_explain: bool },
    Governor { name: String },
    Boost,
    Busy { run: String, cores: f64 },
    Unsettled { rows: Vec<String> },
    ControlDisagrees { ratio: f64, median_error: f64, protocol: Protocol },
    ControlFailed { cases: Vec<String> },
    TooShort { cases: Vec<String> },
    ShortCalls { cases: Vec<String> },
    FixedTime { case: String, ns: f64 },
    UncheckedTie { cases: Vec<String> },
    ExitStatus { case: String, status: i32, rows: Vec<String> },
    MissingShards { missing: Vec<u32>, count: u32 },
    RepeatedShard { index: u32, used: String, ignored: String },
    OtherCpu { run: String, cpu: String, first_run: String, first_cpu: String },
    OtherSettings { run: String, first_run: String, rows: Vec<String> },
    RepeatedRows { rows: Vec<String>, used: String, ignored: String },
    OtherBuilds { variants: Vec<String> },
    ImplausiblySlow { row: String, slowdown: f64, peer: Option<(String, f64)> },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ArticleProtocol => f.write_str(
                "the article's protocol checks no output and counts cases that are not comparable; use it \
                 to check the published tables, and `--protocol paired` for figures to quote",
            ),
            Self::TornLine { run, line } => write!(
                f,
                "the last line of the samples in {run} (line {line}) was cut short and is left out; \
                 the rest is intact"
            ),
            Self::Unfinished { run, is_of_explain: true } => {
                write!(f, "{run} is unfinished, and has no profiles; run `explain` again")
            }
            Self::Unfinished { run, is_of_explain: false } => {
                write!(f, "{run} is unfinished; continue it with `bench --resume {run}`")
            }
            Self::Governor { name } => write!(
                f,
                "the CPU's scaling governor was `{name}`, so its speed varied with load; \
                 set it with `sudo cpupower frequency-set -g performance`"
            ),
            Self::Boost => f.write_str(
                "CPU boost was on, so the clock rate varied with heat; turn it off in the firmware, \
                 or under /sys/devices/system/cpu (cpufreq/boost to 0, or intel_pstate/no_turbo to 1)",
            ),
            Self::Busy { run, cores } => write!(
                f,
                "the machine was busy: other programs took up to {cores:.1} cores during {run}; \
                 stop them, or measure on a quieter machine"
            ),
            Self::Unsettled { rows } => write!(
                f,
                "times often had not settled when the warm-up ran out, on {}; those figures may \
                 include warming, so measure again on a quiet machine before you quote them",
                formatting::some_of(rows)
            ),
            Self::ControlDisagrees { ratio, median_error, protocol } => write!(
                f,
                "the reference disagreed with a copy of itself (ratio {}, median error per case {}); \
                 distrust differences of that size, and quieten the machine or {}",
                formatting::ratio(*ratio),
                formatting::percent(*median_error),
                match protocol {
                    Protocol::Paired | Protocol::WholeProcess | Protocol::Boundary =>
                        "add processes with `--precision`",
                    Protocol::Article => "measure with `--protocol paired`",
                }
            ),
            Self::ControlFailed { cases } => write!(
                f,
                "a second copy of the reference failed {}, which the first passed; the workload or the \
                 machine is unreliable, so measure again",
                formatting::some_of(cases)
            ),
            Self::TooShort { cases } => write!(
                f,
                "too short to measure well: {}; the figures are mostly start-up, so give the program \
                 more work, a tenth of a second at least",
                formatting::some_of(cases)
            ),
            Self::ShortCalls { cases } => write!(
                f,
                "so short that the driver's own indirect call is much of the time, and of any difference between \
                 hosts: {}; give each call more work",
                formatting::some_of(cases)
            ),
            Self::FixedTime { case, ns } => write!(
                f,
                "{case} runs for a fixed time, {} on every row, so its slowdown means nothing and it is left \
                 out; make it do a fixed amount of work instead",
                formatting::round_time(*ns)
            ),
            Self::UncheckedTie { cases } => write!(
                f,
                "every row took about as long as native on {}, and with --no-verify nothing shows that they did \
                 the same work; if the program decides by the clock how much to do, as Criterion's benchmarks \
                 do, give it a set number of iterations",
                formatting::some_of(cases)
            ),
            Self::ExitStatus { case, status, rows } => write!(
                f,
                "{case} exited with status {status} on {}, so the figures may be those of an error; \
                 check its arguments, --dir and --stdin with `bench --show-commands`, or declare that status \
                 with --exit-status {status}",
                formatting::some_of(rows)
            ),
            Self::MissingShards { missing, count } => write!(
                f,
                "missing shards: {} of {count}; the figures lack their cases, so give `report` the \
                 folders of all shards",
                formatting::list(missing)
            ),
            Self::RepeatedShard { index, used, ignored } => {
                write!(f, "shard {index} is repeated: {used} is used and {ignored} is not; name it once")
            }
            Self::OtherCpu { run, cpu, first_run, first_cpu } => write!(
                f,
                "{run} is from another CPU ({cpu}) than {first_run} ({first_cpu}), so the means mix two \
                 machines; run every shard on one model"
            ),
            Self::OtherSettings { run, first_run, rows } => write!(
                f,
                "{run} has other tools or flags than {first_run} for {}; give every shard the same \
                 installation",
                formatting::some_of(rows)
            ),
            Self::RepeatedRows { rows, used, ignored } => write!(
                f,
                "rows of {used} are repeated in {ignored}, whose copies are not used: {}; see whether \
                 they agree with `compare`",
                formatting::list(rows)
            ),
            Self::OtherBuilds { variants } => write!(
                f,
                "the runs hold different builds of {}, so their rows differ in more than the host; \
                 build every part with the same tools",
                formatting::list(variants)
            ),
            Self::ImplausiblySlow { row, slowdown, peer } => {
                write!(
                    f,
                    "{row} is implausibly slow for precompiled code, at {slowdown:.0} times the reference's time"
                )?;
                if let Some((peer, ratio)) = peer {
                    write!(f, " and {ratio:.0} times that of {peer} on the same cases")?;
                }
                f.write_str(
                    "; the engine may be interpreting, so check its flags with `bench --show-commands` \
                     (WasmEdge 0.17 needs `--run-mode=aot`)",
                )?;
                if peer.is_none() {
                    f.write_str(", and measure another runtime to see whether the cases are to blame")?;
                }
                Ok(())
            }
        }
    }
}

impl Serialize for Warning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
