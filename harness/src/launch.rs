//! How to start a program.

use std::{
    ffi::{OsStr, OsString},
    fmt,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use crate::os::recorder::Recorder;

/// A program, its arguments and the variables that it needs.
#[derive(Debug, Clone, Default)]
pub struct Launch {
    program: PathBuf,
    arguments: Vec<OsString>,
    environment: Vec<(String, OsString)>,
    inherits_nothing: bool,
    /// The arguments that it gets only while it is sampled, after this many of the others.
    when_sampled: (usize, &'static [&'static str]),
    folder: Option<PathBuf>,
    pub(crate) keeps_files_in_memory: bool,
    pub(crate) recorder: Option<Arc<Recorder>>,
}

impl Launch {
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), ..Self::default() }
    }

    #[must_use]
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.arguments.push(argument.as_ref().to_owned());
        self
    }

    #[must_use]
    pub fn args(self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        arguments.into_iter().fold(self, Self::arg)
    }

    #[must_use]
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.environment.push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    /// For a native program, which must see no more variables than a guest does.
    #[must_use]
    pub fn inheriting_nothing(self) -> Self {
        Self { inherits_nothing: true, ..self }
    }

    /// For an engine that keeps some of the guest's changes to its folders in memory. Only those that reach the disk
    /// are verified, so its row needs a note that says so.
    #[doc(hidden)]
    #[must_use]
    pub fn keeping_files_in_memory(self, keeps_files_in_memory: bool) -> Self {
        Self { keeps_files_in_memory, ..self }
    }

    /// Arguments that only a sampled run gets, which make a JIT list its code in `/tmp/perf-PID.map`.
    #[doc(hidden)]
    #[must_use]
    pub fn args_when_sampled(self, arguments: &'static [&'static str]) -> Self {
        Self { when_sampled: (self.arguments.len(), arguments), ..self }
    }

    /// Every process that is started this way is sampled.
    pub(crate) fn recorded_by(self, recorder: Arc<Recorder>) -> Self {
        Self { recorder: Some(recorder), ..self.sampled() }
    }

    pub(crate) fn sampled(mut self) -> Self {
        let (place, arguments) = std::mem::take(&mut self.when_sampled);
        self.arguments.splice(place..place, arguments.iter().map(OsString::from));
        self
    }

    /// Starts it in this folder instead of ours.
    #[doc(hidden)]
    #[must_use]
    pub fn in_folder(self, folder: &Path) -> Self {
        Self { folder: Some(folder.to_owned()), ..self }
    }

    /// The same program and variables, started by `launcher`, whose own arguments come first.
    pub(crate) fn through(&self, launcher: &Path, mut arguments: Vec<OsString>) -> Self {
        arguments.push(self.program.clone().into());
        arguments.extend_from_slice(&self.arguments);
        Self { program: launcher.to_owned(), arguments, ..self.clone() }
    }

    /// The variables and arguments, less paths of this machine and the flags that only introduce one.
    pub fn settings(&self) -> String {
        let is_setting =
            |word: &OsStr| !Path::new(word).is_absolute() && word != "-o" && word != "--library-path";
        let variables = self.environment.iter().filter(|(_, value)| is_setting(value));
        let variables = variables.map(|(name, value)| format!("{name}={}", value.display()));
        let arguments =
            self.arguments.iter().filter(|word| is_setting(word)).map(|word| word.display().to_string());
        variables.chain(arguments).collect::<Vec<_>>().join(" ")
    }

    /// The ordinary files that it names by their full paths.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        let words = self.arguments.iter().map(Path::new).chain([self.program.as_path()]);
        words.filter(|path| path.is_absolute() && path.is_file())
    }

    /// The command, with none of the user's variables but those that find programs and libraries.
    /// Others, such as `NODE_OPTIONS` or `LD_PRELOAD`, would change a result and leave no record.
    pub fn command(&self) -> Command {
        let inherited = ["PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH"];
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).env_clear();
        let inherited = inherited.iter().filter(|_| !self.inherits_nothing);
        command.envs(inherited.filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.envs(self.environment.iter().cloned());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }
}

/// A line for a POSIX shell.
impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in &self.environment {
            write!(f, "{name}={} ", quoted(value))?;
        }
        write!(f, "{}", quoted(self.program.as_os_str()))?;
        self.arguments.iter().try_for_each(|argument| write!(f, " {}", quoted(argument)))
    }
}

pub(crate) fn quoted(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    shlex::Quoter::new().allow_nul(true).quote(&word).expect("only NUL is ever refused").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_hold_nothing_of_the_loader_or_the_files() {
        let words = ["--library-path", "/lib", "/bin/engine", "compile", "-O3", "-o", "/out", "/in.wasm"];
        assert_eq!(Launch::new("/lib/ld.so").args(words).settings(), "compile -O3");
    }

    #[test]
    fn its_files_are_the_program_and_module_but_no_device_or_folder() {
        let module = tempfile::NamedTempFile::new().unwrap();
        let launch = Launch::new("/bin/sh").args(["run", "/dev/zero", "/", module.path().to_str().unwrap()]);
        assert_eq!(launch.files().collect::<Vec<_>>(), [module.path(), Path::new("/bin/sh")]);
    }

    #[test]
    fn the_shell_line_keeps_text_as_text() {
        let launch = Launch::new("/bin/echo").args(["a b", "$HOME", "it's; ls"]).env("X", "`id`");
        let output = Command::new("sh").arg("-c").arg(launch.to_string()).output().unwrap();
        assert_eq!(output.stdout, b"a b $HOME it's; ls\n");
    }
}
