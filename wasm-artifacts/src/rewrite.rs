//! Rewrites of a module, for hosts that cannot take it as it is.

mod custom;
mod edit;
mod max_memory;
mod parsed;
pub mod timer;
mod wide_to_imports;

pub use max_memory::declare_max_memory;
pub use wide_to_imports::wide_to_imports;
