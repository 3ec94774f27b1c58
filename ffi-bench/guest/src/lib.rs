//! The module's exports and imports. `ffi_shared::Guest` describes each export.

use std::cell::RefCell;

use ffi_shared::{Receiver, stopwatch::Phase};

mod host {
    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        pub(super) safe fn lap(phase: u32);
        pub(super) safe fn idle();
    }
}

thread_local! {
    static RECEIVER: RefCell<Receiver> = RefCell::default();
}

#[unsafe(no_mangle)]
extern "C" fn allocate(length: u32) -> u64 {
    RECEIVER.with_borrow_mut(|receiver| receiver.allocate(length))
}

#[unsafe(no_mangle)]
extern "C" fn release(address: u64) {
    RECEIVER.with_borrow_mut(|receiver| receiver.release(address));
}

#[unsafe(no_mangle)]
extern "C" fn receive(strategy: u32, address: u64, length: u32, is_traced: u32) -> i64 {
    let mark = |phase| {
        if is_traced != 0 {
            host::lap(phase as u32);
        }
    };
    RECEIVER.with_borrow_mut(|receiver| receiver.receive(strategy, address, length, mark))
}

#[unsafe(no_mangle)]
extern "C" fn nothing() {}

#[unsafe(no_mangle)]
extern "C" fn call_host(count: u32, is_traced: u32) {
    match is_traced {
        0 => (0..count).for_each(|_| host::idle()),
        _ => (0..count).for_each(|_| host::lap(Phase::Call as u32)),
    }
}
