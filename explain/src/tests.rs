//! Made-up profiles, one for each rule.

use std::{collections::BTreeSet, path::Path};

use analysis::figures::Ratio;
use run_format::{
    Run,
    profile::{
        Cause, Frame, Language, ModuleIdentity,
        Operation::{self, CallImport, HardwareMath, Indirect, Special, Vector, WideMultiply},
        Owner, Phase, Profile, Profiles, SampledRun, Stack,
    },
};

use crate::{Explanation, breakdown::Breakdown, summary::Summary};

/// A stack, its samples of a millisecond each, and what its innermost function of the program's does. In a stack, `>` is
/// a direct call and `?` an indirect one, and `@` starts the name of what is not the program's.
type Line = (&'static str, u32, &'static [Operation]);

const OTHERS: [Line; 2] = [("main>first", 1000, &[]), ("main>second", 1000, &[])];

fn profile(lines: &[Line], is_module: bool) -> Profile {
    let (mut frames, mut stacks) = (Vec::<Frame>::new(), Vec::new());
    for &(text, count, operations) in lines.iter().chain(&OTHERS) {
        let phase = if text.starts_with('@') { Phase::StartUp } else { Phase::Running };
        let mut stack = Stack { phase, ..Stack::default() };
        for (name, is_direct) in text.split('>').flat_map(|part| part.split('?').zip([true, false])) {
            let owner = match name.strip_prefix('@') {
                None => Owner::Program,
                Some("kernel") => Owner::Kernel,
                Some(_) if is_module => Owner::Engine,
                Some(_) => Owner::Library,
            };
            let name = name.trim_start_matches('@').to_owned();
            if let Some(&caller) = stack.frames.last().filter(|_| is_direct && owner == Owner::Program) {
                frames[caller as usize].callees.insert(name.clone());
            }
            let bytes =
                (is_module && owner == Owner::Program).then_some(if name == "tiny" { 10 } else { 1000 });
            let index = frames.iter().position(|frame| frame.name == name).unwrap_or(frames.len());
            if index == frames.len() {
                frames.push(Frame { name, owner, bytes, ..Frame::default() });
            }
            stack.frames.push(index as u32);
        }
        let last = stack.frames.iter().rfind(|&&frame| frames[frame as usize].owner == Owner::Program);
        match last.filter(|_| is_module) {
            Some(&last) => frames[last as usize].operations.extend(operations),
            None => stack.operations = Some(BTreeSet::from_iter(operations.iter().copied())),
        }
        stacks.push((stack, count));
    }
    let ns = stacks.iter().map(|&(_, count)| u64::from(count) * 1_000_000).sum();
    let module = is_module.then(|| ModuleIdentity { hash: "m".to_owned(), language: Language::C });
    let runs =
        vec![SampledRun { ns, iterations: 1, cpu_ns: Some(ns), sample_ns: 1_000_000, lost: 0, stacks }];
    Profile { module, frames, runs, ..Profile::default() }
}

fn breakdown(native: &[Line], wasm: &[Line]) -> Breakdown {
    let profiles = [&profile(native, false), &profile(wasm, true)];
    Breakdown::new(profiles, profiles.map(|profile| profile.runs[0].ns as f64), 0.02)
}

fn summary(native: &[Line], wasm: &[Line]) -> Summary {
    let case = breakdown(native, wasm);
    Summary::new(&[&case], Ratio { value: case.ns[1] / case.ns[0], ci: None })
}

fn milliseconds(summary: &Summary, name: &str) -> [f64; 2] {
    let function = summary.functions.iter().find(|function| function.name == name).expect(name);
    [function.native_ns.unwrap(), function.wasm_ns].map(|ns| (ns / 1e6).round())
}

