//! The short form of a result: a verdict, bars, and what a reader needs to understand them, on one screen.

use std::collections::BTreeSet;

use textwrap::core::display_width;

use crate::{
    document::printable,
    formatting::{self, shortened, wrapped},
};

const MOST_LINES: usize = 30;
/// Longer lines of prose are hard to read, however wide the terminal is.
const MOST_COLUMNS: usize = 120;
const SHORTEST_BAR: usize = 8;
const LONGEST_BAR: usize = 48;
/// To make room for bars, warnings are cut down to this many. To make room for those, bars are cut to this many.
const FEW_WARNINGS: usize = 2;
const FEW_BARS: usize = 3;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/// All text is escaped on its way out, so callers pass names as they are.
#[derive(Debug, Default)]
pub struct Answer {
    /// One or two sentences.
    pub verdict: String,
    pub bars: Vec<Bar>,
    /// What the figures are.
    pub key: String,
    /// The gravest first.
    pub warnings: Vec<String>,
    /// What the reader may want next, and the command or file for it.
    pub next: Vec<(&'static str, String)>,
}

#[derive(Debug, Default)]
pub struct Bar {
    /// Neighbours with the same heading share a scale.
    pub heading: Option<String>,
    pub name: String,
    pub figure: String,
    pub length: f64,
    /// Whether it is among the first to go when there are too many.
    pub is_minor: bool,
    /// A sentence for each word or mark in its name that a newcomer would not know.
    pub terms: Vec<String>,
}

impl Answer {
    /// At most 30 lines, none wider than `columns`.
    pub fn to_screen(&self, columns: usize) -> String {
        let columns = columns.clamp(1, MOST_COLUMNS);
        let (all, major) = (Vec::from_iter(&self.bars), self.major_bars());
        let warnings = self.warnings.len();
        let (few_warnings, few_bars) = (warnings.min(FEW_WARNINGS), major.len().min(FEW_BARS));
        let ever_shorter = [(&all[..], warnings)]
            .into_iter()
            .chain((few_warnings..=warnings).rev().map(|warnings| (&major[..], warnings)))
            .chain((few_bars..major.len()).rev().map(|bars| (&major[..bars], few_warnings)))
            .chain((0..few_warnings).rev().map(|warnings| (&major[..few_bars], warnings)));
        let mut lines = Vec::new();
        for (bars, warnings) in ever_shorter {
            lines = self.lines(bars, warnings, columns);
            if lines.len() <= MOST_LINES {
                break;
            }
        }
        lines.iter().take(MOST_LINES).map(|line| format!("{line}\n")).collect()
    }

    /// For a ranking that is shown while a run goes on.
    pub fn bars_only(&self, columns: usize) -> String {
        draw(&self.major_bars(), columns).join("\n")
    }

    fn major_bars(&self) -> Vec<&Bar> {
        self.bars.iter().filter(|bar| !bar.is_minor).collect()
    }

