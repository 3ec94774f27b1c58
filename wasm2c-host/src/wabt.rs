//! An installed WABT: the translator, and the sources of its runtime.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::Result;
use harness::{Identity, Launch};
use toolbox::{Cache, pinned};

pub(crate) struct Wabt {
    folder: PathBuf,
}

impl Wabt {
    pub(crate) fn install(cache: &Cache) -> Result<Self> {
        Ok(Self { folder: pinned::wabt().install(cache)? })
    }

    /// The version is the package's: wasm2c 1.0.40 calls itself 1.0.39.
    pub(crate) fn identity(&self) -> Result<Identity> {
        let version = pinned::wabt().version;
        let hash = toolbox::sha256_of_file(&self.folder.join("bin/wasm2c"))?;
        let tools = BTreeMap::from([
            ("wasm2c".to_owned(), format!("{version} sha256:{hash}")),
            ("simde".to_owned(), pinned::simde().version),
        ]);
        Ok(Identity { version: Some(version), tools })
    }

    /// Writes `module.c` and `module.h` beside `module.wasm`.
    pub(crate) fn translate(&self, folder: &Path) -> Result<()> {
        let arguments = ["module.wasm", "--module-name=guest", "--enable-extended-const", "-o", "module.c"];
        let mut command = Launch::new(self.folder.join("bin/wasm2c")).args(arguments).command();
        command.current_dir(folder);
        toolbox::run(command).map(drop)
    }

    pub(crate) fn include_folders(&self) -> [PathBuf; 2] {
        [self.folder.join("include"), self.folder.join("share/wabt/wasm2c")]
    }

    pub(crate) fn runtime_sources(&self) -> [PathBuf; 2] {
        ["wasm-rt-impl.c", "wasm-rt-mem-impl.c"].map(|name| self.folder.join("share/wabt/wasm2c").join(name))
    }
}
