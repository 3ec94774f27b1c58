//! Which time ranks the rows: that of the whole process, or that of execution alone.

use anyhow::{Result, anyhow, ensure};
use run_format::Protocol;
use serde::Serialize;

use super::{Report, row::RowReport, shards::Selection, whole_process::SHORTEST_PROCESS_NS};
use crate::{formatting, samples::Samples};

/// The time that a report's slowdowns are of.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RankBy {
    /// The times as they were taken: for a user's program, its whole process or its timed region.
    Process,
    /// The time within a module's `_start`.
    Execution,
}

impl RankBy {
    /// Refuses a ranking that no run under this protocol can give.
    pub fn check(self, protocol: Protocol) -> Result<()> {
        ensure!(
            self == Self::Process || protocol == Protocol::WholeProcess,
            "`--rank-by execution` takes start-up out of whole runs of your own programs, but times under the \
             {} protocol hold no start-up; leave the flag out",
            formatting::name(protocol)
        );
        Ok(())
    }
}

impl Report {
    /// This report, or the same run's with the other time ranking its rows.
    #[doc(hidden)]
    pub fn ranked_by(&self, time: RankBy) -> Result<&Self> {
        time.check(self.protocol)?;
        match (time, &self.by_execution) {
            (RankBy::Execution, Some(Ok(report))) => Ok(report),
            (RankBy::Execution, Some(Err(reason))) => {
                Err(anyhow!("cannot rank {} by execution: {reason}", self.run))
            }
            _ if time == self.ranked_by => Ok(self),
            _ => Err(anyhow!("this report is ranked by execution; rank the run's own report instead")),
        }
    }

    /// The ranking by process. That by execution is made with it, as it must say when the two differ.
    pub(super) fn of(selections: &[Selection]) -> Self {
        let parts = || selections.iter().map(|selection| Samples::new(selection.first, &selection.others));
        let mut report = Self::of_parts(selections, parts().collect(), RankBy::Process);
        if RankBy::Execution.check(report.protocol).is_ok() {
            let by_execution = (parts().map(Samples::without_startup).collect::<Result<_>>())
                .map(|parts| Box::new(Self::of_parts(selections, parts, RankBy::Execution)));
            report.startup_note = by_execution.as_ref().ok().and_then(|other| startup_note(&report, other));
            report.by_execution = Some(by_execution.map_err(|error| error.to_string()));
        }
        report
    }

    /// What a reader of the ranking must know about start-up.
    pub(super) fn note_on_startup(&self) -> Option<String> {
        if self.ranked_by == RankBy::Process {
            return self.startup_note.clone();
        }
        let mut note =
            "A module's time here is that of its _start or its timed region, without start-up. What an engine \
                        compiles while the module runs still counts."
                .to_owned();
        if !self.relative_to_fastest {
            note += " A native program's time cannot be split, so these stand against its whole process, which \
                     flatters them if the program is short.";
        }
        Some(note)
    }
}

/// Names the rows that change places. Two whose intervals overlap in both rankings may do so by noise alone.
fn startup_note(by_process: &Report, by_execution: &Report) -> Option<String> {
    // A short native program keeps its own start-up in both rankings, and would lose places for that.
    let is_short = |row: &RowReport| {
        row.per_case.values().any(|case| case.ns.is_some_and(|ns| ns < SHORTEST_PROCESS_NS))
    };
    let rows = by_process.rows_by_rank().into_iter().filter(|row| row.is_wasm() || !is_short(row));
    let rows = rows.filter_map(|row| {
        let executing = by_execution.rows.iter().find(|other| other.id == row.id)?;
        row.rank.and(executing.rank).map(|_| (row, executing))
    });
    let rows: Vec<_> = rows.collect();
    let moves = rows.iter().enumerate().filter_map(|(place, &(row, executing))| {
        let overtaken = rows[..place].iter().filter(|&&(ahead, ahead_executing)| {
            row.is_interpreter() == ahead.is_interpreter()
                && executing.rank < ahead_executing.rank
                && (is_clearly_faster(ahead, row) || is_clearly_faster(executing, ahead_executing))
        });
        let overtaken: Vec<&String> = overtaken.map(|(ahead, _)| &ahead.id).collect();
        (!overtaken.is_empty())
            .then(|| format!("{} ranks ahead of {}", row.id, formatting::some_of(&overtaken)))
    });
    let moves: Vec<String> = moves.collect();
    (!moves.is_empty()).then(|| {
        format!(
            "Start-up changes the order. By execution alone, {}. `--rank-by execution` shows that ranking.",
            moves.join("; ")
        )
    })
}

pub(super) fn is_clearly_faster(row: &RowReport, other: &RowReport) -> bool {
    row.overall.ci.zip(other.overall.ci).is_some_and(|([_, high], [low, _])| high < low)
}
