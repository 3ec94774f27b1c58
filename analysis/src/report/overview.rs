//! Several workloads side by side, as the first part of a page.

use std::collections::HashSet;

use run_format::Protocol;

use super::{Report, distinct};
use crate::{
    chart::{Chart, Kind},
    document::Document,
};

impl Report {
    /// `None` unless the reports hold slowdowns against native on more than one workload. Each workload's first counts.
    #[doc(hidden)]
    pub fn overview(reports: &[&Self]) -> Option<Document> {
        let mut workloads = HashSet::new();
        let fit = reports
            .iter()
            .filter(|report| !report.relative_to_fastest && report.protocol != Protocol::Article);
        let charts = fit.filter_map(|report| Some((report, report.featured_chart()?)));
        let charts = Vec::from_iter(charts.filter(|(report, _)| workloads.insert(&report.workload.name)));
        if charts.len() < 2 {
            return None;
        }
        let mut document = Document::default();
        document.heading("Overview");
        document.list(charts.iter().map(|(report, _)| report.answer().verdict));
        let (mut groups, mut notes) = (Vec::new(), Vec::new());
        for (_, chart) in charts {
            notes.extend(chart.notes);
            if let Kind::Bars(own) = chart.kind {
                groups.extend(own);
            }
        }
        let title = "Slowdown against native: each host's best row".to_owned();
        document.charts([Chart {
            name: "overview".to_owned(),
            title,
            notes: distinct(notes),
            kind: Kind::Bars(groups),
        }]);
        Some(document)
    }
}
