//! One file for each runtime.

mod bun;
mod javascript;
mod node;
mod spidermonkey;
mod template;
mod wamr;
mod wasmedge;
mod wasmer;
mod wasmi;
mod wasmtime;
mod wavm;
mod wazero;

use std::{
    fmt,
    sync::{Arc, LazyLock},
};

use crate::runtime::Runtime;
pub(crate) use template::Template;

static RUNTIMES: LazyLock<[Arc<dyn Runtime + Send>; 12]> = LazyLock::new(|| {
    [
        Arc::new(wasmtime::Wasmtime),
        Arc::new(wasmer::Wasmer),
        Arc::new(wamr::Wamr),
        Arc::new(wamr::WamrInterpreter),
        Arc::new(wasmedge::WasmEdge),
        Arc::new(wavm::Wavm),
        Arc::new(wazero::Wazero),
        Arc::new(wazero::WazeroInterpreter),
        Arc::new(node::Node),
        Arc::new(bun::Bun),
        Arc::new(spidermonkey::SpiderMonkey),
        Arc::new(wasmi::Wasmi),
    ]
});

/// A runtime in one of its modes, such as `wasmer-llvm`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kind {
    index: usize,
    pub(crate) mode: &'static str,
}

/// Every runtime in every mode, each runtime's default first.
pub fn kinds() -> impl Iterator<Item = Kind> {
    RUNTIMES
        .iter()
        .enumerate()
        .flat_map(|(index, runtime)| runtime.modes().iter().map(move |mode| Kind { index, mode }))
}

impl Kind {
    /// The kind with this name. A runtime's name alone is its default mode.
    pub fn named(name: &str) -> Option<Self> {
        kinds().find(|kind| kind.name() == name || kind.runtime() == name)
    }

    pub fn name(self) -> String {
        if self.mode.is_empty() {
            self.runtime().to_owned()
        } else {
            format!("{}-{}", self.runtime(), self.mode)
        }
    }

    pub fn runtime(self) -> &'static str {
        RUNTIMES[self.index].name()
    }

    /// Whether this mode measures a JIT without warming it up, as a short-lived process finds it.
    pub fn is_cold(self) -> bool {
        self.adapter().warmth(self.mode) == harness::Warmth::Cold
    }

    #[doc(hidden)]
    pub fn is_interpreter(self) -> bool {
        self.adapter().interprets(self.mode)
    }

    /// Whether it belongs with the published study's runtimes, in its tables and in `all`.
    #[doc(hidden)]
    pub fn is_in_study(self) -> bool {
        self.adapter().is_in_study(self.mode)
    }

    /// Whether it is the engine of a web browser.
    #[doc(hidden)]
    pub fn is_a_browsers(self) -> bool {
        self.adapter().is_a_browsers()
    }

    pub(crate) fn adapter(self) -> Arc<dyn Runtime + Send> {
        Arc::clone(&RUNTIMES[self.index])
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_runtime_has_a_default_release_in_the_catalog() {
        for kind in super::kinds() {
            assert!(catalog::default_release(kind.runtime()).is_some(), "{kind:?}");
        }
    }
}
