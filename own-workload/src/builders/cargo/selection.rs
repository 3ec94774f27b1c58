//! Which target of which package the user means.

use std::path::PathBuf;

use anyhow::{Result, bail};
use cargo_metadata::{Metadata, Package, Target};
use run_format::CargoRecipe;

pub(super) struct Selection {
    /// The target's name.
    pub(super) name: String,
    target: Target,
    package: String,
    /// The package's folder, in the mirror.
    pub(super) folder: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Bin,
    Example,
    Bench,
}

impl Kind {
    fn flag(self) -> &'static str {
        match self {
            Self::Bin => "--bin",
            Self::Example => "--example",
            Self::Bench => "--bench",
        }
    }

    fn has(self, target: &Target) -> bool {
        match self {
            Self::Bin => target.is_bin(),
            Self::Example => target.is_example(),
            Self::Bench => target.is_bench(),
        }
    }
}

/// Chooses as `cargo run` does. An error lists what there is to choose from.
pub(super) fn select(workspace: &Metadata, recipe: &CargoRecipe) -> Result<Selection> {
    let members = workspace.workspace_packages();
    let packages = match &recipe.package {
        Some(name) => match members.iter().find(|package| package.name.as_str() == name) {
            Some(package) => vec![*package],
            None => {
                let names = Vec::from_iter(members.iter().map(|package| package.name.as_str()));
                bail!("the workspace has no package {name:?}; its packages are {}", names.join(", "))
            }
        },
        None => workspace.workspace_default_packages(),
    };
    let (kind, name) = match (&recipe.example, &recipe.bench) {
        (Some(name), _) => (Kind::Example, Some(name)),
        (_, Some(name)) => (Kind::Bench, Some(name)),
        _ => (Kind::Bin, recipe.bin.as_ref()),
    };
    let matching = |is_meant: &dyn Fn(&Package, &Target) -> bool| {
        let all =
            packages.iter().flat_map(|&package| package.targets.iter().map(move |target| (package, target)));
        Vec::from_iter(all.filter(|(package, target)| is_meant(package, target)))
    };
    let mut found = matching(&|package, target| {
        kind.has(target) && name.or(package.default_run.as_ref()).is_none_or(|name| *name == target.name)
    });
    if found.is_empty() && kind == Kind::Bench {
        // #[bench] functions may be in the library itself.
        let spelled = name.map(|name| name.replace('-', "_"));
        found = matching(&|_, target| is_library(target) && spelled.as_ref() == Some(&target.name));
    }
    let problem = match (&found[..], name) {
        ([(package, target)], _) => {
            return Ok(Selection {
                name: target.name.clone(),
                target: (*target).clone(),
                package: package.name.to_string(),
                folder: package.manifest_path.with_file_name("").components().collect::<PathBuf>(),
            });
        }
        ([], Some(name)) => format!("nothing matches {} {name:?}", kind.flag()),
        ([], None) => "there is no binary to run".to_owned(),
        (_, Some(name)) => format!("several packages have {} {name:?}", kind.flag()),
        (_, None) => "there are several binaries".to_owned(),
    };
    match &choices(&members)[..] {
        [] => bail!(
            "{problem}; add a binary, an example or a benchmark that calls the library, or if it has #[bench] \
             functions, give --bench its name"
        ),
        choices => bail!("{problem}; choose one of these:\n  {}", choices.join("\n  ")),
    }
}

fn is_library(target: &Target) -> bool {
    target.is_lib() || target.is_rlib() || target.is_cdylib() || target.is_dylib() || target.is_staticlib()
}

fn choices(members: &[&Package]) -> Vec<String> {
    let mut choices = Vec::new();
    for package in members {
        let start = if members.len() > 1 { format!("--package {} ", package.name) } else { String::new() };
        for kind in [Kind::Bin, Kind::Example, Kind::Bench] {
            let targets = package.targets.iter().filter(|target| kind.has(target));
            choices.extend(targets.map(|target| format!("{start}{} {}", kind.flag(), target.name)));
        }
    }
    choices
}

impl Selection {
    pub(super) fn is(&self, target: &Target) -> bool {
        (&target.name, &target.kind) == (&self.target.name, &self.target.kind)
    }

    /// Cargo's subcommand, and its arguments.
    pub(super) fn arguments(&self, recipe: &CargoRecipe) -> Vec<String> {
        let is_bench = recipe.bench.is_some();
        let profile = recipe.profile.as_deref().unwrap_or(if is_bench { "bench" } else { "release" });
        let kind = [Kind::Bin, Kind::Example, Kind::Bench].into_iter().find(|kind| kind.has(&self.target));
        let subcommand: &[&str] = if is_bench { &["bench", "--no-run"] } else { &["build"] };
        let mut arguments = Vec::from_iter(subcommand.iter().map(|&word| word.to_owned()));
        arguments.extend([
            format!("--package={}", self.package),
            kind.map_or("--lib".to_owned(), |kind| format!("{}={}", kind.flag(), self.name)),
            format!("--profile={profile}"),
        ]);
        [arguments, recipe.feature_flags()].concat()
    }
}
