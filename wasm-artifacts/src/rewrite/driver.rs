//! Making a library module into a worker, which calls its exports on request and times them.
//!
//! [`Driver::add_to`] writes a small module as text, from `driver/runtime.wat` and the user's calls, and links it with
//! the library. The result imports only WASI.

mod allocator;
mod assemblyscript;
mod calls;
mod imports;
mod initializers;
mod layout;
mod link;
mod results;
mod syntax;

use anyhow::{Context, Result};
use wasmparser::{ExternalKind, FuncType, ValType};

pub use results::describe_results;
pub use syntax::Script;

use super::{
    parsed::{Parsed, checked},
    text::{signature_text, zero},
};
use allocator::Allocator;
use calls::Calls;
use initializers::Initializers;
use layout::Layout;

/// The calls to make, and what the module needs for them.
#[derive(Debug, Clone, Default)]
pub struct Driver {
    /// They run once, in order, before the worker is ready.
    pub setup: Vec<Script>,
    /// A request names a case by its index here.
    pub cases: Vec<Script>,
    /// The export that allocates memory, if it has none of the usual names.
    pub allocator: Option<String>,
    /// Each is an import as `module.name`, and the name of the function that it really is.
    pub imports: Vec<(String, String)>,
}

/// A library with its driver.
#[derive(Debug)]
pub struct Driven {
    pub module: Vec<u8>,
    /// What a reader of its times must know.
    pub notes: Vec<String>,
}

impl Driver {
    /// # Errors
    ///
    /// `module` is not a valid core module, or the calls do not fit its exports.
    pub fn add_to(&self, module: &[u8]) -> Result<Driven> {
        let library = Parsed::new(module)?;
        let layout = Layout::new(&library)?;
        let imports = imports::define(&library, &self.imports)?;
        let mut calls = Calls::new(&library, Allocator::find(&library, self.allocator.as_deref())?);
        let initializers = Initializers::choose(&library, &self.setup, &self.cases)?;
        for &function in &initializers.functions {
            calls.add_initializer(function);
        }
        for script in &initializers.remaining_setup {
            calls.add_setup(script).with_context(|| format!("in --setup {:?}", script.text))?;
        }
        for script in &self.cases {
            calls.add_case(script).with_context(|| format!("in --invoke {:?}", script.text))?;
        }
        // The linker needs the definitions of the library's imports to be the first functions.
        let text = [
            &imports.declarations,
            &calls.declarations()?,
            &imports.definitions,
            include_str!("driver/runtime.wat"),
            &calls.definitions(),
        ];
        let driver = wat::parse_str(text.concat())?;
        let module = checked(link::link(&library, &layout, &Parsed::new(&driver)?)?)?;
        Ok(Driven { module, notes: [imports.notes, layout.notes, initializers.notes, calls.notes].concat() })
    }
}

/// The exported functions with their signatures, one to a line. `None` if `module` is a command, or is not valid.
pub fn library_exports(module: &[u8]) -> Option<String> {
    let library = Parsed::new(module).ok()?;
    library.exports.iter().all(|export| export.name != "_start").then(|| listing(&library))
}

fn listing(library: &Parsed<'_>) -> String {
    let functions = library.exports.iter().filter(|export| export.kind == ExternalKind::Func);
    let lines =
        functions.map(|export| format!("\n  {}", prototype(export.name, library.signature(export.index))));
    match lines.collect::<String>() {
        none if none.is_empty() => "It exports no function.".to_owned(),
        lines => format!("Its functions are:{lines}"),
    }
}

fn prototype(name: &str, signature: &FuncType) -> String {
    let list = |types: &[ValType]| Vec::from_iter(types.iter().map(ValType::to_string)).join(", ");
    let arrow = if signature.results().is_empty() { "" } else { " -> " };
    format!("{}({}){arrow}{}", name.escape_debug(), list(signature.params()), list(signature.results()))
}

fn function(library: &Parsed<'_>, name: &str) -> Option<u32> {
    let export = library.exports.iter().find(|export| export.name == name)?;
    (export.kind == ExternalKind::Func).then_some(export.index)
}

/// Instructions that write a line to standard error, and trap.
fn trap_with(message: &str) -> String {
    let line = format!("{message}\n");
    let sends = line.as_bytes().chunks(8).map(|chunk| {
        let bytes = chunk.iter().rfold(0, |bytes, &byte| bytes << 8 | u64::from(byte));
        format!("(call $send (i32.const 2) (i64.const {bytes:#x}) (i32.const {}))", chunk.len())
    });
    sends.chain(["(unreachable)".to_owned()]).collect()
}
