//! The whole command line. Doc comments are the help text.

mod cargo;
mod explain;
mod ffi;
mod library;
mod programs;
mod rewrite;
mod upkeep;
mod values;
mod wasm2c;

use std::{path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand, ValueEnum};
use run_format::Shard;

pub(crate) use explain::Explain;
pub(crate) use ffi::Ffi;
pub(crate) use library::Library;
pub(crate) use programs::{DEFAULT_LIMITS, Programs, Schedule};
pub(crate) use rewrite::Rewrite;
pub(crate) use upkeep::{Cache, CacheAction, Completions, Dist};
pub(crate) use values::variants;
use values::{duration, percentage, positive_percentage, shard};
pub(crate) use wasm2c::Wasm2c;

/// What wasm-opt gets unless the user gives it flags.
pub(crate) const WASM_OPT_LEVEL: &str = "-O3";

/// How far WebAssembly is from native speed: on which runtime, with which features, and why.
///
/// Results go to standard output, progress and warnings to standard error.
///
/// Exit status: 0 done; 1 a check or gate said no, or a row failed; 2 bad usage, bad input, or a gate that cannot decide.
#[derive(Debug, Parser)]
#[command(name = "wasmgap", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) verb: Verb,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Verb {
    Bench(Box<Bench>),
    Explain(Box<Explain>),
    Build(Build),
    Features(Features),
    Engines(Engines),
    Report(Report),
    Compare(Compare),
    Ffi(Ffi),
    Wasm2c(Wasm2c),
    Rewrite(Rewrite),
    Doctor(Doctor),
    Cache(Cache),
    Completions(Completions),
    Dist(Dist),
}

/// Measure libsodium or your own program on native and on WebAssembly runtimes, and rank the slowdowns.
///
/// Tools are installed on first use into the cache, which WASMGAP_CACHE moves.
///
/// Examples:
///   wasmgap bench --quick
///   wasmgap bench --hosts wasmtime --variants all --cases 'aead_*,sign'
///   wasmgap bench --hosts native,native       (shows this machine's noise)
///   wasmgap bench --workload apps             (SQLite, QuickJS, zstd and four more)
///   wasmgap bench --workload primitives       (MB/s and operations a second)
///   wasmgap bench --source app.c -- 1000
///   wasmgap bench --cargo . --bench parse
///   wasmgap bench --module app.wasm --native ./app --dir data -- data/input.txt
///   wasmgap bench --build before=a.wasm --build after=b.wasm --fail-if-slower 2%
///   wasmgap bench --source app.c --against main
///   wasmgap bench --go ./cmd/app --wasm-opt
///   wasmgap bench --module lib.wasm --invoke 'f(1, 2)'
///   wasmgap bench --resume latest
#[derive(Debug, Args)]
#[command(verbatim_doc_comment)]
pub(crate) struct Bench {
    #[command(flatten)]
    pub(crate) plan: Plan,
    /// Go on with an interrupted run. The run knows its own settings, except for the values of --env.
    #[arg(long, value_name = "RUN", group = "own", conflicts_with_all = ["Plan", "Library", "out", "against"])]
    #[arg(conflicts_with_all = ["dir", "stdin", "train_args", "train_stdin", "no_verify", "timeout", "memory_limit", "arguments"])]
    pub(crate) resume: Option<PathBuf>,
    /// The folder for the run [default: a new one under wasmgap-runs/].
    #[arg(long, value_name = "RUN")]
    pub(crate) out: Option<PathBuf>,
    /// Build everything and print how to start each row's worker by hand, instead of measuring.
    #[arg(long)]
    pub(crate) show_commands: bool,
    #[command(flatten)]
    pub(crate) view: View,
    #[command(flatten)]
    pub(crate) programs: Programs,
    #[command(flatten)]
    pub(crate) library: Library,
}

