//! The published study's protocol: each case is an executable that times itself. Nothing is
//! pinned, warmed or verified.

use std::{fs::File, io, time::Duration};

use anyhow::Result;
use run_format::{Failure, Sample, Status};

use crate::{Finished, Launch, host::one_line, ledger::Ledger, passes::Protocol, process::run_to_end};

/// For each iteration. The slowest case takes about a second natively.
const TIMEOUT: Duration = Duration::from_secs(120);
/// For the estimate of the time left.
const TYPICAL_SECONDS: f64 = 0.25;

pub(crate) struct Article<'a> {
    /// By row, then by case.
    launches: &'a [Vec<Result<Launch, Failure>>],
    iterations: u32,
}

impl<'a> Article<'a> {
    pub(crate) fn new(launches: &'a [Vec<Result<Launch, Failure>>], iterations: u32) -> Self {
        Self { launches, iterations }
    }
}

impl Protocol for Article<'_> {
    fn seconds_for(&self, case: usize, ledger: &Ledger) -> f64 {
        TYPICAL_SECONDS * ledger.live_rows(case).len() as f64
    }

    fn measure(&mut self, case: usize, ledger: &mut Ledger) -> Result<()> {
        let iterations = self.iterations;
        let mut slices = Vec::new();
        for row in ledger.live_rows(case) {
            let finished = self.launches[row][case]
                .clone()
                .inspect(read_into_memory)
                .and_then(|launch| run_to_end(&launch, TIMEOUT * iterations));
            match finished.and_then(|finished| nanoseconds(&finished, iterations)) {
                Ok(ns) => slices.push(Sample { row, iterations, total: ns as f64 }),
                Err(failure) => ledger.fail(row, case, failure)?,
            }
        }
        if slices.is_empty() {
            return Ok(());
        }
        ledger.add_round(case, 0, 1, slices)
    }
}

/// Some machines drop idle files from memory. One page of code fetched from disk inside the program's
/// clock takes longer than many cases do.
fn read_into_memory(launch: &Launch) {
    for path in launch.files() {
        // A file that cannot be read is for the launch to report.
        let _ = File::open(path).and_then(|mut file| io::copy(&mut file, &mut io::sink()));
    }
}

/// The time of all iterations. The executable prints picoseconds for one.
fn nanoseconds(finished: &Finished, iterations: u32) -> Result<u64, Failure> {
    let picoseconds = finished.stdout.trim().parse::<u64>().ok().filter(|_| finished.status.success());
    let ns = picoseconds.and_then(|ps| Some(ps.checked_mul(iterations.into())?.checked_add(500)? / 1000));
    ns.ok_or_else(|| {
        let words = one_line(&format!("{} {}", finished.stderr, finished.stdout));
        Failure {
            status: Status::Failed,
            reason: format!("it gave no time, and ended with {}: {words}", finished.status),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time_of(script: &str) -> Result<u64, Failure> {
        nanoseconds(&run_to_end(&Launch::new("sh").args(["-c", script]), TIMEOUT)?, 3)
    }

    #[test]
    fn picoseconds_for_one_iteration_become_nanoseconds_for_all() {
        assert_eq!(time_of("echo 2333333"), Ok(7000));
        assert_eq!(time_of("echo 0"), Ok(0));
    }

    #[test]
    fn measuring_a_case_leaves_its_guess_alone() {
        let (folder, manifest) = (tempfile::tempdir().unwrap(), crate::paired::tests::manifest());
        let launches = vec![vec![Ok(Launch::new("echo").args(["1000"]))]; manifest.rows.len()];
        let mut ledger = Ledger::new(run_format::Writer::create(folder.path(), manifest).unwrap());
        let mut article = Article::new(&launches, 3);
        let guess = article.seconds_for(0, &ledger);
        article.measure(0, &mut ledger).unwrap();
        assert!(ledger.is_done(0));
        assert_eq!(article.seconds_for(0, &ledger), guess);
    }

    #[test]
    fn a_time_from_a_failed_program_does_not_count() {
        assert!(time_of("echo 5; echo leak >&2; exit 99").unwrap_err().reason.contains("99: leak"));
        assert!(time_of("echo soon").is_err());
    }
}
