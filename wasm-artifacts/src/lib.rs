//! Facts about WebAssembly modules, and rewrites of them. Bytes in, bytes or facts out.

mod variant;

pub use variant::Variant;