/// What `bench` measures. A stored run keeps all of it.
#[derive(Debug, Args)]
pub(crate) struct Plan {
    /// Run a fixed set of light cases, or your own programs fewer times.
    #[arg(long)]
    pub(crate) quick: bool,
    /// The built-in workload [default: libsodium].
    #[arg(long, value_enum, ignore_case = true)]
    pub(crate) workload: Option<Workload>,
    /// The hosts to run, each name[-mode][@year, version, newest, all or path], or a group:
    /// all, interpreters or browsers, with an optional @year. `engines list` shows them. The native reference runs unasked
    /// [default: native,native-portable,wasmtime,wasm2c,wasm2c-tuned].
    #[arg(long, value_name = "H,..", value_delimiter = ',')]
    pub(crate) hosts: Vec<String>,
    /// baseline, lime1, simd, wide or all [default: baseline,wide].
    #[arg(long, value_name = "V,..", value_delimiter = ',')]
    pub(crate) variants: Vec<String>,
    /// Run only the cases that match a glob, or have this full name. Some that are left out of the mean run if
    /// named in full.
    // A name may hold commas, so the list is split only when the names are known.
    #[arg(long, value_name = "GLOB,..")]
    pub(crate) cases: Vec<String>,
    /// How times are taken [default: paired].
    #[arg(long, value_enum, ignore_case = true)]
    pub(crate) protocol: Option<Protocol>,
    /// Iterations of each executable under --protocol article [default: 3].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub(crate) iterations: Option<u32>,
    /// Make every module declare this maximum memory, in pages of 64 KiB. Node 22 needs 1024.
    #[arg(long, value_name = "PAGES", value_parser = clap::value_parser!(u32).range(1..=65_536))]
    pub(crate) max_memory: Option<u32>,
    /// Give every engine that has wide arithmetic the module of `rewrite --raise-wide`, as wasm2c-tuned takes.
    #[arg(long)]
    pub(crate) raise_wide: bool,
    /// Also measure every module after Binaryen's wasm-opt, as one more build [default: -O3].
    #[arg(long, value_name = "FLAGS", value_parser = values::arguments, conflicts_with = "fail_if_slower")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = WASM_OPT_LEVEL)]
    pub(crate) wasm_opt: Option<values::Arguments>,
    /// The file that names your own programs, builds and runtimes [default: wasmgap.toml, if there is one].
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// The number of passes, each with a fresh process for every row [default: 6, or 5 with --quick; more if they fit in 20 s, or for a program in 46 s; 3 before a gate's own].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(3..=10_000))]
    pub(crate) processes: Option<u32>,
    /// Add passes until every interval is this narrow, such as 1%.
    #[arg(long, value_name = "PERCENT", value_parser = positive_percentage)]
    pub(crate) precision: Option<f64>,
    /// Start no pass that would measure beyond this, such as 90s or 20m; three always run
    /// [default with --precision: 30m].
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub(crate) time_budget: Option<Duration>,
    /// Run part K of the cases, split N ways. `report` merges the parts.
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub(crate) shard: Option<Shard>,
    /// A libsodium source tree to use instead of the pinned one.
    #[arg(long, value_name = "DIR")]
    pub(crate) sodium_src: Option<PathBuf>,
}

/// A built-in workload.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Workload {
    /// libsodium's own tests.
    Libsodium,
    /// The throughput of single primitives, at a few message sizes.
    #[value(alias = "throughput")]
    Primitives,
    /// Real programs: SQLite, QuickJS, zstd, libwebp, Opus, meshoptimizer and tree-sitter.
    Apps,
}

/// How times are taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Protocol {
    /// Short, paired, shuffled slices on warmed workers.
    Paired,
    /// The published study's: libsodium's own executables, unpinned, unwarmed and unverified.
    Article,
}

/// List, install and probe the runtimes.
///
/// Examples:
///   wasmgap engines install all@2026
///   wasmgap engines install wavm --from-release
///   wasmgap engines probe wasmtime@all node bun
#[derive(Debug, Args)]
#[command(verbatim_doc_comment)]
pub(crate) struct Engines {
    #[command(subcommand)]
    pub(crate) action: Option<EnginesAction>,
    /// The file that names your own builds and runtimes [default: wasmgap.toml, if there is one].
    #[arg(long, value_name = "FILE", global = true)]
    pub(crate) config: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t, ignore_case = true, global = true)]
    pub(crate) format: Format,
}

#[derive(Debug, Subcommand)]
pub(crate) enum EnginesAction {
    /// Show every release that --hosts can name, and whether it is installed. This is the default.
    List,
    /// Install runtimes now, long builds included.
    Install {
        /// Hosts or groups, as for `bench --hosts`.
        #[arg(required = true, value_name = "H", value_delimiter = ',')]
        hosts: Vec<String>,
        /// Download the makers' own release archive. From then on, it serves that year.
        #[arg(long)]
        from_release: bool,
    },
    /// Run a small module for each feature, and show which runtime has which.
    Probe {
        #[arg(value_name = "H", value_delimiter = ',', default_value = "all")]
        hosts: Vec<String>,
    },
}

/// Build the workload: DIR/<variant>.wasm, DIR/native and DIR/native-portable.
#[derive(Debug, Args)]
pub(crate) struct Build {
    /// baseline, lime1, simd, wide or all.
    #[arg(long, value_name = "V,..", value_delimiter = ',', default_value = "all")]
    pub(crate) variants: Vec<String>,
    #[arg(long, value_name = "DIR", default_value = "wasmgap-build")]
    pub(crate) out: PathBuf,
    /// A libsodium source tree to use instead of the pinned one.
    #[arg(long, value_name = "DIR")]
    pub(crate) sodium_src: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
}

