//! Measures what it costs to pass data between host and guest. `wasmgap ffi` builds and starts it.

#[path = "../../run-format/src/boundary/answer.rs"]
pub mod answer;
mod clock;
pub mod experiments;
pub mod hosts;
mod rounds;
mod route;
