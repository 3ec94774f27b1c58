//! The compiler flags of the two wasm2c hosts. None of them removes a bounds check or a trap.

use crate::{cpu::Cpu, guest::Guest};

/// WABT's manual asks for these: a tail call would turn a stack overflow into an endless
/// loop, and folding would quieten a signalling NaN.
const CONFORMING: [&str; 2] = ["-fno-optimize-sibling-calls", "-frounding-math"];

/// Zig keeps a frame pointer by default. Native is built without one, too.
const NO_FRAME_POINTER: &str = "-fomit-frame-pointer";

/// Linear memory's base lives in the `gs` segment register. That frees a general register, and the
/// base need not be loaded again after each store.
const SEGUE: [&str; 3] = ["-DWASM_RT_ALLOW_SEGUE=1", "-DWASM_RT_SEGUE_FREE_SEGMENT=1", "-mfsgsbase"];

/// Guard pages cover only a 32-bit memory with pages of 64 KiB. With any other, each access is checked,
/// and calls are counted, as there is then no signal handler to report an exhausted stack.
const EXPLICIT_CHECKS: [&str; 3] =
    ["-DWASM_RT_USE_MMAP=0", "-DSUPPORT_MEMORY64", "-DWASM_RT_MAX_CALL_STACK_DEPTH=10000"];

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

    pub(crate) fn flags(self, cpu: &Cpu, guest: &Guest) -> Vec<String> {
        let cpu_flag = cpu.flag();
        let mut flags = vec!["-O3", &cpu_flag];
        flags.extend(CONFORMING);
        if self == Self::Tuned {
            flags.push(NO_FRAME_POINTER);
            flags.extend(SEGUE.iter().filter(|_| self.shortfall(cpu, guest).is_none()));
        }
        flags.extend(EXPLICIT_CHECKS.iter().filter(|_| guest.has_moving_memory()));
        flags.into_iter().map(str::to_owned).chain(cpu.system_flags()).collect()
    }

    /// What the CPU or the module denies to the tuning.
    pub(crate) fn shortfall(self, cpu: &Cpu, guest: &Guest) -> Option<&'static str> {
        match self {
            Self::Tuned if !cpu.has_segue() => Some("Segue is off: it needs an x86-64 CPU with FSGSBASE."),
            // The segment register would go on pointing at the freed memory.
            Self::Tuned if guest.has_moving_memory() => {
                Some("Segue is off: it needs a 32-bit memory with pages of 64 KiB.")
            }
            _ => None,
        }
    }
}
