//! The sweep over sizes, as a chart for each WebAssembly host.

use super::{Report, row::Row, units};
use crate::{
    chart::{Axis, Chart, Kind, Plot, Series},
    formatting::{self, grouped},
};

impl Report {
    pub(super) fn sweep_charts(&self) -> Vec<Chart> {
        let hosts = grouped(self.rows.iter().filter(|row| row.is_wasm()).map(|row| (&row.host, row)));
        hosts.into_iter().map(|(host, rows)| self.sweep_chart(host, rows)).collect()
    }

    fn sweep_chart(&self, host: &str, rows: Vec<&Row>) -> Chart {
        let mut sizes: Vec<f64> = rows.iter().map(|row| row.payload_bytes as f64).collect();
        sizes.dedup();
        let floor = self.rows.iter().filter(|row| row.is_floor);
        let named = rows.into_iter().map(|row| (row.strategy.as_str(), row));
        let lines = grouped(named.chain(floor.map(|row| ("a plain native call", row))));
        let point = |row: &Row| Some((row.payload_bytes as f64, row.end_to_end_ns?.value));
        let series = lines.into_iter().enumerate().map(|(look, (name, rows))| Series {
            name: name.to_owned(),
            look,
            number: None,
            points: rows.into_iter().filter_map(point).collect(),
        });
        let series: Vec<Series> = series.collect();
        let times = series.iter().flat_map(|series| &series.points).map(|&(_, ns)| ns);
        let plot = Plot {
            across: ("Payload", Axis::at(sizes, |bytes| units::size(bytes as u64))),
            up: ("Time of one call", Axis::over(times, formatting::round_time)),
            series,
        };
        let length = if self.quick { "a quick run" } else { "a full run" };
        Chart {
            name: format!("boundary-{host}"),
            title: format!("Passing a batch to {host}"),
            notes: vec![
                "Lower is faster. Log scales.".to_owned(),
                format!("wasmgap ffi: {length}, on {}.", self.machine.cpu),
            ],
            kind: Kind::Plot(plot),
        }
    }
}
