//! `doctor`: what is present, what is missing and how to get it.

use analysis::document::Table;
use anyhow::Result;
use catalog::default_release;
use harness::os::machine;
use serde::Serialize;
use toolbox::{Cache, Client, Package, Rust, pinned};

use crate::{
    cli,
    output::{self, Verdict},
};

#[derive(Serialize)]
struct Check {
    item: String,
    status: &'static str,
    detail: String,
}

/// The status of something without which `bench` cannot run.
const BLOCKED: &str = "blocked";

pub(crate) fn run(args: &cli::Doctor) -> Result<Verdict> {
    let cache = Cache::from_env()?;
    let machine = machine::describe();
    let mut checks = vec![
        check("machine", "present", format!("{}, {} cores, {}", machine.cpu, machine.cores, machine.os)),
        match cache.check_writable() {
            Ok(()) => check("cache", "present", cache.root().display()),
            Err(error) => check("cache", BLOCKED, format!("{error:#}")),
        },
    ];
    checks.extend(Client::ALL.map(check_client));
    let runtimes =
        ["wasm2c", "wasmtime"].into_iter().filter_map(|runtime| default_release(runtime)?.package.clone());
    let packages = [pinned::zig(), pinned::libsodium(), pinned::simde()].into_iter().chain(runtimes);
    checks.extend(packages.map(|package| check_package(&package, &cache)));
    checks.push(check_rust_for_ffi(&cache));
    checks.push(check_rust_for_wasm32(&cache));
    checks.push(check("other runtimes", "optional", "`engines list` shows them"));

    let mut table = Table::new(["item", "status", "detail"]);
    checks.iter().for_each(|check| table.row([&check.item, check.status, &check.detail]));
    output::print_table(args.format, "checks", &checks, table)?;
    Ok(if checks.iter().any(|check| check.status == BLOCKED) { Verdict::No } else { Verdict::Done })
}

fn check_client(client: Client) -> Check {
    let Some(program) = client.find() else { return check(client.name(), "missing", client.remedy()) };
    match client.shortcoming() {
        Some(shortcoming) => check(client.name(), "unsuitable", shortcoming),
        None => check(client.name(), "present", program.display()),
    }
}

fn check_package(package: &Package, cache: &Cache) -> Check {
    if let Some(folder) = package.installed(cache) {
        check(package, "present", folder.display())
    } else if let Some(remedy) = package.missing_client() {
        check(package, BLOCKED, remedy)
    } else {
        check(
            package,
            "missing",
            format!("`bench` installs it from {} when it is first needed", package.registry),
        )
    }
}

/// `bench` does without it, so its absence blocks nothing.
fn check_rust_for_ffi(cache: &Cache) -> Check {
    let item = "Rust for ffi";
    match ffi_driver::host_compiler(cache) {
        Ok(rust) => check(item, "present", rust.identity()),
        Err(error) => check(item, "missing", error.to_string().lines().next().unwrap_or_default()),
    }
}

/// Only `ffi` needs it, so its absence blocks nothing.
fn check_rust_for_wasm32(cache: &Cache) -> Check {
    let (item, package) = ("Rust for wasm32", pinned::rust_for_wasm32());
    if let Some(folder) = Rust::users_for_wasm32().or_else(|| package.installed(cache)) {
        return check(item, "present", folder.display());
    }
    let installs = || format!("`ffi` installs {package} from {} when it is first needed", package.registry);
    check(item, "missing", package.missing_client().unwrap_or_else(installs))
}

fn check(item: impl ToString, status: &'static str, detail: impl ToString) -> Check {
    Check { item: item.to_string(), status, detail: detail.to_string() }
}
