//! The command that would measure a stored run again.

use std::path::Path;

use run_format::{Origin, Programs, Recipe, Request, Schedule, SodiumSuite, WorkloadSpec};

use crate::cli::DEFAULT_LIMITS;

#[derive(Default)]
struct CommandLine(Vec<String>);

/// `start` is the program and its verb, which is `bench` or `explain`.
pub(crate) fn of_verb(start: &str, request: &Request) -> String {
    let mut line = CommandLine::default();
    line.switch("--quick", request.quick);
    if let WorkloadSpec::Libsodium { suite, .. } = request.workload {
        line.option("--workload", (suite == SodiumSuite::Primitives).then_some("primitives"));
        line.option("--protocol", (suite == SodiumSuite::Article).then_some("article"));
    }
    for (flag, list) in
        [("--hosts", &request.hosts), ("--variants", &request.variants), ("--cases", &request.cases)]
    {
        line.option(flag, (!list.is_empty()).then(|| list.join(",")));
    }
    line.option("--processes", request.fill_seconds.is_none().then_some(request.passes));
    line.option("--iterations", request.iterations);
    line.option("--max-memory", request.max_memory_pages);
    line.switch("--raise-wide", request.raise_wide);
    line.0.extend(request.wasm_opt.as_ref().map(|flags| format!("--wasm-opt={}", quoted(flags))));
    line.option("--precision", request.precision.map(analysis::given_percent));
    line.option("--time-budget", request.time_budget_seconds.map(milliseconds));
    line.option("--shard", request.shard.map(|shard| format!("{}/{}", shard.index, shard.count)));
    line.option("--config", request.config.as_deref().map(last_name));
    match request.schedule {
        Schedule::Auto => {}
        Schedule::Sequential => line.option("--schedule", ["sequential"]),
        Schedule::Interleaved { turn_seconds: None } => line.option("--schedule", ["interleaved"]),
        Schedule::Interleaved { turn_seconds } => line.option("--turn", turn_seconds.map(milliseconds)),
    }
    match &request.workload {
        WorkloadSpec::Libsodium { source, .. } => {
            line.option("--sodium-src", source.as_deref().map(last_name))
        }
        WorkloadSpec::Programs(programs) => line.programs(programs),
        WorkloadSpec::Apps => line.option("--workload", ["apps"]),
        WorkloadSpec::Boundary { .. } => {}
    }
    line.after(start)
}

pub(super) fn of_ffi(request: &Request) -> String {
    let mut line = CommandLine::default();
    line.switch("--quick", request.quick);
    line.option("--processes", (request.passes > 0).then_some(request.passes));
    line.after("wasmgap ffi")
}

