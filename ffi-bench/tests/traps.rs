//! A trap is an error on both hosts, though they share a process and its signals.

#[path = "../guest/examples/faulty/sizes.rs"]
mod sizes;
mod support;

use support::{assert_error, wasm_hosts};

#[test]
fn every_trap_is_an_error_and_the_next_is_caught_too() {
    let hosts = wasm_hosts("FAULTY");
    // Off the main thread, WABT's runtime takes a full stack for an access out of bounds.
    let traps = [
        (sizes::READS_OUTSIDE_MEMORY, "bounds"),
        (sizes::ABORTS, "unreachable"),
        (sizes::RECURSES, "trapped"),
    ];
    for (size, words) in traps.repeat(2) {
        for host in &hosts {
            assert_error(host.instantiate().unwrap().allocate(size as u32), words);
            assert_ne!(host.instantiate().unwrap().allocate(8).unwrap(), 0);
        }
    }
}
