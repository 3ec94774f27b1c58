//! From the names in `--hosts` to hosts.

use anyhow::{Context, Result};
use engine_hosts::Wasmtime;
use harness::Host;
use native_host::Native;
use wasm2c_host::{Tuning, Wasm2c};

pub(crate) const DEFAULT: [&str; 5] = ["native", "native-portable", "wasmtime", "wasm2c", "wasm2c-tuned"];

/// The named hosts, after the native reference. The first mention of `native` is that reference.
pub(crate) fn select(names: &[String]) -> Result<Vec<Box<dyn Host>>> {
    let mut hosts = names.iter().map(|name| find(name)).collect::<Result<Vec<_>>>()?;
    if let Some(reference) = hosts.iter().position(|host| host.name() == Native::Full.name()) {
        hosts.remove(reference);
    }
    hosts.insert(0, Box::new(Native::Full));
    Ok(hosts)
}

fn find(name: &str) -> Result<Box<dyn Host>> {
    let wanted = name.trim().to_ascii_lowercase().replace('_', "-");
    let mut known: Vec<Box<dyn Host>> = vec![Box::new(Wasmtime)];
    known.extend(Native::ALL.map(|native| Box::new(native) as Box<dyn Host>));
    known.extend(Tuning::ALL.map(|tuning| Box::new(Wasm2c { tuning }) as Box<dyn Host>));
    let found = known.into_iter().find(|host| host.name() == wanted);
    found.with_context(|| format!("unknown host {name:?}; the hosts are {}", DEFAULT.join(", ")))
}