impl CommandLine {
    fn programs(
        &mut self,
        Programs { programs, limits, builds, fail_if_slower, allow_removed, .. }: &Programs,
    ) {
        self.option("--program", programs.iter().filter_map(|program| program.name.as_ref()));
        // The file says all there is to say of a named program, and flags give at most one other.
        let typed = programs.iter().find(|program| program.name.is_none());
        match typed.map(|program| &program.recipe) {
            Some(Recipe::Prebuilt { modules, natives }) => {
                self.option("--module", modules.iter().filter(|_| builds.is_empty()));
                self.option("--native", natives);
            }
            Some(Recipe::Library { module, calls }) => {
                self.option("--module", builds.is_empty().then_some(module));
                self.option("--allocator", &calls.allocator);
                self.option(
                    "--import",
                    calls.imports.iter().map(|(import, name)| format!("{import}={name}")),
                );
                self.option("--setup", &calls.setup);
                self.option("--invoke", &calls.invoke);
            }
            Some(Recipe::Go { path, .. }) => self.option("--go", [path]),
            Some(Recipe::Zig { sources, flags }) => {
                self.option("--source", sources);
                let lists = [
                    ("--cflags", &flags.all),
                    ("--native-cflags", &flags.native),
                    ("--wasm-cflags", &flags.wasm),
                ];
                for (flag, list) in lists {
                    self.option(flag, (!list.is_empty()).then(|| quoted(list)));
                }
                self.option("--portable-cflags", flags.portable.as_deref().map(quoted));
            }
            Some(Recipe::Cargo(recipe)) => {
                self.option("--cargo", [&recipe.path]);
                self.option("--package", &recipe.package);
                self.option("--bin", &recipe.bin);
                self.option("--example", &recipe.example);
                self.option("--bench", &recipe.bench);
                self.option("--profile", &recipe.profile);
                self.0.extend(recipe.feature_flags());
            }
            Some(Recipe::Command { .. }) | None => {}
        }
        for build in builds {
            match &build.origin {
                Origin::Module { path } => self.option("--build", [format!("{}={path}", build.name)]),
                Origin::Revision { commit, .. } => self.option("--against", [commit]),
                Origin::WorkingTree => {}
            }
        }
        self.option("--fail-if-slower", fail_if_slower.map(analysis::given_percent));
        self.switch("--allow-removed", *allow_removed);
        self.option("--exit-status", typed.map(|program| program.exit_status).filter(|&status| status != 0));
        let inputs = typed.map(|program| program.inputs.clone()).unwrap_or_default();
        // A page is made to be shared, and a value may be a secret.
        self.option("--env", inputs.environment.iter().map(|(name, _)| name));
        self.option("--dir", &inputs.folders);
        self.option("--stdin", &inputs.stdin);
        self.option("--train-args", inputs.training.arguments.as_deref().map(quoted));
        self.option("--train-stdin", &inputs.training.stdin);
        self.switch("--no-verify", !limits.verify);
        let (timeout, limit) = (limits.timeout_seconds, limits.memory_limit_bytes);
        self.option("--timeout", (timeout != DEFAULT_LIMITS.timeout_seconds).then(|| milliseconds(timeout)));
        self.option(
            "--memory-limit",
            (limit != DEFAULT_LIMITS.memory_limit_bytes).then(|| format!("{limit}B")),
        );
        self.switch("--", !inputs.arguments.is_empty());
        self.0.extend(inputs.arguments.iter().cloned());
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

pub(super) fn quoted(arguments: &[String]) -> String {
    // shlex would quote a list of hosts for its commas, which no shell minds.
    let is_plain = |argument: &str| {
        !argument.is_empty() && argument.chars().all(|c| c.is_ascii_alphanumeric() || "-_./,@%+".contains(c))
    };
    let quoter = shlex::Quoter::new().allow_nul(true);
    let arguments = arguments.iter().map(|argument| {
        if is_plain(argument) { argument.into() } else { quoter.quote(argument).unwrap_or_default() }
    });
    arguments.collect::<Vec<_>>().join(" ")
}

fn milliseconds(seconds: f64) -> String {
    format!("{:.0}ms", seconds * 1e3)
}

/// The rest of a stored path is the measuring machine's own.
fn last_name(path: &str) -> String {
    Path::new(path).file_name().map_or(".".into(), |name| name.to_string_lossy().into_owned())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::{
        cli::{Cli, Verb},
        verbs::bench::request,
    };

    fn request_of(line: &str) -> Request {
        let Verb::Bench(args) = Cli::parse_from(shlex::split(line).unwrap()).verb else { panic!("{line}") };
        let request = request::of(&args.plan, &args.programs, &args.library).unwrap();
        Request { seed: 0, ..request }
    }

    #[test]
    fn the_command_asks_for_the_same_run() {
        for flags in [
            "",
            "--quick --workload primitives --precision 0.7% --time-budget 90s --shard 2/3 --raise-wide",
            "--protocol article --iterations 5 --hosts all@2026 --cases 'aead_*,sign' --max-memory 1024",
            "--config wasmgap.toml --sodium-src tree --processes 4 --variants all",
            "--source a.c 'b c.c' -I 'my headers' -D A=1 --cflags '-O1 -w' --timeout 1500ms -- -x '$(ls)' ''",
            "--source a.c a.S --native-cflags '-DA -w' --wasm-cflags -DB --portable-cflags ''",
            "--go ./cmd/app --wasm-opt='-Oz --converge'",
            "--module a.wasm --setup 'p = \"x\"' --invoke 'f(p)' --invoke 'g()' --allocator h --import a.b=ignore",
            "--cargo 'my app' -p core --bench parse -F 'a b' -F c --no-default-features --release",
            "--build a=a.wasm --build 'b=b=2 .wasm' --native a --fail-if-slower 1.5% --allow-removed --exit-status 3",
            "--module=-a.wasm --native a --dir 'x::/y' --stdin in --no-verify --memory-limit 1GiB --env PATH --quick",
        ] {
            let request = request_of(&format!("wasmgap bench {flags}"));
            assert_eq!(request_of(&of_verb("wasmgap bench", &request)), request);
        }
    }

    #[test]
    fn the_command_keeps_a_variable_s_value_to_itself() {
        let request = request_of("wasmgap bench --module a.wasm --env TOKEN=secret");
        assert!(of_verb("wasmgap bench", &request).ends_with("--module a.wasm --env TOKEN"));
    }
}
