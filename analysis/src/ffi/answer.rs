//! The short form of the report: the ways to pass a batch of one middling size.

use run_format::boundary::PUBLISHED_TOKENS;

use super::{Report, units};
use crate::{
    answer::{Answer, Bar},
    formatting,
};

impl Report {
    #[doc(hidden)]
    pub fn answer(&self) -> Answer {
        let rows =
            Vec::from_iter(self.rows.iter().filter(|row| row.is_wasm() && row.tokens == PUBLISHED_TOKENS));
        let bars = formatting::grouped(rows.iter().map(|row| (&row.host, row))).into_iter().flat_map(
            |(host, rows)| {
                let bars = rows.into_iter().filter_map(|row| {
                    let ns = row.end_to_end_ns?.value;
                    let (heading, name) = (Some(format!("{host}:")), row.strategy.clone());
                    Some(Bar { heading, name, figure: units::time(ns), length: ns, ..Bar::default() })
                });
                let mut bars = Vec::from_iter(bars);
                bars.sort_by(|a, b| a.length.total_cmp(&b.length));
                bars
            },
        );
        let advice = self
            .advice
            .iter()
            .find(|advice| rows.iter().any(|row| row.payload_bytes == advice.payload_bytes));
        let verdict = advice.map_or("This run has no times for a middling batch.".to_owned(), |advice| {
            let saving = advice.json.as_ref().map(|saving| {
                format!(" That saves {} of a call's time against JSON.", formatting::percent(saving.share))
            });
            format!(
                "On {}, the fastest way to pass a batch of {} is {}.{}",
                advice.host,
                units::size(advice.payload_bytes),
                advice.best.join(" or "),
                saving.unwrap_or_default()
            )
        });
        Answer {
            verdict,
            bars: bars.collect(),
            key: "A figure is the time of one call. raw-pointer copies plain arrays into the guest's memory, and \
                  zero-copy writes them there in the first place. The others encode and decode."
                .to_owned(),
            warnings: [&self.failures[..], self.warnings()].concat(),
            next: Vec::new(),
        }
    }
}
