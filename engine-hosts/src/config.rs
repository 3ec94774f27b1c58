//! `wasmgap.toml`: the user's own builds and runtimes.

#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use catalog::STUDY_YEARS;
use harness::Launch;
use serde::{Deserialize, de::IgnoredAny};
use toml::Spanned;
use toolbox::config_file::{self, Arguments, Mistake};

use crate::{Kind, installation::Installation, kinds};

/// The hosts that a file defines.
#[derive(Debug, Clone, Default)]
pub struct Config {
    pub hosts: Vec<OwnHost>,
}

/// One `[hosts.NAME]` table, checked.
#[derive(Debug, Clone)]
pub struct OwnHost {
    pub name: String,
    /// The runtime whose adapter drives this host. `None` when `run` and `compile` are the user's own commands.
    pub(crate) kind: Option<Kind>,
    program: PathBuf,
    compiler: PathBuf,
    pub version: Option<String>,
    /// The year of the study that it stands for.
    pub(crate) year: Option<u32>,
    /// The user says that the runtime of `run` is an interpreter.
    pub(crate) is_interpreter: bool,
    /// Why there is no program, for a release that could not be built.
    pub(crate) build_failure: Option<String>,
    pub(crate) compile_flags: Vec<String>,
    pub(crate) run_flags: Vec<String>,
    pub(crate) compile: Vec<String>,
    pub(crate) run: Vec<String>,
    pub(crate) env: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    hosts: BTreeMap<Spanned<String>, Table>,
    /// `own-workload` reads these.
    #[serde(default, rename = "programs")]
    _programs: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    runtime: Option<Spanned<String>>,
    program: Option<Spanned<String>>,
    compiler: Option<Spanned<String>>,
    version: Option<Spanned<String>>,
    year: Option<Spanned<u32>>,
    interpreter: Option<Spanned<bool>>,
    #[serde(alias = "build-failure")]
    build_failure: Option<Spanned<String>>,
    flags: Option<Spanned<Arguments>>,
    #[serde(alias = "compile-flags")]
    compile_flags: Option<Spanned<Arguments>>,
    #[serde(alias = "run-flags")]
    run_flags: Option<Spanned<Arguments>>,
    compile: Option<Spanned<Arguments>>,
    run: Option<Spanned<Arguments>>,
    #[serde(default)]
    env: BTreeMap<String, String>,
}

impl Config {
    /// Reads `file`. Relative paths in it start from its folder. `taken` are the built-in hosts' names.
    pub fn read(file: &Path, taken: &[String]) -> Result<Self> {
        config_file::read(file, |text, folder| parse(text, folder, taken))
    }
}

fn parse(text: &str, folder: &Path, taken: &[String]) -> Result<Config, Mistake> {
    let file: File = config_file::parse(text)?;
    let mut tables = Vec::from_iter(file.hosts);
    tables.sort_by_key(|(name, _)| name.span().start);
    let mut hosts: Vec<OwnHost> = Vec::new();
    for (name, table) in tables {
        let same = |other: &String| harness::spelling(other) == harness::spelling(name.get_ref());
        if taken.iter().chain(hosts.iter().map(|host| &host.name)).any(same) {
            return Err((
                name.span(),
                format!("the name {0} is taken; choose another, such as {0}-dev", name.get_ref()),
            ));
        }
        let host = table.check(&name, folder)?;
        let has_same_place = |other: &&OwnHost| {
            host.year.is_some() && (other.year, other.study_line()) == (host.year, host.study_line())
        };
        if let Some(other) = hosts.iter().find(has_same_place) {
            let (other, line) = (&other.name, host.study_line());
            let message = format!("{other} already stands for {line} in that year; give `year` to only one");
            return Err((name.span(), message));
        }
        hosts.push(host);
    }
    Ok(Config { hosts })
}