#[test]
fn each_cause_needs_its_evidence_on_both_sides() {
    let cases: [(Cause, Line, &[Line]); 14] = [
        (
            Cause::WideArithmetic,
            ("main>f", 1000, &[WideMultiply]),
            &[("main>f", 2000, &[]), ("main>f>__multi3", 2000, &[])],
        ),
        (Cause::Unexplained, ("main>f", 1000, &[WideMultiply]), &[("main>f", 4000, &[])]),
        (Cause::Simd, ("main>f", 1000, &[Vector]), &[("main>f", 4000, &[])]),
        (Cause::Unexplained, ("main>f", 1000, &[Vector]), &[("main>f", 4000, &[Vector])]),
        (Cause::Unexplained, ("main>f", 1000, &[]), &[("main>f", 4000, &[])]),
        (Cause::SpecialInstructions, ("main>f", 1000, &[Special, Vector]), &[("main>f", 4000, &[])]),
        (
            Cause::LibraryCall,
            ("main>f", 1000, &[HardwareMath]),
            &[("main>f", 1500, &[]), ("main>f>fma>scalbn", 2500, &[])],
        ),
        (Cause::LibraryCall, ("main>f>@memcmp", 1000, &[]), &[("main>f>memcmp", 4000, &[])]),
        (Cause::LibraryCall, ("main>f>@explicit_bzero", 1000, &[]), &[("main>f", 4000, &[])]),
        (
            Cause::Allocator,
            ("main>f>@malloc", 1000, &[]),
            &[("main>f>malloc", 2000, &[]), ("main>f>@kernel", 2000, &[])],
        ),
        (
            Cause::IndirectCalls,
            ("main>f", 1000, &[Indirect]),
            &[("main>f", 1500, &[Indirect]), ("main>f?tiny", 2500, &[])],
        ),
        (Cause::Unexplained, ("main>f", 1000, &[]), &[("main>f", 4000, &[Indirect])]),
        (
            Cause::WasiCalls,
            ("main>f>@write>@kernel", 1000, &[]),
            &[("main>f>write>@fd_write", 4000, &[CallImport])],
        ),
        (
            Cause::WasiCalls,
            ("main>f>@write>@kernel", 1000, &[]),
            &[("main>f>@JS:wasm-to-js>@fd_write", 4000, &[])],
        ),
    ];
    for (cause, native, wasm) in cases {
        let summary = summary(&[native], wasm);
        let [finding] = &summary.findings[..] else { panic!("{wasm:?}: {:?}", summary.findings) };
        assert_eq!((finding.cause, &finding.functions[..]), (cause, &["f".to_owned()][..]), "{wasm:?}");
        assert!((finding.gap_share - 1.0).abs() < 1e-9, "{wasm:?}");
        assert_eq!(milliseconds(&summary, "f"), [1000.0, 4000.0]);
    }
}

#[test]
fn start_up_is_a_cause_of_its_own() {
    let summary = summary(&[], &[("@boot", 500, &[])]);
    assert_eq!(
        (summary.findings[0].cause, summary.functions[0].name.as_str()),
        (Cause::StartUp, "[start-up]")
    );
}

#[test]
fn evidence_without_a_gap_is_no_finding() {
    let summary = summary(&[("main>f", 1000, &[Vector])], &[("main>f", 1030, &[])]);
    assert!(summary.findings.is_empty() && summary.functions.iter().all(|function| function.within_noise));
}

#[test]
fn what_either_build_inlined_is_charged_to_its_caller_in_both() {
    // Native inlined `step` into `f`, and the module inlined it into `g`. Both call it from `h`.
    let native: &[Line] = &[
        ("main>f", 300, &[]),
        ("main>f>leaf", 50, &[]),
        ("main>g>step", 400, &[]),
        ("main>h>step", 100, &[]),
    ];
    let wasm: &[Line] = &[
        ("main>f>step", 300, &[]),
        ("main>f>step>leaf", 50, &[]),
        ("main>g", 400, &[]),
        ("main>h>step", 100, &[]),
    ];
    let summary = summary(native, wasm);
    let times = ["f", "g", "step", "leaf"].map(|name| milliseconds(&summary, name));
    assert_eq!(times, [[300.0; 2], [400.0; 2], [100.0; 2], [50.0; 2]]);
}

#[test]
fn a_call_that_a_jit_inlined_is_its_callers_on_both_sides() {
    let (native, mut wasm) =
        (profile(&[("main>f>step", 900, &[])], false), profile(&[("main>f", 900, &[])], true));
    wasm.frames[1].callees.insert("step".to_owned());
    let case = Breakdown::new([&native, &wasm], [2.9e9; 2], 0.02);
    assert_eq!(milliseconds(&Summary::new(&[&case], Ratio { value: 1.0, ci: None }), "f"), [900.0; 2]);
}

