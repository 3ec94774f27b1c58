//! Criterion's batched loops read the clock around each batch, which must add nothing to a benchmark's time.

use harness::{Target, workload::BENCHMARK_MARK};

use crate::support::Sandbox;

const MANIFEST: &str = "[package]\nname = 'p'\nversion = '0.1.0'\nedition = '2021'
    [dev-dependencies]\ncriterion = { version = '0.5', default-features = false, features = ['async'] }
    [[bench]]\nname = 'b'\nharness = false
    [profile.bench]\nopt-level = 0\n";

#[test]
fn the_clock_is_taken_out_of_every_batched_loop() {
    let files = [
        ("Cargo.toml", MANIFEST),
        ("src/lib.rs", ""),
        ("benches/b.rs", include_str!("../fixtures/slow_clock.rs")),
    ];
    let sandbox = Sandbox::new();
    let built = sandbox.build("cargo = '.'\nbench = 'b'", &files, Target::Native);
    let expected = [
        ("each", 5000),
        ("by_reference", 5000),
        ("with_setup", 5000),
        ("async", 5000),
        ("custom", 70),
        ("empty", 100),
    ];
    let requests = expected.map(|(case, _)| format!("time {case} 100 0\n")).concat();
    let mut worker = assert_cmd::Command::new(&built.program.path);
    let output = worker.arg("--bench").write_stdin(requests).ok().unwrap();
    let answers = String::from_utf8(output.stdout).unwrap();
    let times = answers.lines().filter_map(|line| line.strip_prefix(BENCHMARK_MARK)?.strip_prefix("ok "));
    let times = Vec::from_iter(times.map(|answer| answer.split(' ').next().unwrap().parse::<u64>().unwrap()));
    assert_eq!(times, expected.map(|(_, ns)| ns));
}
