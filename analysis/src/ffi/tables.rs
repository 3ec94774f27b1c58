//! The report's tables.

use run_format::boundary::Phases;

use super::{
    PUBLISHED_TOKENS, Report,
    advice::{Advice, Saving},
    rounds::Figure,
    row::Row,
    units,
};
use crate::{
    document::Table,
    formatting::{self, ABSENT, exact, grouped, or_absent, table_of},
};

const PHASES: [&str; 6] = ["produce", "encode", "copy", "call", "decode", "compute"];

type Column = (&'static str, fn(&Row) -> Option<f64>);

const CSV_FIGURES: [Column; 19] = [
    ("payload_bytes", |row| Some(row.payload_bytes as f64)),
    ("p50_ns", |row| Some(row.p50_ns as f64)),
    ("p90_ns", |row| Some(row.p90_ns as f64)),
    ("p99_ns", |row| Some(row.p99_ns as f64)),
    ("memory_growth_bytes", |row| Some(row.memory_growth_bytes as f64)),
    ("tokens", |row| Some(row.tokens.into())),
    ("calls_timed", |row| Some(row.calls_timed as f64)),
    ("processes", |row| Some(row.processes as f64)),
    ("end_to_end_ns", |row| Some(row.end_to_end_ns?.value)),
    ("ci_low", |row| Some(row.end_to_end_ns?.ci?[0])),
    ("ci_high", |row| Some(row.end_to_end_ns?.ci?[1])),
    ("bytes_per_second", |row| row.bytes_per_second),
    ("slowdown", |row| Some(row.slowdown?.value)),
    ("compute_slowdown", |row| Some(row.compute_slowdown?.value)),
    ("boundary_share", |row| row.boundary_share),
    ("transfer_ns", |row| Some(row.transfer_ns)),
    ("memcpy_ns", |row| Some(row.memcpy_ns)),
    ("transfer_over_memcpy", |row| Some(row.transfer_over_memcpy?.value)),
    ("phases_over_end_to_end", |row| Some(row.phases_over_end_to_end?.value)),
];

impl Report {
    /// One line for each host, strategy and size.
    pub fn csv(&self) -> Table {
        let names = ["host", "strategy"].into_iter().chain(CSV_FIGURES.map(|(name, _)| name));
        let mut table = Table::new(names.map(str::to_owned).chain(PHASES.map(|phase| format!("{phase}_ns"))));
        for row in &self.rows {
            let figures =
                CSV_FIGURES.iter().map(|(_, figure)| figure(row)).chain(in_order(row.phases_ns).map(Some));
            table.row(named(row, figures.map(exact)));
        }
        table
    }

    pub(super) fn advice_table(&self) -> Option<Table> {
        let against = |advice: &Advice| advice.next.as_ref().map(|saving| saving.against.clone());
        let ranges =
            self.advice.chunk_by(|a, b| (&a.host, &a.best, against(a)) == (&b.host, &b.best, against(b)));
        let lines = ranges.map(|range| {
            let ends = |write: &dyn Fn(&Advice) -> String| {
                let mut ends = vec![write(&range[0]), write(&range[range.len() - 1])];
                ends.dedup();
                ends.join(" to ")
            };
            vec![
                range[0].host.clone(),
                ends(&|advice| units::size(advice.payload_bytes)),
                range[0].best.join(" or "),
                or_absent(against(&range[0]), |name| name),
                ends(&|advice| or_absent(advice.next.as_ref(), saving)),
                ends(&|advice| or_absent(advice.json.as_ref(), saving)),
            ]
        });
        table_of(["host", "sizes", "best", "next", "saves against next", "saves against json"], lines)
    }

    pub(super) fn time_table(&self) -> Option<Table> {
        self.by_size(|row| time(row.end_to_end_ns))
    }

    pub(super) fn transfer_table(&self) -> Option<Table> {
        self.by_size(|row| units::time(row.transfer_ns))
    }

    /// A column for each strategy, and one for `memcpy`.
    fn by_size(&self, write: impl Fn(&Row) -> String) -> Option<Table> {
        let strategies = grouped(self.rows.iter().map(|row| (row.strategy.as_str(), ())));
        let strategies = || strategies.iter().map(|&(strategy, _)| strategy);
        let hosts = grouped(self.rows.iter().map(|row| (&row.host, row))).into_iter();
        let lines = hosts.flat_map(|(_, rows)| grouped(rows.into_iter().map(|row| (row.payload_bytes, row))));
        let lines = lines.map(|(payload_bytes, rows)| {
            let cell =
                |strategy| or_absent(rows.iter().find(|row| row.strategy == strategy), |row| write(row));
            let start = [rows[0].host.clone(), units::size(payload_bytes)];
            start.into_iter().chain(strategies().map(cell)).chain([units::time(rows[0].memcpy_ns)]).collect()
        });
        table_of(["host", "payload"].into_iter().chain(strategies()).chain(["memcpy"]), lines)
    }

    pub(super) fn phase_table(&self) -> Option<Table> {
        let microseconds = |ns: f64| format!("{:.2}", ns / 1e3);
        let lines = self.at_published_size().map(|row| {
            let totals = [
                or_absent(row.end_to_end_ns, |ns| microseconds(ns.value)),
                or_absent(row.phases_over_end_to_end, units::ratio),
            ];
            named(row, in_order(row.phases_ns).map(microseconds).into_iter().chain(totals))
        });
        table_of([&["host", "strategy"][..], &PHASES, &["end to end", "sum over end to end"]].concat(), lines)
    }

    pub(super) fn latency_table(&self) -> Option<Table> {
        let lines = self.at_published_size().map(|row| {
            let percentiles = [row.p50_ns, row.p90_ns, row.p99_ns].map(|ns| units::time(ns as f64));
            let others = [
                or_absent(row.bytes_per_second, |rate| format!("{}/s", units::size(rate as u64))),
                or_absent(row.slowdown, units::ratio),
                or_absent(row.compute_slowdown, units::ratio),
                if row.is_wasm() {
                    or_absent(row.boundary_share, formatting::percent)
                } else {
                    ABSENT.to_owned()
                },
            ];
            named(row, percentiles.into_iter().chain(others))
        });
        let header = [
            "host",
            "strategy",
            "p50",
            "p90",
            "p99",
            "throughput",
            "slowdown",
            "of compute alone",
            "boundary",
        ];
        table_of(header, lines)
    }

    fn at_published_size(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.tokens == PUBLISHED_TOKENS)
    }

    pub(super) fn empty_call_table(&self) -> Option<Table> {
        let lines = self.empty_calls.iter().map(|calls| {
            let [inwards, outwards] = [calls.host_to_guest_ns, calls.guest_to_host_ns]
                .map(|ns| or_absent(ns, units::time_with_interval));
            vec![calls.host.clone(), inwards, outwards]
        });
        table_of(["host", "host to guest", "guest to host"], lines)
    }

    pub(super) fn batching_table(&self) -> Option<Table> {
        let lines = self.batching.iter().map(|cell| {
            vec![
                cell.host.clone(),
                cell.strategy.clone(),
                format!("{} of {}", cell.calls, units::size(cell.payload_bytes_each)),
                time(cell.separate_ns),
                time(cell.batched_ns),
                or_absent(cell.separate_over_batched, units::ratio),
            ]
        });
        table_of(["host", "strategy", "calls", "separate", "batched", "separate over batched"], lines)
    }

    pub(super) fn memory_table(&self) -> Option<Table> {
        let lines = self.memory.iter().map(|cell| {
            vec![
                cell.host.clone(),
                cell.strategy.clone(),
                format!("{} of {}", cell.calls, units::size(cell.payload_bytes)),
                units::size(cell.warm_bytes),
                units::size(cell.growth_bytes),
                formatting::name(cell.trend),
            ]
        });
        table_of(["host", "strategy", "calls", "when warm", "growth", "trend"], lines)
    }

    pub(super) fn check_table(&self) -> Option<Table> {
        let lines = self.checks.iter().map(|check| {
            let holds = if check.holds { "yes" } else { "NO" };
            [check.check, &check.host, holds, &check.found].map(str::to_owned).to_vec()
        });
        table_of(["check", "host", "holds", "found"], lines)
    }
}

fn named(row: &Row, cells: impl Iterator<Item = String>) -> Vec<String> {
    [row.host.clone(), row.strategy.clone()].into_iter().chain(cells).collect()
}

fn in_order(Phases { produce, encode, copy, call, decode, compute }: Phases) -> [f64; PHASES.len()] {
    [produce, encode, copy, call, decode, compute]
}

fn time(ns: Option<Figure>) -> String {
    or_absent(ns, |ns| units::time(ns.value))
}

fn saving(saving: &Saving) -> String {
    format!("{} ({:.0}%)", units::time(saving.ns), saving.share * 100.0)
}