#[test]
fn two_implementations_meet_in_their_dispatcher() {
    let summary = summary(&[("main>hash?avx2", 500, &[Vector])], &[("main>hash?portable>round", 2000, &[])]);
    assert_eq!(milliseconds(&summary, "hash"), [500.0, 2000.0]);
}

#[test]
fn a_stripped_module_has_times_but_no_shares_and_no_cause() {
    let summary = summary(&[("main>f", 3000, &[Vector])], &[("func[3]>func[7]", 9000, &[])]);
    assert_eq!((summary.functions[0].name.as_str(), summary.functions[0].gap_share), ("func[7]", None));
    assert!(!summary.matched && summary.findings.iter().all(|finding| finding.cause == Cause::Unexplained));
}

#[test]
fn over_several_cases_each_counts_by_its_slowdown_and_not_by_its_length() {
    let long = breakdown(&[("main>f", 98_000, &[])], &[("main>f", 198_000, &[])]);
    let short = breakdown(&[("main>g", 1000, &[])], &[("main>g", 22_000, &[])]);
    let summary = Summary::new(&[&long, &short], Ratio { value: 4.0, ci: None });
    let shares = summary.functions[..2]
        .iter()
        .map(|function| (function.name.as_str(), (function.gap_share.unwrap() * 1e6).round()));
    assert_eq!(Vec::from_iter(shares), [("g", 750_000.0), ("f", 250_000.0)]);
}

/// The published run, changed so that Wasmtime takes `ratios[pass]` times as long as native, beside `load` busy cores.
fn explained(ratios: [f64; 3], load: f64) -> Explanation {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../results/explain");
    let mut run = Run::open(&folder).unwrap();
    let mut profiles = Profiles::read(&folder, &run.manifest).unwrap().unwrap();
    profiles.asked_rows = 2;
    for record in &mut run.records {
        let mut json = serde_json::to_value(&*record).unwrap();
        if json["metric"] == "time_ns" {
            let ratio = ratios[json["pass"].as_u64().unwrap() as usize];
            for sample in json["values"].as_array_mut().unwrap() {
                let iteration_ns = if sample[0] == 1 { 1e6 * ratio } else { 1e6 };
                sample[2] = (iteration_ns * sample[1].as_f64().unwrap()).into();
            }
        } else if json["kind"] == "pass" {
            json["other_load"] = load.into();
        }
        *record = serde_json::from_value(json).unwrap();
    }
    Explanation::of(&run, &profiles)
}

#[test]
fn every_form_says_only_what_the_interval_shows() {
    let phrases =
        ["Why libsodium is slower", "It is faster", "no gap to explain", "is unsure. To sharpen it"];
    for (ratios, verdict, phrase) in [
        ([3.0, 3.01, 3.02], "slower", phrases[0]),
        ([0.33, 0.34, 0.35], "faster", phrases[1]),
        ([0.999, 1.0, 1.001], "same", phrases[2]),
        ([0.75, 3.0, 12.0], "unsure", phrases[3]),
        ([0.5, 1.0, 2.0], "unsure", phrases[3]),
    ] {
        let explanation = explained(ratios, 0.0);
        let (text, first_screen) = (explanation.document(false).to_text(), explanation.answer().verdict);
        for other in phrases {
            assert_eq!(text.contains(other), other == phrase, "{other}: {text}");
        }
        assert!(verdict == "slower" || first_screen.contains(phrase), "{first_screen}");
        assert_eq!(serde_json::to_value(&explanation).unwrap()["rows"][0]["verdict"], verdict);
        assert!(explanation.csv().to_csv().trim_end().ends_with(verdict));
    }
}

#[test]
fn the_shares_of_a_faster_row_add_up_to_its_gain() {
    let summary = summary(&[("main>f", 4000, &[])], &[("main>f", 1000, &[])]);
    let gaining = summary.functions.last().unwrap();
    assert_eq!((gaining.name.as_str(), (gaining.gap_share.unwrap() * 100.0).round()), ("f", -100.0));
}

#[test]
fn a_busy_machine_is_reported() {
    let is_warned = |load| {
        explained([3.0; 3], load).warnings().iter().any(|warning| warning.contains("machine was busy"))
    };
    assert_eq!([0.0, 9.0].map(is_warned), [false, true]);
}
