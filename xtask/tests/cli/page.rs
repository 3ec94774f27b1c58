//! `report --html`, and the page in a real browser.

use std::{
    fs,
    io::{self, Write},
    path::Path,
    process::Command,
};

use analysis::run::{Compilation, Protocol, Record, Status};

use crate::{
    plan::{Plan, Turn},
    support::{Sandbox, expect_status, rows},
    sweep::sweep,
};

const PLAYWRIGHT: &str = "playwright-core@1.64.1";
const JIT_WIDE: usize = 5;

/// A run with something for every chart, and names that are markup.
fn eventful() -> Plan {
    let mut plan = sweep(&[
        ("native-portable", 1.25),
        ("jit@2025.1/baseline", 4.0),
        ("jit@2026.1/baseline", 3.0),
        ("jit@2026.1/wide", 2.0),
        ("wasm2c@2026.1/baseline", 2.5),
        ("wasm2c@2026.1/wide", 1.5),
        ("<img src=x onerror=alert(1)>@1/wide", 5.0),
    ]);
    // XML has no way to write these two, not even as entities.
    plan.manifest.machine.cpu += "\u{ffff}\u{1}";
    plan.manifest.cases[0].name = "</td><script>alert(2)</script>".to_owned();
    for row in &mut plan.manifest.rows[3..] {
        let cpu_seconds = if row.host == "wasm2c" { 30.0 } else { 2.0 };
        row.compilation = Some(Compilation { cpu_seconds, artifact_bytes: 1000 });
    }
    plan.records.extend((3..9).map(|row| Record::StartUp { row, process: 0, ns: 1000 }));
    let slower_by_case = |turn: Turn| if turn.row == JIT_WIDE { 1.0 + 2.0 * turn.case as f64 } else { 1.0 };
    plan.measured_with(3, slower_by_case).failing(JIT_WIDE, 1, Status::Timeout)
}

/// The page of that run and of a run of `ffi`.
fn with_page() -> Sandbox {
    let sandbox = Sandbox::new();
    eventful().write(&sandbox.path("run"));
    let ffi = Path::new(env!("CARGO_MANIFEST_DIR")).join("../analysis/tests/fixtures/ffi-format-1");
    let output = expect_status(sandbox.command("report --html page.html run").arg(ffi), 1);
    assert!(output.stdout.is_empty() && String::from_utf8_lossy(&output.stderr).contains("wrote page.html"));
    sandbox
}

#[test]
fn the_page_has_what_the_runs_hold_and_each_chart_is_a_file_too() {
    let sandbox = with_page();
    let page = fs::read_to_string(sandbox.path("page.html")).unwrap();
    assert!(
        page.contains(
            "</h1>\n<p class=\"verdict\">On made-up, the fastest WebAssembly is wasm2c@2026.1/wide,"
        )
    );
    for heading in [
        "Failures",
        "Where the gap comes from",
        "Slowdown by family",
        "Heat map of cases",
        "How to reproduce it",
    ] {
        assert!(page.contains(&format!(">{heading}</h2>")), "{heading}");
    }
    let files =
        fs::read_dir(sandbox.path("")).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let mut charts: Vec<_> =
        files.filter_map(|name| Some(name.strip_prefix("page-")?.strip_suffix(".svg")?.to_owned())).collect();
    charts.sort();
    assert_eq!(
        charts,
        ["boundary-wasm2c-tuned", "boundary-wasmtime", "compile-time", "gap", "ranking", "trend", "variants"]
    );
    assert_eq!(page.matches("<figure>").count(), charts.len());

    // A row that failed a case has a mean over other cases, so no chart shows it.
    let ranking = fs::read_to_string(sandbox.path("page-ranking.svg")).unwrap();
    assert!(ranking.contains(">1.50×<") && !ranking.contains("jit@2026.1/wide"), "{ranking}");
    assert!(ranking.contains(r"Test CPU\u{ffff}\u{1}"), "{ranking}");
    let report = sandbox.json("report run", 1);
    let row = rows(&report).iter().find(|row| row["id"] == "wasm2c@2026.1/wide").unwrap();
    assert!((row["over_portable"]["slowdown"].as_f64().unwrap() - 1.2).abs() < 1e-9, "{row}");
}

