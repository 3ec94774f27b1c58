//! The runtimes other than wasm2c.

mod wasmtime;

pub use wasmtime::Wasmtime;
