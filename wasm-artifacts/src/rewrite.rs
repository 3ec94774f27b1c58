//! Rewrites of a module, for hosts that cannot take it as it is.

mod wide_to_imports;

pub use wide_to_imports::wide_to_imports;