    fn lines(&self, bars: &[&Bar], warnings: usize, columns: usize) -> Vec<String> {
        let more = |hidden: usize, noun: &str| {
            let text = format!("(and {}, which --full shows)", formatting::count(hidden, noun));
            if hidden == 0 { Vec::new() } else { wrapped(&text, "", columns) }
        };
        let terms = BTreeSet::from_iter(bars.iter().flat_map(|bar| &bar.terms).map(String::as_str));
        let terms = Vec::from_iter([self.key.as_str()].into_iter().chain(terms)).join(" ");
        let shown = self.warnings[..warnings]
            .iter()
            .flat_map(|text| wrapped(&format!("Warning: {text}"), "  ", columns));
        let mut parts = vec![
            wrapped(&self.verdict, "", columns),
            [draw(bars, columns), more(self.bars.len() - bars.len(), "more row")].concat(),
            wrapped(terms.trim(), "", columns),
            shown.chain(more(self.warnings.len() - warnings, "more warning")).collect(),
            self.next.iter().flat_map(|(purpose, how)| next_step(purpose, how, columns)).collect(),
        ];
        parts.retain(|part| !part.is_empty());
        parts.join(&String::new())
    }
}

/// A command stays on one line if it can, so that it can be copied.
fn next_step(purpose: &str, how: &str, columns: usize) -> Vec<String> {
    let together = wrapped(&format!("{purpose}: {how}"), "", columns);
    if together.len() == 1 {
        together
    } else {
        [&format!("{purpose}:"), how].map(|text| wrapped(text, "", columns)).concat()
    }
}

fn draw(bars: &[&Bar], columns: usize) -> Vec<String> {
    let widest = |text: fn(&Bar) -> &String| {
        bars.iter().map(|bar| display_width(&printable(text(bar)))).max().unwrap_or(0)
    };
    let figures = widest(|bar| &bar.figure);
    // Two spaces stand before each of the three columns.
    let room = columns.saturating_sub(figures + 6);
    let names = widest(|bar| &bar.name).min(room.saturating_sub(SHORTEST_BAR).max(room / 2));
    let longest = (room - names).min(LONGEST_BAR) as f64;
    let padded = |text: String, width: usize| {
        format!("{text}{}", " ".repeat(width.saturating_sub(display_width(&text))))
    };
    let mut lines = Vec::new();
    for group in bars.chunk_by(|a, b| a.heading == b.heading) {
        lines.extend(group[0].heading.as_ref().map(|heading| shortened(heading, columns)));
        let scale = group.iter().map(|bar| bar.length).fold(f64::MIN_POSITIVE, f64::max);
        lines.extend(group.iter().map(|bar| {
            let eighths = (bar.length / scale * longest * 8.0).round() as usize;
            let (name, figure) =
                (padded(shortened(&bar.name, names), names), padded(printable(&bar.figure), figures));
            let line = format!("  {name}  {figure}  {}{}", "█".repeat(eighths / 8), EIGHTHS[eighths % 8]);
            shortened(line.trim_end(), columns)
        }));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(bars: usize, warnings: usize) -> Answer {
        let bar = |index: usize| Bar {
            name: format!("{}{index}", "日本語-\x1b".repeat(index % 9)),
            figure: "1.00 ±0.5%".to_owned(),
            length: index as f64,
            is_minor: index % 2 == 1,
            ..Bar::default()
        };
        Answer {
            verdict: "The verdict. ".repeat(9),
            bars: (0..bars).map(bar).collect(),
            key: "The key.".to_owned(),
            warnings: vec!["take care; ".repeat(20); warnings],
            next: vec![("Next", "wasmgap report latest --full".to_owned())],
        }
    }

    #[test]
    fn any_answer_fits_any_terminal() {
        for columns in [4, 20, 40, 79, 80, 120, 300] {
            for (bars, warnings) in [(0, 0), (1, 9), (8, 1), (40, 0), (300, 40)] {
                let screen = answer(bars, warnings).to_screen(columns);
                assert!(screen.lines().count() <= MOST_LINES && !screen.contains('\x1b'), "{screen}");
                assert!(screen.lines().all(|line| display_width(line) <= columns), "{columns}: {screen}");
                assert!(columns < 40 || screen.ends_with("wasmgap report latest --full\n"), "{screen}");
            }
        }
    }

    #[test]
    fn what_is_left_out_is_counted() {
        let screen = answer(40, 7).to_screen(80);
        let bars = screen.matches("±0.5%").count();
        assert!(screen.contains(&format!("and {} more rows", 40 - bars)), "{screen}");
        assert!(
            screen.matches("Warning:").count() == 2 && screen.contains("and 5 more warnings"),
            "{screen}"
        );
    }

    #[test]
    fn bars_start_at_zero() {
        let bar = |length| Bar { length, ..Bar::default() };
        let lines = draw(&[&bar(1.0), &bar(4.0)], 46);
        assert_eq!(Vec::from_iter(lines.iter().map(|line| line.matches('█').count())), [10, 40]);
    }
}
