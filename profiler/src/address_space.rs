//! The code in one process: what lies at an address, and who called it.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    ops::Range,
    path::PathBuf,
    rc::Rc,
    sync::Arc,
};

use framehop::{
    Module, Unwinder,
    x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64},
};
use harness::recording::{RawSample, Recording};

use crate::{
    binary::{Binary, Symbol},
    machine_code::{Callee, Disassembly},
};

const MOST_FRAMES: usize = 128;
const RET: u8 = 0xc3;

/// The files that were read so far.
#[derive(Default)]
pub(crate) struct Binaries(HashMap<PathBuf, Option<Rc<File>>>);

pub(crate) struct File {
    pub(crate) binary: Binary,
    /// By the start of the function.
    disassemblies: RefCell<HashMap<u64, Rc<Disassembly>>>,
}

pub(crate) struct AddressSpace<'a> {
    /// Each with what the process adds to the file's addresses.
    files: Vec<(Range<u64>, u64, Rc<File>)>,
    /// By start, the end and the name of each piece of a JIT's code.
    jit_code: BTreeMap<u64, (u64, &'a str)>,
    vdso: Option<Range<u64>>,
    unwinder: UnwinderX86_64<Arc<[u8]>>,
    cache: RefCell<CacheX86_64>,
}

pub(crate) enum Place<'a> {
    /// With the address as the file has it.
    File(&'a File, u64),
    Jit(&'a str),
    /// The kernel's code that answers some system calls within the process, such as reading the clock.
    Vdso,
    Unknown,
}

impl File {
    pub(crate) fn disassembly(&self, symbol: &Symbol) -> Rc<Disassembly> {
        let mut known = self.disassemblies.borrow_mut();
        Rc::clone(
            known
                .entry(symbol.addresses.start)
                .or_insert_with(|| Disassembly::of(symbol, &self.binary).into()),
        )
    }
}

impl<'a> AddressSpace<'a> {
    pub(crate) fn new(process: u32, recording: &'a Recording, binaries: &mut Binaries) -> Self {
        let (mut files, mut vdso) = (Vec::<(Range<u64>, u64, Rc<File>)>::new(), None);
        for mapping in recording.mappings.iter().filter(|mapping| mapping.process == process) {
            let (addresses, path) = (mapping.addresses.clone(), &mapping.path);
            files.retain(|(older, ..)| older.end <= addresses.start || addresses.end <= older.start);
            vdso = (path.as_os_str() == "[vdso]").then(|| addresses.clone()).or(vdso);
            let open =
                || Some(Rc::new(File { binary: Binary::open(path)?, disassemblies: RefCell::default() }));
            if let Some(file) = binaries.0.entry(path.clone()).or_insert_with(open)
                && let Some(bias) = file.binary.bias(&addresses, mapping.file_offset)
            {
                files.push((addresses, bias, Rc::clone(file)));
            }
        }
        let mut unwinder = UnwinderX86_64::new();
        for (addresses, bias, file) in &files {
            let Binary { file_name, unwind_tables, .. } = &file.binary;
            unwinder.add_module(Module::new(
                file_name.clone(),
                addresses.clone(),
                *bias,
                unwind_tables.clone(),
            ));
        }
        let lines = recording.perf_maps.get(&process).into_iter().flat_map(|text| text.lines());
        Self {
            files,
            jit_code: newest(lines.filter_map(perf_map_entry)),
            vdso,
            unwinder,
            cache: RefCell::default(),
        }
    }

    pub(crate) fn place(&self, address: u64) -> Place<'_> {
        let in_file = self.files.iter().find(|(addresses, ..)| addresses.contains(&address));
        let in_file = in_file.map(|(_, bias, file)| Place::File(file, address.wrapping_sub(*bias)));
        let listed = self.jit_code.range(..=address).next_back().filter(|(_, (end, _))| address < *end);
        let in_vdso = self.vdso.as_ref().filter(|vdso| vdso.contains(&address)).map(|_| Place::Vdso);
        listed.map(|(_, (_, name))| Place::Jit(name)).or(in_file).or(in_vdso).unwrap_or(Place::Unknown)
    }

    /// The function that the call before `return_address` names, if it names one.
    pub(crate) fn callee_before(&self, return_address: u64) -> Option<(&File, Callee)> {
        let Place::File(file, address) = self.place(return_address.checked_sub(1)?) else { return None };
        let callee = file.disassembly(file.binary.symbol_at(address)?).calls.get(&(address + 1))?.clone();
        Some((file, callee))
    }

    /// The sampled address, then each return address.
    pub(crate) fn unwind(&self, sample: &RawSample) -> Vec<u64> {
        let Some([frame_pointer, stack_pointer, sampled]) = sample.registers else { return Vec::new() };
        let word_at = |address: u64| {
            let offset = usize::try_from(address.checked_sub(stack_pointer)?).ok()?;
            Some(u64::from_le_bytes(*sample.stack.get(offset..)?.first_chunk()?))
        };
        let walk = |address: u64, stack_pointer: u64| {
            let (mut cache, mut read) = (self.cache.borrow_mut(), |address| word_at(address).ok_or(()));
            let registers = UnwindRegsX86_64::new(address, stack_pointer, frame_pointer);
            let mut frames = self.unwinder.iter_frames(address, registers, &mut cache, &mut read);
            Vec::from_iter(std::iter::from_fn(|| Some(frames.next().ok()??.address())).take(MOST_FRAMES))
        };
        let stack = walk(sampled, stack_pointer);
        let mut words = (stack_pointer..).step_by(8).map_while(|address| Some((address, word_at(address)?)));
        let caller = match self.place(sampled) {
            // Cranelift's unwind tables leave out the end of a function.
            Place::File(file, address)
                if file.binary.code_from(address).is_some_and(|code| code.starts_with(&[RET])) =>
            {
                words.next()
            }
            // Assembly may have no unwind table. Its caller is then the first on the stack that calls this very function.
            Place::File(file, address) if stack.get(1).is_none_or(|&caller| !self.is_code(caller)) => {
                let own = file.binary.symbol_at(address).map(|symbol| Callee::Own(symbol.addresses.start));
                words.find(|&(_, word)| {
                    own.is_some() && self.callee_before(word).map(|(_, callee)| callee) == own
                })
            }
            Place::File(..) | Place::Vdso => None,
            // A JIT's frame pointer skips the caller while a function sets up its frame, or has taken it down.
            Place::Jit(_) | Place::Unknown => {
                let has_pushed = word_at(stack_pointer) == Some(frame_pointer);
                words.nth(has_pushed.into()).filter(|&(_, word)| matches!(self.place(word), Place::Jit(_)))
            }
        };
        caller.map_or(stack, |(slot, caller)| [vec![sampled], walk(caller, slot + 8)].concat())
    }

    fn is_code(&self, address: u64) -> bool {
        !matches!(self.place(address), Place::Unknown)
    }
}

/// A JIT frees code that it has replaced, and uses the addresses again.
fn newest<'a>(entries: impl Iterator<Item = (u64, (u64, &'a str))>) -> BTreeMap<u64, (u64, &'a str)> {
    let mut code = BTreeMap::new();
    for (start, (end, name)) in entries {
        code.extract_if(start..end, |_, _| true).for_each(drop);
        code.insert(start, (end, name));
    }
    code
}

/// A line is the start and the size in hexadecimal, and the name.
fn perf_map_entry(line: &str) -> Option<(u64, (u64, &str))> {
    let mut fields = line.splitn(3, ' ');
    let mut number = || u64::from_str_radix(fields.next()?.trim_start_matches("0x"), 16).ok();
    let (start, size) = (number()?, number()?);
    Some((start, (start.checked_add(size)?, fields.next()?)))
}
