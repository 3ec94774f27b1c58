//! An ELF file of machine code: a program, a library, or a module that an engine compiled ahead of time.

use std::{collections::HashMap, fs, ops::Range, path::Path, sync::Arc};

use addr2line::Loader;
use framehop::ExplicitModuleSectionInfo;
use object::{
    File, Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget, Section,
    SectionKind, SymbolKind,
};

/// Addresses here are the file's own. A process adds a constant to them.
pub(crate) struct Binary {
    pub(crate) file_name: String,
    bytes: Vec<u8>,
    /// Each section of code: its addresses, and where it starts in the file.
    code: Vec<(Range<u64>, u64)>,
    /// In order of address.
    symbols: Vec<Symbol>,
    /// What the dynamic linker puts into each slot of the global offset table.
    slots: HashMap<u64, Slot>,
    pub(crate) unwind_tables: ExplicitModuleSectionInfo<Arc<[u8]>>,
    debug_information: Option<Loader>,
}

pub(crate) struct Symbol {
    pub(crate) addresses: Range<u64>,
    pub(crate) name: String,
}

pub(crate) enum Slot {
    Own(u64),
    /// A function of some library.
    Imported(String),
}

impl Binary {
    /// `None` for what is no ELF file, or is gone.
    pub(crate) fn open(path: &Path) -> Option<Self> {
        let bytes = fs::read(path).ok().filter(|_| path.is_absolute())?;
        let file = File::parse(&*bytes).ok()?;
        let code = file.sections().filter(|section| section.kind() == SectionKind::Text);
        let code = code.filter_map(|section| Some((addresses(&file, &section)?, section.file_range()?.0)));
        let range = |name| addresses(&file, &file.section_by_name(name)?);
        let data = |name| Some(Arc::from(file.section_by_name(name)?.data().ok()?));
        Some(Self {
            file_name: path.file_name()?.to_string_lossy().into_owned(),
            code: code.collect(),
            symbols: symbols(&file),
            slots: slots(&file),
            unwind_tables: ExplicitModuleSectionInfo {
                text_svma: range(".text"),
                got_svma: range(".got"),
                eh_frame_svma: range(".eh_frame"),
                eh_frame: data(".eh_frame"),
                eh_frame_hdr_svma: range(".eh_frame_hdr"),
                eh_frame_hdr: data(".eh_frame_hdr"),
                ..ExplicitModuleSectionInfo::default()
            },
            debug_information: range(".debug_info").and_then(|_| Loader::new(path).ok()),
            bytes,
        })
    }

    /// What a process adds to the file's addresses, if it maps the file from `file_offset` on at `mapped`.
    pub(crate) fn bias(&self, mapped: &Range<u64>, file_offset: u64) -> Option<u64> {
        let in_file = file_offset..file_offset + (mapped.end - mapped.start);
        let overlaps = |(addresses, start): &&(Range<u64>, u64)| {
            *start < in_file.end && in_file.start < start + (addresses.end - addresses.start)
        };
        let (addresses, start) = self.code.iter().find(overlaps)?;
        Some(mapped.start.wrapping_sub(file_offset).wrapping_add(*start).wrapping_sub(addresses.start))
    }

    pub(crate) fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        let after = self.symbols.partition_point(|symbol| symbol.addresses.start <= address);
        self.symbols[..after].last().filter(|symbol| symbol.addresses.contains(&address))
    }

    /// The code from `address` to the end of its section.
    pub(crate) fn code_from(&self, address: u64) -> Option<&[u8]> {
        let (addresses, start) = self.code.iter().find(|(addresses, _)| addresses.contains(&address))?;
        let offset = |address: u64| (start + address - addresses.start) as usize;
        self.bytes.get(offset(address)..offset(addresses.end))
    }

    pub(crate) fn slot(&self, address: u64) -> Option<&Slot> {
        self.slots.get(&address)
    }

    /// The function at `address` and those that were inlined there, the outermost first.
    pub(crate) fn inlined_at(&self, address: u64) -> Vec<String> {
        let mut names = Vec::new();
        if let Some(mut frames) =
            self.debug_information.as_ref().and_then(|loader| loader.find_frames(address).ok())
        {
            while let Ok(Some(frame)) = frames.next() {
                names
                    .extend(frame.function.and_then(|function| Some(function.raw_name().ok()?.into_owned())));
            }
        }
        names.reverse();
        names
    }
}

/// An object file's sections have no addresses. Wasmtime maps such a file whole, so their offsets serve.
fn addresses(file: &File, section: &Section) -> Option<Range<u64>> {
    let start =
        if file.kind() == ObjectKind::Relocatable { section.file_range()?.0 } else { section.address() };
    Some(start..start.checked_add(section.size())?)
}

fn symbols(file: &File) -> Vec<Symbol> {
    let functions = file.symbols().chain(file.dynamic_symbols()).filter_map(|symbol| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        // In assembly, a local symbol of no kind is a label within a function.
        let is_function =
            symbol.kind() == SymbolKind::Text || symbol.kind() == SymbolKind::Unknown && symbol.is_global();
        let is_code = is_function && section.kind() == SectionKind::Text;
        let within = addresses(file, &section).filter(|_| is_code)?;
        let start = within.start.checked_add(symbol.address().checked_sub(section.address())?)?;
        // Assembly often gives no size, and then a function reaches to the next.
        let end = if symbol.size() == 0 { within.end } else { start.checked_add(symbol.size())? };
        Some(Symbol {
            addresses: start..end,
            name: symbol.name().ok().filter(|name| !name.is_empty())?.to_owned(),
        })
    });
    let mut symbols = Vec::from_iter(functions);
    // Of several names for one function, the shortest is usually the public one.
    symbols.sort_by_key(|symbol| (symbol.addresses.start, symbol.name.len()));
    symbols.dedup_by_key(|symbol| symbol.addresses.start);
    for next in 1..symbols.len() {
        symbols[next - 1].addresses.end = symbols[next - 1].addresses.end.min(symbols[next].addresses.start);
    }
    symbols
}

fn slots(file: &File) -> HashMap<u64, Slot> {
    let table = file.dynamic_symbol_table();
    let slots = file.dynamic_relocations().into_iter().flatten().filter_map(|(address, relocation)| {
        let RelocationTarget::Symbol(index) = relocation.target() else {
            return Some((address, Slot::Own(relocation.addend() as u64)));
        };
        let symbol = table.as_ref()?.symbol_by_index(index).ok()?;
        Some(match symbol.is_undefined() {
            true => (address, Slot::Imported(symbol.name().ok()?.to_owned())),
            false => (address, Slot::Own(symbol.address())),
        })
    });
    slots.collect()
}