/// Say what is present, what is missing and how to get it. Installs nothing.
///
/// Exit status: 1 if something that `bench` needs is missing and cannot be installed.
#[derive(Debug, Args)]
pub(crate) struct Doctor {
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
}

/// Show the WebAssembly features that modules really use, and where.
///
/// Examples:
///   wasmgap features app.wasm
///   wasmgap features dist/ --allow lime1+simd128
///   wasmgap features app.wasm --require wide-arithmetic
///
/// Exit status: 0 done; 1 a gate said no; 2 a file could not be read (the others are still reported).
#[derive(Debug, Args)]
#[command(verbatim_doc_comment)]
pub(crate) struct Features {
    /// Modules, components, .wat text or folders of them, up to 2 GiB each; `-` is standard input.
    #[arg(required = true, value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    /// Fail if a module needs more than these levels and features, such as `lime1+simd128`.
    #[arg(long, value_name = "SET")]
    pub(crate) allow: Vec<String>,
    /// Fail if a module does not really use these features.
    #[arg(long, value_name = "FEATURE,..")]
    pub(crate) require: Vec<String>,
    /// List every instruction, not only those beyond the MVP and the most frequent.
    #[arg(long)]
    pub(crate) all_opcodes: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
}

/// Print a stored run again, merge the shards of one, or write runs as a page to share.
#[derive(Debug, Args)]
pub(crate) struct Report {
    /// Write one self-contained page instead of the tables, and each of its charts as an SVG file beside it.
    /// The page takes runs of any kinds together.
    #[arg(long, value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,
    /// Write the profiles of a run of `explain` as a file for speedscope, instead of the tables.
    #[arg(long, value_name = "FILE", conflicts_with = "html")]
    pub(crate) speedscope: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) view: View,
    /// A run folder, or `latest`. Several are merged as shards of one run or, with --study, joined as
    /// parts of one sweep.
    #[arg(required = true, value_name = "RUN")]
    pub(crate) runs: Vec<PathBuf>,
}

/// How a run's report is printed.
#[derive(Debug, Args)]
pub(crate) struct View {
    /// On a terminal, print every table and note instead of one screen. A pipe always gets them.
    #[arg(long)]
    pub(crate) full: bool,
    /// Also show every case's slowdown.
    #[arg(long)]
    pub(crate) per_case: bool,
    /// Also show the published study's tables: baseline by year, best variant, and variants side by side.
    #[arg(long)]
    pub(crate) study: bool,
    /// Show those tables with the article's own figures beside ours.
    #[arg(long)]
    pub(crate) with_article: bool,
    /// Which time ranks the rows of your own programs.
    #[arg(long, value_enum, default_value_t, ignore_case = true, value_name = "TIME")]
    pub(crate) rank_by: RankBy,
    /// Print the whole report in this format [default: table].
    #[arg(long, value_enum, ignore_case = true)]
    pub(crate) format: Option<Format>,
}

impl View {
    pub(crate) fn format(&self) -> Format {
        self.format.unwrap_or_default()
    }
}

/// Which time ranks the rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum RankBy {
    /// The whole process, with the engine's start-up.
    #[default]
    Process,
    /// The module's _start alone, against the native program's whole process.
    Execution,
}

/// Say whether B is faster or slower than A, overall and per case.
///
/// Examples:
///   wasmgap compare runs/main runs/branch --fail-if-slower 5%
///   wasmgap compare 'latest#wasmtime@46.0.1/baseline' 'latest#wasmtime@46.0.1/wide'
#[derive(Debug, Args)]
#[command(verbatim_doc_comment)]
pub(crate) struct Compare {
    /// What to compare against: RUN, RUN#row-id or RUN#build.
    pub(crate) a: String,
    /// What to judge: RUN, RUN#row-id or RUN#build.
    pub(crate) b: String,
    /// Exit with 0 only if every case of B is shown to be within this of A. Exit with 1 if one is slower than that
    /// or no longer works, and with 2 if the runs do not settle it.
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    pub(crate) fail_if_slower: Option<f64>,
    /// Let the gate pass although B lacks some of A's cases or rows.
    #[arg(long, requires = "fail_if_slower")]
    pub(crate) allow_removed: bool,
    /// What to compare. By default slowdowns, in which the machine's drift cancels, unless the two
    /// runs differ in their program or their reference.
    #[arg(long, value_enum, ignore_case = true)]
    pub(crate) basis: Option<Basis>,
    /// Show every case, not only those that changed.
    #[arg(long)]
    pub(crate) per_case: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
}

/// What `compare` sets side by side.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Basis {
    /// Each row's time over its own run's reference.
    Slowdown,
    /// Nanoseconds, which move with the machine's speed.
    Time,
}

/// How results are printed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}
