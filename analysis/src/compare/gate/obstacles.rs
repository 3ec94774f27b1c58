//! What a gate must heed besides times. No further measuring would change any of it.

use run_format::{Metric, Row, Status};

use crate::{
    compare::{change::Estimates, drift::Drift, matching::Matches, side::Side, sides::Sides},
    formatting::{self, some_of},
    report::distinct,
};

/// Each is a reason, with its remedy where it has one.
#[derive(Debug, Default)]
pub(super) struct Obstacles {
    /// What worked in A and fails in B. These fail the gate.
    pub(super) broken: Vec<String>,
    /// What A has and B lacks. These leave it undecided, unless they are allowed.
    pub(super) removed: Vec<String>,
    /// What could not be judged. These leave it undecided.
    pub(super) unjudged: Vec<String>,
}

impl Obstacles {
    pub(super) fn of(sides: &Sides, matches: &Matches, pairs: &[Estimates]) -> Self {
        let mut obstacles = Self::default();
        let (mut removed, mut unjudged) = (Vec::new(), Vec::new());
        for Estimates { pair, rows, cases, is_unit, .. } in pairs {
            if !pair.broken.is_empty() {
                let cases = some_of(&Vec::from_iter(pair.broken.keys()));
                obstacles.broken.push(format!("{} no longer works on {cases}", pair.b));
            }
            for (case, stored) in sides.a.run.manifest.cases.iter().enumerate() {
                let compared = cases.iter().find(|cases| cases[0] == case);
                match compared
                    .map_or_else(|| gap(sides, *rows, case), |cases| error_path(sides, *rows, *cases))
                {
                    Some(Gap::Removed) => removed.push((pair.b_build.clone(), &stored.name)),
                    Some(Gap::Unjudged(reason)) if !is_unit => unjudged.push((reason, &stored.name)),
                    _ => {}
                }
            }
        }
        for (build, cases) in formatting::grouped(distinct(removed)) {
            obstacles.removed.push(removal(build.as_deref().unwrap_or("B"), &formatting::list(cases)));
        }
        if !matches.unmatched[0].is_empty() {
            obstacles.removed.push(removal("B", &format!("a match for {}", some_of(&matches.unmatched[0]))));
        }
        for (reason, cases) in formatting::grouped(distinct(unjudged)) {
            obstacles.unjudged.push(format!("{} cannot be judged, because {reason}", some_of(&cases)));
        }
        obstacles.unjudged.extend(of_runs(sides, matches, pairs));
        obstacles
    }
}

fn removal(side: &str, what: &str) -> String {
    format!("{side} lacks {what}, where a slowdown could hide; if that is meant, add --allow-removed")
}

enum Gap {
    Removed,
    Unjudged(String),
}

/// Why a case of A has no ratio in this pair of rows. `None` if none was to be expected.
fn gap(sides: &Sides, [row_a, row_b]: [usize; 2], case: usize) -> Option<Gap> {
    let (a, b) = (&sides.a.samples, &sides.b.samples);
    let stored = &a.manifest.cases[case];
    if stored.excluded.is_some() || !a.has_shard_of(case) || !a.has(row_a, case) {
        return None;
    }
    let is_its_match = |&other: &usize| {
        let theirs = &b.manifest.cases[other];
        theirs.name == stored.name
            && theirs.excluded.is_none()
            && b.has_shard_of(other)
            && b.has(row_b, other)
    };
    let Some(in_b) = (0..b.manifest.cases.len()).find(is_its_match) else { return Some(Gap::Removed) };
    if let Some(reason) = a.not_comparable(case).or_else(|| b.not_comparable(in_b)) {
        return Some(Gap::Unjudged(format!("{reason}; mend that, or leave it out with --cases")));
    }
    let id = &b.manifest.rows[row_b].id;
    let reason = match (a.failure(row_a, case), b.failure(row_b, in_b)) {
        // A host that can run neither build has nothing that could get slower.
        (Some(_), Some(failure)) if matches!(failure.status, Status::Unsupported | Status::NotInstalled) => {
            return None;
        }
        (Some(_), Some(_)) => {
            format!("it fails on {id} as it did before; mend that, or leave it out with --cases")
        }
        // It is either mended, and has no earlier time, or broken, which fails the gate.
        (Some(_), None) | (None, Some(_)) => return None,
        (None, None) => {
            format!("{id} has no time for it; finish the run with `bench --resume`, or mend that row")
        }
    };
    Some(Gap::Unjudged(reason))
}

/// A program that stops at an error has skipped the work that the gate is there to watch.
fn error_path(sides: &Sides, rows: [usize; 2], cases: [usize; 2]) -> Option<Gap> {
    let status =
        sides.a.undeclared_status(rows[0], cases[0]).or(sides.b.undeclared_status(rows[1], cases[1]))?;
    Some(Gap::Unjudged(format!(
        "it exits with status {status}, so its time may be that of an error; if that status is right, declare it \
         with --exit-status {status}"
    )))
}

fn of_runs(sides: &Sides, matches: &Matches, pairs: &[Estimates]) -> Vec<String> {
    let mut reasons = Vec::new();
    // Every run has a reference, so its match alone must not pass the rows that had none.
    let is_about_references = matches.is_only([sides.a.samples.reference, sides.b.samples.reference]);
    let is_evidence =
        |pair: &Estimates| pair.overall.is_some() && (is_about_references || !pair.pair.are_references);
    if !pairs.iter().any(is_evidence) {
        reasons.push("no row could be compared; measure the same hosts and cases in both runs".to_owned());
    }
    let in_one_run = "measure both in one run, with `bench --against` or `--build`";
    match sides.drift {
        Drift::OtherCpu => reasons.push(format!("the runs are from different CPUs; {in_one_run}")),
        Drift::Unmeasured => {
            reasons.push(format!("nothing shows that the machine kept its speed; {in_one_run}"))
        }
        Drift::Cancels | Drift::Within(_) => {}
    }
    reasons.extend(distinct([sides.a, sides.b].into_iter().filter_map(failed_control)));
    reasons
}

fn failed_control(side: &Side) -> Option<String> {
    let manifest = &side.run.manifest;
    let control = manifest
        .rows
        .iter()
        .position(Row::is_control)
        .filter(|&row| manifest.rows[row].unavailable.is_none())?;
    let mut cases = Vec::new();
    for (case, stored) in manifest.cases.iter().enumerate() {
        let worked = || !side.times(&Metric::TIME, Some(case), side.samples.original).is_empty();
        if side.samples.failure(control, case).is_some() && worked() {
            cases.push(&stored.name);
        }
    }
    (!cases.is_empty())
        .then(|| format!("a second copy of {} failed {}; measure again", manifest.reference, some_of(&cases)))
}
