//! Which of a library's functions run before `--setup`.
//!
//! The hard one is `_start`. TinyGo and AssemblyScript set up their globals in it, so their exports compute something
//! else unless it has run. In a C, C++ or Rust command it runs the constructors, `main` and then the destructors, so
//! the exports may be wrong both before it and after it. Only the user knows which holds for such a program.

use anyhow::{Result, bail};
use wasmparser::{FuncType, Operator};

use super::{function, link::function_names, syntax::Script};
use crate::rewrite::parsed::Parsed;

const START: &str = "_start";
/// A statement of `--setup` that does nothing but say that the calls do not need `_start`.
pub(super) const SKIP_START: &str = "_start.skip";
const REACTOR_START: &str = "_initialize";
const CONSTRUCTORS: &str = "__wasm_call_ctors";
const DESTRUCTORS: &str = "__wasm_call_dtors";

pub(super) struct Initializers {
    /// In the order of their calls.
    pub(super) functions: Vec<u32>,
    /// `--setup`, less an opening call of `_start`, which is among `functions` so that it may exit.
    pub(super) remaining_setup: Vec<Script>,
    pub(super) notes: Vec<String>,
}

impl Initializers {
    pub(super) fn choose(library: &Parsed<'_>, setup: &[Script], cases: &[Script]) -> Result<Self> {
        let callable = |name: &str| {
            function(library, name).filter(|&index| *library.signature(index) == FuncType::new([], []))
        };
        let is_called = |name: &str| setup.iter().chain(cases).any(|script| script.calls(name));
        let (mut remaining_setup, mut notes) = (setup.to_vec(), Vec::new());
        let mut main = callable(REACTOR_START).or(callable(CONSTRUCTORS));
        if let Some(start) = callable(START) {
            if remaining_setup.first_mut().is_some_and(|script| script.remove_opening_call(START)) {
                main = Some(start);
            } else if is_called(START) || is_called(SKIP_START) {
                // The user has decided.
            } else if callable(REACTOR_START).is_none() && !is_a_program(library)? {
                main = Some(start);
                notes.push("The module's _start ran once, before --setup, to initialise it.".to_owned());
            } else if main.is_some() {
                notes.push("The module's _start did not run, as it exports another initialiser.".to_owned());
            } else {
                bail!(
                    "its `_start` is a whole program, which may both set up and tear down what the calls need. Begin \
                     with --setup '{START}()' to run it first, or with --setup '{SKIP_START}()' if the calls need \
                     none of it, not even its constructors. Or build a library, as with -mexec-model=reactor, a \
                     cdylib or -buildmode=c-shared"
                );
            }
        }
        let before = ["emscripten_stack_init", "__wasm_apply_data_relocs"].map(callable);
        let functions = before.into_iter().chain([main, callable("__wbindgen_start")]).flatten().collect();
        Ok(Self { functions, remaining_setup, notes })
    }
}

/// Whether the module has the ending of a program: destructors, or an exit that is not just the report of an error.
fn is_a_program(library: &Parsed<'_>) -> Result<bool> {
    if function(library, DESTRUCTORS).is_some()
        || function_names(library).any(|(_, name)| name == DESTRUCTORS)
    {
        return Ok(true);
    }
    for (index, import) in (0..).zip(library.imported_functions()) {
        if ["proc_exit", "exit"].contains(&import.name) && !only_reports_errors(library, index)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether `exit` is called, and always with a constant other than 0, as AssemblyScript's `abort` calls it.
fn only_reports_errors(library: &Parsed<'_>, exit: u32) -> Result<bool> {
    let (mut calls, mut errors, mut follows_an_error) = (0, 0, false);
    library.visit_operators(|_, operator| {
        if let Operator::Call { function_index } | Operator::ReturnCall { function_index } = *operator
            && function_index == exit
        {
            calls += 1;
            errors += u32::from(follows_an_error);
        }
        follows_an_error = matches!(*operator, Operator::I32Const { value } if value != 0);
    })?;
    Ok(calls > 0 && calls == errors)
}
