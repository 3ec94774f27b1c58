//! The part of a request that names the user's own programs.

use serde::{Deserialize, Serialize};

/// The user's own programs, and how they are run. Paths are as typed, from `working_folder`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Programs {
    pub working_folder: String,
    /// Modules, or folders of them.
    pub modules: Vec<String>,
    /// The baseline of each module, or one folder of them.
    pub natives: Vec<String>,
    /// The files of one program.
    pub sources: Vec<String>,
    pub compiler_flags: Vec<String>,
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub stdin: Option<String>,
    /// Each `FOLDER` or `FOLDER::GUEST`.
    pub folders: Vec<String>,
    /// Whether outputs and exit statuses are checked.
    pub verify: bool,
    /// For one run of one program.
    pub timeout_seconds: f64,
    pub memory_limit_bytes: u64,
}

impl Programs {
    pub fn has_native(&self) -> bool {
        !self.sources.is_empty() || !self.natives.is_empty()
    }
}
