//! Shell scripts stand in for workers that misbehave.

use std::{fs, path::Path, thread, time::Duration};

use run_format::{Failure, Status};

use super::{ProcessWorker, Worker};
use crate::Launch;

const TIMEOUT: Duration = Duration::from_secs(20);

fn worker(script: &str) -> ProcessWorker {
    ProcessWorker::start(&Launch::new("sh").arg("-c").arg(format!("echo ready; {script}")), 4, TIMEOUT)
        .unwrap()
}

fn failure_of(answer: &str, timeout: Duration) -> Failure {
    worker(&format!("read r; {answer}; read r")).check("case", timeout).unwrap_err()
}

#[test]
fn an_answer_carries_the_time_the_work_and_the_output() {
    let (timing, output) =
        worker(r"read r; printf 'ok 9 1 2 3 4 3\nhi\n'; read r").check("case", TIMEOUT).unwrap();
    assert_eq!((timing.ns, timing.counts.0[3], output.as_slice()), (9, 4, b"hi\n".as_slice()));
}

#[test]
fn each_fault_is_named() {
    for (answer, status, words) in [
        ("echo boom >&2; kill -SEGV $$", Status::Failed, "SIGSEGV): boom"),
        ("exit 3", Status::Failed, "exit status: 3"),
        ("echo ok 1 0 0 0 0", Status::Failed, "nonsense"),
        ("echo 42", Status::Failed, "nonsense"),
        ("echo ok -1 0 0 0 0 0", Status::Failed, "nonsense"),
        ("echo ok 1 0 0 0 0 99999999999999", Status::Failed, "nonsense"),
        ("cat /dev/zero", Status::Failed, "flooded"),
        ("cat /dev/zero >&2", Status::Failed, "flooded"),
        ("yes 'ok 1 0 0 0 0 0'", Status::Failed, "flooded"),
        ("echo ok 999000000000 0 0 0 0 0", Status::Failed, "clock is wrong"),
        ("echo wrong a.c:1: assert failed", Status::WrongOutput, "a.c:1"),
    ] {
        let failure = failure_of(answer, TIMEOUT);
        assert!(failure.status == status && failure.reason.contains(words), "{answer}: {failure:?}");
    }
}

#[test]
fn a_hang_is_a_timeout() {
    assert_eq!(failure_of("sleep 600", Duration::from_millis(100)).status, Status::Timeout);
}

#[test]
fn a_clock_that_stands_still_is_caught() {
    let mut worker = worker("while read r; do sleep 0.11; echo ok 1 0 0 0 0 0; done");
    let failure = (0..3).find_map(|_| worker.time("case", 0, 1, TIMEOUT).err()).unwrap();
    assert!(failure.reason.contains("clock is wrong"));
}

#[test]
fn a_waiting_worker_is_frozen_and_a_dropped_one_takes_its_children_along() {
    let script = r#"read r; sleep 600 & pids="$$ $!"; echo "ok 1 0 0 0 0 ${#pids}"; printf "$pids"; read r"#;
    let mut worker = worker(script);
    let pids = String::from_utf8(worker.check("case", TIMEOUT).unwrap().1).unwrap();
    let reaches = |pid: &str, states: &str| {
        (0..2000).any(|_| {
            thread::sleep(Duration::from_millis(5));
            let stat = fs::read_to_string(Path::new("/proc").join(pid).join("stat")).unwrap_or(") X".into());
            states.contains(&stat.rsplit_once(") ").unwrap().1[..1])
        })
    };
    assert!(pids.split(' ').all(|pid| reaches(pid, "T")));
    drop(worker);
    assert!(pids.split(' ').all(|pid| reaches(pid, "XZ")));
}
