//! `doctor`: what is present, what is missing and how to get it.

use analysis::document::Table;
use anyhow::Result;
use engine_hosts::Wasmtime;
use harness::machine;
use serde::Serialize;
use toolbox::{Cache, Client, Package, pinned};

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
    let clients = Client::ALL.map(|client| (client, client.find()));
    checks.extend(clients.iter().map(|(client, program)| match program {
        Some(program) => check(client.name(), "present", program.display()),
        None => check(client.name(), "missing", client.remedy()),
    }));
    let present: Vec<Client> =
        clients.iter().filter_map(|(client, program)| program.as_ref().and(Some(*client))).collect();
    let packages = [pinned::zig(), pinned::libsodium(), pinned::wabt(), pinned::simde(), Wasmtime::package()];
    checks.extend(packages.iter().map(|package| check_package(package, &present, &cache)));

    let mut table = Table::new(["item", "status", "detail"]);
    checks.iter().for_each(|check| table.row([&check.item, check.status, &check.detail]));
    output::print_table(args.format, "checks", &checks, table)?;
    Ok(if checks.iter().any(|check| check.status == BLOCKED) { Verdict::No } else { Verdict::Done })
}

fn check_package(package: &Package, present: &[Client], cache: &Cache) -> Check {
    let clients = package.registry.clients();
    if let Some(folder) = package.installed(cache) {
        check(package, "present", folder.display())
    } else if clients.iter().any(|client| present.contains(client)) {
        check(
            package,
            "missing",
            format!("`bench` installs it from {} when it is first needed", package.registry),
        )
    } else {
        check(package, BLOCKED, clients.last().map_or("", |client| client.remedy()))
    }
}

fn check(item: impl ToString, status: &'static str, detail: impl ToString) -> Check {
    Check { item: item.to_string(), status, detail: detail.to_string() }
}
