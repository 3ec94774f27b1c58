//! What may make a comparison misleading.

use std::{collections::BTreeSet, fmt};

use run_format::Status;
use serde::{Serialize, Serializer};

use super::{Basis, drift::Drift, matching::Matches, program, sides::Sides};
use crate::{formatting, samples::Samples};

/// A doubt about a comparison. Its text gives the remedy.
#[derive(Debug)]
pub(super) enum Warning {
    SameRun,
    Machines { a: String, b: String },
    Protocols,
    Sources,
    UnknownValues,
    ProgramChanged,
    BuildsDisagree,
    References { a: String, b: String },
    ReferenceRebuilt,
    HiddenByReference,
    Drift([f64; 2]),
    UnknownDrift,
    OtherCpu,
    Modules { rows: Vec<String> },
    UnmatchedRows { side: char, rows: Vec<String> },
    UnmatchedCases { side: char, cases: Vec<String> },
    AboutOneRun(String),
}

/// The ways in which two runs differ, other than in their times.
pub(super) fn between(sides: &Sides, matches: &Matches) -> Vec<Warning> {
    let (samples, basis) = ([&sides.a.samples, &sides.b.samples], sides.basis);
    let [a, b] = samples.map(|samples| samples.manifest);
    let same_source = !a.has_other_input_than(b);
    let same_reference = program::share_a_reference(a, b);
    let has_changed = program::has_changed(a, b);
    let [program_a, program_b] = samples.map(|side| &side.manifest.rows[side.reference].module_sha256);
    // Native programs differ between CPUs as a matter of course, and the machines have their own warning.
    let rebuilt = same_reference && a.machine.cpu == b.machine.cpu && program_a != program_b;
    let pairs = matches.pairs.iter().map(|&[in_a, in_b]| (&a.rows[in_a], &b.rows[in_b]));
    let other_modules = pairs.filter(|(a, b)| {
        let both_ran = a.unavailable.is_none() && b.unavailable.is_none();
        both_ran
            && a.variant == b.variant
            && a.build == b.build
            && !a.is_native()
            && a.module_sha256 != b.module_sha256
    });
    let rows: Vec<String> = other_modules.map(|(_, b)| b.id.clone()).collect();
    let differences = [
        (a.machine != b.machine).then(|| Warning::Machines {
            a: formatting::machine(&a.machine),
            b: formatting::machine(&b.machine),
        }),
        (a.protocol != b.protocol).then_some(Warning::Protocols),
        (!same_source).then_some(Warning::Sources),
        a.has_same_values_as(b).is_none().then_some(Warning::UnknownValues),
        (same_source && has_changed).then_some(Warning::ProgramChanged),
        (a.reference != b.reference)
            .then(|| Warning::References { a: a.reference.clone(), b: b.reference.clone() }),
        match sides.drift {
            Drift::Cancels => None,
            Drift::Within(range) => Some(Warning::Drift(range)),
            Drift::Unmeasured => Some(Warning::UnknownDrift),
            Drift::OtherCpu => Some(Warning::OtherCpu),
        },
        (basis == Basis::Slowdown && !same_reference).then_some(Warning::HiddenByReference),
        (basis == Basis::Slowdown && rebuilt).then_some(Warning::ReferenceRebuilt),
        (same_source && !has_changed && !rows.is_empty()).then_some(Warning::Modules { rows }),
    ];
    let mut warnings: Vec<Warning> = differences.into_iter().flatten().collect();

    let measured = samples.map(|side| -> BTreeSet<&String> {
        side.times(side.reference).cases().into_iter().map(|case| &side.manifest.cases[case].name).collect()
    });
    for (this, other, side) in [(0, 1, 'A'), (1, 0, 'B')] {
        let rows = matches.unmatched[this].clone();
        let cases: Vec<String> =
            measured[this].difference(&measured[other]).map(|&case| case.clone()).collect();
        warnings.extend((!rows.is_empty()).then_some(Warning::UnmatchedRows { side, rows }));
        warnings.extend((!cases.is_empty()).then_some(Warning::UnmatchedCases { side, cases }));
    }
    warnings
}

/// The doubts about rows of one run.
pub(super) fn within(samples: &Samples, matches: &Matches) -> Vec<Warning> {
    let manifest = samples.manifest;
    let is_wrong = |row: usize| {
        let mut failures = (0..manifest.cases.len()).filter_map(|case| samples.failure(row, case));
        failures.any(|failure| failure.status == Status::WrongOutput)
    };
    let disagree = |&[a, b]: &[usize; 2]| {
        let [row_a, row_b] = [a, b].map(|row| &manifest.rows[row]);
        row_a.build != row_b.build
            && row_a.module_sha256 != row_b.module_sha256
            && (is_wrong(a) || is_wrong(b))
    };
    Vec::from_iter(matches.pairs.iter().any(disagree).then_some(Warning::BuildsDisagree))
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SameRun => f.write_str(
                "A and B are the same samples, so they cannot differ; name two runs, or two rows as RUN#row-id",
            ),
            Self::Machines { a, b } => write!(
                f,
                "the machines differ (A: {a}; B: {b}), and so may the gap to native; measure both on one"
            ),
            Self::Protocols => f.write_str("the protocols differ; measure both with the same `--protocol`"),
            Self::Sources => f.write_str(
                "the workload sources differ; unless that is the change under test, measure both with one",
            ),
            Self::UnknownValues => write!(
                f,
                "the runs were made with different caches, so nothing shows that their --env values were the same"
            ),
            Self::ProgramChanged => f.write_str(
                "the program changed though its named sources did not, so a header, a library or a tool \
                 differs; to measure such a change in one run, use `bench --against` or `--build`",
            ),
            Self::BuildsDisagree => f.write_str(
                "every build must give the same output, or it may be doing other work; the reason of \
                 each failed case says what differs",
            ),
            Self::References { a, b } => {
                write!(f, "the references differ (A: {a}; B: {b}); measure both against the same one")
            }
            Self::ReferenceRebuilt => f.write_str(
                "the reference programs were built differently, which can move every slowdown; \
                 check with `--basis time`",
            ),
            Self::HiddenByReference => f.write_str(
                "slowdowns against different references hide any change that the reference shares; \
                 check with `--basis time`",
            ),
            Self::Drift(range) => write!(
                f,
                "times are compared, so the intervals are widened by what the machine may have changed between \
                 the runs, which is {}; to cancel that, measure both in one run, with `bench --against` or `--build`",
                formatting::rounded_outwards(*range).map(formatting::signed_change).join(" to ")
            ),
            Self::UnknownDrift => f.write_str(
                "times are compared, and a run holds no record of the machine's speed, so there are no intervals; \
                 measure both again, or in one run with `bench --against` or `--build`",
            ),
            Self::OtherCpu => f.write_str(
                "neither times nor slowdowns carry over to another CPU, so there are no intervals",
            ),
            Self::Modules { rows } => write!(
                f,
                "the modules of {} differ, though the source is the same; to judge the host alone, \
                 build both with the same tools",
                formatting::some_of(rows)
            ),
            Self::UnmatchedRows { side, rows } => write!(
                f,
                "rows of {side} with no single match are not compared: {}; name a pair as RUN#row-id",
                formatting::some_of(rows)
            ),
            Self::UnmatchedCases { side, cases } => write!(
                f,
                "cases that only {side} measured are not compared: {}; select the same cases in both runs",
                formatting::some_of(cases)
            ),
            Self::AboutOneRun(text) => f.write_str(text),
        }
    }
}

impl Serialize for Warning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
