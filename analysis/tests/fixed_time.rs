//! Programs that stop by the clock, and programs that only look as if they did.

#![allow(deprecated, reason = "the made-up runs start from the released types")]

#[path = "support/plan.rs"]
mod plan;
#[path = "support/processes.rs"]
mod processes;

use analysis::{Comparison, GateOutcome, Operand, Page, RankBy, Report, StudyView};
use plan::Turn;
use processes::{Process, jitter, measured};
use run_format::{Execution, Failure, Record, Run, Status};
use serde_json::{Value, json};

const HOSTS: [&str; 2] = ["aot@1/baseline", "jit@1/baseline"];
const STARTUP: [f64; 4] = [1.0, 1.0, 8.0, 60.0];

/// Ends within 0.4 ms of `milliseconds`, on every row.
fn lasting(milliseconds: f64) -> impl Fn(Turn) -> Process {
    move |turn| Process::busy(STARTUP[turn.row], milliseconds + 0.05 + 0.35 * jitter(turn))
}

fn json_of(run: &Run) -> Value {
    serde_json::to_value(Report::of_run(run).json(StudyView::IfSeveralYears)).unwrap()
}

fn is_called_fixed(run: &Run) -> bool {
    json_of(run).to_string().contains("fixed time")
}

#[test]
fn every_view_says_so_and_none_ranks_it() {
    let run = measured(&HOSTS, 1, false, lasting(300.0));
    let (report, json) = (Report::of_run(&run), json_of(&run));
    assert_eq!(json["left_out"][0]["fixed_time_ns"], json!(300e6));
    assert!(
        json["rows"].as_array().unwrap().iter().all(|row| row["rank"].is_null() && row["slowdown"].is_null())
    );
    for time in [RankBy::Process, RankBy::Execution] {
        let report = report.ranked_by(time).unwrap();
        let document = report.document(false, StudyView::IfSeveralYears);
        let page = Page(vec![report.page_part(false, StudyView::IfSeveralYears)]).to_html();
        for text in [document.to_text(), document.to_markdown(), page] {
            assert!(
                text.contains("runs for a fixed time of 300 ms, so its slowdown means nothing"),
                "{text}"
            );
        }
    }
    assert!(report.warnings().concat().contains("make it do a fixed amount of work"));
    assert_eq!(report.widest_interval(), Some(0.0), "--precision has nothing to wait for");
}

#[test]
fn it_passes_no_gate() {
    let runs = [300.0, 300.1].map(|milliseconds| measured(&HOSTS, 1, false, lasting(milliseconds)));
    let [a, b] = runs.each_ref().map(|run| Operand { run, row: None });
    let mut comparison = Comparison::between(a, b, None).unwrap();
    assert_eq!(comparison.gate(0.05, false), GateOutcome::Undecided);
    assert!(comparison.warnings().concat().contains("fixed time"));
}

#[test]
fn the_other_programs_of_a_suite_keep_their_ranking() {
    let run = measured(&HOSTS, 2, false, |turn| match turn.case {
        0 => lasting(1500.0)(turn),
        _ => Process::busy(0.0, [100.0, 100.0, 400.0, 200.0][turn.row]),
    });
    let row = &json_of(&run)["rows"][1];
    assert_eq!((&row["rank"], &row["cases"]), (&json!(3), &json!(1)));
    assert!((row["slowdown"].as_f64().unwrap() - 4.0).abs() < 1e-9);
    // They do not vouch for the program that could not be judged.
    let [a, b] = [HOSTS[0], HOSTS[1]].map(|row| Operand { run: &run, row: Some(row) });
    assert_eq!(Comparison::between(a, b, None).unwrap().gate(0.05, false), GateOutcome::Undecided);
}

#[test]
fn a_row_that_crashes_on_it_still_fails() {
    let mut run = measured(&HOSTS, 1, false, lasting(300.0));
    let failure = Failure { status: Status::Failed, reason: "it trapped".to_owned() };
    run.records.push(Record::Failure { row: 3, case: 0, pass: 4, failure });
    assert!(is_called_fixed(&run) && Report::of_run(&run).has_failed_row());
}

#[test]
fn a_time_that_is_not_round_needs_another_sign() {
    let mut run = measured(&HOSTS, 1, true, lasting(337.0));
    assert!(!is_called_fixed(&run));
    run.manifest.rows[3].execution = Execution::Interpreter;
    assert!(is_called_fixed(&run));
    assert!(is_called_fixed(&measured(&HOSTS, 1, true, |turn| Process {
        waiting: 337.0,
        ..lasting(337.0)(turn)
    })));
}

#[test]
fn a_program_as_fast_as_native_is_ranked() {
    let noisy = |turn| Process::busy(1.0, 300.0 * (1.0 + 0.06 * jitter(turn)));
    let slightly_slower = |turn: Turn| lasting([300.0, 300.0, 300.0, 309.0][turn.row])(turn);
    for verify in [true, false] {
        assert!(!is_called_fixed(&measured(&HOSTS, 1, verify, lasting(337.0))));
        assert!(!is_called_fixed(&measured(&HOSTS, 1, verify, noisy)));
        assert!(!is_called_fixed(&measured(&HOSTS, 1, verify, slightly_slower)));
    }
    assert!(is_called_fixed(&measured(&HOSTS, 1, false, lasting(301.0))));
    assert!(!is_called_fixed(&measured(&HOSTS, 1, true, lasting(301.0))));
}

#[test]
fn a_verified_program_on_one_host_may_take_a_round_time() {
    assert!(!is_called_fixed(&measured(&[], 1, true, |turn| Process {
        startup: 0.0,
        ..lasting(300.0)(turn)
    })));
    assert!(is_called_fixed(&measured(&HOSTS, 1, true, lasting(300.0))));
}

#[test]
fn an_unverified_tie_with_native_is_ranked_with_a_warning() {
    let warnings = |verify, slowdown: f64| {
        let run = measured(&HOSTS, 1, verify, |turn| {
            Process::busy(0.0, 830.0 * [1.0, 1.0, 1.04, slowdown][turn.row])
        });
        assert_eq!(json_of(&run)["rows"][1]["rank"], json!(2));
        Report::of_run(&run).warnings().concat()
    };
    assert!(warnings(false, 1.07).contains("nothing shows that they did the same work"));
    assert_eq!((warnings(true, 1.07), warnings(false, 1.5)), (String::new(), String::new()));
}
