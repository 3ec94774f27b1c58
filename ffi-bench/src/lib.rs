//! Measures what it costs to pass data between host and guest. `wasmgap ffi` builds and starts it.

mod clock;
pub mod experiments;
pub mod hosts;
#[path = "../../analysis/src/ffi/record.rs"]
pub mod record;
mod rounds;
mod route;
