//! The command that would measure a stored run again.

use std::path::Path;

use analysis::{
    ffi,
    run::{Programs, Protocol, Request},
};

use crate::verbs::bench::request::{DEFAULT_MEMORY_LIMIT, DEFAULT_TIMEOUT};

#[derive(Default)]
struct Words(Vec<String>);

pub(crate) fn of_bench(protocol: Protocol, request: &Request) -> String {
    let mut words = Words::default();
    words.switch("--quick", request.quick);
    words.option("--workload", request.primitives.then_some("primitives"));
    words.option("--protocol", (protocol == Protocol::Article).then_some("article"));
    for (flag, list) in
        [("--hosts", &request.hosts), ("--variants", &request.variants), ("--cases", &request.cases)]
    {
        words.option(flag, (!list.is_empty()).then(|| list.join(",")));
    }
    words.option("--processes", request.fill_seconds.is_none().then_some(request.processes));
    words.option("--iterations", request.iterations);
    words.option("--max-memory", request.max_memory_pages);
    words.switch("--raise-wide", request.raise_wide);
    words.option("--precision", request.precision_in_percent());
    words.option("--time-budget", request.time_budget_seconds.map(milliseconds));
    words.option("--shard", request.shard.map(|shard| format!("{}/{}", shard.index, shard.count)));
    words.option("--config", request.config.as_deref().map(last_name));
    words.option("--sodium-src", request.sodium_src.as_deref().map(last_name));
    request.programs.iter().for_each(|programs| words.programs(programs));
    words.after("wasmgap bench")
}

pub(super) fn of_ffi(manifest: &ffi::Manifest) -> String {
    let mut words = Words::default();
    words.switch("--quick", manifest.quick);
    let processes = manifest.jobs.iter().filter(|job| job.experiment == ffi::Experiment::EmptyCalls).count();
    words.option("--processes", (processes > 0).then_some(processes));
    words.after("wasmgap ffi")
}

impl Words {
    fn programs(&mut self, programs: &Programs) {
        self.option("--module", &programs.modules);
        self.option("--native", &programs.natives);
        self.option("--source", &programs.sources);
        self.option(
            "--cflags",
            (!programs.compiler_flags.is_empty()).then(|| quoted(&programs.compiler_flags)),
        );
        // A page is made to be shared, and a value may be a secret.
        self.option("--env", programs.environment.iter().map(|(name, _)| name));
        self.option("--dir", &programs.folders);
        self.option("--stdin", &programs.stdin);
        self.switch("--no-verify", !programs.verify);
        let (timeout, limit) = (programs.timeout_seconds, programs.memory_limit_bytes);
        self.option("--timeout", (timeout != DEFAULT_TIMEOUT.as_secs_f64()).then(|| milliseconds(timeout)));
        self.option("--memory-limit", (limit != DEFAULT_MEMORY_LIMIT).then(|| format!("{limit}B")));
        self.switch("--", !programs.arguments.is_empty());
        self.0.extend(programs.arguments.iter().cloned());
    }

    fn switch(&mut self, flag: &str, is_on: bool) {
        self.0.extend(is_on.then(|| flag.to_owned()));
    }

    fn option(&mut self, flag: &str, values: impl IntoIterator<Item = impl ToString>) {
        for value in values.into_iter().map(|value| value.to_string()) {
            self.0.extend(if value.starts_with('-') {
                vec![format!("{flag}={value}")]
            } else {
                vec![flag.to_owned(), value]
            });
        }
    }

    fn after(self, start: &str) -> String {
        format!("{start} {}", quoted(&self.0)).trim_end().to_owned()
    }
}

fn quoted(words: &[String]) -> String {
    // shlex would quote a list of hosts for its commas, which no shell minds.
    let is_plain = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./,@%+".contains(c))
    };
    let quoter = shlex::Quoter::new().allow_nul(true);
    let words = words
        .iter()
        .map(|word| if is_plain(word) { word.into() } else { quoter.quote(word).unwrap_or_default() });
    words.collect::<Vec<_>>().join(" ")
}

fn milliseconds(seconds: f64) -> String {
    format!("{:.0}ms", seconds * 1e3)
}

/// The rest of a stored path is the measuring machine's own.
fn last_name(path: &str) -> String {
    Path::new(path).file_name().map_or(".".into(), |name| name.to_string_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::{
        cli::{Cli, Verb},
        verbs::bench::request,
    };

    fn request_of(line: &str) -> (Protocol, Request) {
        let Verb::Bench(args) = Cli::parse_from(shlex::split(line).unwrap()).verb else { panic!("{line}") };
        let (protocol, request) = request::of(&args.plan, &args.programs).unwrap();
        (protocol, Request { seed: 0, ..request })
    }

    #[test]
    fn the_command_asks_for_the_same_run() {
        for flags in [
            "",
            "--quick --workload primitives --precision 0.7% --time-budget 90s --shard 2/3 --raise-wide",
            "--protocol article --iterations 5 --hosts all@2026 --cases 'aead_*,sign' --max-memory 1024",
            "--config wasmgap.toml --sodium-src tree --processes 4 --variants all",
            "--source a.c 'b c.c' -I 'my headers' -D A=1 --cflags '-O1 -w' --timeout 1500ms -- -x '$(ls)' ''",
            "--module=-a.wasm --native a --dir 'x::/y' --stdin in --no-verify --memory-limit 1GiB --env PATH --quick",
        ] {
            let (protocol, request) = request_of(&format!("wasmgap bench {flags}"));
            assert_eq!(request_of(&of_bench(protocol, &request)), (protocol, request));
        }
    }

    #[test]
    fn the_command_keeps_a_variable_s_value_to_itself() {
        let (protocol, request) = request_of("wasmgap bench --module a.wasm --env TOKEN=secret");
        assert!(of_bench(protocol, &request).ends_with("--module a.wasm --env TOKEN"));
    }
}
