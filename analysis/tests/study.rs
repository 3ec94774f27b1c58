//! The study's tables, on runs whose answers are known.

// The runs go in through the released interface, so that it and the migration are tested too.
#![allow(deprecated)]

#[path = "support/plan.rs"]
mod plan;
#[path = "support/sweep.rs"]
mod sweep;

use analysis::{
    Report, StudyView,
    run::{Protocol, Status},
};
use plan::{NATIVE, Plan};
use serde_json::{Value, json};
use sweep::sweep;

/// The index of a sweep's first own row.
const FIRST: usize = 2;

fn join(plans: impl IntoIterator<Item = Plan>) -> anyhow::Result<Report> {
    let runs = plans.into_iter().zip('a'..).map(|(plan, name)| plan.run(&name.to_string()));
    Report::join(&runs.collect::<Vec<_>>())
}

fn study(plan: Plan) -> Value {
    json!(Report::new(&plan.run("run")))["study"].take()
}

fn rounded(figure: &Value) -> Option<f64> {
    figure.as_f64().map(|figure| (figure * 100.0).round() / 100.0)
}

fn three_years([a, b, c]: [f64; 3]) -> Plan {
    sweep(&[("jit@2026.0/baseline", c), ("jit@2024.0/baseline", a), ("jit@2025.0/baseline", b)])
}

/// Each host's best row in its first year, with its rank.
fn best(study: &Value) -> Value {
    let hosts = study["hosts"].as_array().unwrap().iter();
    hosts.map(|host| json!([host["best"][0]["row"], host["best"][0]["rank"]])).collect()
}

#[test]
fn a_trend_takes_its_verdict_from_the_intervals() {
    let verdict = |plan: Plan| study(plan)["hosts"][0]["trend"]["verdict"].take();
    assert_eq!(verdict(three_years([3.0, 3.0, 2.0]).measured(6)), "faster");
    assert_eq!(verdict(three_years([2.0, 2.5, 3.0]).measured(6)), "slower");
    assert_eq!(verdict(three_years([2.0, 2.0, 2.0]).measured(6)), "same");
    assert_eq!(verdict(three_years([2.1, 2.6, 2.0]).measured(6)), "mixed");
    assert_eq!(verdict(three_years([3.0, 2.5, 2.0]).measured(1)), "unsure");

    let noisy_middle = three_years([2.0; 3]).measured_with(3, |turn| {
        if turn.row == FIRST + 2 { [0.7, 1.0, 1.4][turn.process as usize] } else { 1.0 }
    });
    assert_eq!(verdict(noisy_middle), "unsure");
}

#[test]
fn a_trend_is_over_the_cases_that_every_release_has() {
    // 2024 fails the case on which all are slowest, so its own mean is the lowest.
    let plan = three_years([2.0; 3])
        .measured_with(3, |turn| if turn.row != NATIVE && turn.case == 0 { 16.0 } else { 1.0 });
    let host = &study(plan.failing(FIRST + 1, 0, Status::Failed))["hosts"][0];
    assert_eq!([0, 2].map(|year| rounded(&host["baseline"][year]["slowdown"])), [Some(2.0), Some(4.0)]);
    assert_eq!(host["baseline"][0]["failed_cases"], json!(["case0"]));
    assert_eq!(json!([host["trend"]["verdict"], host["trend"]["cases"]]), json!(["same", 3]));
}

#[test]
fn wrong_output_has_no_place_in_a_trend() {
    let plan = three_years([1.0, 3.0, 2.0]).measured(3).failing(FIRST + 1, 0, Status::WrongOutput);
    let trend = &study(plan)["hosts"][0]["trend"];
    assert_eq!(json!([trend["verdict"], trend["overall"]["from"]]), json!(["faster", 2025]));
}

