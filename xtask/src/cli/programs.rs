//! The flags of `bench` that name the user's own programs.

use std::time::Duration;

use clap::{ArgGroup, Args, ValueEnum};
use run_format::Limits;

use super::values::{Arguments, arguments, named_module, percentage, positive_duration, size, variable};

pub(crate) const DEFAULT_LIMITS: Limits =
    Limits { verify: true, timeout_seconds: 60.0, memory_limit_bytes: 2_000_000_000 };

#[derive(Debug, Args)]
#[command(
    next_help_heading = "Your own programs",
    group = ArgGroup::new("own").conflicts_with_all(["sodium_src", "protocol", "iterations", "workload"]),
    group = ArgGroup::new("prebuilt").args(["module", "build"]),
    group = ArgGroup::new("builds").args(["build", "against"])
)]
pub(crate) struct Programs {
    /// Programs of wasmgap.toml, each a [programs.NAME] table, or `all`. Several make a suite.
    #[arg(long, value_name = "NAME,..", num_args = 1.., value_delimiter = ',', group = "own")]
    #[arg(conflicts_with_all = ["native", "include", "define", "cflags", "env", "dir", "stdin", "arguments"])]
    pub(crate) program: Vec<String>,
    /// WASI preview 1 command modules, or folders of them, to measure instead of libsodium.
    #[arg(long, value_name = "M.wasm", num_args = 1.., group = "own", conflicts_with = "variants")]
    pub(crate) module: Vec<String>,
    /// A build of one module, under a name. Give several: each later one is compared with the first.
    #[arg(long, value_name = "NAME=M.wasm", num_args = 1.., value_parser = named_module, group = "own")]
    #[arg(conflicts_with_all = ["variants", "include", "define", "cflags"])]
    pub(crate) build: Vec<(String, String)>,
    /// Also build --source, --cargo, --go or --program as it was at this git revision, and compare `head` with that `base`.
    #[arg(long, value_name = "REV", requires = "own", conflicts_with = "module")]
    pub(crate) against: Option<String>,
    /// Exit with 0 only if every case of each later build is shown to be within this of the first, on every host.
    /// Exit with 1 if one is slower than that or no longer works, and with 2 if --time-budget does not settle it.
    #[arg(long, value_name = "PERCENT", value_parser = percentage, requires = "builds")]
    pub(crate) fail_if_slower: Option<f64>,
    /// Let the gate pass although a later build lacks some of the first one's benchmarks.
    #[arg(long, requires = "fail_if_slower")]
    pub(crate) allow_removed: bool,
    /// Each module's native baseline, or one folder of them; builds share one. Without it, rows are relative
    /// to the fastest.
    #[arg(long, value_name = "EXE", num_args = 1.., requires = "prebuilt", conflicts_with = "source")]
    pub(crate) native: Vec<String>,
    /// The C or C++ files of one program, to build for native and for each variant. Only native gets .S files.
    #[arg(long, value_name = "FILE.c", num_args = 1.., group = "own")]
    pub(crate) source: Vec<String>,
    /// A Go main package's folder, or one .go file, to build for native and for wasip1.
    #[arg(long, value_name = "PATH", group = "own")]
    #[arg(conflicts_with_all = ["native", "include", "define", "cflags"])]
    pub(crate) go: Option<String>,
    /// A folder of headers.
    #[arg(short = 'I', long, value_name = "DIR", requires = "source", conflicts_with = "module")]
    pub(crate) include: Vec<String>,
    /// A macro.
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]", requires = "source", conflicts_with = "module")]
    pub(crate) define: Vec<String>,
    /// More flags for every build, split as a shell would.
    #[arg(long, value_name = "FLAGS", value_parser = arguments, allow_hyphen_values = true)]
    #[arg(requires = "source", conflicts_with = "module")]
    pub(crate) cflags: Vec<Arguments>,
    /// More flags for the native build alone.
    #[arg(long, value_name = "FLAGS", value_parser = arguments, allow_hyphen_values = true)]
    #[arg(requires = "source", conflicts_with_all = ["module", "build", "program"])]
    pub(crate) native_cflags: Vec<Arguments>,
    /// More flags for the WebAssembly builds alone.
    #[arg(long, value_name = "FLAGS", value_parser = arguments, allow_hyphen_values = true)]
    #[arg(requires = "source", conflicts_with_all = ["module", "build", "program"])]
    pub(crate) wasm_cflags: Vec<Arguments>,
    /// Adds the host native-portable: a native build without the .S files, and with these flags, which turn
    /// off the program's assembly and intrinsics.
    #[arg(long, value_name = "FLAGS", value_parser = arguments, allow_hyphen_values = true)]
    #[arg(requires = "source", conflicts_with_all = ["module", "build", "program"])]
    pub(crate) portable_cflags: Vec<Arguments>,
    /// A variable for the program, which gets no others. NAME alone passes on your own value.
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable, requires = "own")]
    pub(crate) env: Vec<(String, String)>,
    /// A folder that the program may read and write, as DIR or as NAME. Each run gets a fresh copy.
    #[arg(long, value_name = "DIR[::NAME]", requires = "own")]
    pub(crate) dir: Vec<String>,
    /// The program's standard input [default: empty].
    #[arg(long, value_name = "FILE", requires = "own")]
    pub(crate) stdin: Option<String>,
    /// The arguments of the run that trained hosts learn from, split as a shell would [default: the measured ones].
    #[arg(long, value_name = "ARGS", value_parser = arguments, allow_hyphen_values = true)]
    #[arg(requires = "own", conflicts_with = "program")]
    pub(crate) train_args: Option<Arguments>,
    /// The standard input of that run [default: the measured one].
    #[arg(long, value_name = "FILE", requires = "own", conflicts_with = "program")]
    pub(crate) train_stdin: Option<String>,
    /// Do not check outputs and exit statuses, for a program whose output differs from run to run.
    #[arg(long, requires = "own")]
    pub(crate) no_verify: bool,
    /// The status with which the program ends when all is well [default: 0].
    #[arg(long, value_name = "N", requires = "own", conflicts_with_all = ["program", "invoke", "bench"])]
    pub(crate) exit_status: Option<u8>,
    /// The longest that one run may take [default: 60s].
    #[arg(long, value_name = "TIME", value_parser = positive_duration, requires = "own")]
    pub(crate) timeout: Option<Duration>,
    /// The most memory that one run may hold, its engine's included [default: 2GB].
    #[arg(long, value_name = "SIZE", value_parser = size, requires = "own")]
    pub(crate) memory_limit: Option<u64>,
    /// How the rows share the machine [default: interleaved where that is fair].
    #[arg(long, value_enum)]
    pub(crate) schedule: Option<Schedule>,
    /// Interleave in turns of this length, from 1ms to 1s.
    #[arg(long, value_name = "TIME", value_parser = turn, conflicts_with = "schedule")]
    pub(crate) turn: Option<Duration>,
    /// The program's arguments.
    #[arg(last = true, value_name = "ARGS", requires = "own")]
    pub(crate) arguments: Vec<String>,
    #[command(flatten)]
    pub(crate) cargo: super::cargo::Cargo,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum Schedule {
    /// All rows at once on one core, in short turns.
    Interleaved,
    /// One row after another, each on every core.
    Sequential,
}

fn turn(text: &str) -> Result<Duration, String> {
    let allowed = Duration::from_millis(1)..=Duration::from_secs(1);
    Some(positive_duration(text)?)
        .filter(|length| allowed.contains(length))
        .ok_or_else(|| "a turn lasts from 1ms to 1s".to_owned())
}
