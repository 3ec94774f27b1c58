//! A module in the form that wasm2c can take.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use harness::Refusal;
use wasm_artifacts::{Feature, FeatureSet, Import, imports, required_features, rewrite};

pub(crate) const WASI_SOURCE: &str = include_str!("../runtime/wasi.c");

pub(crate) struct Guest {
    pub(crate) module: Vec<u8>,
    pub(crate) has_wide_imports: bool,
    pub(crate) features: FeatureSet,
    /// How many modules it imports from.
    pub(crate) import_modules: usize,
}

impl Guest {
    pub(crate) fn new(mut module: Vec<u8>) -> Result<Self> {
        let features = required_features(&module)?.with_implied();
        if let Some(import) = imports(&module)?.iter().find(|import| !is_provided(import)) {
            bail!(Refusal::Unsupported(format!("the in-tree WASI lacks {}.{}", import.module, import.name)));
        }
        if features.contains(Feature::Atomics) {
            bail!(Refusal::Unsupported("the in-tree WASI has no threads or shared memory".to_owned()));
        }
        let has_wide_imports = features.contains(Feature::WideArithmetic);
        if has_wide_imports {
            module = rewrite::wide_to_imports(&module, "wide")?;
        }
        let import_modules =
            imports(&module)?.into_iter().map(|import| import.module).collect::<BTreeSet<_>>().len();
        Ok(Self { module, has_wide_imports, features, import_modules })
    }
}

fn is_provided(import: &Import) -> bool {
    import.is_function
        && import.module == "wasi_snapshot_preview1"
        && WASI_SOURCE.contains(&format!(" WASI({},", import.name))
}