#[test]
fn the_tables_hold_only_releases_as_they_ship() {
    let mut plan = sweep(&[
        ("jit@2026.0/baseline", 2.0),
        ("jit@2026.0/baseline~2", 1.9),
        ("jit@2026.0/wide", 1.1),
        ("jit@9/baseline", 1.8),
        ("jit-cold@2026.0/baseline", 6.0),
        ("mine@dev/baseline", 1.2),
        ("native-portable", 1.1),
    ]);
    plan.manifest.rows[FIRST + 2].rewrites = vec!["lower-wide".to_owned()];
    // This one leaves the code as it is.
    plan.manifest.rows[FIRST].rewrites = vec!["data-file".to_owned()];
    let study = study(plan.measured(3));
    assert_eq!(json!([study["years"], study["featured_year"]]), json!([[2026, "newest"], 2026]));
    assert_eq!(best(&study), json!([["jit@2026.0/baseline", 1], ["jit-cold@2026.0/baseline", 2]]));
    assert_eq!(study["apart"], json!(["jit@2026.0/baseline~2", "jit@2026.0/wide", "mine@dev/baseline"]));
}

#[test]
fn one_module_under_two_names_does_not_beat_itself() {
    let plan = sweep(&[("jit@2026.0/lime1", 1.8), ("jit@2026.0/baseline", 2.0), ("jit@2026.0/simd", 2.0)]);
    let report = Report::new(
        &plan
            .measured_with(3, |turn| 1.0 + 0.01 * f64::from(turn.process) * f64::from(turn.row == FIRST + 2))
            .run("run"),
    );
    let best = &json!(report)["study"]["hosts"][0]["best"][0];
    assert_eq!(
        json!([best["variant"], rounded(&best["slowdown"]), best["same_module"], best["close_to"]]),
        json!(["baseline", 2.0, ["lime1"], ["lime1+simd128"]])
    );
    let text = report.document(false, StudyView::default()).to_text();
    assert!(text.contains("the same module, byte for byte: baseline, lime1."), "{text}");
    assert!(report.document(false, StudyView::Tables).to_text().contains("(2026.0, baseline = lime1)"));
}

#[test]
fn an_incomplete_row_is_neither_ranked_nor_preferred() {
    let plan = sweep(&[
        ("a@2026.0/baseline", 2.0),
        ("a@2026.0/wide", 1.2),
        ("b@2026.0/baseline", 1.5),
        ("b@2026.0/wide", 1.4),
        ("c@2026.0/baseline", 1.0),
    ]);
    // On its own cases, b's baseline looks the faster: it failed the slow one.
    let plan = plan.without(FIRST + 4, Status::NotInstalled);
    let plan = plan.measured_with(3, |turn| if turn.row != NATIVE && turn.case == 0 { 8.0 } else { 1.0 });
    let plan = [(1, 1), (2, 0), (3, 1)]
        .into_iter()
        .fold(plan, |plan, (row, case)| plan.failing(FIRST + row, case, Status::Failed));
    let study = study(plan);
    assert_eq!(
        best(&study),
        json!([["a@2026.0/baseline", 1], ["b@2026.0/wide", null], ["c@2026.0/baseline", null]])
    );
    assert_eq!(study["failures"].as_array().unwrap().len(), 4);
}

#[test]
fn the_tables_show_unasked_only_for_several_years_of_one_runtime() {
    let shows = |second: &str, view| {
        let plan = sweep(&[("jit@2026.0/baseline", 2.0), (second, 2.0)]).measured(3);
        Report::new(&plan.run("run")).document(false, view).to_text().contains("Baseline by year")
    };
    assert!(shows("jit@2025.0/baseline", StudyView::IfSeveralYears));
    assert!(!shows("aot@2025.0/baseline", StudyView::IfSeveralYears));
    assert!(shows("aot@2025.0/baseline", StudyView::Tables));

    let empty = Report::new(&sweep(&[]).measured(3).run("run")).document(false, StudyView::WithArticle);
    assert!(empty.to_text().contains("no row is a catalogued release"));
}

