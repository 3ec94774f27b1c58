//! The keys of an entry that names a Cargo package.

use std::path::Path;

use run_format::CargoRecipe;
use toml::Spanned;
use toolbox::config_file::Mistake;

use super::Table;

impl Table {
    /// `None` for an entry of another kind.
    pub(super) fn cargo_recipe(
        &self,
        name: &Spanned<String>,
        folder: &Path,
    ) -> Result<Option<CargoRecipe>, Mistake> {
        let recipe = CargoRecipe {
            path: String::new(),
            package: self.package.clone(),
            bin: self.bin.clone(),
            example: self.example.clone(),
            bench: self.bench.clone(),
            features: self.features.iter().flat_map(|features| features.0.clone()).collect(),
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            profile: self.profile.clone(),
        };
        let Some(path) = &self.cargo else {
            let mistake = "this entry has Cargo's keys, so it needs `cargo`, the package's folder";
            return if recipe == CargoRecipe::default() {
                Ok(None)
            } else {
                Err((name.span(), mistake.into()))
            };
        };
        let has_flags =
            [&self.flags, &self.native_flags, &self.wasm_flags].iter().any(|flags| !flags.0.is_empty());
        let mistake = if self.sources.is_some()
            || self.build.is_some()
            || self.folder.is_some()
            || self.output.is_some()
        {
            "`cargo` does not go with `sources`, `build`, `folder` or `output`".to_owned()
        } else if has_flags || self.portable_flags.is_some() {
            "`cargo` does not go with a C compiler's flags; put `rustflags` in .cargo/config.toml".to_owned()
        } else if [&self.bin, &self.example, &self.bench].into_iter().flatten().count() > 1 {
            "give only one of `bin`, `example` and `bench`".to_owned()
        } else if !folder.join(path.get_ref()).exists() {
            format!("there is no package {:?}; paths start from this file's folder", path.get_ref())
        } else {
            return Ok(Some(CargoRecipe { path: path.get_ref().clone(), ..recipe }));
        };
        Err((path.span(), mistake))
    }
}
