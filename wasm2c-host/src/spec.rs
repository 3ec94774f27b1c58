//! Runs the scripts of WebAssembly's test suite through both pipelines.
//!
//! It lives in the crate because it puts its own C in the place of `instance.c`. All else is as for any module.

mod differential;
mod generated;
mod instance;
mod link;
mod script;
mod simd;
mod unfold;
mod value;

use std::{
    collections::BTreeMap,
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use catalog::Route;
use harness::in_parallel;
use toolbox::{Cache, Zig};

use crate::{Pipeline, cpu::Cpu, wabt::Wabt};
use script::{Script, Session};

/// A script, or a folder of them, to run in place of [`QUICK`].
const CHOICE: &str = "WASMGAP_SPEC_TESTS";
/// The CPU to build for, as `--cpu` takes it.
const CPU: &str = "WASMGAP_SPEC_CPU";
/// The architecture to build for, as `--arch` takes it. Another than this machine's needs [`instance::emulator`].
const ARCH: &str = "WASMGAP_SPEC_ARCH";
/// The scripts that run by default. They have few modules, so they build quickly, and they test most of what the
/// tuning and the repairs change.
const QUICK: [&str; 10] = [
    "address",
    "endianness",
    "fac",
    "legacy_try_delegate",
    "memory_trap",
    "memory_trap64",
    "return_call_indirect",
    "traps",
    "try_table",
    "wide-arithmetic",
];

#[derive(Debug, Default)]
struct Tally {
    passed: usize,
    failures: Vec<String>,
    /// How many assertions were skipped, by reason.
    skipped: BTreeMap<String, usize>,
}

impl Tally {
    fn add(&mut self, name: &str, session: &Session, answers: Result<Vec<String>>) {
        let answers = match answers {
            Ok(answers) => answers,
            Err(error) => return self.failures.push(format!("{name}:{}: {error:#}", session.steps[0].line)),
        };
        for (index, step) in session.steps.iter().enumerate() {
            let answer = answers.get(index).map_or("no answer", String::as_str);
            match step.expected.is_met_by(answer) {
                true => self.passed += usize::from(step.is_assertion),
                false => {
                    self.failures.push(format!("{name}:{}: got {answer}, not {}", step.line, step.expected))
                }
            }
        }
    }

    /// Runs each script, given as its name and its text.
    fn run(&mut self, scripts: &[(String, String)], pipeline: Pipeline) -> Result<()> {
        let cache = Cache::from_env()?;
        let [name, arch] = [CPU, ARCH].map(|variable| env::var(variable).ok());
        let (wabt, cpu) =
            (wabt(&cache)?, Cpu::chosen(name.as_deref(), arch.as_deref(), &Zig::install(&cache)?)?);
        let mut sessions = Vec::new();
        for (name, text) in scripts {
            let script = Script::parse(text).with_context(|| name.clone())?;
            script.skipped.iter().for_each(|reason| *self.skipped.entry(reason.clone()).or_default() += 1);
            sessions.extend(script.into_sessions().into_iter().map(|session| (name, session)));
        }
        let answers =
            in_parallel(&sessions, |(_, session)| instance::answers(session, pipeline, &cpu, &wabt, &cache));
        sessions.iter().zip(answers).for_each(|((name, session), answers)| self.add(name, session, answers));
        Ok(())
    }
}

fn wabt(cache: &Cache) -> Result<Wabt> {
    Wabt::install(&Route::to_default("wasm2c", cache)?, cache)
}

fn cpu(name: &str, cache: &Cache) -> Result<Cpu> {
    Cpu::chosen(Some(name), None, &Zig::install(cache)?)
}

/// Writes straight to standard error, because `cargo test` hides what a passing test prints with `eprintln!`.
fn say(text: &str) {
    writeln!(io::stderr(), "{text}").unwrap();
}

fn scripts() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let Some(chosen) = env::var_os(CHOICE).map(|path| root.join(path)) else {
        let quick = QUICK.map(|name| root.join(format!("../shared/spec-tests/{name}.wast")));
        return quick.into_iter().filter(|path| path.exists()).collect();
    };
    let mut paths = match fs::read_dir(&chosen) {
        Ok(entries) => entries.map(|entry| entry.unwrap().path()).collect(),
        Err(_) => vec![chosen],
    };
    paths.retain(|path| path.is_file() && path.extension() == Some("wast".as_ref()));
    assert!(!paths.is_empty(), "{CHOICE} must name a .wast file, or a folder that has some");
    paths.sort();
    paths
}

#[test]
fn the_suite_passes() {
    let read =
        |path: PathBuf| (path.file_name().unwrap().display().to_string(), fs::read_to_string(path).unwrap());
    let scripts: Vec<_> = scripts().into_iter().map(read).collect();
    if scripts.is_empty() {
        return say("skipped the spec tests: ../shared/spec-tests is absent");
    }
    let mut failures = Vec::new();
    for pipeline in Pipeline::WHOLE {
        let mut tally = Tally::default();
        tally.run(&scripts, pipeline).unwrap();
        let Tally { passed, failures: failed, skipped } = tally;
        let host = pipeline.host_name();
        say(&format!(
            "{host}: {} scripts, {passed} assertions passed, {} failed",
            scripts.len(),
            failed.len()
        ));
        skipped.iter().for_each(|(reason, count)| say(&format!("  skipped {count}: {reason}")));
        failures.extend(failed.iter().map(|failure| format!("{host}: {failure}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_wrong_result_and_a_wrong_trap_are_noticed() {
    let script = r#"(module (func (export "divide") (param i32) (result i32) (i32.div_u (i32.const 6) (local.get 0))))
        (assert_return (invoke "divide" (i32.const 2)) (i32.const 3))
        (assert_trap (invoke "divide" (i32.const 0)) "integer divide by zero")
        (assert_return (invoke "divide" (i32.const 2)) (i32.const 4))
        (assert_trap (invoke "divide" (i32.const 0)) "unreachable")
        (assert_trap (invoke "divide" (i32.const 1)) "integer divide by zero")
        (module (type (struct)) (func (export "nothing")))
        (assert_return (invoke "nothing"))"#;
    let mut tally = Tally::default();
    tally.run(&[("own".to_owned(), script.to_owned())], Pipeline::Stock).unwrap();
    let lines: Vec<&str> = tally.failures.iter().map(|failure| &failure[..5]).collect();
    assert_eq!((tally.passed, lines, tally.skipped.values().sum()), (2, vec!["own:4", "own:5", "own:6"], 1));
}
