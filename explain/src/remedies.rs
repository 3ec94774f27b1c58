//! What each cause means, and what to do about it in the module's own language.

use run_format::profile::{Cause, Language};

/// Its name in a table.
pub(crate) fn title(cause: Cause) -> &'static str {
    match cause {
        Cause::WideArithmetic => "wide arithmetic",
        Cause::Simd => "SIMD",
        Cause::SpecialInstructions => "special instructions",
        Cause::LibraryCall => "library calls",
        Cause::Allocator => "the allocator",
        Cause::IndirectCalls => "indirect calls",
        Cause::WasiCalls => "WASI calls",
        Cause::StartUp => "start-up",
        Cause::BaselineCompiler => "the baseline compiler",
        Cause::Unexplained => "unexplained",
    }
}

/// What was seen. `reference` is the row that it was set against.
pub(crate) fn evidence(cause: Cause, reference: &str) -> String {
    match cause {
        Cause::WideArithmetic => "The module multiplies to 128 bits in software.".to_owned(),
        Cause::Simd => format!("The hot code has vector instructions in {reference}, and none in the module."),
        Cause::SpecialInstructions => {
            format!("The hot code of {reference} has instructions that WebAssembly lacks, such as AES, SHA or CRC-32.")
        }
        Cause::LibraryCall => format!("What is one instruction or a tuned routine in {reference} is slower code in the module."),
        Cause::Allocator => "The time goes to allocating memory, growing it and touching fresh pages.".to_owned(),
        Cause::IndirectCalls => {
            "The hot code calls through pointers or dispatches by a table, and WebAssembly checks each such step.".to_owned()
        }
        Cause::WasiCalls => "The time goes to the engine's implementation of WASI.".to_owned(),
        Cause::StartUp => "The time goes to starting the engine, compiling the module and ending the process.".to_owned(),
        Cause::BaselineCompiler => {
            "The engine ran its quick first compiler's code, since it cannot optimise a call that is already running."
                .to_owned()
        }
        Cause::Unexplained => "The hot code shows none of the causes that wasmgap knows.".to_owned(),
    }
}

pub(crate) fn remedy(cause: Cause, language: Language) -> &'static str {
    use Language::{C, Go, Rust};
    match (cause, language) {
        (Cause::WideArithmetic, C) => {
            "Compile with -mwide-arithmetic, or run `wasmgap rewrite --raise-wide`, for an engine that has that proposal."
        }
        (Cause::WideArithmetic, Rust) => {
            "Build with RUSTFLAGS=-Ctarget-feature=+wide-arithmetic, or run `wasmgap rewrite --raise-wide`, for an \
             engine that has that proposal."
        }
        (Cause::WideArithmetic, Go) => {
            "Go cannot emit wide arithmetic, so prefer an algorithm with 32-bit limbs."
        }
        (Cause::Simd, C) => {
            "Compile with -msimd128, and give code that uses intrinsics a version for wasm_simd128.h."
        }
        (Cause::Simd, Rust) => {
            "Build with RUSTFLAGS=-Ctarget-feature=+simd128, and give code that uses intrinsics a version for \
             core::arch::wasm32."
        }
        (Cause::Simd, Go) => {
            "Go does not vectorise for WebAssembly, so move that work to a function of the host's."
        }
        (Cause::SpecialInstructions, _) => {
            "Choose an algorithm that is fast without them, such as ChaCha20, BLAKE3 or xxHash, or import that step from \
             the host."
        }
        (Cause::LibraryCall, C) => {
            "Call it less, or write it otherwise: a * b + c for fma, double for long double, memset for a loop over many \
             bytes, and a loop over words for a short memcmp or memcpy."
        }
        (Cause::LibraryCall, Rust) => {
            "Call it less, or write the operation out: a * b + c for mul_add, u64 for a division of u128, and a loop over \
             words for a short comparison or copy."
        }
        (Cause::LibraryCall, Go) => "Call it less, or on larger slices.",
        (Cause::Allocator, C) => {
            "Reuse buffers or allocate from an arena, and link with -Wl,--initial-memory so that memory need not grow."
        }
        (Cause::Allocator, Rust) => {
            "Reuse buffers or choose another #[global_allocator], and link with -Clink-arg=--initial-memory so that \
             memory need not grow."
        }
        (Cause::Allocator, Go) => {
            "Reuse buffers, or raise GOGC: in WebAssembly the collector has no core of its own."
        }
        (Cause::IndirectCalls, C) => {
            "Call the hottest targets directly, or do more work in each call; -flto may help."
        }
        (Cause::IndirectCalls, Rust) => {
            "Prefer an enum or generics to dyn, or do more work in each call; lto = true may help."
        }
        (Cause::IndirectCalls, Go) => {
            "Prefer concrete types to interfaces in the hot loop, or do more work in each call."
        }
        (Cause::WasiCalls, C) => {
            "Make fewer, larger calls, for example with setvbuf, or choose a host with a cheaper WASI."
        }
        (Cause::WasiCalls, Rust) => {
            "Make fewer, larger calls, for example with BufWriter, or choose a host with a cheaper WASI."
        }
        (Cause::WasiCalls, Go) => {
            "Make fewer, larger calls, for example with bufio, or choose a host with a cheaper WASI."
        }
        (Cause::StartUp, _) => {
            "Keep one process for many tasks, or choose a host that compiles ahead of time."
        }
        (Cause::BaselineCompiler, _) => {
            "Move the body of the long loop into a function that is called many times, or start Node with --no-liftoff."
        }
        (Cause::Unexplained, _) => {
            "Try wasm-opt or another host, and read the hottest function's code on both sides."
        }
    }
}
