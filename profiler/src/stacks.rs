//! From the addresses of one row's samples to its profile.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use harness::recording::{RawSample, Recording};
use run_format::profile::{Frame, Operation, Owner, Phase, Profile, SampledRun, Stack};

use crate::{
    Labels,
    address_space::{AddressSpace, Binaries, File, Place},
    binary::Symbol,
    machine_code::Callee,
    names,
};

/// How the files of the system's libraries begin. Any other library is part of a native program.
const SYSTEM_LIBRARIES: [&str; 8] =
    ["libc.", "libc-", "libm.", "libm-", "libgcc_s.", "libstdc++.", "libpthread", "ld-"];
/// How V8 ends the name of code from its baseline compiler.
const BASELINE_TIER: &str = "-liftoff";

pub(crate) struct Collector {
    profile: Profile,
    indices: HashMap<(String, Owner), u32>,
}

/// One process of a recording.
struct Process<'a> {
    space: AddressSpace<'a>,
    /// `None` for a native program.
    labels: Option<&'a Labels>,
    /// By address, and whether that is a return address.
    known: HashMap<(u64, bool), Vec<u32>>,
}

impl Collector {
    pub(crate) fn new(row: usize, case: usize) -> Self {
        Self { profile: Profile { row, case, ..Profile::default() }, indices: HashMap::new() }
    }

    pub(crate) fn add(&mut self, recording: &Recording, labels: Option<&Labels>, binaries: &mut Binaries) {
        let mut processes = HashMap::new();
        let stacks = Vec::from_iter(recording.samples.iter().map(|sample| {
            let process = processes.entry(sample.process).or_insert_with(|| Process {
                space: AddressSpace::new(sample.process, recording, binaries),
                labels,
                known: HashMap::new(),
            });
            self.stack(sample, process)
        }));
        let in_program =
            |stack: &Stack| stack.frames.iter().any(|&frame| self.owner(frame) == Owner::Program);
        let running = stacks.iter().position(in_program).zip(stacks.iter().rposition(in_program));
        let samples = || recording.samples.iter().zip(&stacks);
        let own_threads = BTreeSet::from_iter(
            samples().filter(|(_, stack)| in_program(stack)).map(|(sample, _)| sample.thread),
        );
        let mut counts = BTreeMap::new();
        for (at, (sample, stack)) in samples().enumerate() {
            let phase = if sample.thread != sample.process && !own_threads.contains(&sample.thread) {
                Phase::Background
            } else if recording.cpu_ns.is_none()
                || running.is_some_and(|(first, last)| (first..=last).contains(&at))
            {
                Phase::Running
            } else {
                Phase::StartUp
            };
            *counts.entry(Stack { phase, ..stack.clone() }).or_default() += 1;
        }
        let &Recording { ns, iterations, cpu_ns, sample_ns, lost, .. } = recording;
        self.profile.runs.push(SampledRun {
            ns,
            iterations,
            cpu_ns,
            sample_ns,
            lost,
            stacks: Vec::from_iter(counts),
        });
    }

    pub(crate) fn finish(self) -> Profile {
        self.profile
    }

    fn owner(&self, frame: u32) -> Owner {
        self.profile.frames[frame as usize].owner
    }

    fn stack(&mut self, sample: &RawSample, process: &mut Process) -> Stack {
        let (addresses, mut stack) = (process.space.unwind(sample), Stack::default());
        for (depth, &address) in addresses.iter().enumerate().rev() {
            let is_return = depth > 0;
            if !process.known.contains_key(&(address, is_return)) {
                let frames = self.frames_at(address, is_return, process);
                process.known.insert((address, is_return), frames);
            }
            stack.frames.extend(&process.known[&(address, is_return)]);
        }
        if let Some(&sampled) = addresses.first()
            && stack.frames.last().is_some_and(|&leaf| self.owner(leaf) == Owner::Program)
        {
            let place = process.space.place(sampled);
            stack.is_baseline_tier = matches!(place, Place::Jit(name) if name.ends_with(BASELINE_TIER));
            stack.operations = operations(&place);
        }
        if sample.is_in_kernel {
            stack.frames.push(self.named("[kernel]", Owner::Kernel));
        }
        stack.frames.dedup();
        stack
    }

