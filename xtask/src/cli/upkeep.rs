//! The arguments of the verbs that look after an installation.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::Format;

/// Show what the cache holds, or empty it. WASMGAP_CACHE moves it.
#[derive(Debug, Args)]
pub(crate) struct Cache {
    #[command(subcommand)]
    pub(crate) action: Option<CacheAction>,
    #[arg(long, value_enum, default_value_t, ignore_case = true, global = true)]
    pub(crate) format: Format,
}

#[derive(Debug, Subcommand)]
pub(crate) enum CacheAction {
    /// Show each tool, and the size of the rest. This is the default.
    List,
    /// Remove builds and downloads. They are made again when they are needed.
    Clean {
        /// Remove the installed tools and runtimes too, though some take long to build.
        #[arg(long)]
        all: bool,
    },
}

/// Print a script that completes wasmgap's commands in a shell.
///
/// Examples:
///   source <(wasmgap completions bash)
///   wasmgap completions fish > ~/.config/fish/completions/wasmgap.fish
#[derive(Debug, Args)]
#[command(verbatim_doc_comment)]
pub(crate) struct Completions {
    #[arg(value_enum, ignore_case = true)]
    pub(crate) shell: clap_complete::Shell,
}

/// Pack this program, its manual and its completions into an archive. Run it as `cargo xtask dist`.
#[derive(Debug, Args)]
pub(crate) struct Dist {
    /// The folder for the archive and its checksum [default: the checkout's target/dist].
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
}
