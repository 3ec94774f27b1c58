//! What the wasm2c hosts do to a module, and their compiler flags. Nothing here removes a bounds check or a trap.

use wasm_artifacts::Feature;

use crate::{
    cpu::Cpu,
    guest::{Guest, Product},
};

/// WABT's manual asks for the first two: a tail call would turn a stack overflow into an endless loop, and
/// folding would quieten a signalling NaN. Without the third, a very large frame could step over the stack's guard.
const CONFORMING: [&str; 3] = ["-fno-optimize-sibling-calls", "-frounding-math", "-fstack-clash-protection"];

/// Zig keeps a frame pointer by default. Native is built without one, too.
const NO_FRAME_POINTER: &str = "-fomit-frame-pointer";

/// The compiler that made a module with SIMD has already vectorised the loops where that pays.
const NO_LOOP_VECTORISER: &str = "-fno-vectorize";

/// LLVM copies an indirect jump only into 16 blocks, and only if it has at most 16 targets. These limits let it thread
/// an interpreter, and still bound the time that copying takes.
const THREADED_DISPATCH: [&str; 4] =
    ["-mllvm", "-tail-dup-pred-size=1000", "-mllvm", "-tail-dup-succ-size=1000"];

/// LLVM keeps instructions in the order of the source, which suits code that people write. A module's order was chosen
/// for a stack machine, and keeps far more values alive. This scheduler orders them by their need for registers.
const SCHEDULE: [&str; 2] = ["-mllvm", "-pre-RA-sched=list-ilp"];

/// A short loop that happens to lie across two cache lines can take a fifth longer.
const ALIGN_LOOPS: &str = "-falign-loops=64";

/// Otherwise each square root is a call of the C library, in case `errno` must be set.
const NO_ERRNO: &str = "-fno-math-errno";

/// Segue for the accesses that WABT writes.
const WABT_SEGUE: [&str; 3] = ["-DWASM_RT_ALLOW_SEGUE=1", "-DWASM_RT_SEGUE_FREE_SEGMENT=1", "-mfsgsbase"];

/// Guard pages cover only a 32-bit memory with pages of 64 KiB. With any other, each access is checked.
const EXPLICIT_CHECKS: [&str; 2] = ["-DWASM_RT_USE_MMAP=0", "-DSUPPORT_MEMORY64"];
/// With explicit checks, WABT installs no signal handler that could report an exhausted stack. In an executable,
/// `main.c` installs its own.
const OWN_STACK_HANDLER: &str = "-DWASM_RT_NONCONFORMING_UNCHECKED_STACK_EXHAUSTION=1";
/// A library must not install a signal handler for its stack, as it does not own the process, so it counts its call
/// depth.
const COUNTED_CALLS: &str = "-DWASM_RT_MAX_CALL_STACK_DEPTH=10000";

/// How wasm2c's output is made and compiled.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pipeline {
    /// As WABT's manual says.
    Stock,
    /// As fast as we can make it with the sandbox intact.
    Tuned,
    /// Tuned, and compiled with the profile of a training run.
    Trained,
    /// Tuned but for one step, to measure that step's share.
    Without(TuningStep),
}

/// `docs/tuning.md` describes each.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TuningStep {
    Raise,
    Segue,
    OmitFramePointer,
    /// The next three steps build on this one.
    Streamline,
    Proofs,
    Loops,
    HugePages,
    Schedule,
    AlignLoops,
    Calls,
    Dispatch,
    Floats,
}

impl TuningStep {
    pub(crate) fn name(self) -> &'static str {
        &Pipeline::Without(self).host_name()["wasm2c-no-".len()..]
    }
}

impl Pipeline {
    pub const WHOLE: [Self; 2] = [Self::Stock, Self::Tuned];

    pub fn each_without_a_step() -> impl Iterator<Item = Self> {
        use TuningStep::*;
        [
            Raise,
            Streamline,
            Segue,
            Proofs,
            Loops,
            HugePages,
            OmitFramePointer,
            Calls,
            Dispatch,
            Floats,
            Schedule,
            AlignLoops,
        ]
        .into_iter()
        .map(Self::Without)
    }

