//! Tiny programs that show whether a runtime really implements a feature.

mod command;
mod control;
mod numeric;
mod references;
mod storage;
mod traps;

use crate::Feature;
use command::Command;
#[doc(hidden)]
pub use traps::unused_load;

/// The exit status of a probe that computed the right answer. A wrong answer exits with 1.
pub const EXIT_STATUS: i32 = 42;

/// A WASI preview 1 command that computes [`EXIT_STATUS`] with `feature` and exits with it.
///
/// It needs `feature`, what that builds on, and nothing else. Without a feature it is an MVP module,
/// which shows whether the runtime works at all. A feature that has no probe gives `None`.
pub fn module(feature: Option<Feature>) -> Option<Vec<u8>> {
    let write: fn(&mut Command) = match feature {
        None => numeric::mvp,
        Some(Feature::MutableGlobals) => storage::mutable_globals,
        Some(Feature::SignExt) => numeric::sign_ext,
        Some(Feature::NontrappingFptoint) => numeric::nontrapping_fptoint,
        Some(Feature::Multivalue) => control::multivalue,
        Some(Feature::BulkMemoryOpt) => storage::bulk_memory_opt,
        Some(Feature::BulkMemory) => storage::bulk_memory,
        Some(Feature::CallIndirectOverlong) => references::call_indirect_overlong,
        Some(Feature::ReferenceTypes) => references::reference_types,
        Some(Feature::ExtendedConst) => storage::extended_const,
        Some(Feature::Simd128) => numeric::simd128,
        Some(Feature::RelaxedSimd) => numeric::relaxed_simd,
        Some(Feature::WideArithmetic) => numeric::wide_arithmetic,
        Some(Feature::TailCall) => control::tail_call,
        Some(Feature::ExceptionHandling) => control::exception_handling,
        Some(Feature::LegacyExceptions) => control::legacy_exceptions,
        Some(Feature::Atomics) => storage::atomics,
        Some(Feature::Memory64) => storage::memory64,
        Some(Feature::Multimemory) => storage::multimemory,
        Some(Feature::FunctionReferences) => references::function_references,
        Some(Feature::Gc) => references::gc,
        Some(_) => return None,
    };
    let mut command = Command::new();
    write(&mut command);
    Some(command.finish())
}
