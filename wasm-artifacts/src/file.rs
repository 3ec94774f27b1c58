//! Analysing whatever a file turns out to be: a core module, a component, text, or none of those.

use std::borrow::Cow;

use anyhow::{Context, Result, anyhow, bail, ensure};
use wasmparser::{Parser, Payload};

use crate::{
    Analysis,
    analysis::{analyze_within, explain, validate_outside_bodies},
};

const MAGIC: &[u8] = b"\0asm";

/// How the files that are commonly taken for WebAssembly begin.
const MISTAKEN_FILES: &[(&[u8], &str)] = &[
    (b"\x1f\x8b", "compressed with gzip; decompress it first"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; decompress it first"),
    (b"\xfd7zXZ\0", "compressed with xz; decompress it first"),
    (b"BZh", "compressed with bzip2; decompress it first"),
    (b"\x04\x22\x4d\x18", "compressed with lz4; decompress it first"),
    (b"PK\x03\x04", "a compressed zip archive; extract it first"),
    (b"!<arch>", "a static library; extract its objects with `ar x`"),
    (b"version https://git-lfs", "a Git LFS pointer, not WebAssembly; run `git lfs pull`"),
    (b"<", "an HTML or XML page, not WebAssembly; check the address that it came from"),
    (b"AGFzbQ", "WebAssembly in base64; decode it first"),
    (b"\x7fELF", "a native ELF file, not WebAssembly; build for a wasm target"),
];

/// The core modules of a file.
#[derive(Debug, Clone)]
pub enum FileAnalysis {
    /// The file is one core module.
    Module(Analysis),
    /// The file is a component. These are its core modules, at any depth, in file order.
    Component(Vec<Analysis>),
}

/// Analyses a core module or a component, in the binary or the text format.
///
/// For text, offsets are those of the assembled binary.
///
/// # Errors
///
/// `contents` is not valid WebAssembly. The message is one line, and says what it is instead.
pub fn analyze_file(contents: &[u8]) -> Result<FileAnalysis> {
    let binary = to_binary(contents)?;
    if !Parser::is_component(&binary) {
        return analyze_within(&binary, 0..binary.len()).map(FileAnalysis::Module);
    }
    let mut ranges = Vec::new();
    validate_outside_bodies(&binary, |payload| {
        if let Payload::ModuleSection { unchecked_range, .. } = payload {
            ranges.push(unchecked_range.start as usize..unchecked_range.end as usize);
        }
    })
    .map_err(|error| explain(&error))?;
    let modules = ranges.into_iter().enumerate().map(|(index, range)| {
        analyze_within(&binary, range).with_context(|| format!("core module #{index}"))
    });
    modules.collect::<Result<_>>().map(FileAnalysis::Component)
}

/// Whether a file that begins with `start` is in the binary format, valid or not.
pub fn is_binary(start: &[u8]) -> bool {
    start.starts_with(MAGIC)
}

/// Whether a file that begins with `start` could be in the text format.
pub fn may_be_text(start: &[u8]) -> bool {
    let first = without_byte_order_mark(start).trim_ascii_start().first();
    !start.is_empty() && matches!(first, None | Some(b'(' | b';'))
}

/// Whether `contents` is in the text format, and assembles.
pub fn is_valid_text(contents: &[u8]) -> bool {
    !is_binary(contents) && to_binary(contents).is_ok()
}

/// Assembles `contents` if it is in the text format.
pub(crate) fn to_binary(contents: &[u8]) -> Result<Cow<'_, [u8]>> {
    let text = without_byte_order_mark(contents);
    if wat::Detect::from_bytes(text) == wat::Detect::WasmText {
        return wat::parse_bytes(text)
            .map_err(|error| anyhow!("invalid WebAssembly text: {}", one_line(&error)));
    }
    ensure_binary(contents)?;
    Ok(Cow::Borrowed(contents))
}

/// Keeps the message and `line:column`, and drops the excerpt that `wat` draws under them.
fn one_line(error: &wat::Error) -> String {
    let full = error.to_string();
    let lines: Vec<&str> = full.lines().take(2).map(str::trim).collect();
    lines.join(" ").replace("--> <anon>:", "at ").replace("<anon>:", "")
}

fn without_byte_order_mark(contents: &[u8]) -> &[u8] {
    contents.strip_prefix("\u{feff}".as_bytes()).unwrap_or(contents)
}

/// Unless `contents` starts as a WebAssembly binary does, says what it is and what to do.
pub(crate) fn ensure_binary(contents: &[u8]) -> Result<()> {
    if is_binary(contents) {
        return Ok(());
    }
    let start = without_byte_order_mark(contents).trim_ascii_start();
    ensure!(!start.is_empty(), "the file is empty; download or build it again");
    ensure!(!MAGIC.starts_with(contents), "truncated within its header; download or build it again");
    match MISTAKEN_FILES.iter().find(|(magic, _)| start.starts_with(magic)) {
        Some((_, cause)) => bail!(*cause),
        None => {
            bail!("not WebAssembly: no `\\0asm` header; if it is compressed, as by Brotli, decompress it")
        }
    }
}
