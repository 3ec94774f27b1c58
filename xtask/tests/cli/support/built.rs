//! Building a program of the user's without measuring it.

use std::fs;

use harness::{
    Target,
    workload::{BuildRequest, Built},
};
use run_format::{Limits, Programs};
use toolbox::Cache;

use super::Sandbox;

impl Sandbox {
    /// Writes the files, and builds the program whose table in `wasmgap.toml` has these lines.
    pub(crate) fn build(&self, table: &str, files: &[(&str, &str)], target: Target) -> Built {
        for (name, text) in files {
            fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
            fs::write(self.path(name), text).unwrap();
        }
        fs::write(self.path("wasmgap.toml"), format!("[programs.p]\n{table}\n")).unwrap();
        let programs = Programs {
            working_folder: self.path("").display().to_string(),
            programs: own_workload::config::programs(&self.path("wasmgap.toml"), &["p".to_owned()]).unwrap(),
            limits: Limits { verify: true, timeout_seconds: 60.0, memory_limit_bytes: 1 << 30 },
            builds: Vec::new(),
            fail_if_slower: None,
            allow_removed: false,
        };
        let workload = own_workload::workload(&programs).unwrap();
        let cases = Vec::from_iter(workload.cases.iter().map(|case| case.name.as_str()));
        let request = BuildRequest { target, cases: &cases, build: 0 };
        (workload.builder)(&request, &Cache::from_env().unwrap()).unwrap().remove(0)
    }
}
