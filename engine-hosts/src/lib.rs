//! The runtimes other than wasm2c, as hosts.

mod compat;
mod config;
mod engine;
mod installation;
mod provenance;
mod runtime;
mod runtimes;

#[expect(deprecated, reason = "it was released under this path")]
pub use compat::releases;
pub use compat::{Files, Release, Route};
pub use config::{Config, OwnHost};
pub use engine::Engine;
pub use runtimes::{Kind, kinds};
