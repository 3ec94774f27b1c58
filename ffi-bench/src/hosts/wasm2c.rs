//! wasm2c's output, as the shared library that `wasm2c-host` builds around `wasm2c.c`.

use std::{
    ffi::{CStr, c_char, c_void},
    path::Path,
    ptr::NonNull,
    slice,
};

use anyhow::{Context, Result, bail};
use ffi_shared::{Guest, stopwatch::guest_lap};
use libloading::Library;

use super::{Host, idle, part_of};

type Handle = NonNull<c_void>;

/// Null, or the text of a trap.
#[repr(transparent)]
struct Outcome(*const c_char);

/// The functions of `wasm2c.c`. Those that take a handle need a live one, and nothing else.
#[derive(Clone, Copy)]
pub(super) struct Wasm2c {
    new: extern "C" fn(extern "C" fn(u32), extern "C" fn()) -> Option<Handle>,
    delete: unsafe extern "C" fn(Handle),
    memory: unsafe extern "C" fn(Handle, &mut u64) -> *mut u8,
    allocate: unsafe extern "C" fn(Handle, u32, &mut u64) -> Outcome,
    release: unsafe extern "C" fn(Handle, u64) -> Outcome,
    receive: unsafe extern "C" fn(Handle, u32, u64, u32, u32, &mut i64) -> Outcome,
    nothing: unsafe extern "C" fn(Handle) -> Outcome,
    call_host: unsafe extern "C" fn(Handle, u32, u32) -> Outcome,
}

struct Instance {
    library: Wasm2c,
    handle: Handle,
}

impl Wasm2c {
    /// # Safety
    ///
    /// The library must be built from `wasm2c.c`.
    pub(super) unsafe fn load(path: &Path) -> Result<Self> {
        // SAFETY: the types are those of `wasm2c.c`. The library is never closed, so the pointers stay
        // valid, as does its signal handler.
        unsafe {
            let library = Library::new(path).with_context(|| format!("cannot load {}", path.display()))?;
            let library = Box::leak(Box::new(library));
            library.get::<extern "C" fn()>("guest_prepare_thread")?();
            Ok(Self {
                new: *library.get("guest_new")?,
                delete: *library.get("guest_delete")?,
                memory: *library.get("guest_memory")?,
                allocate: *library.get("guest_allocate")?,
                release: *library.get("guest_release")?,
                receive: *library.get("guest_receive")?,
                nothing: *library.get("guest_nothing")?,
                call_host: *library.get("guest_call_host")?,
            })
        }
    }
}

impl Host for Wasm2c {
    fn name(&self) -> &'static str {
        "wasm2c-tuned"
    }

    fn instantiate(&self) -> Result<Box<dyn Guest>> {
        let handle = (self.new)(guest_lap, idle).context("there is no memory for another instance")?;
        Ok(Box::new(Instance { library: *self, handle }))
    }
}

impl Guest for Instance {
    fn allocate(&mut self, length: u32) -> Result<u64> {
        let mut address = 0;
        // SAFETY: the handle is live.
        unsafe { (self.library.allocate)(self.handle, length, &mut address) }.check().map(|()| address)
    }

    fn release(&mut self, address: u64) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { (self.library.release)(self.handle, address) }.check()
    }

    fn receive(&mut self, strategy: u32, address: u64, length: u32, is_traced: bool) -> Result<i64> {
        let (mut answer, is_traced) = (0, is_traced.into());
        // SAFETY: the handle is live.
        unsafe { (self.library.receive)(self.handle, strategy, address, length, is_traced, &mut answer) }
            .check()
            .map(|()| answer)
    }

    fn nothing(&mut self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { (self.library.nothing)(self.handle) }.check()
    }

    fn call_host(&mut self, count: u32, is_traced: bool) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { (self.library.call_host)(self.handle, count, is_traced.into()) }.check()
    }

    fn bytes(&mut self, address: u64, length: usize) -> Option<&mut [u8]> {
        let (start, size) = self.memory();
        // SAFETY: the runtime has mapped that much, and the guest cannot run while `self` is borrowed.
        part_of(unsafe { slice::from_raw_parts_mut(start, size as usize) }, address, length)
    }

    fn linear_memory_bytes(&self) -> Option<u64> {
        Some(self.memory().1)
    }
}

impl Instance {
    fn memory(&self) -> (*mut u8, u64) {
        let mut size = 0;
        // SAFETY: the handle is live.
        let start = unsafe { (self.library.memory)(self.handle, &mut size) };
        (start, size)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        unsafe { (self.library.delete)(self.handle) }
    }
}

impl Outcome {
    fn check(self) -> Result<()> {
        if !self.0.is_null() {
            // SAFETY: it is one of the runtime's string constants.
            bail!("the guest trapped: {}", unsafe { CStr::from_ptr(self.0) }.to_string_lossy());
        }
        Ok(())
    }
}
