//! What runs the guest. All hosts live in one process, so that their slices can be paired.

mod native;
mod wasm2c;
mod wasmtime;

use std::{
    path::Path,
    sync::{Mutex, PoisonError},
};

use anyhow::Result;
use ffi_shared::{Guest, strategies};

use crate::answer::Route;

pub(crate) use native::Native;
pub use wasmtime::Wasmtime;

pub trait Host {
    fn name(&self) -> &'static str;

    fn is_native(&self) -> bool {
        false
    }

    /// A new instance, with a memory of its own.
    fn instantiate(&self) -> Result<Box<dyn Guest>>;
}

/// Native, Wasmtime and wasm2c, for use on this thread.
///
/// # Safety
///
/// Both files are run as machine code: `precompiled` must come from [`Wasmtime::precompile`], and
/// `library` from `hosts/wasm2c.c`. A process may load only one such library.
pub unsafe fn load(precompiled: &Path, library: &Path) -> Result<Vec<Box<dyn Host>>> {
    // Both catch traps with signal handlers. Wasmtime's passes on the faults that are not its own,
    // and wasm2c's does not, so wasm2c's must be installed first.
    static IN_ORDER: Mutex<()> = Mutex::new(());
    let _in_order = IN_ORDER.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the caller vouches for both files.
    let (wasm2c, wasmtime) = unsafe { (wasm2c::Wasm2c::load(library)?, Wasmtime::load(precompiled)?) };
    Ok(vec![Box::new(Native), Box::new(wasmtime), Box::new(wasm2c)])
}

/// Every host with every strategy: the rows of a run.
pub fn routes(hosts: &[Box<dyn Host>]) -> Vec<Route> {
    let routes = hosts.iter().flat_map(|host| {
        strategies::ALL.iter().map(|strategy| Route {
            host: host.name().to_owned(),
            strategy: strategy.name.to_owned(),
            is_native: host.is_native(),
            is_floor: host.is_native() && strategy.name == strategies::PLAIN_CALL,
        })
    });
    routes.collect()
}

/// The import that does nothing.
extern "C" fn idle() {}

fn part_of(memory: &mut [u8], address: u64, length: usize) -> Option<&mut [u8]> {
    memory.get_mut(usize::try_from(address).ok()?..)?.get_mut(..length)
}
