//! A streamlined module does what the original does, even if every covered load loses its trap.

#[path = "streamline/programs.rs"]
mod programs;

use std::{collections::BTreeMap, ops::Range};

use programs::Programs;
use wasm_artifacts::rewrite::{Streamlining, streamline};
use wasmi::{Caller, Config, Engine, Error, Linker, Module, Store, TrapCode, Val, ValType};

const ALL_STEPS: Streamlining = Streamlining { proofs: true, loops: true };
const FUEL: u64 = 30_000;

#[derive(Default)]
struct Host {
    /// As the module last told it.
    bytes: u64,
    /// By the helper's name, without its type.
    uses: BTreeMap<String, u32>,
}

/// The helpers, as unkind as a compiler may make them.
fn help(
    name: &str,
    mut caller: Caller<'_, Host>,
    arguments: &[Val],
    results: &mut [Val],
) -> Result<(), Error> {
    let memory = caller.get_export("memory").unwrap().into_memory().unwrap();
    let (data, host) = memory.data_and_store_mut(&mut caller);
    let number = |value: &Val| {
        value.i32().map_or_else(|| value.i64().unwrap() as u64, |small| u64::from(small as u32))
    };
    let numbers: Vec<u64> = arguments.iter().map(number).collect();
    let size = data.len() as u64;
    let span = |start: u64, length: u64| -> Result<Range<usize>, Error> {
        let is_inside = start.checked_add(length).is_some_and(|end| end <= size);
        is_inside.then(|| start as usize..(start + length) as usize).ok_or(TrapCode::MemoryOutOfBounds.into())
    };
    let (kind, access_type) = name.rsplit_once('_').unwrap_or((name, ""));
    *host.uses.entry(kind.to_owned()).or_default() += 1;
    match (kind, &numbers[..]) {
        ("bytes", _) => results[0] = Val::I64(host.bytes as i64),
        ("fence", _) => {}
        ("resized", [pages]) => host.bytes = pages << 16,
        ("fill", &[to, byte, length]) => data[span(to, length)?].fill(byte as u8),
        ("copy", &[to, from, length]) => data.copy_within(span(from, length)?, span(to, length)?.start),
        (_, &[address, .., offset]) => {
            let length = access_type[1..].parse::<usize>().unwrap() / 8;
            let place = span(address.wrapping_add(offset), length as u64);
            assert!(place.is_ok() || !kind.starts_with("counted"), "a counted loop left the memory");
            let mut bytes = [0; 8];
            match (place, results) {
                (place, []) => data[place?].copy_from_slice(&numbers[1].to_le_bytes()[..length]),
                (place, [result, ..]) => {
                    if place.is_ok() || kind != "covered_load" {
                        bytes[..length].copy_from_slice(&data[place?]);
                    }
                    let spare_bits = if access_type.starts_with('s') { 64 - 8 * length } else { 0 };
                    let value = i64::from_le_bytes(bytes) << spare_bits >> spare_bits;
                    *result =
                        if result.ty() == ValType::I64 { Val::I64(value) } else { Val::I32(value as i32) };
                }
            }
        }
        _ => unreachable!("{name}"),
    }
    Ok(())
}

struct Program {
    module: Module,
    linker: Linker<Host>,
    uses: BTreeMap<String, u32>,
}

/// The result and the memory, or the trap; and how many calls came before.
type Outcome = (Result<(i64, Vec<u8>), TrapCode>, Option<i32>);

impl Program {
    fn new(bytes: &[u8]) -> Self {
        let engine = Engine::new(Config::default().consume_fuel(true));
        let (module, mut linker) = (Module::new(&engine, bytes).unwrap(), Linker::new(&engine));
        for import in module.imports() {
            let (name, ty) = (import.name().to_owned(), import.ty().func().unwrap().clone());
            let helper = move |caller: Caller<'_, Host>, arguments: &[Val], results: &mut [Val]| {
                help(&name, caller, arguments, results)
            };
            linker.func_new("memory", import.name(), ty, helper).unwrap();
        }
        Self { module, linker, uses: BTreeMap::new() }
    }

    fn run(&mut self, function: &str, arguments: (i32, i32, i32, i32), fuel: u64) -> Outcome {
        let host = Host { bytes: 1 << 16, uses: std::mem::take(&mut self.uses) };
        let mut store = Store::new(self.module.engine(), host);
        store.set_fuel(u64::MAX).unwrap();
        let instance = self.linker.instantiate_and_start(&mut store, &self.module).unwrap();
        instance.get_typed_func::<(), ()>(&store, "reset").unwrap().call(&mut store, ()).unwrap();
        store.set_fuel(fuel).unwrap();
        let result = instance.get_typed_func(&store, function).unwrap().call(&mut store, arguments);
        let memory = instance.get_memory(&store, "memory").unwrap().data(&store);
        let result = result.map(|sum| (sum, memory.to_vec())).map_err(|error| error.as_trap_code().unwrap());
        let calls = instance.get_global(&store, "calls").unwrap().get(&store).i32();
        self.uses = store.into_data().uses;
        (result, calls)
    }
}

