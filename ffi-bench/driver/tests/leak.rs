//! From the guest's source to the report, with a guest that leaks and one that does not.

use analysis::ffi::{Experiment, Job, Report};
use ffi_driver::{Artifacts, GuestKind, Plan, measure_into};
use toolbox::Cache;

fn report_on(guest: GuestKind, experiments: &[Experiment]) -> Report {
    let artifacts = Artifacts::build(guest, &Cache::from_env().unwrap()).unwrap();
    let jobs =
        experiments.iter().map(|&experiment| Job { experiment, milliseconds: 0, fewest_rounds: 1, seed: 0 });
    let folder = tempfile::tempdir().unwrap();
    Report::of_run(
        &measure_into(&Plan { is_quick: true, jobs: jobs.collect() }, &artifacts, folder.path()).unwrap(),
    )
}

fn growing(report: &Report) -> Vec<String> {
    let json = serde_json::to_value(report).unwrap();
    let cells = json["memory"].as_array().unwrap();
    assert_eq!(cells.len(), 10);
    let growing = cells.iter().filter(|cell| cell["trend"] != "flat");
    growing
        .map(|cell| format!("{} {} {}", cell["host"], cell["strategy"], cell["trend"]).replace('"', ""))
        .collect()
}

#[test]
fn a_leaking_guest_is_flagged_and_the_real_one_is_not() {
    // A leak of 88 bytes a call.
    let memory = [Experiment::Memory { tokens: 8, calls: 10_000 }];
    let sound = report_on(GuestKind::Sound, &memory);
    assert_eq!((growing(&sound), sound.has_failure()), (vec![], false));

    // The other strategies allocate nothing once they are warm.
    let leaking = report_on(GuestKind::Faulty, &memory);
    assert_eq!(growing(&leaking), ["wasmtime raw-pointer steady", "wasm2c-tuned raw-pointer steady"]);
    assert!(leaking.has_failure());
    assert!(leaking.warnings().iter().any(|warning| warning.contains("leak")));
}
