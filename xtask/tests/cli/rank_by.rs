//! `report --rank-by`, as a user runs it.

#![allow(deprecated, reason = "the made-up runs start from the released types")]

use std::fs;

use run_format::{FORMAT_VERSION, Manifest, Writer};

use crate::{
    plan::Plan,
    processes::{Process, measured},
    support::Sandbox,
};

#[test]
fn the_flag_reaches_the_json_and_the_page() {
    let sandbox = Sandbox::new();
    let run = measured(&["aot@1/baseline", "jit@1/baseline"], 1, true, |turn| {
        Process::busy([0.0, 0.0, 5.0, 300.0][turn.row], [110.0, 110.0, 220.0, 165.0][turn.row])
    });
    let manifest = Manifest { format_version: FORMAT_VERSION, ..run.manifest };
    let mut writer = Writer::create(&sandbox.path("run"), manifest).unwrap();
    run.records.into_iter().for_each(|record| writer.append(record).unwrap());

    assert_eq!(sandbox.json("report run", 0)["rows"][2]["rank"], 3);
    assert_eq!(sandbox.json("report run --rank-by execution --html page.html", 0)["rows"][2]["rank"], 2);
    assert!(fs::read_to_string(sandbox.path("page.html")).unwrap().contains("by execution time"));
}

#[test]
fn a_run_of_workers_is_refused() {
    let sandbox = Sandbox::new();
    Plan::new(&[("aot@1/baseline", 2.0)], 1).measured(3).write(&sandbox.path("run"));
    assert!(sandbox.error("report run --rank-by execution").contains("leave the flag out"));
}
