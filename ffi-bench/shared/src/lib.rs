//! The payload, its layout, and both halves of every strategy. Host and guest compile the same files.

mod batch;
pub mod layout;
mod link;
mod receiver;
mod refill;
pub mod stopwatch;
pub mod strategies;

pub use batch::{Batch, Order};
pub use link::{Guest, Link};
pub use receiver::Receiver;
