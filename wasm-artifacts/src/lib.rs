//! Facts about WebAssembly modules, and rewrites of them. Bytes in, bytes or facts out.
//!
//! [`analyze`] finds the features that a core module needs, and where. [`analyze_file`] also takes
//! components and text. [`Variant::check`] confirms that a build is what its name says.
//!
//! ```
//! use wasm_artifacts::{Feature, analyze};
//!
//! let module = wat::parse_str("(module (func $spin return_call $spin))")?;
//! let analysis = analyze(&module)?;
//!
//! assert_eq!(analysis.required.to_string(), "tail-call");
//! assert_eq!(analysis.evidence[0].first.to_string(), "return_call at 0x17 in spin");
//! assert!(analysis.beyond("lime1+simd128".parse()?).contains(Feature::TailCall));
//! # anyhow::Ok(())
//! ```

mod analysis;
mod command;
mod feature;
mod feature_set;
#[doc(hidden)]
pub mod file;
#[doc(hidden)]
pub mod functions;
mod imports;
mod level;
pub mod probe;
pub mod rewrite;
mod variant;

#[doc(hidden)]
pub use analysis::demangle;
pub use analysis::{Analysis, Evidence, Function, Opcode, Site, analyze, required_features};
pub use command::check_command;
pub use feature::Feature;
pub use feature_set::FeatureSet;
pub use file::{FileAnalysis, analyze_file};
pub use imports::{Import, imports};
pub use level::Level;
pub use variant::Variant;
