//! The commands that the first screen suggests.

use std::path::Path;

use run_format::{Request, Run, WorkloadSpec};

use super::{command_line, page};
use crate::screen::{Screen, program};

/// For a run that `bench` has just made in this folder.
pub(crate) fn after_bench(run: &Run, columns: usize) -> Screen {
    let is_latest = run_format::locate(Path::new("latest")).is_ok_and(|latest| latest == run.path);
    let name =
        if is_latest { "latest".to_owned() } else { command_line::quoted(&[run.path.display().to_string()]) };
    let step = match &run.manifest.request.workload {
        WorkloadSpec::Programs(_) => ("To find out why", explain(&run.manifest.request, columns)),
        _ => ("For your own program", format!("{} bench --cargo PATH (or --source FILE.c)", program())),
    };
    let tables = ("All tables and notes", format!("{} report {name} --full", program()));
    let charts = ("Charts", run.path.join(page::IN_A_RUN).display().to_string());
    Screen { columns, next: vec![step, tables, charts] }
}

pub(super) fn after_report(screen: Screen) -> Screen {
    Screen {
        next: vec![("Next", "add --full for all tables and notes, or --html FILE for charts".to_owned())],
        ..screen
    }
}

/// The same program under `explain`, with that verb's own defaults for the rest.
fn explain(request: &Request, columns: usize) -> String {
    let mut request = Request {
        hosts: Vec::new(),
        variants: Vec::new(),
        shard: None,
        precision: None,
        time_budget_seconds: None,
        fill_seconds: Some(0.0),
        ..request.clone()
    };
    if let WorkloadSpec::Programs(programs) = &mut request.workload {
        (programs.fail_if_slower, programs.allow_removed) = (None, false);
    }
    // The command would name a config file by its last name alone, and leaves out the values of variables.
    let config = request.config.take();
    let is_whole = config.is_none_or(|file| same_file::is_same_file(file, "wasmgap.toml").unwrap_or(false))
        && request
            .workload
            .programs()
            .iter()
            .all(|spec| spec.name.is_some() || spec.inputs.environment.is_empty());
    let command = command_line::of_verb(&format!("{} explain", program()), &request);
    if is_whole && command.len() <= columns {
        command
    } else {
        format!("give `{} explain` the same program", program())
    }
}
