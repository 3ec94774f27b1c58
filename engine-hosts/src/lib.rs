//! The runtimes other than wasm2c, and the catalog of every runtime's releases.

mod catalog;
mod config;
mod engine;
mod installation;
mod route;
mod runtime;
mod runtimes;

pub use catalog::{Release, releases};
pub use config::{Config, OwnHost};
pub use engine::Engine;
pub use route::{Files, Route};
pub use runtimes::{Kind, kinds};