impl Table {
    fn check(self, name: &Spanned<String>, folder: &Path) -> Result<OwnHost, Mistake> {
        for label in [Some(name), self.version.as_ref()].into_iter().flatten() {
            // Both go into row ids, where other marks have a meaning.
            if label.get_ref().is_empty()
                || !label.get_ref().chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c))
            {
                return Err((
                    label.span(),
                    "a name or version takes only letters, digits, '-', '_', '.' and '+'".to_owned(),
                ));
            }
        }
        let (kind, program, compiler) = match (&self.runtime, &self.run) {
            (Some(runtime), None) => self.check_build(runtime, folder)?,
            (None, Some(run)) => self.check_template(run, folder)?,
            _ => {
                let message =
                    "give either `runtime`, for a build of a known runtime, or `run`, for a command";
                return Err((name.span(), message.to_owned()));
            }
        };
        self.check_year(kind)?;
        self.check_build_failure()?;
        let arguments = |arguments: &Option<Spanned<Arguments>>| {
            arguments.as_ref().map(|arguments| arguments.get_ref().0.clone()).unwrap_or_default()
        };
        Ok(OwnHost {
            name: name.get_ref().clone(),
            kind,
            program,
            compiler,
            is_interpreter: self.is_interpreter(),
            version: self.version.map(Spanned::into_inner),
            year: self.year.map(Spanned::into_inner),
            build_failure: self.build_failure.map(Spanned::into_inner),
            compile_flags: [arguments(&self.flags), arguments(&self.compile_flags)].concat(),
            run_flags: [arguments(&self.flags), arguments(&self.run_flags)].concat(),
            compile: arguments(&self.compile),
            run: arguments(&self.run),
            env: self.env,
        })
    }

    fn is_interpreter(&self) -> bool {
        self.interpreter.as_ref().is_some_and(|is_so| *is_so.get_ref())
    }

    fn check_year(&self, kind: Option<Kind>) -> Result<(), Mistake> {
        match &self.year {
            Some(year) if self.is_interpreter() || kind.is_some_and(|kind| !kind.is_in_study()) => Err((
                year.span(),
                "the study's tables do not hold this kind of runtime; leave `year` out".to_owned(),
            )),
            Some(year) if !STUDY_YEARS.contains(year.get_ref()) => {
                let years = STUDY_YEARS.map(|year| year.to_string()).join(", ");
                Err((year.span(), format!("the study's years are {years}; give one, or leave `year` out")))
            }
            _ => Ok(()),
        }
    }

    fn check_build_failure(&self) -> Result<(), Mistake> {
        let Some(reason) = &self.build_failure else { return Ok(()) };
        let message = if reason.get_ref().trim().is_empty() {
            "`build_failure` needs the reason, which reports show in place of a figure"
        } else if self.version.is_none() {
            "`build_failure` needs `version`, to say which release could not be built"
        } else if self.program.is_some() || self.compiler.is_some() || self.run.is_some() {
            "`build_failure` says that there is no program; leave out either it or the program"
        } else {
            return Ok(());
        };
        Err((reason.span(), message.to_owned()))
    }

    fn check_build(
        &self,
        runtime: &Spanned<String>,
        folder: &Path,
    ) -> Result<(Option<Kind>, PathBuf, PathBuf), Mistake> {
        let kind = Kind::named(&harness::spelling(runtime.get_ref())).ok_or_else(|| {
            let names = kinds().map(Kind::name).collect::<Vec<_>>().join(", ");
            (
                runtime.span(),
                format!("unknown runtime; the runtimes are {names}; for any other, give `run` instead"),
            )
        })?;
        if let Some(compile) = &self.compile {
            return Err((
                compile.span(),
                "`compile` goes with `run`; with `runtime`, give `compile_flags`".to_owned(),
            ));
        }
        if let Some(interpreter) = &self.interpreter {
            let message =
                "`interpreter` goes with `run`; with `runtime`, name a mode such as wamr-interpreter";
            return Err((interpreter.span(), message.to_owned()));
        }
        let adapter = kind.adapter();
        if let Some(flags) = &self.compile_flags
            && !adapter.has_compile_step()
        {
            return Err((
                flags.span(),
                format!("{} compiles nothing ahead of time; give `flags`", kind.runtime()),
            ));
        }
        let program = place(self.program.as_ref().map_or(adapter.runner(), |name| name.get_ref()), folder);
        let compiler = match &self.compiler {
            Some(compiler) => place(compiler.get_ref(), folder),
            None if adapter.compiler() == adapter.runner() => program.clone(),
            None => program.with_file_name(adapter.compiler()),
        };
        Ok((Some(kind), program, compiler))
    }

    fn check_template(
        &self,
        run: &Spanned<Arguments>,
        folder: &Path,
    ) -> Result<(Option<Kind>, PathBuf, PathBuf), Mistake> {
        let programs = [&self.program, &self.compiler].into_iter().flatten().map(Spanned::span);
        let flags =
            [&self.flags, &self.compile_flags, &self.run_flags].into_iter().flatten().map(Spanned::span);
        if let Some(span) = programs.chain(flags).next() {
            return Err((span, "this goes with `runtime`; with `run`, put it in the command".to_owned()));
        }
        let program_of = |command: &Spanned<Arguments>, needed: &[&str]| {
            let Arguments(arguments) = command.get_ref();
            match needed
                .iter()
                .find(|name| !arguments.iter().skip(1).any(|argument| argument.contains(*name)))
            {
                Some(name) => Err((command.span(), format!("the command needs {name} among its arguments"))),
                None => Ok(place(&arguments[0], folder)),
            }
        };
        let Some(compile) = &self.compile else {
            if run.get_ref().0.iter().any(|argument| argument.contains("{compiled}")) {
                return Err((run.span(), "{compiled} needs a `compile` command that writes it".to_owned()));
            }
            return program_of(run, &["{module}"]).map(|program| (None, program.clone(), program));
        };
        Ok((None, program_of(run, &["{compiled}"])?, program_of(compile, &["{module}", "{compiled}"])?))
    }
}

