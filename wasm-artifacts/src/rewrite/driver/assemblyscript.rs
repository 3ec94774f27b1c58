//! AssemblyScript's objects. Its functions take a `String` or an `ArrayBuffer`, and find the length in its header.

use crate::rewrite::parsed::Parsed;

/// With `--exportRuntime`, this takes a size and a class, and makes an object.
pub(super) const NEW: &str = "__new";
/// Every one of its runtimes holds this `String`.
const RUNTIME_MESSAGE: &str = "Allocation too large";

/// The numbers by which a module's runtime knows the two classes.
#[derive(Clone, Copy)]
pub(super) struct Classes {
    pub(super) array_buffer: u32,
    pub(super) string: u32,
}

impl Classes {
    /// Both numbers rose by one when the class `Object` was added. A string's header ends with its class and its
    /// size, so the runtime's own message shows which numbering this module has.
    pub(super) fn of(library: &Parsed<'_>) -> Self {
        const OLD: Classes = Classes { array_buffer: 0, string: 1 };
        let text = utf16(RUNTIME_MESSAGE);
        let header = [OLD.string, text.len() as u32].map(u32::to_le_bytes).concat();
        // An optimiser trims the zeros from the end of a data segment.
        let old_message = [&header, &text[..text.len() - 1]].concat();
        if holds(library, &old_message) { OLD } else { Self { array_buffer: 1, string: 2 } }
    }
}

/// Whether the module bears AssemblyScript's signs: its `abort`, or the name of a file of its standard library.
pub(super) fn made(library: &Parsed<'_>) -> bool {
    let has_abort = (0..).zip(library.imported_functions()).any(|(index, import)| {
        (import.module, import.name) == ("env", "abort") && library.signature(index).params().len() == 4
    });
    has_abort || holds(library, &utf16("~lib/"))
}

pub(super) fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn holds(library: &Parsed<'_>, bytes: &[u8]) -> bool {
    library.bytes.windows(bytes.len()).any(|window| window == bytes)
}
