//! Whether a module is a WASI preview 1 command, which every host can start.

use anyhow::{Result, bail, ensure};
use wasmparser::{
    FuncType, Parser, ValType, ValidPayload, Validator,
    types::{EntityType, Types},
};

use crate::{FeatureSet, analyze};

pub(crate) const WASI: &str = "wasi_snapshot_preview1";
const MOST_IMPORTS_NAMED: usize = 8;

/// Each function's parameters: `i` is an `i32` and `I` an `i64`. All but `proc_exit` return an errno.
const FUNCTIONS: [(&str, &str); 46] = [
    ("args_get", "ii"),
    ("args_sizes_get", "ii"),
    ("clock_res_get", "ii"),
    ("clock_time_get", "iIi"),
    ("environ_get", "ii"),
    ("environ_sizes_get", "ii"),
    ("fd_advise", "iIIi"),
    ("fd_allocate", "iII"),
    ("fd_close", "i"),
    ("fd_datasync", "i"),
    ("fd_fdstat_get", "ii"),
    ("fd_fdstat_set_flags", "ii"),
    ("fd_fdstat_set_rights", "iII"),
    ("fd_filestat_get", "ii"),
    ("fd_filestat_set_size", "iI"),
    ("fd_filestat_set_times", "iIIi"),
    ("fd_pread", "iiiIi"),
    ("fd_prestat_dir_name", "iii"),
    ("fd_prestat_get", "ii"),
    ("fd_pwrite", "iiiIi"),
    ("fd_read", "iiii"),
    ("fd_readdir", "iiiIi"),
    ("fd_renumber", "ii"),
    ("fd_seek", "iIii"),
    ("fd_sync", "i"),
    ("fd_tell", "ii"),
    ("fd_write", "iiii"),
    ("path_create_directory", "iii"),
    ("path_filestat_get", "iiiii"),
    ("path_filestat_set_times", "iiiiIIi"),
    ("path_link", "iiiiiii"),
    ("path_open", "iiiiiIIii"),
    ("path_readlink", "iiiiii"),
    ("path_remove_directory", "iii"),
    ("path_rename", "iiiiii"),
    ("path_symlink", "iiiii"),
    ("path_unlink_file", "iii"),
    ("poll_oneoff", "iiii"),
    ("proc_exit", "i"),
    ("proc_raise", "i"),
    ("random_get", "ii"),
    ("sched_yield", ""),
    ("sock_accept", "iii"),
    ("sock_recv", "iiiiii"),
    ("sock_send", "iiiii"),
    ("sock_shutdown", "ii"),
];

/// Checks that `module` is a valid WASI preview 1 command in the binary format.
///
/// It may also import the functions in `also_allowed`, each a module and a name, of type `() -> ()`.
///
/// # Errors
///
/// It is anything else. The message is one line, with the cause and the remedy.
pub fn check_command(module: &[u8], also_allowed: &[(&str, &str)]) -> Result<()> {
    check_command_with(module, also_allowed, |_, _| false)
}

/// Says, by an imported function's name and type, whether a rewrite will define it.
type IsSupplied = fn(&str, &FuncType) -> bool;

pub(crate) fn check_command_with(
    module: &[u8],
    also_allowed: &[(&str, &str)],
    is_supplied: IsSupplied,
) -> Result<()> {
    ensure!(
        !Parser::is_component(module),
        "this is a component, not a WASI preview 1 module; build it for wasm32-wasip1"
    );
    ensure!(
        wat::Detect::from_bytes(module) != wat::Detect::WasmText,
        "this is WebAssembly text; assemble it first, as with wat2wasm"
    );
    analyze(module)?;
    let types = types_of(module)?;
    check_start(&types)?;
    check_imports(&types, also_allowed, is_supplied)?;
    ensure!(
        imports(&types).iter().all(|(from, ..)| *from != WASI)
            || matches!(export(&types, "memory"), Some(EntityType::Memory(_))),
        "the module calls WASI, but exports no memory named `memory`; link it with --export-memory"
    );
    Ok(())
}

fn types_of(module: &[u8]) -> Result<Types> {
    let flags = FeatureSet::all().flags();
    let mut validator = Validator::new_with_features(flags);
    let mut parser = Parser::new(0);
    parser.set_features(flags);
    for payload in parser.parse_all(module) {
        if let ValidPayload::End(types) = validator.payload(&payload?)? {
            return Ok(types);
        }
    }
    bail!("the module is truncated; download or build it again")
}

fn check_start(types: &Types) -> Result<()> {
    match export(types, "_start") {
        Some(start) if function_type(types, start) == Some(&FuncType::new([], [])) => Ok(()),
        Some(_) => bail!(
            "the export `_start` is not a function without parameters or results; \
             link the module as a WASI command"
        ),
        None if export(types, "_initialize").is_some() => bail!(
            "the module exports `_initialize` and no `_start`, so it is a reactor, not a command; \
             give it a `main`, and link it without -mexec-model=reactor"
        ),
        None => bail!(
            "the module exports no `_start`, so it is a library or a reactor, not a command; \
             give it a `main`, and build it for wasm32-wasip1"
        ),
    }
}

