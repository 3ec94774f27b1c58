//! Released names of items that have since been renamed.

pub use crate::BatchSpec as Order;
