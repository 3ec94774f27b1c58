//! An interpreter that shares no code with the rewrites, and numbers to give it.

use rand::{RngExt, rngs::StdRng};
use wasmi::{Config, Engine, Instance, Module, Store, WasmParams, WasmResults};

/// The 32-bit digits at which carries and signs change.
const DIGITS: [u64; 6] = [0, 1, 0x7fff_ffff, 0x8000_0000, 0xffff_fffe, 0xffff_ffff];

pub(crate) struct Machine {
    pub(crate) store: Store<()>,
    pub(crate) instance: Instance,
}

impl Machine {
    pub(crate) fn new(module: &[u8], has_wide_arithmetic: bool) -> Self {
        let engine = Engine::new(Config::default().wasm_wide_arithmetic(has_wide_arithmetic));
        let mut store = Store::new(&engine, ());
        let instance = Instance::new(&mut store, &Module::new(&engine, module).unwrap(), &[]).unwrap();
        Self { store, instance }
    }

    /// `None` is a trap.
    pub(crate) fn call<P: WasmParams, R: WasmResults>(&mut self, name: &str, arguments: P) -> Option<R> {
        self.instance.get_typed_func(&self.store, name).unwrap().call(&mut self.store, arguments).ok()
    }
}

pub(crate) fn module(fields: &str) -> Vec<u8> {
    wat::parse_str(format!("(module {fields})")).unwrap()
}

pub(crate) fn edges() -> impl Iterator<Item = u64> {
    DIGITS.into_iter().flat_map(|high| DIGITS.map(|low| high << 32 | low))
}

/// Each digit is an edge or anything at all.
pub(crate) fn number(random: &mut StdRng) -> u64 {
    let mut digit =
        || DIGITS.get(random.random_range(0..12)).copied().unwrap_or(random.random::<u32>().into());
    digit() << 32 | digit()
}
