//! The rules that a run obeys beyond its types, checked both when it is written and when it is read.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use crate::{FORMAT_VERSION, Failure, LAYOUTS, Manifest, Record, Round, Samples, Shard, Status};

pub fn manifest(manifest: &Manifest) -> Result<()> {
    let Manifest { format_version, rows, cases, reference, .. } = manifest;
    ensure!((1..=FORMAT_VERSION).contains(format_version), "there is no format version {format_version}");
    unique("row id", rows.iter().map(|row| row.id.as_str()))?;
    unique("case name", cases.iter().map(|case| case.name.as_str()))?;
    ensure!(
        rows.iter().any(|row| row.id == *reference && !row.is_control()),
        "the reference `{reference}` is not one of the rows"
    );
    rows.iter().filter_map(|row| row.unavailable.as_ref()).try_for_each(failure)?;
    for &row in cases.iter().flat_map(|case| &case.absent_from) {
        within("row", row, rows.len())?;
    }
    if let Some(Shard { index, count }) = manifest.request.shard {
        ensure!((1..=count).contains(&index), "there is no shard {index} of {count}");
        for case in cases.iter().filter(|case| case.excluded.is_none()) {
            ensure!(
                case.shard.is_some_and(|shard| (1..=count).contains(&shard)),
                "the case `{}` belongs to none of the {count} shards",
                case.name
            );
        }
    }
    Ok(())
}

pub fn record(record: &Record, manifest: &Manifest) -> Result<()> {
    let known_row = |row| within("row", row, manifest.rows.len());
    let known_case = |case| within("case", case, manifest.cases.len());
    match record {
        Record::Samples(Samples { case, round, values, .. }) => {
            if let Some(Round { index, count }) = round {
                ensure!(index < count, "there is no round {index} among {count}, counted from 0");
            }
            // JSON would store it as null, which does not read back.
            ensure!(values.iter().all(|sample| sample.total.is_finite()), "a sample is not a finite number");
            values.iter().try_for_each(|sample| known_row(sample.row))?;
            case.map_or(Ok(()), known_case)
        }
        Record::Failure { row, case, failure: why, .. } => {
            known_row(*row).and(known_case(*case)).and(failure(why))
        }
        Record::Excluded { case, .. } | Record::Result { case, .. } => known_case(*case),
        Record::Schedule { case, turn_seconds, .. } => {
            ensure!(
                turn_seconds.is_none_or(|turn| turn > 0.0 && turn <= 60.0),
                "a turn must last up to a minute"
            );
            known_case(*case)
        }
        Record::Unsettled { row, case, .. } | Record::Exit { row, case, .. } => {
            known_row(*row).and(known_case(*case))
        }
        Record::NoLayouts { row, .. } => known_row(*row),
        Record::FollowUp { layout: Some(layout @ LAYOUTS..), .. } => bail!("there is no layout {layout}"),
        Record::Pass { seconds, .. } | Record::FollowUp { seconds, .. } => {
            ensure!(seconds.is_finite(), "a pass cannot take {seconds} seconds");
            Ok(())
        }
        Record::Yardstick { .. } | Record::End { .. } => Ok(()),
    }
}

fn failure(failure: &Failure) -> Result<()> {
    ensure!(failure.status != Status::Ok, "a failure cannot have the status `ok`");
    Ok(())
}

fn within(what: &str, index: usize, count: usize) -> Result<()> {
    ensure!(index < count, "it names {what} {index}, but the run has {count} {what}s, counted from 0");
    Ok(())
}

fn unique<'a>(what: &str, names: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut seen = HashSet::new();
    for name in names {
        if !seen.insert(name) {
            bail!("the {what} `{name}` appears twice");
        }
    }
    Ok(())
}
