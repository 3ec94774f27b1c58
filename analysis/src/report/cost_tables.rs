//! The sections on throughput, on whole costs and on the break-even.

use run_format::Protocol;

use super::{Report, row::RowReport};
use crate::{
    caveat::{self, marked},
    document::{Document, Table},
    formatting::{self, or_absent, section, table_of},
};

impl Report {
    pub(super) fn add_throughput(&self, document: &mut Document) {
        let tables: Vec<Table> =
            self.families.iter().filter_map(|family| self.throughput_table(&family.members)).collect();
        if !tables.is_empty() {
            document.heading("Throughput");
            document.note(
                "On one core; a MB is a million bytes. Unlike slowdowns, these move with the machine's pace.",
            );
            tables.into_iter().for_each(|table| document.table(table));
        }
    }

    pub(super) fn add_costs(&self, document: &mut Document) {
        let method = match self.protocol {
            Protocol::WholeProcess => {
                "Times add up one run of each program. Execution is the time within the module's _start, and \
                 start-up is the rest of the process's life; a native program's time cannot be split."
            }
            _ => {
                "Start-up is a worker that starts and exits. Execution adds up one warm iteration of each \
                 case, so the heaviest weigh most. An engine that compiles as it runs has no total."
            }
        };
        let note = format!("Compiling is CPU time, taken once, when the module was built. {method}");
        section(document, "Whole cost", &note, self.cost_table());
        let costed = self.rows.iter().filter(|row| row.costs.is_some());
        document.list(caveat::legend(costed.flat_map(|row| &row.caveats)));
        document.charts(self.compile_chart());
        section(
            document,
            "Break-even",
            "The runs after which wasm2c's longer compile has paid for itself, if each engine keeps what \
             it compiled.",
            self.break_even_table(),
        );
        let pairs = self.break_even.iter();
        document.list(caveat::legend(
            pairs.flat_map(|pair| pair.row_caveats.iter().chain(&pair.against_caveats)),
        ));
    }

    fn throughput_table(&self, cases: &[String]) -> Option<Table> {
        let lines = self.rows_by_rank().into_iter().filter_map(|row| {
            let figures: Vec<Option<String>> = cases.iter().map(|case| throughput(row, case)).collect();
            figures.iter().flatten().next()?;
            let cells = figures.into_iter().map(|figure| or_absent(figure, |figure| figure));
            Some(
                [row.label()].into_iter().chain(cells).chain([formatting::rewrites(&row.rewrites)]).collect(),
            )
        });
        table_of(["Row"].into_iter().chain(cases.iter().map(String::as_str)).chain(["Rewrites"]), lines)
    }

    fn cost_table(&self) -> Option<Table> {
        let lines = self.rows_by_rank().into_iter().filter_map(|row| {
            let costs = row.costs.as_ref()?;
            let marked_time = |ns| marked(&formatting::time(ns), &row.cost_marks());
            Some(vec![
                row.label(),
                or_absent(costs.compile_cpu_seconds, |seconds| marked_time(seconds * 1e9)),
                or_absent(costs.artifact_bytes, formatting::size),
                or_absent(costs.startup_ns, marked_time),
                or_absent(costs.execution_ns, formatting::time),
                or_absent(costs.run_ns, marked_time),
                or_absent(costs.peak_memory_bytes, formatting::size),
                formatting::rewrites(&row.rewrites),
            ])
        });
        let header =
            ["Row", "Compile", "Artifact", "Start-up", "Execution", "One run", "Peak memory", "Rewrites"];
        table_of(header, lines)
    }

    fn break_even_table(&self) -> Option<Table> {
        let lines = self.break_even.iter().map(|line| {
            vec![
                marked(&line.row, &line.row_caveats),
                marked(&line.against, &line.against_caveats),
                formatting::time(line.extra_compile_seconds * 1e9),
                formatting::time(line.saving_ns),
                line.runs.map_or_else(|| formatting::name(line.outcome), |runs| runs.to_string()),
                or_absent(line.ci, |[low, high]| format!("{low} to {high}")),
            ]
        });
        table_of(["Row", "Against", "Extra compile", "Saved per run", "Runs", "95% interval"], lines)
    }
}

fn throughput(row: &RowReport, case: &str) -> Option<String> {
    let case = row.per_case.get(case)?;
    Some(match case.bytes_per_second {
        Some(bytes) => format!("{} MB/s", formatting::three_digits(bytes / 1e6)),
        None => format!("{} op/s", formatting::three_digits(case.operations_per_second?)),
    })
}
