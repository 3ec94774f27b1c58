//! The compiler flags of the two wasm2c hosts. None of them removes a bounds check or a trap.

use harness::machine;

/// WABT's manual asks for the last two: a tail call would turn a stack overflow into an endless
/// loop, and folding would quieten a signalling NaN.
const STOCK: [&str; 4] = ["-O3", "-march=native", "-fno-optimize-sibling-calls", "-frounding-math"];

/// Zig keeps a frame pointer by default. Native is built without one, too.
const NO_FRAME_POINTER: &str = "-fomit-frame-pointer";

/// Linear memory's base lives in the `gs` segment register. That frees a general register, and the
/// base need not be loaded again after each store.
const SEGUE: [&str; 3] = ["-DWASM_RT_ALLOW_SEGUE=1", "-DWASM_RT_SEGUE_FREE_SEGMENT=1", "-mfsgsbase"];

/// How wasm2c's output is compiled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tuning {
    /// As WABT's manual says.
    Stock,
    /// As fast as we can make it with the sandbox intact.
    Tuned,
}

impl Tuning {
    pub const ALL: [Self; 2] = [Self::Stock, Self::Tuned];

    pub fn host_name(self) -> &'static str {
        match self {
            Self::Stock => "wasm2c",
            Self::Tuned => "wasm2c-tuned",
        }
    }

    pub(crate) fn flags(self) -> Vec<&'static str> {
        let mut flags = STOCK.to_vec();
        if self == Self::Tuned {
            flags.push(NO_FRAME_POINTER);
            flags.extend(SEGUE.iter().filter(|_| has_segue()));
        }
        flags
    }

    /// What this machine denies to the tuning.
    pub(crate) fn shortfall(self) -> Option<String> {
        (self == Self::Tuned && !has_segue())
            .then(|| "Segue is off: it needs an x86-64 CPU with FSGSBASE.".to_owned())
    }
}

fn has_segue() -> bool {
    cfg!(target_arch = "x86_64") && machine::has_cpu_feature("fsgsbase")
}
