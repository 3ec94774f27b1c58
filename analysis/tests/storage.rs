//! Writing, resuming and reading run folders.

// The runs go in through the released interface, so that it and the migration are tested too.
#![allow(deprecated)]

#[path = "support/plan.rs"]
mod plan;

use std::{fs, path::Path};

use analysis::{
    Report,
    run::{Record, Run, Writer},
};
use plan::Plan;
use tempfile::TempDir;

fn plan() -> Plan {
    let mut plan = Plan::new(&[("engine/wide", 2.0)], 2);
    plan.rounds = vec![2, 1];
    plan.measured(2)
}

fn stored() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    plan().write(folder.path());
    folder
}

fn edit(file: &Path, change: impl FnOnce(String) -> String) {
    fs::write(file, change(fs::read_to_string(file).unwrap())).unwrap();
}

fn refusal(folder: &Path) -> String {
    format!("{:#}", Run::open(folder).unwrap_err())
}

#[test]
fn a_run_reads_back_as_it_was_written() {
    let run = Run::open(stored().path()).unwrap();
    assert_eq!((run.manifest, run.records), (plan().manifest, plan().records));
}

#[test]
fn a_run_cut_at_any_byte_resumes_to_the_same_file() {
    let folder = stored();
    let file = folder.path().join("samples.jsonl");
    let whole = fs::read(&file).unwrap();
    // Every byte of the first two lines, then a sample, because each resume waits for the disk.
    for cut in (0..=whole.len()).filter(|cut| *cut < 260 || cut % 23 == 0 || whole.len() - cut < 3) {
        fs::write(&file, &whole[..cut]).unwrap();
        let lines = whole.iter().take(cut + 1).filter(|&&byte| byte == b'\n').count();
        assert_eq!(Run::open(folder.path()).unwrap().records, plan().records[..lines], "cut at {cut}");
        let mut writer = Writer::resume(folder.path()).unwrap();
        for record in plan().records.split_off(writer.run().records.len()) {
            writer.append(record).unwrap();
        }
        assert_eq!(fs::read(&file).unwrap(), whole, "cut at {cut}");
    }
}

#[test]
fn a_torn_last_line_gives_a_warning() {
    for tail in [r#"{"kind":"rou"#, "\0\0\0\0\n"] {
        let folder = stored();
        edit(&folder.path().join("samples.jsonl"), |text| text + tail);
        let run = Run::open(folder.path()).unwrap();
        assert_eq!(run.records, plan().records);
        assert!(Report::new(&run).warnings()[0].contains("(line 10) was cut short"));
    }
}

#[test]
fn damage_is_named_with_its_place() {
    let damages = [
        ("samples.jsonl", r#""round":1"#, "?", "line 2 of"),
        ("samples.jsonl", r#""case":1"#, r#""case":2"#, "names case 2, but the run has 2 cases"),
        ("samples.jsonl", "[2,12,", "[3,12,", "names row 3, but the run has 3 rows"),
        ("samples.jsonl", r#""round":1"#, r#""round":2"#, "no round 2 among 2"),
        ("samples.jsonl", r#""kind":"end""#, r#""kind":"other""#, "line 9 of"),
        ("run.json", r#""format_version": 1"#, r#""format_version": 4, "rows": 0"#, "update wasmgap"),
        ("run.json", r#""reference": "native""#, r#""reference": "x""#, "`x` is not one of the rows"),
        ("run.json", "case1", "case0", "`case0` appears twice"),
        ("run.json", "{", "", "run.json is damaged"),
    ];
    for (file, before, after, expected) in damages {
        let folder = stored();
        edit(&folder.path().join(file), |text| text.replacen(before, after, 1));
        let message = refusal(folder.path());
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn what_is_not_a_run_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    assert!(refusal(folder.path()).contains("is not a run: it has no run.json"));
    assert!(refusal(&folder.path().join("absent")).contains("is not a run: it does not exist"));
    assert!(refusal(&stored().path().join("run.json")).contains("is not a run: it is a file"));
}

#[test]
fn a_run_is_never_overwritten() {
    let folder = stored();
    let error = Writer::create(folder.path(), plan().manifest).unwrap_err();
    assert!(error.to_string().contains("is not empty"));
    assert_eq!(Run::open(folder.path()).unwrap().records, plan().records);
}

#[test]
fn a_run_has_one_writer_at_a_time() {
    let folder = tempfile::tempdir().unwrap();
    let is_locked =
        || Writer::resume(folder.path()).is_err_and(|error| error.to_string().contains("another process"));
    let creator = Writer::create(folder.path(), plan().manifest).unwrap();
    assert!(is_locked());
    assert!(Run::open(folder.path()).is_ok());
    drop(creator);
    let _resumer = Writer::resume(folder.path()).unwrap();
    assert!(is_locked());
}

#[test]
fn a_record_that_would_not_read_back_is_not_stored() {
    let folder = stored();
    let mut writer = Writer::resume(folder.path()).unwrap();
    assert!(writer.append(Record::Unsettled { row: 9, case: 0, process: 0 }).is_err());
    assert!(writer.append(Record::Pass { process: 2, seconds: f64::NAN, other_load: None }).is_err());
    assert_eq!(Run::open(folder.path()).unwrap().records, plan().records);
}
