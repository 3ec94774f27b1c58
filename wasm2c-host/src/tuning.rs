//! What the wasm2c hosts do to a module, and their compiler flags. Nothing here removes a bounds check or a trap.

use wasm_artifacts::Feature;

use crate::{cpu::Cpu, guest::Guest};

/// WABT's manual asks for these: a tail call would turn a stack overflow into an endless
/// loop, and folding would quieten a signalling NaN.
const CONFORMING: [&str; 2] = ["-fno-optimize-sibling-calls", "-frounding-math"];

/// Zig keeps a frame pointer by default. Native is built without one, too.
const NO_FRAME_POINTER: &str = "-fomit-frame-pointer";

/// The module's own compiler has vectorised what pays. Once loads no longer stop ours, it tries the rest,
/// and a loop of strided stores takes half as long again.
const NO_LOOP_VECTORISER: &str = "-fno-vectorize";

/// Segue for the accesses that WABT writes.
const WABT_SEGUE: [&str; 3] = ["-DWASM_RT_ALLOW_SEGUE=1", "-DWASM_RT_SEGUE_FREE_SEGMENT=1", "-mfsgsbase"];

/// Guard pages cover only a 32-bit memory with pages of 64 KiB. With any other, each access is checked,
/// and calls are counted, as there is then no signal handler to report an exhausted stack.
const EXPLICIT_CHECKS: [&str; 3] =
    ["-DWASM_RT_USE_MMAP=0", "-DSUPPORT_MEMORY64", "-DWASM_RT_MAX_CALL_STACK_DEPTH=10000"];

/// How wasm2c's output is made and compiled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tuning {
    /// As WABT's manual says.
    Stock,
    /// As fast as we can make it with the sandbox intact.
    Tuned,
    /// Tuned but for one step, to measure that step's share.
    Without(Step),
}

/// A step of the tuning. `docs/tuning.md` describes each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Raise,
    Segue,
    /// The next three steps build on this one.
    Streamline,
    Proofs,
    Loops,
    HugePages,
}

impl Tuning {
    pub const ALL: [Self; 2] = [Self::Stock, Self::Tuned];

    pub fn each_without_a_step() -> [Self; 6] {
        [Step::Raise, Step::Streamline, Step::Segue, Step::Proofs, Step::Loops, Step::HugePages]
            .map(Self::Without)
    }

    pub fn host_name(self) -> &'static str {
        match self {
            Self::Stock => "wasm2c",
            Self::Tuned => "wasm2c-tuned",
            Self::Without(Step::Raise) => "wasm2c-no-raise",
            Self::Without(Step::Streamline) => "wasm2c-no-streamline",
            Self::Without(Step::Segue) => "wasm2c-no-segue",
            Self::Without(Step::Proofs) => "wasm2c-no-proofs",
            Self::Without(Step::Loops) => "wasm2c-no-loops",
            Self::Without(Step::HugePages) => "wasm2c-no-huge-pages",
        }
    }

    pub(crate) fn takes(self, step: Step) -> bool {
        self != Self::Stock && self != Self::Without(step)
    }

    pub(crate) fn flags(self, cpu: &Cpu, guest: &Guest) -> Vec<String> {
        let cpu_flag = cpu.flag();
        let mut flags = vec!["-O3", &cpu_flag];
        flags.extend(CONFORMING);
        flags.extend((self != Self::Stock).then_some(NO_FRAME_POINTER));
        if self.takes(Step::Segue) && self.shortfall(cpu, guest).is_none() {
            flags.extend(if guest.is_streamlined() { &["-DGUEST_SEGUE"][..] } else { &WABT_SEGUE });
        }
        flags.extend((self.takes(Step::HugePages) && guest.is_streamlined()).then_some("-DGUEST_HUGE_PAGES"));
        flags.extend(guest.is_streamlined().then_some(NO_LOOP_VECTORISER));
        flags.extend(EXPLICIT_CHECKS.iter().filter(|_| guest.has_moving_memory()));
        flags.into_iter().map(str::to_owned).chain(cpu.system_flags()).collect()
    }

    /// What the CPU or the module denies to the tuning. Segue is always among it.
    pub(crate) fn shortfall(self, cpu: &Cpu, guest: &Guest) -> Option<&'static str> {
        if self == Self::Stock {
            None
        } else if guest.is_streamlined() {
            (!cfg!(target_arch = "x86_64")).then_some("Segue is off: it needs an x86-64 CPU.")
        } else if guest.has_moving_memory() || guest.features.contains(Feature::Multimemory) {
            Some("Segue is off, as is streamlining: they need one 32-bit memory with pages of 64 KiB.")
        } else {
            (!cpu.has_segue())
                .then_some("Segue is off: for this module it needs an x86-64 CPU with FSGSBASE.")
        }
    }
}
