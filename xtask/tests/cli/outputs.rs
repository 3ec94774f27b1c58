//! Verifying what a program writes: its files, output that is large, and output that does not fit on the disk.

use std::{fs, process::Command};

use crate::support::Sandbox;

const BENCH: &str = "bench --source writer.c --hosts wasmtime --variants baseline --processes 3";

fn with_writer() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("writer.c"), include_str!("../fixtures/writer.c")).unwrap();
    fs::create_dir(sandbox.path("out")).unwrap();
    fs::write(sandbox.path("out/old"), "old\n").unwrap();
    sandbox
}

#[test]
fn a_file_that_differs_fails_its_row_by_name() {
    let sandbox = with_writer();
    let cases = [
        ("create", 1, "wrong-output", r#"line 1 of the file "out/new" has "4\n" where "8\n" is expected"#),
        ("append", 1, "wrong-output", r#"line 2 of the file "out/old" has "4\n" where "8\n" is expected"#),
        ("remove", 1, "wrong-output", r#""out/old" is removed where it should be left alone"#),
        ("clock", 0, "failed", r#"differs from run to run (line 1 of the file "out/new""#),
        ("clock", 0, "failed", "`--no-verify` turns the check off"),
    ];
    for (action, row, status, expected) in cases {
        let report = sandbox.json(&format!("{BENCH} --dir out -- {action}"), 1);
        let row = &report["rows"][row];
        let reason = row["per_case"]["writer"]["reason"].as_str().unwrap();
        assert!(row["status"] == status && reason.contains(expected), "{row}");
    }
    sandbox.run(&format!("{BENCH} --dir out --no-verify -- create"), 0);
}

#[test]
fn only_what_is_left_in_the_folders_counts() {
    with_writer().run(&format!("{BENCH} --dir out -- agree"), 0);
}

/// `VmHWM` is the peak so far, of wasmgap alone.
#[test]
fn our_memory_does_not_grow_with_the_output() {
    let sandbox = with_writer();
    sandbox.run(&format!("{BENCH} -- print 1"), 0);
    let peak_kb = |megabytes: u32| {
        let mut bench = sandbox.command(&format!("{BENCH} --schedule sequential -- print {megabytes}"));
        let mut child = bench.stdout(std::process::Stdio::null()).spawn().unwrap();
        let mut peak_kb = 0;
        while child.try_wait().unwrap().is_none() {
            let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
            peak_kb = peak.map_or(peak_kb, |text| text.trim_end_matches("kB").trim().parse().unwrap());
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        assert!(child.wait().unwrap().success());
        peak_kb
    };
    let (small, large): (u64, u64) = (peak_kb(1), peak_kb(48));
    assert!(large < small + 24_000, "{small} kB, then {large} kB");
}

#[test]
fn a_full_disk_is_named_and_no_row_is_blamed() {
    if !Command::new("unshare").args(["-rm", "true"]).status().is_ok_and(|status| status.success()) {
        return eprintln!("skipped: this machine allows no mount namespace");
    }
    let sandbox = with_writer();
    let stages = toolbox::Cache::from_env().unwrap().scratch("stages");
    fs::create_dir_all(&stages).unwrap();
    for action in ["print 8", "fill 8"] {
        // The small disk exists only in this private mount namespace.
        let output = Command::new("unshare")
            .args(["-rm", "sh", "-c", r#"mount -t tmpfs -o size=6m small "$0" && exec "$@""#])
            .args([stages.as_os_str(), env!("CARGO_BIN_EXE_wasmgap").as_ref()])
            .args(format!("{BENCH} --dir out -- {action}").split(' '))
            .current_dir(sandbox.path(""))
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains("error: the disk is full"), "{output:?}");
    }
}
