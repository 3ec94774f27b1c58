//! Rewrites of a module, for hosts that cannot take it as it is, or that can do better with another.

mod arity;
#[doc(hidden)]
pub mod constant_table;
mod custom;
#[doc(hidden)]
pub mod driver;
mod edit;
mod lower;
mod max_memory;
mod padding;
pub(crate) mod parsed;
mod raise;
mod rebuild;
#[doc(hidden)]
pub mod repair;
mod rewritten;
mod scope;
mod stand_in;
mod streamline;
mod strip;
mod text;
pub mod timer;
mod wide_to_imports;
mod writer;

pub use lower::lower_wide;
pub use max_memory::declare_max_memory;
#[doc(hidden)]
pub use padding::pad;
#[doc(hidden)]
pub use raise::raise_carries;
pub use raise::raise_wide;
pub use rewritten::{Change, Rewritten};
#[doc(hidden)]
pub use streamline::fence_loops;
pub use streamline::{Streamlined, Streamlining, streamline};
#[doc(hidden)]
pub use strip::without_custom_sections;
pub use wide_to_imports::wide_to_imports;
