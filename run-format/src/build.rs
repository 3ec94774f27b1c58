//! Several builds of one program, measured side by side.

use serde::{Deserialize, Serialize};

/// One build of a run's programs. Every later build is compared with the first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    pub name: String,
    #[serde(flatten)]
    pub origin: Origin,
}

/// Where a build comes from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "origin", rename_all = "kebab-case")]
pub enum Origin {
    /// A module that the user built.
    Module { path: String },
    /// The sources as git has them.
    Revision {
        /// As typed. A branch may move before the run is resumed, so `commit` is what counts.
        revision: String,
        commit: String,
        /// The name of the file in the working folder that gives the programs' recipes, if one does.
        config: Option<String>,
    },
    /// The sources as they are on disk.
    WorkingTree,
}

/// A module as its compiler made it, before any rewrite of ours.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Module {
    pub bytes: u64,
    /// Those beyond the MVP that it needs.
    pub features: Vec<String>,
}

impl Build {
    /// Prebuilt modules share one native program, but each tree of sources gives its own.
    pub fn has_own_native(&self) -> bool {
        !matches!(self.origin, Origin::Module { .. })
    }
}
