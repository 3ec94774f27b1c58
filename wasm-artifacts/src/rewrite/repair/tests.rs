//! The repairs that need no helpers leave seeded modules doing the same in an interpreter.

use arbitrary::Unstructured;
use rand::{Rng, SeedableRng, rngs::StdRng};
use wasm_smith::{Config, InstructionKind, InstructionKinds};
use wasmi::{Engine, Instance, Module, Store, Val};

use super::{flatten::flatten_functions, tail_calls, tidy};
use crate::rewrite::parsed::Parsed;

fn generated(seed: u64) -> Vec<u8> {
    use InstructionKind::{Control, NumericInt, Parametric, Variable};
    let mut bytes = vec![0; 4000];
    StdRng::seed_from_u64(seed).fill_bytes(&mut bytes);
    let config = Config {
        allowed_instructions: InstructionKinds::new(
            &[Control, Parametric, Variable, NumericInt][..3 + seed as usize % 2],
        ),
        allow_floats: false,
        allow_start_export: false,
        compact_imports_enabled: false,
        exceptions_enabled: false,
        export_everything: true,
        gc_enabled: false,
        simd_enabled: false,
        relaxed_simd_enabled: false,
        threads_enabled: false,
        wide_arithmetic_enabled: false,
        max_imports: 0,
        max_memories: 0,
        max_element_segments: 0,
        max_table_elements: 4,
        min_types: 1,
        max_types: 3,
        min_funcs: 4,
        max_funcs: 4,
        min_globals: 4,
        max_globals: 4,
        max_instructions: 200,
        ..Config::default()
    };
    let mut module = wasm_smith::Module::new(config, &mut Unstructured::new(&bytes)).unwrap();
    module.ensure_termination(200).unwrap();
    module.to_bytes()
}

/// Each function's results or trap, and the globals after it, from a fresh instance.
fn behaviour(bytes: &[u8]) -> Vec<String> {
    let module = Module::new(&Engine::default(), bytes).unwrap();
    let show = |value: &Val| format!("{:?}", (value.i32(), value.i64()));
    let functions = module.exports().filter_map(|export| Some((export.name(), export.ty().func()?.clone())));
    let outcomes = functions.map(|(name, ty)| {
        let mut store = Store::new(module.engine(), ());
        let instance = Instance::new(&mut store, &module, &[]).unwrap();
        let zeros =
            |types: &[wasmi::ValType]| Vec::from_iter(types.iter().map(|&ty| Val::default_for_ty(ty)));
        let mut results = zeros(ty.results());
        let outcome =
            instance.get_func(&store, name).unwrap().call(&mut store, &zeros(ty.params()), &mut results);
        let globals = instance.exports(&store).filter_map(|export| Some(export.into_global()?.get(&store)));
        let values: String = results.iter().cloned().chain(globals).map(|value| show(&value)).collect();
        format!("{:?} {values}", outcome.map_err(|error| error.as_trap_code()))
    });
    outcomes.collect()
}

#[test]
fn flattened_and_lowered_modules_behave_as_before() {
    let (mut lowered, mut returned) = (0, 0);
    for seed in 0..std::env::var("WASMGAP_TEST_SEEDS").map_or(300, |count| count.parse().unwrap()) {
        let module = generated(seed);
        let (parsed, expected) = (Parsed::new(&module).unwrap(), behaviour(&module));
        returned += expected.iter().filter(|outcome| outcome.starts_with("Ok")).count();
        let plain = tail_calls::lower(&parsed).unwrap().inspect(|_| lowered += 1).unwrap_or(module.clone());
        assert_eq!(behaviour(&plain), expected, "without tail calls, seed {seed}");
        let flattened =
            flatten_functions(&Parsed::new(&plain).unwrap(), |_| true, seed as usize % 3).unwrap();
        assert_eq!(behaviour(&flattened), expected, "flattened, seed {seed}");
    }
    assert!(lowered > 50 && returned > 200, "{lowered} had tail calls, and {returned} calls returned");
}

#[test]
fn nesting_beyond_the_limit_is_refused_by_name() {
    let nested =
        |depth| wat::parse_str(format!("(func {} {})", "loop ".repeat(depth), "end ".repeat(depth))).unwrap();
    assert!(tidy(&nested(16_384)).is_ok());
    let error = tidy(&nested(16_385)).unwrap_err().to_string();
    assert!(error.contains("nests blocks 16385 deep, and the limit is 16384"), "{error}");
}
