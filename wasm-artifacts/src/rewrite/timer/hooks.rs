//! The timer's functions that are written for each guest, as they differ only in their signatures.

use anyhow::Result;

use super::plan::WASI;
use crate::{
    command::wasi_type,
    rewrite::{
        parsed::Parsed,
        stand_in,
        text::{own_arguments, signature_text},
    },
};

/// With those whose names start with `path_`, and three in `runtime.wat`, these reach the file system. Each takes a
/// descriptor first.
const FILE_CALLS: [&str; 10] = [
    "fd_advise",
    "fd_datasync",
    "fd_fdstat_get",
    "fd_filestat_set_size",
    "fd_filestat_set_times",
    "fd_pwrite",
    "fd_read",
    "fd_readdir",
    "fd_sync",
    "fd_write",
];

/// A function that takes the place of one of the guest's imports.
pub(super) struct Hook {
    /// The import's index among the guest's functions.
    pub(super) import: usize,
    pub(super) name: String,
    /// Set if it passes the call on to the host. Otherwise the guest no longer has the import.
    pub(super) declaration: Option<String>,
    pub(super) definition: String,
}

/// One for each import that is a file operation, which is counted, or that we have a stand-in for.
pub(super) fn of(guest: &Parsed<'_>) -> Result<Vec<Hook>> {
    let mut hooks = Vec::new();
    for (index, import) in guest.imported_functions().enumerate() {
        let signature = guest.signature(index as u32);
        let is_wasi = import.module == WASI && wasi_type(import.name).as_ref() == Some(signature);
        let (declaration, body) =
            if is_wasi && (FILE_CALLS.contains(&import.name) || import.name.starts_with("path_")) {
                let declaration =
                    format!("(import \"wasi\" \"\" (func $host.{index}{}))\n", signature_text(signature)?);
                let arguments = own_arguments(signature);
                (
                    Some(declaration),
                    format!("(call $count_file_call (local.get 0)) (call $host.{index}{arguments})"),
                )
            } else if let Some(body) = stand_in::body(import.name, signature) {
                (None, body)
            } else {
                continue;
            };
        let definition = format!("(func{} {body})\n", signature_text(signature)?);
        hooks.push(Hook { import: index, name: format!("on_{}", import.name), declaration, definition });
    }
    Ok(hooks)
}

/// All of the timer's code for a guest that has these hooks.
pub(super) fn with_runtime(hooks: &[Hook]) -> String {
    let declarations: String = hooks.iter().filter_map(|hook| hook.declaration.as_deref()).collect();
    let definitions: String = hooks.iter().map(|hook| hook.definition.as_str()).collect();
    [&declarations, include_str!("runtime.wat"), &definitions].concat()
}