impl OwnHost {
    /// The runtime and mode whose adapter drives it, unless it has commands of its own.
    pub fn adapter_name(&self) -> Option<String> {
        self.kind.map(Kind::name)
    }

    /// The host in whose line of the study's tables it stands, if it has a year.
    pub(crate) fn study_line(&self) -> String {
        self.adapter_name().unwrap_or_else(|| self.name.clone())
    }

    /// Its programs, flags and variables, in one line.
    pub fn describe(&self) -> String {
        if let Some(reason) = &self.build_failure {
            return format!("could not be built: {reason}");
        }
        let settings = |program: &Path, command: &[String], flags: &[String]| {
            let launch = Launch::new(program).args(command.iter().skip(1)).args(flags);
            self.env.iter().fold(launch, |launch, (name, value)| launch.env(name, value)).to_string()
        };
        let run = settings(&self.program, &self.run, &self.run_flags);
        let compile = settings(&self.compiler, &self.compile, &self.compile_flags);
        let has_no_compile_step = self.compile.is_empty() && self.kind.is_none();
        if has_no_compile_step || compile == run { run } else { format!("{compile}; {run}") }
    }

    pub(crate) fn installation(&self) -> Result<Installation> {
        if let Some(reason) = &self.build_failure {
            bail!("it could not be built: {reason}");
        }
        let remedy = format!("correct [hosts.{}] in wasmgap.toml", self.name);
        let mut installation =
            Installation::of_user(&self.program, &self.compiler, self.version.as_deref(), &remedy)?;
        // The program may be only a wrapper, with the engine among its arguments. We do not hash those, so a module
        // that was compiled earlier may be stale.
        if self.kind.is_none() {
            installation.distrust_cache();
        }
        Ok(installation)
    }
}

/// A bare name is looked up on `PATH` later, as a shell would.
fn place(program: &str, folder: &Path) -> PathBuf {
    match (program.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ if program.contains('/') => folder.join(program),
        _ => program.into(),
    }
}
