//! What a guest is given when it starts.

use std::path::PathBuf;

/// A guest gets exactly this, on every host.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Invocation {
    /// Without the program's own name.
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub grants: Vec<Grant>,
    /// One folder in which every grant lies under its guest's name, for a runtime that grants only one.
    pub common_root: Option<PathBuf>,
}

/// A folder that the guest may read and write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Grant {
    /// Relative to the process's working folder, and free of any character that a runtime splits at.
    pub host: String,
    /// The path by which the guest knows it.
    pub guest: String,
}

impl Invocation {
    /// The environment as `NAME=value`.
    pub fn variables(&self) -> impl Iterator<Item = String> {
        self.environment.iter().map(|(name, value)| format!("{name}={value}"))
    }
}
