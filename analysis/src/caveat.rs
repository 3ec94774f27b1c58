//! What keeps a row from being compared like for like, and the mark that shows it.

use serde::Serialize;

use crate::{
    run::{Protocol, Row},
    words,
};

/// A run stores each as a note on its row, and only [`Caveat::of`] reads it back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Caveat {
    /// The probe ran past an unused out-of-bounds load.
    SkipsUnusedLoadTrap,
    /// The runtime is our own build of a crate.
    LightlyOptimisedBuild,
    /// Our runner for Wasmtime, with a program that may use files or sleep.
    SlowFilesAndSleeps,
}

impl Caveat {
    const ALL: [Self; 3] = [Self::SkipsUnusedLoadTrap, Self::LightlyOptimisedBuild, Self::SlowFilesAndSleeps];

    /// The stored text. Runs that hold it would lose their marks if it changed.
    pub const fn note(self) -> &'static str {
        match self {
            Self::SkipsUnusedLoadTrap => {
                "It runs past an out-of-bounds load whose result is unused, where the specification requires a trap."
            }
            Self::LightlyOptimisedBuild => {
                "Built from source and lightly optimised, so it compiles, starts and answers WASI calls more slowly than its makers' build."
            }
            Self::SlowFilesAndSleeps => {
                "It runs through Wasmtime's C API, where file operations and short sleeps are far slower than on Wasmtime's command line. `wasmtime@path` measures that instead."
            }
        }
    }

    /// None for a row that could not start, as it has no figure to qualify.
    pub(crate) fn of(row: &Row) -> Vec<Self> {
        let is_noted = |caveat: &Self| row.notes.iter().any(|note| note == caveat.note());
        Self::ALL.into_iter().filter(|caveat| row.unavailable.is_none() && is_noted(caveat)).collect()
    }

    /// Those that bear on the times that rank the row. A slow build generates the same code, so it
    /// matters only where start-up and WASI calls are timed.
    pub(crate) fn of_slowdown(row: &Row, protocol: Protocol) -> Vec<Self> {
        let mut caveats = Self::of(row);
        caveats.retain(|&caveat| caveat != Self::LightlyOptimisedBuild || protocol == Protocol::WholeProcess);
        caveats
    }

    /// The mark, and what it means.
    fn key(self) -> (char, &'static str) {
        match self {
            Self::SkipsUnusedLoadTrap => (
                '‡',
                "Does not trap on an unused out-of-bounds load, so it may skip work that other rows do.",
            ),
            Self::LightlyOptimisedBuild => (
                '§',
                "Our lightly optimised build, which compiles, starts and answers WASI calls more slowly than its makers'.",
            ),
            Self::SlowFilesAndSleeps => (
                '¶',
                "File operations and short sleeps are slower in our runner than on Wasmtime's command line.",
            ),
        }
    }
}

/// A name or a figure, followed by the marks.
pub(crate) fn marked(text: &str, caveats: &[Caveat]) -> String {
    let marks: String = caveats.iter().map(|caveat| caveat.key().0).collect();
    if marks.is_empty() { text.to_owned() } else { format!("{text} {marks}") }
}

/// A line for each mark that is in use.
pub(crate) fn legend<'a>(used: impl IntoIterator<Item = &'a Caveat>) -> Vec<String> {
    let used: Vec<&Caveat> = used.into_iter().collect();
    let keys = Caveat::ALL.iter().filter(|caveat| used.contains(caveat)).map(|caveat| caveat.key());
    keys.map(|(mark, meaning)| format!("{mark} {meaning}")).collect()
}

/// For a cell of CSV.
pub(crate) fn names(caveats: &[Caveat]) -> String {
    caveats.iter().map(words::name).collect::<Vec<_>>().join(" ")
}