    /// The outermost first.
    fn frames_at(&mut self, address: u64, is_return: bool, process: &Process) -> Vec<u32> {
        // A return address may already lie in the next function.
        let place = process.space.place(address.saturating_sub(is_return.into()));
        let outside = if process.labels.is_some() { Owner::Engine } else { Owner::Library };
        match (place, process.labels) {
            (Place::Unknown, _) => vec![self.named("[unknown]", Owner::Unknown)],
            (Place::Vdso, _) => vec![self.named("[kernel]", Owner::Kernel)],
            (Place::Jit(name), labels) => {
                vec![
                    labels
                        .and_then(|labels| self.labelled(name, labels))
                        .unwrap_or_else(|| self.named(name, outside)),
                ]
            }
            (Place::File(file, address), Some(labels)) => {
                let symbol = file.binary.symbol_at(address).map(|symbol| symbol.name.clone());
                let names = symbol.iter().cloned().chain(file.binary.inlined_at(address));
                let frames = Vec::from_iter(names.filter_map(|name| self.labelled(&name, labels)));
                if frames.is_empty() { vec![self.outside(file, address, outside)] } else { frames }
            }
            (Place::File(file, within), None) => {
                // A function that ends in a tail call leaves no frame, but the call to it still names it.
                let callee = process.space.callee_before(address).filter(|_| is_return);
                let callee = callee.map(|(file, callee)| match callee {
                    Callee::Own(start) => self.native(file, start),
                    Callee::Imported(name) => self.named(&names::plain(&name), Owner::Library),
                });
                [self.native(file, within)].into_iter().chain(callee).collect()
            }
        }
    }

    fn labelled(&mut self, symbol: &str, labels: &Labels) -> Option<u32> {
        let (frame, module) = labels.find(symbol)?;
        self.profile.module = Some(module);
        Some(self.intern(frame))
    }

    fn native(&mut self, file: &File, address: u64) -> u32 {
        let is_system = SYSTEM_LIBRARIES.iter().any(|start| file.binary.file_name.starts_with(start));
        match file.binary.symbol_at(address) {
            _ if is_system => self.outside(file, address, Owner::Library),
            None => self.outside(file, address, Owner::Unknown),
            Some(symbol) => self.intern(Frame {
                name: names::plain(&symbol.name),
                owner: Owner::Program,
                callees: callees(file, symbol),
                ..Frame::default()
            }),
        }
    }

    fn outside(&mut self, file: &File, address: u64, owner: Owner) -> u32 {
        let name = file.binary.symbol_at(address).map(|symbol| names::plain(&symbol.name));
        self.named(&name.unwrap_or_else(|| format!("[{}]", file.binary.file_name)), owner)
    }

    fn named(&mut self, name: &str, owner: Owner) -> u32 {
        self.intern(Frame { name: name.to_owned(), owner, ..Frame::default() })
    }

    /// The copies of a function, and the instances of a generic one, are one frame.
    fn intern(&mut self, frame: Frame) -> u32 {
        let frames = &mut self.profile.frames;
        let index = *self.indices.entry((frame.name.clone(), frame.owner)).or_insert(frames.len() as u32);
        match frames.get_mut(index as usize) {
            Some(known) => {
                known.callees.extend(frame.callees);
                known.operations.extend(frame.operations);
                known.bytes = known.bytes.max(frame.bytes);
            }
            None => frames.push(frame),
        }
        index
    }
}

fn operations(place: &Place) -> Option<BTreeSet<Operation>> {
    let &Place::File(file, address) = place else { return None };
    Some(file.disassembly(file.binary.symbol_at(address)?).operations_near(address))
}

fn callees(file: &File, symbol: &Symbol) -> BTreeSet<String> {
    let name = |callee: &Callee| match callee {
        Callee::Own(start) => Some(names::plain(&file.binary.symbol_at(*start)?.name)),
        Callee::Imported(_) => None,
    };
    BTreeSet::from_iter(file.disassembly(symbol).calls.values()).into_iter().filter_map(name).collect()
}
