//! Getting room for a text or a file in the library's memory.

use anyhow::{Context, Result, ensure};
use wasmparser::ValType::I32;

use super::{
    assemblyscript::{self, Classes},
    function, listing, prototype,
    syntax::Data,
    trap_with,
};
use crate::rewrite::parsed::Parsed;

/// Those of AssemblyScript, wasm-bindgen, C and the component model, and two that hand-written modules favour.
const USUAL_NAMES: [&str; 7] =
    [assemblyscript::NEW, "__wbindgen_malloc", "malloc", "_malloc", "cabi_realloc", "alloc", "allocate"];
/// As an allocator's name, it stands for new pages.
const GROW: &str = "memory.grow";

pub(super) struct Allocator {
    pub(super) name: String,
    /// Instructions that turn `$size`, and for AssemblyScript `$class`, into an address.
    code: String,
    /// The library's functions that `code` calls.
    pub(super) functions: Vec<u32>,
    /// By this toolchain's convention, a function frees the buffers that it is passed.
    pub(super) callee_frees: bool,
    /// Whether a zero follows the bytes, as C needs. Other allocators record the size, so it must be exact.
    adds_zero: bool,
    /// Set if it makes AssemblyScript's objects.
    pub(super) classes: Option<Classes>,
    /// The user named this export, and so chose plain bytes unless it makes objects.
    pub(super) is_named_export: bool,
}

impl Allocator {
    pub(super) fn find(library: &Parsed<'_>, named: Option<&str>) -> Result<Option<Self>> {
        match named {
            Some(GROW) => Ok(Some(Self {
                name: GROW.to_owned(),
                code: "(call $new_pages (local.get $size))".to_owned(),
                functions: Vec::new(),
                callee_frees: false,
                adds_zero: true,
                classes: None,
                is_named_export: false,
            })),
            Some(name) => Ok(Some(Self { is_named_export: true, ..Self::exported(library, name)? })),
            None => Ok(USUAL_NAMES.iter().find_map(|name| Self::exported(library, name).ok())),
        }
    }

    fn exported(library: &Parsed<'_>, name: &str) -> Result<Self> {
        let index = function(library, name).with_context(|| {
            format!("--allocator names {name:?}, which is not exported. {}", listing(library))
        })?;
        let signature = library.signature(index);
        let makes_objects = name == assemblyscript::NEW && signature.params().len() == 2;
        // The 1 is an alignment.
        let arguments = match signature.params() {
            [I32] => "(local.get $size)",
            [I32, I32] if makes_objects => "(local.get $size) (local.get $class)",
            [I32, I32] => "(local.get $size) (i32.const 1)",
            [I32, I32, I32, I32] => "(i32.const 0) (i32.const 0) (i32.const 1) (local.get $size)",
            _ => "",
        };
        ensure!(
            !arguments.is_empty() && signature.results() == [I32],
            "{} is not an allocator, which takes a size and returns an address; correct --allocator",
            prototype(name, signature)
        );
        let call = format!("(call $library.{index} {arguments})");
        // AssemblyScript's collector would free an object that is not pinned.
        let pin = function(library, "__pin").filter(|_| makes_objects);
        let callee_frees = name.starts_with("__wbindgen") || name == "cabi_realloc";
        Ok(Self {
            name: name.to_owned(),
            code: pin.map_or(call.clone(), |pin| format!("(call $library.{pin} {call})")),
            functions: [index].into_iter().chain(pin).collect(),
            callee_frees,
            adds_zero: !callee_frees && signature.params().len() == 1,
            classes: makes_objects.then(|| Classes::of(library)),
            is_named_export: false,
        })
    }

    /// A function `$place.NUMBER`, which gives the address of a new copy of `data`.
    pub(super) fn placing(&self, number: usize, data: &Data) -> String {
        let (mut bytes, class) = match (data, self.classes) {
            (Data::Text(text), Some(classes)) => (assemblyscript::utf16(text), classes.string),
            (Data::Text(text), None) => (text.as_bytes().to_vec(), 0),
            (Data::File(bytes), classes) => (bytes.clone(), classes.map_or(0, |known| known.array_buffer)),
        };
        if self.adds_zero {
            bytes.push(0);
        }
        let (Self { name, code, .. }, size) = (self, bytes.len());
        let failure = trap_with(&format!("{name} has no room for {size} bytes"));
        let escaped: String = bytes.iter().map(|byte| format!("\\{byte:02x}")).collect();
        format!(
            "(data $bytes.{number} \"{escaped}\")
             (func $place.{number} (result i32) (local $size i32) (local $class i32) (local $at i32)
               (local.set $class (i32.const {class}))
               (local.set $size (i32.const {size}))
               (if (i32.eqz (local.tee $at {code})) (then {failure}))
               (memory.init $bytes.{number} (local.get $at) (i32.const 0) (local.get $size))
               (local.get $at))\n"
        )
    }
}
