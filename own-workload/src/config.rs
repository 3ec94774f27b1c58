//! The `[programs.NAME]` tables of `wasmgap.toml`.

mod cargo;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, bail};
use harness::spelling;
use run_format::{CompilerFlags, Inputs, ProgramSpec, Recipe, TrainingInputs};
use serde::{Deserialize, de::IgnoredAny};
use toml::Spanned;
use toolbox::config_file::{self, Arguments, Mistake};

/// As a name, it selects every entry.
const ALL: &str = "all";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    programs: BTreeMap<Spanned<String>, Table>,
    /// `engine-hosts` reads these.
    #[serde(default, rename = "hosts")]
    _hosts: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    sources: Option<Spanned<Arguments>>,
    build: Option<Spanned<Build>>,
    go: Option<Spanned<String>>,
    folder: Option<Spanned<String>>,
    output: Option<Spanned<String>>,
    cargo: Option<Spanned<String>>,
    package: Option<String>,
    bin: Option<String>,
    example: Option<String>,
    bench: Option<String>,
    features: Option<Arguments>,
    #[serde(default, alias = "all-features")]
    all_features: bool,
    #[serde(default, alias = "no-default-features")]
    no_default_features: bool,
    profile: Option<String>,
    #[serde(default, alias = "cflags")]
    flags: Arguments,
    #[serde(default, alias = "native-flags")]
    native_flags: Arguments,
    #[serde(default, alias = "wasm-flags")]
    wasm_flags: Arguments,
    #[serde(alias = "portable-flags")]
    portable_flags: Option<Arguments>,
    #[serde(default, alias = "arguments")]
    args: Arguments,
    #[serde(default)]
    env: BTreeMap<Spanned<String>, String>,
    stdin: Option<Spanned<String>>,
    dirs: Option<Spanned<Arguments>>,
    #[serde(alias = "train-args")]
    train_args: Option<Arguments>,
    #[serde(alias = "train-stdin")]
    train_stdin: Option<Spanned<String>>,
    #[serde(alias = "expected-stdout")]
    expected_stdout: Option<Spanned<String>>,
    #[serde(alias = "expected-stderr")]
    expected_stderr: Option<Spanned<String>>,
    #[serde(default, alias = "exit-status")]
    exit_status: u8,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a line for the shell, or a list of a program and its arguments")]
enum Build {
    Line(String),
    List(Vec<String>),
}

/// The entries that `names` select, in the file's order. Their paths start from the file's folder.
pub fn programs(file: &Path, names: &[String]) -> Result<Vec<ProgramSpec>> {
    let names: Vec<String> = names.iter().map(|name| spelling(name)).collect();
    let is_selected = |name: &str| names.iter().any(|wanted| wanted == ALL || *wanted == spelling(name));
    let (known, selected) = config_file::read(file, |text, folder| parse(text, folder, &is_selected))?;
    let unknown =
        names.iter().find(|&wanted| wanted != ALL && !known.iter().any(|name| spelling(name) == *wanted));
    match (unknown, known.is_empty()) {
        (_, true) => bail!("{} has no [programs.NAME] table; docs/own-programs.md shows one", file.display()),
        (Some(name), _) => {
            bail!("{} has no program {name:?}; its programs are {}", file.display(), known.join(", "))
        }
        (None, false) => Ok(selected),
    }
}

/// How the file builds this program, if it has it. The program's inputs need not exist.
pub(crate) fn recipe(file: &Path, name: &str) -> Result<Option<Recipe>> {
    config_file::read(file, |text, folder| {
        let mut tables = config_file::parse::<File>(text)?.programs.into_iter();
        let Some((name, table)) = tables.find(|(key, _)| spelling(key.get_ref()) == spelling(name)) else {
            return Ok(None);
        };
        let table = Table {
            dirs: None,
            stdin: None,
            train_stdin: None,
            expected_stdout: None,
            expected_stderr: None,
            ..table
        };
        Ok(Some(table.check(name, folder)?.recipe))
    })
}

/// Gives every name too. Files are looked for only in the selected entries, as another's may be absent here.
fn parse(
    text: &str,
    folder: &Path,
    is_selected: &dyn Fn(&str) -> bool,
) -> Result<(Vec<String>, Vec<ProgramSpec>), Mistake> {
    let mut tables = Vec::from_iter(config_file::parse::<File>(text)?.programs);
    tables.sort_by_key(|(name, _)| name.span().start);
    let (mut names, mut selected) = (Vec::<String>::new(), Vec::new());
    for (name, table) in tables {
        let typed = name.get_ref();
        if typed.is_empty() || !typed.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c)) {
            return Err((name.span(), "a name takes only letters, digits, '-', '_', '.' and '+'".to_owned()));
        }
        if names.iter().map(String::as_str).chain([ALL]).any(|other| spelling(other) == spelling(typed)) {
            return Err((name.span(), format!("the name {typed} is taken; choose another")));
        }
        names.push(typed.clone());
        if is_selected(typed) {
            selected.push(table.check(name, folder)?);
        }
    }
    Ok((names, selected))
}

