//! Modules from wasm-smith give the same results, memory and traps in a tuned executable as on Wasmtime.

mod driver;

use std::{env, fs, time::Duration};

use anyhow::{Result, ensure};
use arbitrary::Unstructured;
use catalog::Route;
use engine_hosts::{Engine, Kind};
use harness::{Host, Launch, Program, Target, in_parallel, process::run_to_end};
use rand::{Rng, RngExt, SeedableRng, rngs::StdRng};
use toolbox::{Cache, progress};
use wasm_artifacts::Variant;
use wasm_smith::{Config, InstructionKind, InstructionKinds, MemoryOffsetChoices};

use super::say;
use crate::{Pipeline, Wasm2c};

/// `2000` runs that many seeds, and `17..18` that range.
const SEEDS: &str = "WASMGAP_DIFFERENTIAL_SEEDS";
/// How many loop rounds and calls a process may make before it traps.
const FUEL: u32 = 400;

/// Wasmtime's message for each trap, and WABT's for the same trap. Wasmtime also says "out of bounds" for an indirect
/// call beyond the table.
const TRAPS: [(&str, &str); 11] = [
    ("out of bounds memory", "Out-of-bounds"),
    ("out of bounds table", "Out-of-bounds"),
    ("out of bounds table", "call_indirect"),
    ("uninitialized element", "call_indirect"),
    ("indirect call type mismatch", "call_indirect"),
    ("divide by zero", "divide by zero"),
    ("integer overflow", "Integer overflow"),
    ("invalid conversion", "NaN to integer"),
    ("`unreachable`", "Unreachable"),
    ("null reference", "Null reference"),
    ("thrown Wasm exception", "Uncaught exception"),
];

pub(super) fn wasmtime(cache: &Cache) -> Engine {
    Engine::with_route(Kind::named("wasmtime").unwrap(), Route::to_default("wasmtime", cache).unwrap())
}

pub(super) fn prepare(host: &dyn Host, module: &[u8], cache: &Cache) -> Result<Launch> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, module)?;
    let program = Program::new("a test".into(), Target::Wasm(Variant::Simd), file.path().into())?;
    Ok(progress::muted(|| host.prepare(&program, cache))?.launch)
}

fn generated(rng: &mut StdRng) -> Result<Vec<u8>> {
    use InstructionKind::{Control, Memory, Numeric, Parametric, Reference, Table, Variable, Vector};
    // Among all instructions, branches, calls and exceptions would be rare.
    let optional = [Memory, Numeric, Reference, Table, Vector].into_iter().filter(|_| rng.random_bool(0.55));
    let kinds: Vec<_> = optional.chain([Control, Parametric, Variable]).collect();
    let config = Config {
        allowed_instructions: InstructionKinds::new(&kinds),
        allow_start_export: rng.random_bool(0.1),
        canonicalize_nans: true,
        disallow_traps: rng.random_bool(0.6),
        exceptions_enabled: rng.random_bool(0.6),
        tail_call_enabled: rng.random_bool(0.6),
        simd_enabled: kinds.iter().any(|kind| matches!(kind, Vector)),
        memory64_enabled: rng.random_bool(0.15),
        max_memories: if rng.random_bool(0.1) { 2 } else { 1 },
        export_everything: true,
        compact_imports_enabled: false,
        gc_enabled: false,
        relaxed_simd_enabled: false,
        threads_enabled: false,
        // Growth beyond a small maximum fails on both hosts alike.
        memory_max_size_required: true,
        table_max_size_required: true,
        max_memory32_bytes: 4 << 16,
        max_memory64_bytes: 4 << 16,
        max_table_elements: 50,
        memory_offset_choices: MemoryOffsetChoices(96, 3, 1),
        max_imports: 0,
        min_memories: 1,
        max_tables: 3,
        min_types: 2,
        max_types: 8,
        max_tags: 4,
        min_globals: 3,
        max_globals: 10,
        max_data_segments: if rng.random_bool(0.3) { 4 } else { 0 },
        max_element_segments: if rng.random_bool(0.4) { 4 } else { 0 },
        max_elements: 10,
        min_funcs: 12,
        max_funcs: 12,
        max_instructions: 200,
        ..Config::default()
    };
    let mut bytes = vec![0; 20_000];
    rng.fill_bytes(&mut bytes);
    let mut module = wasm_smith::Module::new(config, &mut Unstructured::new(&bytes))?;
    module.ensure_termination(FUEL)?;
    Ok(module.to_bytes())
}

/// Returns how many calls returned, and how many trapped.
fn compare(seed: u64, hosts: [&dyn Host; 2], cache: &Cache) -> Result<[usize; 2]> {
    let mut rng = StdRng::seed_from_u64(seed);
    let (module, functions) = driver::as_command(generated(&mut rng)?, &mut rng)?;
    let launches = [prepare(hosts[0], &module, cache)?, prepare(hosts[1], &module, cache)?];
    let (mut next, mut traps) = (0, 0);
    while next < functions {
        let run = |launch: &Launch| {
            let finished = run_to_end(&launch.clone().args(vec!["x"; next]), Duration::from_secs(60));
            finished.map_err(|failure| anyhow::anyhow!("from function {next}: {}", failure.reason))
        };
        let (expected, found) = (run(&launches[0])?, run(&launches[1])?);
        let is_same_trap = |(theirs, ours)| expected.stderr.contains(theirs) && found.stderr.contains(ours);
        let ends_alike = if expected.status.success() {
            found.status.success()
        } else {
            TRAPS.into_iter().any(is_same_trap)
        };
        ensure!(
            ends_alike && expected.stdout == found.stdout,
            "from function {next}, Wasmtime gave\n{}{}\nand wasm2c gave\n{}{} ({})",
            expected.stdout,
            expected.stderr,
            found.stdout,
            found.stderr,
            found.status
        );
        let trapped = usize::from(!expected.status.success());
        next += expected.stdout.lines().count() + trapped;
        traps += trapped;
    }
    Ok([functions - traps, traps])
}

#[test]
fn generated_modules_behave_as_on_wasmtime() {
    let chosen = env::var(SEEDS).unwrap_or("24".to_owned());
    let (first, end) = chosen.split_once("..").unwrap_or(("0", &chosen));
    let seeds: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).collect();
    let cache = Cache::from_env().unwrap();
    let tuned = Wasm2c::with_pipeline(Pipeline::Tuned, Route::to_default("wasm2c", &cache).unwrap());
    let wasmtime = wasmtime(&cache);
    let outcomes = in_parallel(&seeds, |&seed| {
        compare(seed, [&wasmtime, &tuned], &cache)
            .inspect_err(|error| say(&format!("seed {seed}: {error:#}")))
    });
    let [returned, trapped] =
        [0, 1].map(|kind| outcomes.iter().flatten().map(|counts| counts[kind]).sum::<usize>());
    let failed = outcomes.iter().filter(|outcome| outcome.is_err()).count();
    say(&format!(
        "{} modules, of which {failed} differ; {returned} calls returned and {trapped} trapped",
        seeds.len()
    ));
    assert!(failed == 0 && returned + trapped > 0);
}
