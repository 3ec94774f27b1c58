//! A program written against the crates of release 8fb6ebd. Never edit it to make it pass.
#![allow(deprecated)]

use std::fs;

use analysis::{
    Report, StudyView,
    run::{Programs, Protocol, Record, Request, Run},
};
use harness::{Host, Session, Target};
use native_host::Native;
use toolbox::Cache;

#[test]
fn it_measures_a_program_and_reads_the_run_back() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("three.c"), "int main(void) { return 3; }").unwrap();
    let programs = Programs {
        working_folder: folder.path().display().to_string(),
        sources: vec!["three.c".to_owned()],
        verify: true,
        timeout_seconds: 60.0,
        memory_limit_bytes: 1 << 30,
        ..Programs::default()
    };
    let workload = own_workload::open(&programs).unwrap();
    assert_eq!(workload.cases()[0].name, "three");

    let request = Request { processes: 3, programs: Some(programs), ..Request::default() };
    let hosts: [Box<dyn Host>; 1] = [Box::new(Native::Full)];
    let (modules, cache): ([Target; 0], _) = ([], Cache::from_env().unwrap());
    let session = Session::prepare(
        Protocol::WholeProcess,
        request.clone(),
        workload.as_ref(),
        &hosts,
        &modules,
        &cache,
    );
    let measured = session.unwrap().start(&folder.path().join("run")).unwrap();

    let run = Run::open(&measured.path).unwrap();
    assert_eq!((&run.manifest.request, &run.records), (&request, &measured.records));
    assert!(run.manifest.rows[1].control);
    assert!(
        run.records.iter().any(
            |record| matches!(record, Record::Execution { execution, .. } if execution.exit_status == 3)
        )
    );
    let report = serde_json::to_value(Report::new(&run).json(StudyView::default())).unwrap();
    assert!(report["rows"][0]["slowdown"] == 1.0 && report["runs"][0]["processes"] == 3, "{report}");
}
