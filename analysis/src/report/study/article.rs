//! The figures that Frank Denis published in "Performance of WebAssembly runtimes in 2026".

use std::sync::LazyLock;

use run_format::{Protocol, Status};
use serde::{Deserialize, Deserializer, Serialize};

use super::Year;
use crate::report::Report;

/// The article's name for the variant of its first table.
pub(super) const BASELINE: &str = "baseline";

const CREDIT: &str = "Frank Denis, \"Performance of WebAssembly runtimes in 2026\", 00f.net, 23 June 2026";

static FIGURES: LazyLock<Vec<Published>> = LazyLock::new(|| {
    let reader = csv::Reader::from_reader(&include_bytes!("../../../data/article-2026.csv")[..]);
    reader.into_deserialize().collect::<Result<_, _>>().expect("the built-in figures are well formed")
});

/// The article's figures, with what must be said wherever they stand beside a report's.
#[derive(Debug, Serialize)]
pub(in crate::report) struct Article {
    pub(super) credit: &'static str,
    pub(super) caveats: Vec<&'static str>,
    pub(super) figures: &'static [Published],
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Published {
    pub(super) runtime: String,
    pub(super) year: u32,
    pub(super) version: String,
    pub(super) variant: String,
    pub(super) status: Status,
    pub(super) slowdown: Option<f64>,
    #[serde(deserialize_with = "split_at_spaces")]
    pub(super) failed_cases: Vec<String>,
}

impl Article {
    pub(in crate::report) fn beside(report: &Report) -> Self {
        let caveats = [
            Some(
                "They are from another machine, a Ryzen AI 9 HX 470 held at 2 GHz, and its own build of libsodium.",
            ),
            (report.protocol != Protocol::Article).then_some(
                "They are from another method, with no warm-up or check of output, and over other cases.",
            ),
            (!report.subset.is_empty())
                .then_some("This run is a subset of the cases, so it is not comparable with them."),
            Some("The article has one figure for a runtime, which stands beside each of its modes here."),
        ];
        Self { credit: CREDIT, caveats: caveats.into_iter().flatten().collect(), figures: &FIGURES }
    }
}

pub(super) fn figure(runtime: &str, year: Year, variant: &str) -> Option<&'static Published> {
    release(runtime, year).find(|published| published.variant == variant)
}

/// The lowest figure, complete or not, as in the article. A release that has none gives its failure.
pub(super) fn best(runtime: &str, year: Year) -> Option<&'static Published> {
    let slowdown = |published: &Published| published.slowdown.unwrap_or(f64::INFINITY);
    release(runtime, year).min_by(|a, b| slowdown(a).total_cmp(&slowdown(b)))
}

pub(super) fn release(runtime: &str, year: Year) -> impl Iterator<Item = &'static Published> {
    FIGURES
        .iter()
        .filter(move |published| published.runtime == runtime && Year::Dated(published.year) == year)
}

fn split_at_spaces<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(String::deserialize(deserializer)?.split_whitespace().map(str::to_owned).collect())
}
