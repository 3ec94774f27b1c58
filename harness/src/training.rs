//! The run from which a trained host learns how a program behaves, before it compiles the program for good.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::Duration,
};

use anyhow::{Result, anyhow, ensure};
use run_format::Limits;
use toolbox::{Cache, Key, ProfileTools};

use crate::{
    Invocation, Launch, Prepared, Program,
    os::stopwatch::{Conditions, Stopwatch},
    whole::{Span, Stages, last_output},
    workload::{Case, Recompile},
};

const PROFILE: &str = "profile";

/// Runs the programs of one session.
pub(crate) struct Trainer<'a> {
    pub(crate) cases: &'a [Case],
    pub(crate) stages: &'a Stages,
    pub(crate) limits: Limits,
    /// Rows are prepared side by side, but their programs share the granted folders.
    pub(crate) turn: Mutex<()>,
}

/// How to train one program.
pub struct Training<'a> {
    pub(crate) trainer: &'a Trainer<'a>,
    pub(crate) case: usize,
    pub program: &'a Program,
    pub recompile: Option<&'a Recompile>,
}

impl<'a> Training<'a> {
    /// The same for a rewritten form of its program.
    #[must_use]
    pub fn of(&self, program: &'a Program) -> Self {
        Self { program, ..*self }
    }

    /// The file with the profile of an instrumented `executable`, which `launch` knows how to start.
    pub fn profile(
        &self,
        executable: &Path,
        launch: impl FnOnce(&Invocation) -> Launch,
        cache: &Cache,
    ) -> Result<PathBuf> {
        let invocation =
            Invocation { arguments: self.arguments().to_vec(), ..self.program.invocation.clone() };
        let inputs = Key::default()
            .with(toolbox::sha256_of_file(executable)?)
            .with(toolbox::sha256_of_file(self.stdin())?)
            .with(self.trainer.stages.sha256()?)
            .with(format!("{:?}", (&invocation.arguments, &invocation.environment)));
        let (tools, stopwatch) = (ProfileTools::install(cache)?, Stopwatch::build(cache)?);
        let folder = cache.build("a profile", &self.program.name, &inputs, |folder| {
            let profile = tools
                .record(|name, value| self.run(&launch(&invocation).env(name, value), &stopwatch, folder))?;
            Ok(fs::write(folder.join(PROFILE), profile)?)
        })?;
        Ok(folder.join(PROFILE))
    }

    /// Adds what a reader must know about the training.
    pub(crate) fn describe(&self, mut prepared: Prepared) -> Prepared {
        let note = match self.is_on_measured_input() {
            true => {
                "It was trained on the very input that is measured, which is its best case; give other input with \
                 --train-args or --train-stdin."
            }
            false => "It was trained on other input than is measured.",
        };
        prepared.notes.push(note.to_owned());
        prepared
    }

    fn arguments(&self) -> &[String] {
        let run = &self.trainer.cases[self.case].run;
        run.training_arguments.as_ref().unwrap_or(&run.arguments)
    }

    fn stdin(&self) -> &Path {
        self.trainer.cases[self.case].run.training_stdin.as_deref().unwrap_or(self.measured_stdin())
    }

    fn measured_stdin(&self) -> &Path {
        self.trainer.cases[self.case].run.stdin.as_deref().unwrap_or(Path::new("/dev/null"))
    }

    fn is_on_measured_input(&self) -> bool {
        let [trained, measured] =
            [self.stdin(), self.measured_stdin()].map(|file| toolbox::sha256_of_file(file).ok());
        self.arguments() == self.trainer.cases[self.case].run.arguments && trained == measured
    }

    fn run(&self, launch: &Launch, stopwatch: &Stopwatch, folder: &Path) -> Result<()> {
        let Trainer { stages, limits, turn, .. } = self.trainer;
        let _turn = turn.lock().unwrap_or_else(PoisonError::into_inner);
        let (stage, stderr) = (stages.of(self.case), tempfile::NamedTempFile::new_in(folder)?);
        stage.restore()?;
        let conditions = Conditions {
            folder: stage.working_folder(),
            streams: [self.stdin(), Path::new("/dev/null"), stderr.path()],
            mounts: if self.program.target.is_native() { stage.mounts() } else { &[] },
            timeout: Duration::from_secs_f64(limits.timeout_seconds),
            memory_limit_bytes: limits.memory_limit_bytes,
            recorder: None,
        };
        let status = stopwatch.time(launch, &conditions).map_err(|failure| anyhow!(failure.reason))?.status;
        let complaint =
            if status.success() { Vec::new() } else { Span::of_guest(stderr.path())?.0.ends()? };
        stages.check_room(&complaint)?;
        // A program that only printed its usage would be compiled as if all its real work were rare. On the measured
        // input, the exit status is checked across hosts instead.
        ensure!(
            status.success() || self.is_on_measured_input(),
            "the training run ended with {status}; check --train-args and --train-stdin{}",
            last_output(&String::from_utf8_lossy(&complaint))
        );
        Ok(())
    }
}
