//! A definition for each function that the library imports.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use wasmparser::FuncType;

use super::{prototype, signature_text, trap_with};
use crate::{
    command::{WASI, wasi_type},
    rewrite::{parsed::Parsed, stand_in, text::own_arguments},
};

/// What `runtime.wat` calls.
const OWN_IMPORTS: [&str; 4] = ["clock_time_get", "fd_read", "fd_write", "proc_exit"];
/// As the real name of an import, it stands for a function that does nothing, and returns zeros.
const IGNORE: &str = "ignore";

/// Parts of the driver's text.
pub(super) struct Imports {
    pub(super) declarations: String,
    /// A function for each of the library's imported ones, in order. The linker gives it the import's type.
    pub(super) definitions: String,
    pub(super) notes: Vec<String>,
}

/// `real_names` are those of `--import`.
pub(super) fn define(library: &Parsed<'_>, real_names: &[(String, String)]) -> Result<Imports> {
    let all = Vec::from_iter(library.imported_functions().map(|one| format!("{}.{}", one.module, one.name)));
    if let Some((unknown, _)) = real_names.iter().find(|(import, _)| !all.contains(import)) {
        bail!("--import names {unknown:?}, but the functions that the module imports are {all:?}");
    }
    let (mut wasi, mut definitions) = (BTreeSet::from(OWN_IMPORTS), String::new());
    let (mut stubs, mut ignored) = (0, Vec::new());
    for ((index, import), full_name) in (0..).zip(library.imported_functions()).zip(&all) {
        let signature = library.signature(index);
        let real_name =
            real_names.iter().rfind(|(import, _)| import == full_name).map(|(_, name)| name.as_str());
        let name = real_name.unwrap_or(import.name);
        let is_wasi =
            (import.module == WASI || real_name.is_some()) && wasi_type(name).as_ref() == Some(signature);
        wasi.extend(is_wasi.then_some(name));
        ignored.extend((real_name == Some(IGNORE)).then_some(full_name.as_str()));
        let body = if is_wasi {
            Some(forwarding(name, signature))
        } else if real_name == Some(IGNORE) {
            Some(stand_in::doing_nothing(signature))
        } else {
            stand_in::body(name, signature)
        };
        definitions += &match body {
            Some(body) => format!("(func{} {body})\n", signature_text(signature)?),
            None => {
                let shown = prototype(full_name, signature);
                ensure!(
                    real_name.is_none(),
                    "the import {shown} cannot be {name:?}; --import takes {IGNORE}, or else {}, \
                     emscripten_resize_heap or a function of WASI, if that has the same signature",
                    stand_in::COPYING[0]
                );
                stubs += 1;
                let message = format!("it called {shown}, an import that no host has (see --import);");
                format!("(func {})\n", trap_with(&message))
            }
        };
    }
    let mut declarations = String::new();
    for (name, signature) in wasi.into_iter().filter_map(|name| Some((name, wasi_type(name)?))) {
        declarations +=
            &format!("(import \"{WASI}\" \"{name}\" (func $wasi.{name}{}))\n", signature_text(&signature)?);
    }
    let notes = [
        (stubs > 0)
            .then(|| format!("Imports that no host has ({stubs}) are stubs, which trap if they are called.")),
        (!ignored.is_empty()).then(|| format!("These imports do nothing here: {}.", ignored.join(", "))),
    ];
    Ok(Imports { declarations, definitions, notes: notes.into_iter().flatten().collect() })
}

/// Standard input and output carry the worker's requests and answers, so the library is kept from those. Nor may
/// its `_start` end the worker.
fn forwarding(name: &str, signature: &FuncType) -> String {
    let owner = if ["fd_read", "fd_write", "proc_exit"].contains(&name) { "guarded" } else { "wasi" };
    format!("(call ${owner}.{name}{})", own_arguments(signature))
}