fn module(fields: &str) -> Vec<u8> {
    wat::parse_str(format!("(module {fields})")).unwrap()
}

#[test]
fn results_memory_and_traps_are_the_same() {
    let (mut trapped, mut returned, mut uses) = (0, 0, BTreeMap::<String, u32>::new());
    for seed in 0..500 {
        let mut programs = Programs::new(seed, true);
        let fields = programs.fields(1);
        let mut original = Program::new(&module(&fields));
        let mut streamlined =
            Program::new(&streamline(&module(&fields), "memory", ALL_STEPS).unwrap().unwrap().module);
        for arguments in (0..12).map(|_| programs.arguments()) {
            let expected = original.run("f0", arguments, FUEL);
            if expected.0 != Err(TrapCode::OutOfFuel) {
                assert!(
                    streamlined.run("f0", arguments, 100 * FUEL) == expected,
                    "seed {seed}, {arguments:?}: {fields}"
                );
                *(if expected.0.is_ok() { &mut returned } else { &mut trapped }) += 1;
            }
        }
        streamlined.uses.into_iter().for_each(|(helper, count)| *uses.entry(helper).or_default() += count);
    }
    assert!(trapped > 1000 && returned > 1000, "{trapped} trapped and {returned} returned");
    for helper in ["covered_load", "counted_load", "counted_store"] {
        assert!(uses[helper] > 1000, "{uses:?}");
    }
}

#[test]
fn a_pointer_in_memory_is_read_once_unless_the_loop_overwrites_it() {
    let fields = Programs::new(0, false).fields(0)
        + r#"(func (export "wipe") (param $slot i32) (param $to i32) (param $i i32) (param $n i32) (result i64)
               (i32.store (local.get $slot) (local.get $to))
               (loop
                 (i32.store8 (i32.add (i32.load (local.get $slot)) (local.get $i)) (i32.const 1))
                 (br_if 0 (i32.ne (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n))))
               (i64.const 0))"#;
    let streamlined = streamline(&module(&fields), "memory", ALL_STEPS).unwrap().unwrap().module;
    for (slot, is_copy_taken) in [(296, true), (297, false), (363, false), (364, true)] {
        let (mut program, arguments) = (Program::new(&streamlined), (slot, 300, 0, 64));
        assert!(
            program.run("wipe", arguments, FUEL)
                == Program::new(&module(&fields)).run("wipe", arguments, FUEL)
        );
        assert_eq!(program.uses.get("counted_store"), is_copy_taken.then_some(&64), "{slot}");
    }
}

#[test]
fn only_one_plain_memory_is_streamlined_and_it_stops_a_page_short() {
    let of = |fields| streamline(&module(fields), "memory", ALL_STEPS).unwrap();
    let others = ["", "(memory i64 1)", "(memory 1) (memory 1)", "(memory 1 1 shared)", "(memory 65536)"];
    for fields in others.into_iter().chain(["(memory 1 (pagesize 1))", r#"(import "a" "b" (memory 1))"#]) {
        assert!(of(fields).is_none(), "{fields}");
    }
    for (fields, most_pages) in [("(memory 3)", 65535), ("(memory 3 65536)", 65535), ("(memory 3 9)", 9)] {
        let streamlined = of(fields).unwrap();
        let types = wasmparser::validate(&streamlined.module).unwrap();
        assert_eq!(
            (streamlined.initial_bytes, types.as_ref().memory_at(0).maximum),
            (3 << 16, Some(most_pages))
        );
    }
}
