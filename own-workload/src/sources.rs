//! One program's C or C++ files, built with Zig for native and for each variant.

use std::{
    collections::BTreeMap,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use analysis::run::{self, Programs};
use anyhow::{Context, Result, ensure};
use harness::{Case, Order, Program, Target, Workload};
use toolbox::{Cache, Zig, progress};
use wasm_artifacts::{FeatureSet, Level, Variant, required_features};

use crate::{located, script, timed};

const CPP_EXTENSIONS: [&str; 4] = ["cc", "cpp", "cxx", "C"];

pub(crate) struct Sources {
    description: run::Workload,
    cases: [Case; 1],
    programs: Programs,
    is_cpp: bool,
}

impl Sources {
    pub(crate) fn open(programs: &Programs) -> Result<Self> {
        let (mut hashes, mut is_cpp) = (Vec::new(), false);
        for typed in &programs.sources {
            let file = located(programs, typed);
            ensure!(
                file.is_file(),
                "there is no file {typed:?}; --source takes the C or C++ files of one program"
            );
            let extension = file.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
            ensure!(
                extension == "c" || CPP_EXTENSIONS.contains(&extension),
                "{typed:?} is not a .c or .cpp file; give a module with --module, and a folder of headers with -I"
            );
            is_cpp |= extension != "c";
            hashes.push(toolbox::sha256_of_file(&file)?);
        }
        let first = located(programs, &programs.sources[0]);
        let name = first.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let cases = [Case { name: name.clone(), script: script::of(&first, programs)?, ..Case::default() }];
        let description = script::describe(name, &hashes, &cases, programs)?;
        Ok(Self { description, cases, programs: programs.clone(), is_cpp })
    }

    /// Zig's own cache knows which headers a file read, so Zig is asked every time.
    fn compile(&self, zig: &Zig, flags: &[String]) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder; check TMPDIR")?;
        // From the user's folder, so that __FILE__ does not depend on where that is.
        let mut command = zig.command(self.driver(), Path::new(&self.programs.working_folder));
        command.args(self.programs.sources.iter().map(|typed| match typed.starts_with(['-', '@']) {
            true => format!("./{typed}"),
            false => typed.clone(),
        }));
        command.args(flags).arg("-o").arg(folder.path().join("program"));
        toolbox::run(command)?;
        fs::read(folder.path().join("program"))
            .context("it made no program; take -c, -E or -S out of --cflags")
    }

    fn driver(&self) -> &'static str {
        if self.is_cpp { "c++" } else { "cc" }
    }

    /// The user's come last, so that they prevail.
    fn flags(&self, target: Target) -> Vec<String> {
        let mut flags = vec!["-O3".to_owned(), "-g0".to_owned()];
        match target.variant() {
            Some(variant) => flags.extend(["--target=wasm32-wasi".to_owned(), format!("-mcpu={variant}")]),
            // Zig keeps a frame pointer by default, which would cost the baseline a register.
            None => flags.extend(["-march=native", "-fomit-frame-pointer"].map(str::to_owned)),
        }
        // The C++ library for WASI has no exceptions.
        flags.extend((self.is_cpp && !target.is_native()).then(|| "-fno-exceptions".to_owned()));
        [flags, self.programs.compiler_flags.clone()].concat()
    }
}

impl Workload for Sources {
    fn describe(&self) -> run::Workload {
        self.description.clone()
    }

    fn cases(&self) -> &[Case] {
        &self.cases
    }

    fn build(&self, order: &Order, cache: &Cache) -> Result<Vec<Program>> {
        let (zig, flags, target) = (Zig::install(cache)?, self.flags(order.target), order.target);
        let name = format!("{} ({})", self.cases[0].name, target.name());
        let built = progress::step(&format!("compiling {name}"), || self.compile(&zig, &flags))
            .with_context(|| format!("cannot compile {name}; -I, -D and --cflags pass flags to Zig"))?;
        let program = match target.variant() {
            Some(variant) => {
                let program = timed::program(&name, &built, target, cache)
                    .with_context(|| format!("cannot bench {name}"))?;
                Program { notes: Vec::from_iter(unused_features(&built, variant)?), ..program }
            }
            None => {
                let path = timed::stored(&name, "program", &built, cache)?;
                fs::set_permissions(&path, Permissions::from_mode(0o755))?;
                Program::new(name, target, path)?
            }
        };
        Ok(vec![Program {
            flags: vec![format!("zig {} {}", self.driver(), flags.join(" "))],
            tools: BTreeMap::from([("zig".to_owned(), zig.version())]),
            ..program
        }])
    }
}

/// A note if the compiler did not use all that the variant adds to Lime1.
fn unused_features(module: &[u8], variant: Variant) -> Result<Option<String>> {
    let used = required_features(module)?.with_implied();
    let excess = used.difference(variant.features().with_implied());
    let names = |features: FeatureSet, joint| {
        features.iter().map(|feature| feature.name()).collect::<Vec<_>>().join(joint)
    };
    ensure!(
        excess.is_empty(),
        "the {variant} module needs {}, so its row would be mislabelled; take that out of --cflags, or bench \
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
