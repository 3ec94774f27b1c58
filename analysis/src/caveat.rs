//! The marks that show what keeps a row from being compared like for like.

pub(crate) use run_format::Caveat;
use run_format::{Protocol, Row};

use crate::formatting;

/// None for a row that could not start, as it has no figure to qualify.
pub(crate) fn of(row: &Row) -> Vec<Caveat> {
    row.caveats.iter().copied().filter(|_| row.unavailable.is_none()).collect()
}

/// Those that bear on the times that rank the row. A slow build generates the same code, so it
/// matters only where start-up and WASI calls are timed.
pub(crate) fn of_slowdown(row: &Row, protocol: Protocol) -> Vec<Caveat> {
    let mut caveats = of(row);
    caveats.retain(|&caveat| caveat != Caveat::LightlyOptimisedBuild || protocol == Protocol::WholeProcess);
    caveats
}

/// The mark, and what it means.
fn key(caveat: Caveat) -> (char, &'static str) {
    match caveat {
        Caveat::SkipsUnusedLoadTrap => {
            ('‡', "Does not trap on an unused out-of-bounds load, so it may skip work that other rows do.")
        }
        Caveat::LightlyOptimisedBuild => (
            '§',
            "Our lightly optimised build, which compiles, starts and answers WASI calls more slowly than its makers'.",
        ),
        Caveat::SlowFilesAndSleeps => (
            '¶',
            "File operations and short sleeps are slower in our runner than on Wasmtime's command line.",
        ),
    }
}

/// A name or a figure, followed by the marks.
pub(crate) fn marked(text: &str, caveats: &[Caveat]) -> String {
    let marks: String = caveats.iter().map(|&caveat| key(caveat).0).collect();
    if marks.is_empty() { text.to_owned() } else { format!("{text} {marks}") }
}

/// A line for each mark that is in use.
pub(crate) fn legend<'a>(used: impl IntoIterator<Item = &'a Caveat>) -> Vec<String> {
    let used: Vec<&Caveat> = used.into_iter().collect();
    let keys = Caveat::ALL.iter().filter(|caveat| used.contains(caveat)).map(|&caveat| key(caveat));
    keys.map(|(mark, meaning)| format!("{mark} {meaning}")).collect()
}

/// For a cell of CSV.
pub(crate) fn names(caveats: &[Caveat]) -> String {
    caveats.iter().map(formatting::name).collect::<Vec<_>>().join(" ")
}
