//! Measures the analysis against one wasmparser validation, at two sizes.
//!
//!     cargo run --release -p wasm-artifacts --example analysis_cost [-- MODULE.wasm..]
//!
//! Each module's function bodies are repeated to reach 10 MB, and then ten times that size. With no
//! argument the module comes from wasm-smith. Each size is measured in a process of its own, so that
//! the peak memory (Linux only) is that of reading the file and analysing it.

use std::{env, fs, hint::black_box, path::Path, process::Command, time::Instant};

use anyhow::{Context, Result, ensure};
use arbitrary::Unstructured;
use rand::{Rng, SeedableRng, rngs::StdRng};
use wasm_artifacts::analyze;
use wasm_encoder::{CodeSection, FunctionSection, Module, RawSection};
use wasmparser::{Parser, Payload, Validator, WasmFeatures};

const MEGABYTE: usize = 1_000_000;
const ROUNDS: usize = 7;
const MEASURE: &str = "--measure";

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let [flag, path] = arguments.as_slice()
        && flag == MEASURE
    {
        return measure(path.as_ref());
    }
    println!("size MB  validation ms  analysis ms  ratio  peak MB  allowed MB");
    if arguments.is_empty() {
        measure_at_two_sizes("generated", &generated()?)?;
    }
    for path in &arguments {
        measure_at_two_sizes(path, &fs::read(path).with_context(|| format!("cannot read {path}"))?)?;
    }
    Ok(())
}

fn generated() -> Result<Vec<u8>> {
    let mut entropy = vec![0; 4 * MEGABYTE];
    StdRng::seed_from_u64(1).fill_bytes(&mut entropy);
    let config = wasm_smith::Config {
        min_types: 20,
        min_funcs: 500,
        max_funcs: 500,
        min_memories: 1,
        max_instructions: 5000,
        ..Default::default()
    };
    Ok(wasm_smith::Module::new(config, &mut Unstructured::new(&entropy))?.to_bytes())
}

fn measure_at_two_sizes(label: &str, module: &[u8]) -> Result<()> {
    analyze(module).with_context(|| label.to_owned())?;
    println!("{label}");
    let small = grown(module, 10 * MEGABYTE)?;
    let large = grown(module, 10 * small.len())?;
    for bytes in [small, large] {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, bytes)?;
        let status = Command::new(env::current_exe()?).arg(MEASURE).arg(file.path()).status()?;
        ensure!(status.success(), "measuring {label} failed");
    }
    Ok(())
}

/// `module` with copies of its functions appended until it has at least `size` bytes.
fn grown(module: &[u8], size: usize) -> Result<Vec<u8>> {
    let payloads: Vec<Payload<'_>> = Parser::new(0).parse_all(module).collect::<Result<_, _>>()?;
    let (mut types, mut bodies) = (Vec::new(), Vec::new());
    for payload in &payloads {
        match payload {
            Payload::FunctionSection(section) => {
                types = section.clone().into_iter().collect::<Result<_, _>>()?
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.as_bytes()),
            _ => {}
        }
    }
    ensure!(!bodies.is_empty(), "the module has no function to repeat");

    let (mut functions, mut code) = (FunctionSection::new(), CodeSection::new());
    let code_size = bodies.iter().map(|body| body.len()).sum::<usize>() + size.saturating_sub(module.len());
    let mut written = 0;
    for (&ty, body) in types.iter().zip(&bodies).cycle() {
        if written >= code_size {
            break;
        }
        functions.function(ty);
        code.raw(body);
        written += body.len();
    }
    let mut output = Module::new();
    for payload in &payloads {
        match (payload, payload.as_section()) {
            (Payload::FunctionSection(_), _) => output.section(&functions),
            (Payload::CodeSectionStart { .. }, _) => output.section(&code),
            (_, Some((id, range))) => {
                output.section(&RawSection { id, data: &module[range.start as usize..range.end as usize] })
            }
            (_, None) => continue,
        };
    }
    Ok(output.finish())
}

fn measure(path: &Path) -> Result<()> {
    let module = fs::read(path)?;
    analyze(&module)?;
    let peak = peak_bytes().map_or("?".to_owned(), |bytes| format!("{:.1}", megabytes(bytes)));

    // The two alternate, and the fastest round counts, because other load only ever adds time.
    let (mut validation, mut analysis) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..ROUNDS {
        let mut validator = Validator::new_with_features(WasmFeatures::all());
        validation = validation.min(milliseconds(|| Ok(validator.validate_all(&module)?))?);
        analysis = analysis.min(milliseconds(|| analyze(&module))?);
    }
    let size = megabytes(module.len());
    let (ratio, allowed) = (analysis / validation, 2.0 * size + 30.0);
    println!("{size:7.1}  {validation:13.1}  {analysis:11.1}  {ratio:5.2}  {peak:>7}  {allowed:10.1}");
    Ok(())
}

fn milliseconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    black_box(work()?);
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

fn peak_bytes() -> Option<usize> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<usize>().ok()? * 1024)
}

fn megabytes(bytes: usize) -> f64 {
    bytes as f64 / MEGABYTE as f64
}