    pub fn host_name(self) -> &'static str {
        match self {
            Self::Stock => "wasm2c",
            Self::Tuned => "wasm2c-tuned",
            Self::Trained => "wasm2c-trained",
            Self::Without(TuningStep::Raise) => "wasm2c-no-raise",
            Self::Without(TuningStep::Streamline) => "wasm2c-no-streamline",
            Self::Without(TuningStep::Segue) => "wasm2c-no-segue",
            Self::Without(TuningStep::OmitFramePointer) => "wasm2c-no-omit-frame-pointer",
            Self::Without(TuningStep::Proofs) => "wasm2c-no-proofs",
            Self::Without(TuningStep::Loops) => "wasm2c-no-loops",
            Self::Without(TuningStep::HugePages) => "wasm2c-no-huge-pages",
            Self::Without(TuningStep::Schedule) => "wasm2c-no-schedule",
            Self::Without(TuningStep::AlignLoops) => "wasm2c-no-align-loops",
            Self::Without(TuningStep::Calls) => "wasm2c-no-calls",
            Self::Without(TuningStep::Dispatch) => "wasm2c-no-dispatch",
            Self::Without(TuningStep::Floats) => "wasm2c-no-floats",
        }
    }

    pub(crate) fn takes(self, step: TuningStep) -> bool {
        self != Self::Stock && self != Self::Without(step)
    }

    pub(crate) fn flags(self, cpu: &Cpu, guest: &Guest) -> Vec<String> {
        let cpu_flag = cpu.flag();
        let mut flags = vec!["-O3", &cpu_flag];
        flags.extend(CONFORMING);
        flags.extend(self.takes(TuningStep::OmitFramePointer).then_some(NO_FRAME_POINTER));
        if self.takes(TuningStep::Segue) && self.shortfall(cpu, guest).is_none() {
            flags.extend(if guest.is_streamlined() { &["-DGUEST_SEGUE"][..] } else { &WABT_SEGUE });
        }
        let has_huge_pages = self.takes(TuningStep::HugePages) && guest.is_streamlined();
        flags.extend(has_huge_pages.then_some("-DGUEST_HUGE_PAGES"));
        flags.extend(
            (guest.is_streamlined() && guest.features.contains(Feature::Simd128))
                .then_some(NO_LOOP_VECTORISER),
        );
        flags.extend(
            THREADED_DISPATCH.into_iter().filter(|_| guest.has_tuned_c() && self.takes(TuningStep::Dispatch)),
        );
        flags.extend(self.takes(TuningStep::Floats).then_some(NO_ERRNO));
        flags.extend(self.takes(TuningStep::AlignLoops).then_some(ALIGN_LOOPS));
        let is_scheduled = self.takes(TuningStep::Schedule) && cpu.is_x86_64();
        flags.extend(SCHEDULE.into_iter().filter(|_| is_scheduled));
        if guest.has_moving_memory {
            flags.extend(EXPLICIT_CHECKS);
            flags.push(if guest.product == Product::Library { COUNTED_CALLS } else { OWN_STACK_HANDLER });
        }
        flags.into_iter().map(str::to_owned).chain(cpu.system_flags()).collect()
    }

    /// A note on the steps of the tuning that this CPU or module rules out, if any. Segue is always one of them.
    pub(crate) fn shortfall(self, cpu: &Cpu, guest: &Guest) -> Option<&'static str> {
        if self == Self::Stock {
            None
        } else if guest.is_streamlined() {
            (!cpu.is_x86_64()).then_some("Segue is off: it needs an x86-64 CPU.")
        } else if guest.has_moving_memory || guest.features.contains(Feature::Multimemory) {
            Some("Segue is off, as is streamlining: they need one 32-bit memory with pages of 64 KiB.")
        } else {
            (!cpu.has_segue())
                .then_some("Segue is off: for this module it needs an x86-64 CPU with FSGSBASE.")
        }
    }
}