#[test]
fn joined_rows_are_relative_to_their_own_native() {
    let old = sweep(&[("jit@2024.0/baseline", 3.0)]).measured(3);
    let on_a_slow_day = sweep(&[("jit@2026.0/baseline", 2.0)]).measured_with(3, |_| 5.0);
    let report = join([old, on_a_slow_day]).unwrap();
    assert_eq!(report.warnings(), [""; 0]);
    let json = json!(report);
    let rows = json["rows"].as_array().unwrap().iter();
    let rows: Value = rows.map(|row| json!([row["run"], row["rank"], rounded(&row["slowdown"])])).collect();
    assert_eq!(rows, json!([["a", 1, 1.0], ["a", 3, 3.0], ["b", 2, 2.0]]));
    let trend = &json["study"]["hosts"][0]["trend"];
    assert_eq!(json!([trend["verdict"], rounded(&trend["overall"]["ratio"])]), json!(["faster", 0.67]));
}

#[test]
fn a_case_that_one_run_leaves_out_is_left_out_of_all() {
    let with_a_slow_case = sweep(&[("a@2026.0/baseline", 2.0)])
        .measured_with(3, |turn| if (turn.row, turn.case) == (FIRST, 0) { 16.0 } else { 1.0 });
    let without_it = sweep(&[("b@2026.0/baseline", 3.0)]).measured(3).failing(NATIVE, 0, Status::Failed);
    let report = join([with_a_slow_case, without_it]).unwrap();
    assert!(report.has_failed_row());
    let json = json!(report);
    assert_eq!(best(&json["study"]), json!([["a@2026.0/baseline", 1], ["b@2026.0/baseline", 2]]));
    assert_eq!(json["left_out"][0]["reason"], "in b, the reference failed it: it broke");
}

#[test]
fn a_run_that_has_reached_fewer_cases_is_not_ranked_with_the_others() {
    let begun = sweep(&[("a@2026.0/baseline", 2.0)]).measured(3).interrupted(0, 2);
    let report = join([begun, sweep(&[("b@2026.0/baseline", 3.0)]).measured(3)]).unwrap();
    assert_eq!(best(&json!(report)["study"]), json!([["a@2026.0/baseline", null], ["b@2026.0/baseline", 1]]));
}

#[test]
fn a_repeated_row_counts_once_and_is_named() {
    let copy = |slowdown| sweep(&[("jit@2026.0/baseline", slowdown)]);
    let absent = copy(1.0).without(FIRST, Status::NotInstalled);
    let report = join([absent, copy(3.0), copy(2.0)].map(|plan| plan.measured(3))).unwrap();
    let json = json!(report);
    assert_eq!(json["rows"].as_array().unwrap().len(), 2);
    assert_eq!(rounded(&json["rows"][1]["slowdown"]), Some(3.0));
    let expected = "rows of b are repeated in c, whose copies are not used: jit@2026.0/baseline;";
    assert!(report.warnings().iter().any(|warning| warning.starts_with(expected)), "{:?}", report.warnings());
}

#[test]
fn shards_merge_before_they_join() {
    let shard = |index| sweep(&[("a@2026.0/baseline", 3.0)]).shard(index, 2).measured(3);
    let report = join([shard(1), sweep(&[("b@2026.0/baseline", 2.0)]).measured(3), shard(2)]).unwrap();
    assert_eq!(report.warnings(), [""; 0]);
    assert_eq!(best(&json!(report)["study"]), json!([["a@2026.0/baseline", 2], ["b@2026.0/baseline", 1]]));
}

#[test]
fn runs_that_are_not_comparable_do_not_join() {
    let joined = |change: fn(&mut Plan)| {
        let mut plans = ["a@2026.0/baseline", "b@2026.0/baseline"].map(|id| sweep(&[(id, 2.0)]).measured(3));
        plans.iter_mut().for_each(|plan| plan.manifest.protocol = Protocol::Article);
        change(&mut plans[1]);
        join(plans)
    };
    let refusal = |change| joined(change).unwrap_err().to_string();
    assert!(refusal(|plan| plan.manifest.machine.cpu.clear()).contains("CPUs differ"));
    assert!(refusal(|plan| plan.manifest.protocol = Protocol::Paired).contains("protocols differ"));
    assert!(refusal(|plan| plan.manifest.request.iterations = Some(9)).contains("iterations differ"));
    assert!(refusal(|plan| plan.manifest.workload.source_sha256.clear()).contains("sources differ"));
    assert!(refusal(|plan| plan.manifest.cases[0].name.clear()).contains("cases differ"));

    let rebuilt = joined(|plan| plan.manifest.rows[FIRST].module_sha256.push('2')).unwrap();
    assert!(rebuilt.warnings()[0].contains("different builds of baseline"));
}

