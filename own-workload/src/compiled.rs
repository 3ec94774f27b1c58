//! What the builders that compile C share: Zig's flags, and turning its output into a program.

mod additions;
mod libraries;
mod log;

use std::{
    collections::BTreeMap,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
};

use anyhow::{Context, Result, ensure};
use harness::{Program, Target, workload::Built};
use run_format::CompilerFlags;
use toolbox::{Cache, Zig};
use wasm_artifacts::{Feature, FeatureSet, Level, Variant, required_features};

use crate::timed;
pub(crate) use additions::Additions;
pub(crate) use log::with_log;

/// What makes Zig compile well for the target.
pub(crate) fn target_flags(target: Target, is_cpp: bool) -> Vec<String> {
    let mut flags = vec!["-O3".to_owned(), "-g0".to_owned()];
    match target.variant() {
        Some(variant) => flags.extend(["--target=wasm32-wasi".to_owned(), format!("-mcpu={variant}")]),
        // Zig keeps a frame pointer by default, which would cost the baseline a register.
        None => flags.extend(["-march=native", "-fomit-frame-pointer"].map(str::to_owned)),
    }
    // Zig's C++ library for WASI has no exceptions. A program that needs them gets another, as an addition.
    flags.extend((is_cpp && !target.is_native()).then(|| "-fno-exceptions".to_owned()));
    flags
}

/// These go last, so that they prevail.
pub(crate) fn user_flags(flags: &CompilerFlags, target: Target) -> Vec<String> {
    let own = match target {
        Target::Native => &flags.native,
        Target::NativePortable => flags.portable.as_deref().unwrap_or_default(),
        Target::Wasm(_) | Target::Given => &flags.wasm,
    };
    [&flags.all, own].concat()
}

/// Each flag with the builds that it is for, so that moving it to other builds counts as a change.
pub(crate) fn settings(flags: &CompilerFlags) -> Vec<String> {
    let labelled =
        |label: &str, flags: &[String]| Vec::from_iter(flags.iter().map(|flag| format!("{label}{flag}")));
    let portable = labelled("portable: ", flags.portable.as_deref().unwrap_or_default());
    [labelled("", &flags.all), labelled("native: ", &flags.native), labelled("wasm: ", &flags.wasm), portable]
        .concat()
}

/// The compiler's output, checked and kept in the cache. `how` is what its row shows as its flags.
pub(crate) fn program_with(
    name: &str,
    built: &[u8],
    target: Target,
    how: String,
    additions: &Additions,
    zig: &Zig,
    cache: &Cache,
) -> Result<Built> {
    let mut made = match target.variant() {
        Some(variant) => {
            let mut made =
                timed::program(name, built, target, cache).with_context(|| format!("cannot bench {name}"))?;
            made.program.notes.extend(additions.notes().chain(unused_features(built, variant, additions)?));
            made
        }
        None => {
            let path = timed::stored(name, "program", built, cache)?;
            fs::set_permissions(&path, Permissions::from_mode(0o755))?;
            Program::new(name.to_owned(), target, path)?.into()
        }
    };
    made.program.flags = vec![how];
    made.program.tools = BTreeMap::from([("zig".to_owned(), zig.version())]);
    Ok(made)
}

/// A note if the compiler did not use all that the variant adds to Lime1.
fn unused_features(module: &[u8], variant: Variant, additions: &Additions) -> Result<Option<String>> {
    let used = required_features(module)?.with_implied();
    let allowed = match additions.use_exception_handling() {
        true => variant.features().iter().chain([Feature::ExceptionHandling]).collect(),
        false => variant.features(),
    };
    let excess = used.difference(allowed.with_implied());
    let names = |features: FeatureSet, joint| {
        features.iter().map(|feature| feature.name()).collect::<Vec<_>>().join(joint)
    };
    ensure!(
        excess.is_empty(),
        "the {variant} module needs {}, so its row would be mislabelled; take that out of the flags, or bench \
         your own build with --module",
        names(excess, " and ")
    );
    let unused = variant.features().difference(Level::Lime1.features()).difference(used);
    Ok((!unused.is_empty()).then(|| {
        format!(
            "The module uses no {}: allowing that made no difference to its features.",
            names(unused, " and no ")
        )
    }))
}