#[test]
fn shards_share_a_part_and_another_protocol_has_its_own() {
    let sandbox = Sandbox::new();
    let mut plan = Plan::new(&[("jit@1/wide", 2.0)], 4);
    (1..=2).for_each(|index| {
        plan.clone().shard(index, 2).measured(3).write(&sandbox.path(&format!("shard{index}")))
    });
    plan.manifest.protocol = Protocol::Article;
    plan.measured(3).write(&sandbox.path("article"));
    sandbox.run("report shard1 article shard2 --html page.html", 0);
    let page = fs::read_to_string(sandbox.path("page.html")).unwrap();
    assert_eq!(page.matches("<h1").count(), 2);
    assert!(page.contains("--shard 2/2") && page.contains("--protocol article") && !page.contains("subset"));
    assert!(sandbox.path("page-ranking-2.svg").exists());
}

#[test]
fn several_workloads_get_one_chart_of_this_year_s_best_rows() {
    let sandbox = with_page();
    let mut other = sweep(&[("jit@2026.1/wide", 7.0), ("jit@9/wide", 6.0)]);
    other.manifest.workload.name = "other".to_owned();
    other.measured(3).write(&sandbox.path("other"));
    sandbox.run("report run other --html both.html", 1);
    let chart = fs::read_to_string(sandbox.path("both-overview.svg")).unwrap();
    let shown =
        [">made-up<", ">other<", ">1.50×<", ">7.00×<", ">2.50×<", ">6.00×<"].map(|text| chart.contains(text));
    assert_eq!(shown, [true, true, true, true, false, false], "{chart}");
}

#[test]
fn a_page_replaces_only_a_page() {
    let sandbox = with_page();
    assert_eq!(sandbox.json("report run --html page.html", 1), sandbox.json("report run", 1));
    let records = sandbox.records("run");
    assert!(sandbox.error("report run --html run/samples.jsonl").contains("would be lost"));
    assert_eq!(sandbox.records("run"), records);
    for file in ["run", "missing/page.html"] {
        assert!(sandbox.error(&format!("report run --html {file}")).contains("cannot write"), "{file}");
    }
}

#[test]
fn a_compressed_run_reads_the_same_and_is_not_resumed() {
    let sandbox = with_page();
    let report = sandbox.json("report run", 1);
    expect_status(Command::new("gzip").arg(sandbox.path("run/samples.jsonl")), 0);
    assert_eq!(sandbox.json("report run", 1), report);
    let refusal = analysis::run::Writer::resume(sandbox.path("run")).unwrap_err();
    assert!(refusal.to_string().contains("gunzip"));

    let packed = sandbox.path("run/samples.jsonl.gz");
    fs::write(&packed, &fs::read(&packed).unwrap()[..200]).unwrap();
    assert!(sandbox.error("report run").contains("cannot read run/samples.jsonl.gz"));
}

#[test]
fn a_browser_shows_sorts_and_filters_the_page_offline() {
    let Ok(chromium) = which::which("chromium") else {
        return writeln!(io::stderr(), "skipped the browser test: there is no chromium on PATH").unwrap();
    };
    let (sandbox, folder) = (with_page(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("browser"));
    fs::create_dir_all(&folder).unwrap();
    expect_status(
        Command::new("npm").args(["install", "--no-audit", "--no-fund", PLAYWRIGHT, "--prefix"]).arg(&folder),
        0,
    );
    fs::write(folder.join("browser.mjs"), include_str!("../browser.mjs")).unwrap();
    expect_status(
        Command::new("node").args([folder.join("browser.mjs"), chromium, sandbox.path("page.html"), folder]),
        0,
    );
}
