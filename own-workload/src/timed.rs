//! A user's module, checked and made to time itself.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use harness::{
    Program, Target, module_facts,
    workload::{Built, Instrumented, Rewrite},
};
use toolbox::{Cache, Key, progress};
use wasm_artifacts::rewrite::timer;

/// Fails, with the remedy, unless every host can be given this module.
pub(crate) fn instrumented(module: &[u8]) -> Result<Vec<u8>> {
    timer::check(module)?;
    timer::instrument(module)
}

pub(crate) fn program(name: &str, module: &[u8], target: Target, cache: &Cache) -> Result<Built> {
    let built = with_rewrite(name, module, "timer", Arc::new(instrumented), target, cache)?;
    Ok(Built { needs_absolute_grants: is_go(module), ..built })
}

/// The program that `rewrite` makes of a module.
pub(crate) fn with_rewrite(
    name: &str,
    module: &[u8],
    label: &str,
    rewrite: Rewrite,
    target: Target,
    cache: &Cache,
) -> Result<Built> {
    let path = stored(name, "module.wasm", &rewrite(module)?, cache)?;
    let program =
        Program { rewrites: vec![label.to_owned()], ..Program::new(name.to_owned(), target, path)? };
    Ok(Built {
        module: Some(module_facts::of(module)?),
        instrumented: Some(Instrumented { original: module.into(), again: rewrite }),
        ..program.into()
    })
}

/// Go's runtime keeps its functions' names among its data, so this one is there even in a stripped module.
fn is_go(module: &[u8]) -> bool {
    const NAME: &[u8] = b"runtime.goexit";
    module.windows(NAME.len()).any(|bytes| bytes == NAME)
}

/// A copy in the cache, which no later build of the user's can change under a run.
pub(crate) fn stored(name: &str, file: &str, contents: &[u8], cache: &Cache) -> Result<PathBuf> {
    let write = |folder: &Path| Ok(fs::write(folder.join(file), contents)?);
    let inputs = Key::default().with(file).with(contents);
    Ok(progress::muted(|| cache.build("program", name, &inputs, write))?.join(file))
}
