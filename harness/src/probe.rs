//! Finding out by experiment which features a host has, and whether it keeps its traps.

use std::{fs, time::Duration};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use toolbox::{Cache, Key, progress};
use wasm_artifacts::{Feature, Variant, probe};

use crate::{Host, Prepared, Program, Target, host::one_line, process::run_to_end};

const TIMEOUT: Duration = Duration::from_secs(30);

/// What a probe showed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", content = "detail", rename_all = "kebab-case")]
pub enum Support {
    Yes,
    WithFlags(Vec<String>),
    /// Only once the module has been rewritten, in these ways.
    AfterRewrites(Vec<String>),
    /// With the engine's own words.
    No(String),
}

/// Whether there is a probe for this feature.
pub fn exists_for(feature: Feature) -> bool {
    probe::module(Some(feature)).is_some()
}

/// A tiny program that computes its exit status with the feature, or with none.
pub fn program(feature: Option<Feature>, cache: &Cache) -> Result<Program> {
    let name = format!("the {} probe", feature.map_or("mvp", Feature::name));
    let module = probe::module(feature).with_context(|| format!("{name} does not exist"))?;
    stored(name, &module, cache)
}

/// Whether the host traps on an out-of-bounds load whose result is unused, as the specification requires.
#[doc(hidden)]
pub fn traps_on_unused_load(host: &dyn Host, cache: &Cache) -> Result<bool> {
    const LAST_WORD: i32 = 65536 - 4;
    const FAR_OUTSIDE: i32 = 1 << 30;
    let prepare = |address| {
        let program = stored("the probe of an unused load".to_owned(), &probe::unused_load(address), cache)?;
        progress::muted(|| host.prepare(&program, cache))
    };
    // Engines report a trap in many ways. If only the address differs, any early ending is one.
    run(prepare(LAST_WORD)).map_err(|complaint| anyhow!("it fails even within bounds: {complaint}"))?;
    let finished =
        run_to_end(&prepare(FAR_OUTSIDE)?.launch, TIMEOUT).map_err(|failure| anyhow!(failure.reason))?;
    Ok(finished.status.code() != Some(probe::EXIT_STATUS))
}

fn stored(name: String, module: &[u8], cache: &Cache) -> Result<Program> {
    let write = |folder: &std::path::Path| Ok(fs::write(folder.join("probe.wasm"), module)?);
    let folder = progress::muted(|| cache.build("probe", &name, &Key::default().with(module), write))?;
    Program::new(name, Target::Wasm(Variant::Baseline), folder.join("probe.wasm"))
}

/// Runs a prepared probe. The error quotes the engine.
pub fn run(prepared: Result<Prepared>) -> Result<(), String> {
    let prepared = prepared.map_err(|error| {
        // A failed tool's words come after the line with its exit status.
        let cause = error.root_cause().to_string();
        quote(
            cause
                .split_once(":\n")
                .map(|(_, words)| words)
                .filter(|words| !words.is_empty())
                .unwrap_or(&cause),
        )
    })?;
    let finished = run_to_end(&prepared.launch, TIMEOUT).map_err(|failure| failure.reason)?;
    match (finished.status.code(), quote(&(finished.stderr + &finished.stdout))) {
        (Some(probe::EXIT_STATUS), _) => Ok(()),
        (_, words) if words.is_empty() => {
            Err(format!("the probe gave the wrong result ({})", finished.status))
        }
        (_, words) => Err(words),
    }
}

/// Without what would only bury the message: a banner before it, a logger's times, and this machine's folders.
fn quote(words: &str) -> String {
    let logged = words.split_once("[error] ").and_then(|(_, rest)| rest.lines().next());
    let words = logged.unwrap_or(&words[words.find("\nError:").unwrap_or(0)..]);
    let shorten = |word| match str::rsplit_once(word, '/') {
        Some((folder, file)) if folder.trim_start_matches(['"', '\'', '`', '(']).starts_with('/') => file,
        _ => word,
    };
    one_line(&words.split_whitespace().map(shorten).collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use super::quote;

    #[test]
    fn a_quote_is_the_message_alone() {
        assert_eq!(quote("Create a compiler with:\n  opt level: 3\nError: bad type.\n"), "Error: bad type.");
        assert_eq!(
            quote("[12:01] [error] illegal opcode\n[12:01] [error]   At offset 7\n"),
            "illegal opcode"
        );
        assert_eq!(quote("Error: in /a/b.wasm\nCaused by: x"), "Error: in b.wasm Caused by: x");
    }
}
