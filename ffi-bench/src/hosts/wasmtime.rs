//! Wasmtime through its Rust API, with its default settings and typed functions looked up once.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use ffi_shared::{Guest, stopwatch::guest_lap};
use wasmtime::{Engine, Linker, Memory, Module, Store, TypedFunc};

use super::{Host, part_of};

pub struct Wasmtime(pub Module);

struct Instance {
    store: Store<()>,
    memory: Memory,
    allocate: TypedFunc<u32, u64>,
    release: TypedFunc<u64, ()>,
    receive: TypedFunc<(u32, u64, u32, u32), i64>,
    nothing: TypedFunc<(), ()>,
    call_host: TypedFunc<(u32, u32), ()>,
}

impl Wasmtime {
    /// The module as machine code for this CPU.
    pub fn precompile(module: &[u8]) -> Result<Vec<u8>> {
        Ok(Engine::default().precompile_module(module)?)
    }

    /// # Safety
    ///
    /// The file must come from [`Self::precompile`].
    pub(super) unsafe fn load(precompiled: &Path) -> Result<Self> {
        // SAFETY: the caller vouches for the file.
        Ok(Self(unsafe { Module::deserialize_file(&Engine::default(), precompiled) }?))
    }
}

impl Host for Wasmtime {
    fn name(&self) -> &'static str {
        "wasmtime"
    }

    fn instantiate(&self) -> Result<Box<dyn Guest>> {
        let mut linker = Linker::new(self.0.engine());
        linker.func_wrap("host", "lap", |phase: u32| guest_lap(phase))?;
        linker.func_wrap("host", "idle", || ())?;
        let mut store = Store::new(self.0.engine(), ());
        let instance = linker.instantiate(&mut store, &self.0)?;
        Ok(Box::new(Instance {
            memory: instance.get_memory(&mut store, "memory").context("the guest exports no memory")?,
            allocate: instance.get_typed_func(&mut store, "allocate")?,
            release: instance.get_typed_func(&mut store, "release")?,
            receive: instance.get_typed_func(&mut store, "receive")?,
            nothing: instance.get_typed_func(&mut store, "nothing")?,
            call_host: instance.get_typed_func(&mut store, "call_host")?,
            store,
        }))
    }
}

impl Guest for Instance {
    fn allocate(&mut self, length: u32) -> Result<u64> {
        self.allocate.call(&mut self.store, length).map_err(trapped)
    }

    fn release(&mut self, address: u64) -> Result<()> {
        self.release.call(&mut self.store, address).map_err(trapped)
    }

    fn receive(&mut self, strategy: u32, address: u64, length: u32, is_traced: bool) -> Result<i64> {
        self.receive.call(&mut self.store, (strategy, address, length, is_traced.into())).map_err(trapped)
    }

    fn nothing(&mut self) -> Result<()> {
        self.nothing.call(&mut self.store, ()).map_err(trapped)
    }

    fn call_host(&mut self, count: u32, is_traced: bool) -> Result<()> {
        self.call_host.call(&mut self.store, (count, is_traced.into())).map_err(trapped)
    }

    fn bytes(&mut self, address: u64, length: usize) -> Option<&mut [u8]> {
        part_of(self.memory.data_mut(&mut self.store), address, length)
    }

    fn linear_memory_bytes(&self) -> Option<u64> {
        Some(self.memory.data_size(&self.store) as u64)
    }
}

#[cold]
fn trapped(error: wasmtime::Error) -> anyhow::Error {
    anyhow!("the guest trapped: {}", error.root_cause())
}