#[test]
fn a_step_s_share_is_the_time_without_it_over_the_time_with_it() {
    let rows =
        [("wasm2c-tuned@1/baseline", 2.0), ("wasm2c-tuned@1/wide", 1.5), ("wasm2c-no-loops@1/wide", 1.8)];
    let run = sweep(&rows).measured_with(3, |_| 1.0).run("run");
    let markdown = Report::new(&run).document(false, StudyView::IfSeveralYears).to_markdown();
    assert!(markdown.contains("\n| loops | 1.200 | "), "{markdown}");
}

/// A run in which each `own-YEAR` host stands for `wamr` in that year.
fn with_own_builds(plan: Plan, name: &str) -> run_format::Run {
    let mut run = plan.run(name).upgrade().unwrap();
    for row in &mut run.manifest.rows {
        if let Some(year) = row.host.strip_prefix("own-") {
            row.release = Some(run_format::Release { runtime: "wamr".to_owned(), year: year.parse().ok() });
            row.stands_for = Some("wamr".to_owned());
        }
    }
    run
}

#[test]
fn a_users_build_takes_its_whole_year_from_the_catalogs_release_in_another_run() {
    let catalogued = sweep(&[("wamr@2026.0/baseline", 2.0), ("wamr@2026.0/simd", 1.1)]);
    let own =
        sweep(&[("own-2024@a/baseline", 1.0), ("own-2025@b/baseline", 3.0), ("own-2026@c/baseline", 1.5)]);
    let plans = [(catalogued, "a"), (own.without(FIRST, Status::Failed), "b")];
    let report =
        Report::of_sweep(&plans.map(|(plan, name)| with_own_builds(plan.measured(3), name))).unwrap();
    let study = &json!(report)["study"];
    assert_eq!(study["apart"], json!(["wamr@2026.0/baseline", "wamr@2026.0/simd"]));
    assert_eq!(study["hosts"][0]["trend"]["verdict"], "faster");
    let markdown = report.document(false, StudyView::Tables).to_markdown();
    assert!(markdown.contains("| wamr | failed (a) | 3.000 (b) | 1.500 (c) |"), "{markdown}");
}

#[test]
fn a_users_build_that_is_missing_leaves_its_year_to_the_catalogs_release() {
    let plan = sweep(&[("own-2026@c/baseline", 1.5), ("wamr@2026.0/baseline", 2.0)]);
    let run = with_own_builds(plan.without(FIRST, Status::NotInstalled).measured(3), "run");
    assert_eq!(best(&json!(Report::of_run(&run))["study"]), json!([["wamr@2026.0/baseline", 1]]));
}

#[test]
fn an_empty_cell_says_why() {
    let mut plan = sweep(&[
        ("wavm@2026.0/wide", 1.2),
        ("wavm@2026.0/baseline", 1.5),
        ("wamr@2026.0/baseline", 2.0),
        ("node@2025.0/baseline", 3.0),
        ("node@2026.0/wide", 3.0),
    ]);
    plan.manifest.rows[FIRST].rewrites = vec!["lower-wide".to_owned()];
    let markdown = Report::new(&plan.measured(3).run("run")).document(false, StudyView::Tables).to_markdown();
    for line in [
        "| wamr | not run | 2.000 (2026.0) |",
        "| wavm | - | 1.500 (2026.0) |",
        "| wamr | 2.000 (2026.0) | not run |",
        "| wavm | 1.500 (2026.0) | rewritten |",
    ] {
        assert!(markdown.contains(line), "{line}\n{markdown}");
    }
}
