//! The flags of `bench` that call a library module's exports.

use clap::Args;

#[derive(Debug, Args)]
#[command(next_help_heading = "Library modules")]
pub(crate) struct Library {
    /// Time calls of the exports of --module or --build, such as 'f(1, 2)' or 'hash(@input.bin)'. Each --invoke is
    /// a case.
    #[arg(long, value_name = "CALLS", requires = "prebuilt")]
    #[arg(conflicts_with_all = ["native", "env", "dir", "stdin", "arguments"])]
    #[arg(conflicts_with_all = ["timeout", "memory_limit", "schedule", "turn"])]
    pub(crate) invoke: Vec<String>,
    /// Calls to make once, untimed. Variables keep their results, as in 'out = malloc(32)'.
    #[arg(long, value_name = "CALLS", requires = "invoke")]
    pub(crate) setup: Vec<String>,
    /// The export that gives room for a text or a file, or `memory.grow` [default: malloc, or its like].
    #[arg(long, value_name = "EXPORT", requires = "invoke")]
    pub(crate) allocator: Option<String>,
    /// What an import really is, such as a.b=emscripten_resize_heap; or `ignore`, to make it do nothing.
    #[arg(long, value_name = "MODULE.NAME=FUNCTION", value_parser = import, requires = "invoke")]
    pub(crate) import: Vec<(String, String)>,
}

fn import(text: &str) -> Result<(String, String), &'static str> {
    let (import, function) =
        text.rsplit_once('=').ok_or("write MODULE.NAME=FUNCTION, such as env.log=ignore")?;
    Ok((import.trim().to_owned(), function.trim().to_owned()))
}
