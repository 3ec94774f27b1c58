//! An executable for the user to keep.

use std::{
    ffi::OsString,
    fs::{self, Permissions},
    io::{self, Write},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{self, Path},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use catalog::Route;
use toolbox::{Cache, ProfileTools, Zig, progress};

use crate::{
    Pipeline, compile,
    cpu::Cpu,
    guest::{Guest, Guidance},
    kept_profile::Subject,
    wabt::Wabt,
};

/// How to make a standalone executable of a module.
#[doc(hidden)]
#[derive(Debug)]
pub struct StandaloneBuild<'a> {
    pub pipeline: Pipeline,
    /// A CPU's name, or `native`.
    pub cpu: Option<&'a str>,
    /// `x86_64` or `aarch64`.
    pub arch: Option<&'a str>,
    pub route: Route,
    pub training: TrainingPlan<'a>,
}

/// Where the build's profile comes from, if it has one.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct TrainingPlan<'a> {
    /// Set if the module is run, with these arguments, to make the profile.
    pub arguments: Option<&'a [OsString]>,
    /// That run's profile is written here. With no run, it is read from here.
    pub file: Option<&'a Path>,
}

impl StandaloneBuild<'_> {
    /// Writes `output` whole or not at all, and returns what its user should know about it.
    pub fn write(&self, module: &Path, output: &Path, cache: &Cache) -> Result<Vec<String>> {
        let name = module.display().to_string();
        let bytes = fs::read(module).with_context(|| format!("cannot read {name}"))?;
        let mut guest = Guest::of_command(&bytes, self.pipeline).with_context(|| name.clone())?;
        let executable = Destination::checked(output, "-o", module)?;
        let TrainingPlan { arguments, file } = self.training;
        if let Some(file) = file {
            let is_output = path::absolute(file)? == path::absolute(output)? || is_same_file(file, output);
            ensure!(!is_output, "-o and --profile name the same file; give each its own");
        }
        let kept =
            file.filter(|_| arguments.is_some()).map(|file| Destination::checked(file, "--profile", module));
        let kept = kept.transpose()?;

        let cpu = Cpu::chosen(self.cpu, self.arch, &Zig::install(cache)?)?;
        ensure!(
            arguments.is_none() || !cpu.is_foreign(),
            "--train runs the executable, which this machine cannot; train on an {} machine, or leave out --train",
            cpu.arch()
        );
        let wabt = Wabt::install(&self.route, cache)?;
        let subject = Subject {
            module: toolbox::sha256(&bytes),
            settings: compile::portable_hash(&guest, &cpu, &wabt),
        };
        if let Some(arguments) = arguments {
            let tools = ProfileTools::install(cache)?;
            guest.guidance = Guidance::Counting(tools.clone());
            let counting = compile::build(&guest, &cpu, &wabt, &format!("training {name}"), cache)?;
            let profile =
                tools.record(|variable, value| train(&counting.path, arguments, variable, value))?;
            kept.map(|kept| kept.replace(&subject.file_with(&profile), 0o666)).transpose()?;
            guest.guidance = Guidance::Profile(profile);
        } else if let Some(file) = file {
            guest.guidance = Guidance::Profile(subject.read(file)?);
        }
        let built = compile::build(&guest, &cpu, &wabt, &name, cache)?;
        executable.replace(&fs::read(&built.path)?, 0o777)?;
        Ok(built.notes)
    }
}

/// The module gets our standard streams, and the grants in our environment, as the finished executable would.
fn train(executable: &Path, arguments: &[OsString], variable: &str, value: &Path) -> Result<()> {
    progress::say("running the module, to train");
    let status = Command::new(executable).args(arguments).env(variable, value).status()?;
    ensure!(
        status.success(),
        "the training run ended with {status}; give it typical work that succeeds, with its arguments after `--` and \
         its folders in WASMGAP_DIR"
    );
    Ok(())
}

/// A file to write, checked now so that a long compile does not fail at its last step.
struct Destination<'a> {
    file: &'a Path,
    /// The flag that named it.
    flag: &'static str,
}

impl<'a> Destination<'a> {
    fn checked(file: &'a Path, flag: &'static str, module: &Path) -> Result<Self> {
        let destination = Self { file, flag };
        let check = || {
            ensure!(!file.as_os_str().as_encoded_bytes().ends_with(b"/"), "it names a folder");
            ensure!(file.is_file() || !file.exists(), "it is not a plain file");
            ensure!(!is_same_file(file, module), "it is the module itself");
            tempfile::tempfile_in(destination.folder()).map_err(|error| io::Error::from(error.kind()))?;
            Ok(())
        };
        check().with_context(|| destination.unwritable())?;
        Ok(destination)
    }

    /// The user's umask applies to `mode`, as it does to a linker's output.
    fn replace(&self, bytes: &[u8], mode: u32) -> Result<()> {
        let write = || {
            let mut draft = tempfile::Builder::new()
                .permissions(Permissions::from_mode(mode))
                .tempfile_in(self.folder())?;
            draft.write_all(bytes)?;
            anyhow::Ok(draft.into_temp_path().persist(self.file)?)
        };
        write().with_context(|| self.unwritable())
    }

    fn folder(&self) -> &Path {
        self.file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    fn unwritable(&self) -> String {
        format!("cannot write {}; choose another file with {}", self.file.display(), self.flag)
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |file| fs::metadata(file).map(|facts| (facts.dev(), facts.ino())).ok();
    identity(a).is_some() && identity(a) == identity(b)
}
