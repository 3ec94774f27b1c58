//! How figures and names are written, so that every table writes them alike.

use std::{collections::HashMap, hash::Hash};

use run_format::Machine;
use serde::Serialize;
use textwrap::{Options, WordSplitter, core::display_width};

use crate::document::{Document, Table, printable};

/// The cell of a figure that does not exist.
pub(crate) const ABSENT: &str = "-";

/// The name that an enum's variant has in JSON.
pub(crate) fn name(variant: impl Serialize) -> String {
    let value = serde_json::to_value(variant).unwrap_or_default();
    value.as_str().unwrap_or_default().to_owned()
}

pub(crate) fn or_absent<T>(value: Option<T>, write: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| ABSENT.to_owned(), write)
}

/// A figure for CSV: in full, or an empty cell.
pub(crate) fn exact(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn ratio(value: f64) -> String {
    format!("{value:.3}")
}

/// To three digits, or to the unit if it has more.
pub(crate) fn three_digits(value: f64) -> String {
    let decimals = [99.95, 9.995].iter().filter(|&&limit| value.abs() < limit).count();
    format!("{value:.decimals$}")
}

pub fn time(ns: f64) -> String {
    scaled(ns, 1e3, &["ns", "µs", "ms", "s"])
}

/// For a tick of an axis, which has no digits to spare.
pub(crate) fn round_time(ns: f64) -> String {
    without_zero_decimals(&time(ns))
}

pub(crate) fn without_zero_decimals(figure: &str) -> String {
    figure.replace(".00 ", " ").replace(".0 ", " ")
}

/// In powers of a thousand.
pub(crate) fn size(bytes: u64) -> String {
    if bytes < 1000 { format!("{bytes} B") } else { scaled(bytes as f64 / 1e3, 1e3, &["kB", "MB", "GB"]) }
}

/// Each unit is `step` of the one before.
pub(crate) fn scaled(value: f64, step: f64, units: &[&str]) -> String {
    match units {
        [_, larger @ ..] if value.abs() >= step - 0.5 && !larger.is_empty() => {
            scaled(value / step, step, larger)
        }
        _ => format!("{} {}", three_digits(value), units[0]),
    }
}

pub fn interval(interval: [f64; 2]) -> String {
    rounded_outwards(interval).map(ratio).join(" to ")
}

/// To thousandths, so that it never looks narrower than it is.
pub(crate) fn rounded_outwards([low, high]: [f64; 2]) -> [f64; 2] {
    [(low * 1e3).floor() / 1e3, (high * 1e3).ceil() / 1e3]
}

pub(crate) fn machine(machine: &Machine) -> String {
    let cores = count(machine.cores as usize, "core");
    let mut facts = vec![machine.cpu.clone(), machine.arch.clone(), cores, machine.os.clone()];
    facts.extend(machine.governor.as_ref().map(|governor| format!("{governor} governor")));
    facts.extend(machine.boost.map(|on| if on { "boost on" } else { "boost off" }.to_owned()));
    facts.join(", ")
}

pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", fraction * 100.0)
}

/// `+5.0%` for a ratio of 1.05.
pub(crate) fn signed_change(ratio: f64) -> String {
    format!("{:+.1}%", (ratio - 1.0) * 100.0)
}

/// A percentage that a user typed, with the digits that it had.
pub fn given_percent(fraction: f64) -> String {
    format!("{}%", (fraction * 1e8).round() / 1e6)
}

pub(crate) fn rewrites(rewrites: &[String]) -> String {
    if rewrites.is_empty() { "none".to_owned() } else { rewrites.join(", ") }
}

/// `1 case`, `2 cases`, `2 processes`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

pub fn list(names: impl IntoIterator<Item = impl ToString>) -> String {
    names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>().join(", ")
}

/// The first few names, for a sentence that must stay short.
pub(crate) fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let shown = list(names.iter().take(SHOWN).map(AsRef::as_ref));
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

/// Printable text of at most this width. Names differ most at their two ends, so the middle goes.
pub(crate) fn shortened(text: &str, columns: usize) -> String {
    let text = printable(text);
    if display_width(&text) <= columns {
        return text;
    }
    let places = || text.char_indices().map(|(at, _)| at);
    let start = places().take_while(|&at| display_width(&text[..at]) <= columns / 2).last();
    let end =
        places().rev().take_while(|&at| display_width(&text[at..]) <= columns.saturating_sub(1) / 2).last();
    format!("{}…{}", &text[..start.unwrap_or(0)], &text[end.unwrap_or(text.len())..])
}

/// Printable lines of at most this width. All but the first start with `indent`.
pub(crate) fn wrapped(text: &str, indent: &str, columns: usize) -> Vec<String> {
    // Hosts' names and flags have hyphens, and must not be split there.
    let options = Options::new(columns).subsequent_indent(indent).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&printable(text), options)
        .into_iter()
        .filter(|line| !line.is_empty())
        .map(Into::into)
        .collect()
}

/// Gathers values under their keys, with the keys in order of first appearance.
pub(crate) fn grouped<K: Eq + Hash + Clone, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut positions = HashMap::new();
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in pairs {
        let position = *positions.entry(key.clone()).or_insert(groups.len());
        if position == groups.len() {
            groups.push((key, Vec::new()));
        }
        groups[position].1.push(value);
    }
    groups
}

/// A table, unless it would have no lines.
pub(crate) fn table_of(
    header: impl IntoIterator<Item = impl Into<String>>,
    lines: impl Iterator<Item = Vec<String>>,
) -> Option<Table> {
    let mut lines = lines.peekable();
    lines.peek()?;
    let mut table = Table::new(header);
    lines.for_each(|cells| table.row(cells));
    Some(table)
}

/// Adds a table with its heading and explanation, or nothing if there is no table.
pub(crate) fn section(document: &mut Document, heading: &str, note: &str, table: Option<Table>) {
    if let Some(table) = table {
        document.heading(heading);
        document.note(note);
        document.table(table);
    }
}