impl Table {
    fn check(self, name: Spanned<String>, folder: &Path) -> Result<ProgramSpec, Mistake> {
        let cargo = self.cargo_recipe(&name, folder)?;
        let flags = CompilerFlags {
            all: self.flags.0,
            native: self.native_flags.0,
            wasm: self.wasm_flags.0,
            portable: self.portable_flags.map(|flags| flags.0),
        };
        let existing = |typed: Option<Spanned<String>>, kind: &str, exists: fn(&Path) -> bool| match typed {
            Some(typed) if !exists(&folder.join(typed.get_ref())) => Err((
                typed.span(),
                format!("there is no {kind} {:?}; paths start from this file's folder", typed.get_ref()),
            )),
            typed => Ok(typed.map(Spanned::into_inner)),
        };
        let recipe = match (self.sources, self.build, self.output) {
            (None, None, None) if self.go.is_some() && self.folder.is_none() && cargo.is_none() => {
                Recipe::Go {
                    path: existing(self.go, "folder or file", Path::exists)?.unwrap_or_default(),
                    flags,
                }
            }
            _ if self.go.is_some() => {
                return Err((name.span(), "`go` takes no other key that says what to build".to_owned()));
            }
            _ if let Some(cargo) = cargo => Recipe::Cargo(cargo),
            (Some(sources), None, output) => match output.or(self.folder) {
                Some(key) => {
                    return Err((key.span(), "this goes with `build`, not with `sources`".to_owned()));
                }
                None => Recipe::Zig { sources: expanded(&sources, folder)?, flags },
            },
            (None, Some(build), Some(output)) => {
                let project =
                    existing(self.folder, "folder", Path::is_dir)?.unwrap_or_else(|| ".".to_owned());
                Recipe::Command { folder: project, command: line(build)?, output: output.into_inner(), flags }
            }
            (None, Some(build), None) => {
                return Err((build.span(), "`build` needs `output`, the program that it makes".to_owned()));
            }
            _ => {
                return Err((
                    name.span(),
                    "give `sources`, for C or C++ files, `cargo` or `go`, for a package, or `build`, for a command".to_owned(),
                ));
            }
        };
        if let Some(bad) =
            self.env.keys().find(|name| name.get_ref().is_empty() || name.get_ref().contains('='))
        {
            return Err((bad.span(), "a variable's name cannot be empty or hold '='".to_owned()));
        }
        let (span, folders) = self.dirs.map_or((0..0, Vec::new()), |dirs| (dirs.span(), dirs.into_inner().0));
        for typed in &folders {
            crate::run_spec::folder(typed, folder).map_err(|_| {
                (span.clone(), format!("there is no folder {typed:?}; paths start from this file's folder"))
            })?;
        }
        let file = |typed| existing(typed, "file", |path| path.exists() && !path.is_dir());
        let environment = self.env.into_iter().map(|(name, value)| (name.into_inner(), value)).collect();
        let training =
            TrainingInputs { arguments: self.train_args.map(|list| list.0), stdin: file(self.train_stdin)? };
        Ok(ProgramSpec {
            name: Some(name.into_inner()),
            recipe,
            inputs: Inputs {
                arguments: self.args.0,
                environment,
                stdin: file(self.stdin)?,
                folders,
                training,
            },
            expected_stdout: file(self.expected_stdout)?,
            expected_stderr: file(self.expected_stderr)?,
            exit_status: self.exit_status,
        })
    }
}

fn line(build: Spanned<Build>) -> Result<String, Mistake> {
    let line = match build.get_ref() {
        Build::Line(line) => Some(line.replace("\r\n", "\n")),
        Build::List(arguments) => shlex::try_join(arguments.iter().map(String::as_str)).ok(),
    };
    line.filter(|line| !line.trim().is_empty())
        .ok_or_else(|| (build.span(), "`build` needs a command".to_owned()))
}

/// Each file once, with those of a pattern such as `src/*.c` in order of name.
fn expanded(sources: &Spanned<Arguments>, folder: &Path) -> Result<Vec<String>, Mistake> {
    let mut files = Vec::new();
    for typed in &sources.get_ref().0 {
        let found = matching(typed, folder).map_err(|error| (sources.span(), format!("{error:#}")))?;
        files.extend(Vec::from_iter(found.into_iter().filter(|file| !files.contains(file))));
    }
    (!files.is_empty())
        .then_some(files)
        .ok_or_else(|| (sources.span(), "`sources` needs at least one file".to_owned()))
}

fn matching(typed: &str, folder: &Path) -> Result<Vec<String>> {
    if folder.join(typed).is_file() {
        return Ok(vec![typed.to_owned()]);
    }
    let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(typed);
    let paths = glob::glob(&pattern.to_string_lossy())
        .with_context(|| format!("{typed:?} is not a valid pattern"))?;
    let files = paths.flatten().filter(|path| path.is_file());
    let files: Vec<String> =
        files.map(|path| path.strip_prefix(folder).unwrap_or(&path).display().to_string()).collect();
    anyhow::ensure!(!files.is_empty(), "no file matches {typed:?}; paths start from this file's folder");
    Ok(files)
}
