//! What ordinary C and C++ need on WASI, beyond Zig's defaults.
//!
//! A build starts with none of it, and gains an addition only when the compiler's errors ask for that. So a program
//! that needs nothing gets neither other flags nor a feature that some hosts lack.

use std::collections::BTreeSet;

use anyhow::Result;
use harness::Target;
use toolbox::{Cache, FailedTool, Zig};

use super::libraries;

/// Zig switches off every feature that `-mcpu` lacks, and these come after that. Adding them to `-mcpu` would
/// make Zig build its C library again.
const EXCEPTION_FEATURES: &str = "-Xclang -target-feature -Xclang +exception-handling \
    -Xclang -target-feature -Xclang +reference-types -mllvm -wasm-use-legacy-eh=false";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Addition {
    /// Signals, `mmap`, process clocks, `getpid`, and the standard functions that WASI leaves out.
    Emulation,
    Setjmp,
    CppExceptions,
}

impl Addition {
    const ALL: [Self; 3] = [Self::Emulation, Self::Setjmp, Self::CppExceptions];

    /// What the compiler or linker says of a program that lacks it.
    fn symptoms(self) -> &'static [&'static str] {
        match self {
            Self::Emulation => &[
                "_WASI_EMULATED_",
                "'struct sigaction'",
                "'L_tmpnam'",
                "undefined symbol: tmpfile",
                "undefined symbol: tmpnam",
                "undefined symbol: system",
            ],
            // Once C++ exceptions are on, the header no longer objects, and only the linker does.
            Self::Setjmp => &[
                "Setjmp/longjmp support requires",
                "undefined symbol: setjmp",
                "undefined symbol: _setjmp",
                "undefined symbol: sigsetjmp",
            ],
            Self::CppExceptions => &["with exceptions disabled", "undefined symbol: __cxa_throw"],
        }
    }

    pub(super) fn flags(self) -> Vec<String> {
        let flags = match self {
            Self::Emulation => {
                "-D_WASI_EMULATED_SIGNAL -D_WASI_EMULATED_MMAN -D_WASI_EMULATED_PROCESS_CLOCKS \
                                -D_WASI_EMULATED_GETPID -DL_tmpnam=20"
                    .to_owned()
            }
            // LLVM knows only the two standard names. The others differ in the signal mask, which WASI lacks.
            Self::Setjmp => format!(
                "{EXCEPTION_FEATURES} -mllvm -wasm-enable-sjlj -D_setjmp=setjmp -D_longjmp=longjmp \
                 -Dsigsetjmp(env,mask)=setjmp(env) -Dsiglongjmp=longjmp"
            ),
            Self::CppExceptions => format!("{EXCEPTION_FEATURES} -fexceptions -fwasm-exceptions"),
        };
        flags.split_whitespace().map(str::to_owned).collect()
    }

    fn note(self) -> &'static str {
        match self {
            Self::Emulation => {
                "The module is built with WASI's emulation of signals, mmap and process clocks; in it, system, \
                 tmpfile and tmpnam always fail."
            }
            Self::Setjmp => "The module is built with exception-handling beyond its variant, for setjmp.",
            Self::CppExceptions => {
                "The module is built with exception-handling beyond its variant, for C++ exceptions."
            }
        }
    }
}

/// The additions of one build, with their files in the cache.
#[derive(Debug, Default)]
pub(crate) struct Additions {
    chosen: BTreeSet<Addition>,
    /// The flags that name our headers.
    headers: Vec<String>,
    /// For a command that links.
    pub(crate) archives: Vec<String>,
}

impl Additions {
    /// Repeats `build`, with more additions each time, until it succeeds or fails for another reason.
    pub(crate) fn as_needed<T>(
        target: Target,
        zig: &Zig,
        cache: &Cache,
        build: impl Fn(&Self) -> Result<T>,
    ) -> Result<(T, Self)> {
        let mut additions = Self::default();
        loop {
            let error = match build(&additions) {
                Ok(built) => return Ok((built, additions)),
                Err(error) => error,
            };
            let said = error.downcast_ref::<FailedTool>().map_or("", FailedTool::output);
            let missing = Vec::from_iter(asked_for(said).filter(|one| !additions.chosen.contains(one)));
            if target.is_native() || missing.is_empty() {
                return Err(error);
            }
            for addition in missing {
                let library = libraries::build(addition, target, zig, cache)?;
                additions.chosen.insert(addition);
                additions.headers.extend(library.header_flags);
                additions.archives.push(library.archive.display().to_string());
            }
        }
    }

    /// The flags that a row shows. They hold no path of this machine.
    pub(crate) fn settings(&self) -> Vec<String> {
        let flags = self.chosen.iter().flat_map(|addition| addition.flags());
        flags.collect()
    }

    pub(crate) fn flags(&self) -> Vec<String> {
        [self.settings(), self.headers.clone()].concat()
    }

    /// Zig's subcommand for C++. `zig c++` would link its own libc++ ahead of ours, and that one aborts where it
    /// should throw.
    pub(crate) fn cpp_driver(&self) -> &'static str {
        if self.has_cpp_library() { "cc" } else { "c++" }
    }

    fn has_cpp_library(&self) -> bool {
        self.chosen.contains(&Addition::CppExceptions)
    }

    pub(super) fn use_exception_handling(&self) -> bool {
        self.has_cpp_library() || self.chosen.contains(&Addition::Setjmp)
    }

    pub(super) fn notes(&self) -> impl Iterator<Item = String> {
        self.chosen.iter().map(|addition| addition.note().to_owned())
    }
}

fn asked_for(said: &str) -> impl Iterator<Item = Addition> {
    Addition::ALL.into_iter().filter(|addition| addition.symptoms().iter().any(|text| said.contains(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_linker_too_can_ask_for_an_addition() {
        let asked = |said| Vec::from_iter(asked_for(said));
        assert_eq!(asked("wasm-ld: error: a.o: undefined symbol: sigsetjmp"), [Addition::Setjmp]);
        assert_eq!(asked("wasm-ld: error: a.o: undefined symbol: __cxa_throw"), [Addition::CppExceptions]);
        assert_eq!(asked("wasm-ld: error: a.o: undefined symbol: fork"), []);
    }
}