fn check_imports(types: &Types, also_allowed: &[(&str, &str)], is_supplied: IsSupplied) -> Result<()> {
    let mut unknown = Vec::new();
    for (from, name, entity) in imports(types) {
        let expected = match also_allowed.contains(&(from, name)) {
            true => Some(FuncType::new([], [])),
            false => wasi_type(name).filter(|_| from == WASI),
        };
        match (function_type(types, entity), expected) {
            (Some(found), Some(expected)) => ensure!(
                *found == expected,
                "the module imports {from}.{name} as {found}, but it is {expected}; \
                 correct its declaration, and build for wasm32"
            ),
            (Some(found), None) if is_supplied(name, found) => {}
            _ => unknown.push((from, name, entity)),
        }
    }
    let Some(&(from, name, entity)) = unknown.first() else { return Ok(()) };
    let mut names: Vec<String> = unknown
        .iter()
        .take(MOST_IMPORTS_NAMED)
        .map(|(from, name, entity)| {
            format!("{}.{}{}", from.escape_debug(), name.escape_debug(), kind(*entity))
        })
        .collect();
    if unknown.len() > names.len() {
        names.push(format!("and {} more", unknown.len() - names.len()));
    }
    bail!(
        "the module imports what WASI preview 1 lacks: {}; {}",
        names.join(", "),
        remedy(from, name, entity)
    )
}

fn remedy(from: &str, name: &str, entity: EntityType) -> &'static str {
    match (from, name, entity) {
        (_, _, EntityType::Memory(memory)) if memory.shared => "build it without threads",
        ("wasi", "thread-spawn", _) => "build it without threads",
        (_, _, EntityType::Memory(_)) => "link it without --import-memory",
        (_, _, EntityType::Table(_) | EntityType::Global(_) | EntityType::Tag(_)) => {
            "link it statically, so that it defines its own tables, globals and tags"
        }
        ("wasi_unstable", ..) => "wasi_unstable is preview 0, so build it again with a newer toolchain",
        (WASI, ..) => "build it without any runtime's extensions to WASI",
        ("env", ..) => {
            "define what is missing or, if it was built for JavaScript, build it for wasm32-wasip1"
        }
        _ => "build it for wasm32-wasip1, without what another host supplies",
    }
}

fn kind(entity: EntityType) -> &'static str {
    match entity {
        EntityType::Memory(_) => " (a memory)",
        EntityType::Table(_) => " (a table)",
        EntityType::Global(_) => " (a global)",
        EntityType::Tag(_) => " (a tag)",
        _ => "",
    }
}

pub(crate) fn wasi_type(name: &str) -> Option<FuncType> {
    let (_, parameters) = FUNCTIONS.iter().find(|(known, _)| *known == name)?;
    let parameters = parameters.chars().map(|letter| if letter == 'I' { ValType::I64 } else { ValType::I32 });
    Some(FuncType::new(parameters, (name != "proc_exit").then_some(ValType::I32)))
}

fn function_type(types: &Types, entity: EntityType) -> Option<&FuncType> {
    match entity {
        EntityType::Func(id) | EntityType::FuncExact(id) => Some(types[id].unwrap_func()),
        _ => None,
    }
}

fn imports(types: &Types) -> Vec<(&str, &str, EntityType)> {
    types.as_ref().core_imports().into_iter().flatten().collect()
}

fn export(types: &Types, name: &str) -> Option<EntityType> {
    types.as_ref().core_exports()?.find(|(exported, _)| *exported == name).map(|(_, entity)| entity)
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = r#"(func (export "_start"))"#;
    const EXIT: &str = r#"(import "wasi_snapshot_preview1" "proc_exit" (func (param i32)))"#;

    fn check(text: &str) -> Result<()> {
        check_command(&wat::parse_str(text).unwrap(), &[("bench", "start")])
    }

    #[test]
    fn commands_pass() {
        check(START).unwrap();
        check(&format!(r#"{EXIT} (import "bench" "start" (func)) (memory (export "memory") 1) {START}"#))
            .unwrap();
    }

    #[test]
    fn anything_else_is_named() {
        let importing = |import: &str| format!("(import {import}) {START}");
        for (text, phrase) in [
            ("(component)".to_owned(), "is a component"),
            ("(module)".to_owned(), "no `_start`"),
            (r#"(func (export "_initialize"))"#.to_owned(), "it is a reactor"),
            (r#"(func (export "_start") (param i32))"#.to_owned(), "without parameters"),
            (r#"(func (export "_start") i32.add)"#.to_owned(), "type mismatch"),
            (format!("{EXIT} (memory 1) {START}"), "--export-memory"),
            (importing(r#""env" "dr\naw" (func)"#), r"env.dr\naw; define"),
            (importing(r#""env" "memory" (memory 1)"#), "env.memory (a memory); link it without"),
            (importing(r#""env" "memory" (memory 1 1 shared)"#), "without threads"),
            (importing(r#""wasi_unstable" "proc_exit" (func (param i32))"#), "preview 0"),
            (importing(r#""wasi_snapshot_preview1" "sock_open" (func)"#), "sock_open; build it without"),
            (importing(r#""wasi_snapshot_preview1" "fd_close" (global i32)"#), "fd_close (a global)"),
            (importing(r#""wasi_snapshot_preview1" "fd_close" (func)"#), "(func (param i32) (result i32))"),
            (importing(r#""bench" "start" (func (param i32))"#), "bench.start as"),
            (importing(r#""bench" "end" (func)"#), "lacks: bench.end;"),
            (r#"(import "env" "f" (func))"#.repeat(11) + START, "and 3 more"),
        ] {
            let message = check(&text).unwrap_err().to_string();
            assert!(message.contains(phrase), "{text}: {message}");
        }
        assert!(check_command(b"(module)", &[]).unwrap_err().to_string().contains("assemble"));
    }
}
