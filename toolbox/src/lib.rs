//! Installs pinned tools and keeps the cache. No other crate causes a download.

#[cfg(not(target_os = "linux"))]
compile_error!(
    "wasmgap runs only on Linux; on macOS or Windows, use a Linux container, a virtual machine or WSL 2"
);

mod archive;
mod cache;
mod cache_upkeep;
mod command;
#[doc(hidden)]
pub mod config_file;
mod files;
mod full_disk;
mod hash;
mod install;
mod package;
pub mod pinned;
mod profile_tools;
pub mod progress;
mod release;
mod requirement;
mod rust;
mod version;
mod watchdog;
mod zig;

pub use cache::Cache;
pub use cache_upkeep::{Shelf, Stored};
#[doc(hidden)]
pub use command::FailedTool;
pub use command::{run, run_timed};
#[doc(hidden)]
pub use files::write_files;
#[doc(hidden)]
pub use full_disk::check_room;
#[doc(hidden)]
pub use hash::sha256_of_reader;
pub use hash::{Key, sha256, sha256_of_file, sha256_of_tree};
#[doc(hidden)]
pub use install::go::go;
pub use install::{Client, loader};
pub use package::{Package, Registry};
#[doc(hidden)]
pub use profile_tools::ProfileTools;
pub use release::ReleaseArchives;
#[doc(hidden)]
pub use rust::ProjectRust;
pub use rust::{Crate, Rust};
#[doc(hidden)]
pub use watchdog::Watchdog;
pub use zig::Zig;
