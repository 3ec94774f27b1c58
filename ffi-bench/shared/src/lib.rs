//! The payload, its layout, and both halves of every strategy. Host and guest compile the same files.

mod batch;
mod compat;
mod copy;
pub mod layout;
mod link;
mod receiver;
mod refill;
pub mod stopwatch;
pub mod strategies;

pub use batch::{Batch, BatchSpec};
pub use compat::Order;
pub use link::{Guest, Link};
pub use receiver::Receiver;
