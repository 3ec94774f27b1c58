//! Seeded property tests over modules from wasm-smith.

mod oracle;

use arbitrary::Unstructured;
use rand::{Rng, RngExt, SeedableRng, rngs::StdRng};
use wasm_artifacts::{Feature, FeatureSet, analyze, analyze_file};
use wasm_smith::Config;

/// `WASMGAP_TEST_SEEDS=100000` makes a long run.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("WASMGAP_TEST_SEEDS").map_or(usual, |count| count.parse().expect("a number"))
}

/// Small modules with few features matter most: in a large one, some other construct hides a missed rule.
fn config(rng: &mut StdRng) -> Config {
    let density = [0.15, 0.5, 0.9][rng.random_range(0..3)];
    let size = [1, 2, 4, 12][rng.random_range(0..4)];
    let padding = if rng.random_bool(0.2) { rng.random_range(2..=5) } else { 1 };
    let mut sometimes = || rng.random_bool(density);
    Config {
        acquire_release_atomics_enabled: sometimes(),
        bulk_memory_enabled: sometimes(),
        compact_imports_enabled: sometimes(),
        custom_descriptors_enabled: sometimes(),
        custom_page_sizes_enabled: sometimes(),
        exceptions_enabled: sometimes(),
        extended_const_enabled: sometimes(),
        gc_enabled: sometimes(),
        generate_custom_sections: sometimes(),
        memory64_enabled: sometimes(),
        multi_value_enabled: sometimes(),
        multibyte_array_access_enabled: sometimes(),
        reference_types_enabled: sometimes() || sometimes(),
        relaxed_simd_enabled: sometimes(),
        saturating_float_to_int_enabled: sometimes(),
        shared_everything_threads_enabled: sometimes(),
        sign_extension_ops_enabled: sometimes(),
        simd_enabled: sometimes(),
        tail_call_enabled: sometimes(),
        threads_enabled: sometimes(),
        wide_arithmetic_enabled: sometimes(),
        max_memories: if sometimes() { 3 } else { 1 },
        max_tables: if sometimes() { 3 } else { 1 },
        min_types: 1,
        min_funcs: 1,
        max_types: size,
        max_funcs: size,
        max_globals: size - 1,
        max_imports: size - 1,
        max_exports: size,
        max_tags: size - 1,
        max_data_segments: size - 1,
        max_element_segments: size - 1,
        max_elements: size,
        max_instructions: 20 * size,
        min_uleb_size: padding,
        ..Config::default()
    }
}

fn generate(rng: &mut StdRng) -> Option<Vec<u8>> {
    let mut entropy = vec![0; 4096];
    rng.fill_bytes(&mut entropy);
    // wasm-smith gives up when its minimums cannot be met, as when no type is a function's.
    let module = wasm_smith::Module::new(config(rng), &mut Unstructured::new(&entropy)).ok()?;
    Some(module.to_bytes())
}

#[test]
fn required_features_are_enough_and_each_is_needed() {
    let mut seen = FeatureSet::default();
    for seed in seeds(1500) {
        let Some(module) = generate(&mut StdRng::seed_from_u64(seed)) else { continue };
        let analysis = analyze(&module).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        oracle::assert_exact(&module, analysis.required, &format!("seed {seed}"));
        for evidence in &analysis.evidence {
            let found_by_trial = evidence.first.what.contains("otherwise an error");
            assert!(
                !found_by_trial || evidence.feature == Feature::CustomDescriptors,
                "seed {seed}: the scan has no rule for {evidence:?}"
            );
        }
        assert_eq!(analysis.used, analysis.evidence.iter().map(|evidence| evidence.feature).collect());
        seen = seen.union(analysis.used);
    }
    let never_seen = FeatureSet::from_iter(Feature::ALL.iter().copied()).difference(seen);
    assert_eq!(never_seen.to_string(), "memory-control, stack-switching", "wasm-smith makes all others");
}

fn mutate(bytes: &mut Vec<u8>, rng: &mut StdRng) {
    let at = rng.random_range(0..bytes.len());
    match rng.random_range(0..6) {
        0 => bytes.truncate(at),
        1 => bytes.insert(at, rng.random()),
        2 => _ = bytes.remove(at),
        3 => bytes[at] ^= 1 << rng.random_range(0..8),
        4 => bytes[at..].iter_mut().take(4).for_each(|byte| *byte = 0xff),
        _ => bytes[at] = rng.random(),
    }
}

fn in_component(module: &[u8]) -> Vec<u8> {
    use wasm_encoder::{Component, ComponentSectionId::CoreModule, NestedComponentSection, RawSection};
    let mut inner = Component::new();
    inner.section(&RawSection { id: CoreModule.into(), data: module });
    let mut outer = Component::new();
    outer.section(&NestedComponentSection(&inner));
    outer.finish()
}

#[test]
fn mutated_and_truncated_modules_get_an_exact_answer_or_a_one_line_error() {
    let (mut accepted, mut rejected) = (0, 0);
    for seed in seeds(300) {
        let mut rng = StdRng::seed_from_u64(seed);
        let Some(original) = generate(&mut rng) else { continue };
        for _ in 0..20 {
            let mut module = original.clone();
            mutate(&mut module, &mut rng);
            match analyze(&module) {
                Ok(analysis) => {
                    oracle::assert_exact(&module, analysis.required, &format!("seed {seed}"));
                    accepted += 1;
                }
                Err(error) => {
                    assert!(
                        !oracle::validates(&module, Feature::ALL.iter().copied()),
                        "seed {seed}: {error}"
                    );
                    assert_eq!(format!("{error:#}").lines().count(), 1, "seed {seed}: {error}");
                    rejected += 1;
                }
            }
        }
    }
    assert!(accepted > 100 && rejected > 100, "{accepted} accepted, {rejected} rejected");
}

#[test]
fn a_mutated_component_is_accepted_exactly_when_it_is_valid() {
    for seed in seeds(150) {
        let mut rng = StdRng::seed_from_u64(seed);
        let Some(module) = generate(&mut rng) else { continue };
        for _ in 0..10 {
            let mut component = in_component(&module);
            mutate(&mut component, &mut rng);
            let mut validator = wasmparser::Validator::new_with_features(wasmparser::WasmFeatures::all());
            let is_valid = validator.validate_all(&component).is_ok();
            assert_eq!(analyze_file(&component).is_ok(), is_valid, "seed {seed}");
        }
    }
}
