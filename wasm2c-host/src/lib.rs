//! Module → WABT's wasm2c → C → executable, with the in-tree WASI.

mod compat;
mod compile;
mod compiler;
mod cpu;
mod guest;
mod kept_profile;
mod layout;
mod library;
mod runtime;
#[cfg(test)]
mod spec;
mod standalone;
mod translation;
mod tuning;
mod wabt;

use std::{fs, path::Path};

use anyhow::Result;
use catalog::Route;
use harness::{Host, Identity, Invocation, Launch, Prepared, Program, format_1::Release, training::Training};
use run_format::{Execution, Parent};
use toolbox::{Cache, ProfileTools};

pub use compat::{Standalone, Step, Tuning};
use compile::Built;
use cpu::Cpu;
use guest::{Guest, Guidance};
pub use library::Library;
pub use standalone::{StandaloneBuild, TrainingPlan};
pub use tuning::{Pipeline, TuningStep};
use wabt::Wabt;

/// wasm2c as a host.
#[derive(Debug, Clone)]
pub struct Wasm2c {
    pipeline: Pipeline,
    route: Route,
    is_profiled: bool,
}

impl Wasm2c {
    #[doc(hidden)]
    pub fn with_pipeline(pipeline: Pipeline, route: Route) -> Self {
        Self { pipeline, route, is_profiled: false }
    }

    /// The same host, with debug information that says which of the module's functions were inlined where.
    #[doc(hidden)]
    #[must_use]
    pub fn profiled(self) -> Self {
        Self { is_profiled: true, ..self }
    }

    fn guest(&self, program: &Program) -> Result<Guest> {
        let module = program.layout.as_ref().map_or(&program.path, |layout| &layout.unpadded);
        let mut guest = Guest::of_command(&fs::read(module)?, self.pipeline)?;
        guest.has_line_tables = self.is_profiled;
        Ok(guest)
    }

    fn build(&self, guest: &Guest, program: &Program, cache: &Cache) -> Result<Built> {
        // A profile is the same in every layout, so one training run serves them all.
        let layout = match (&program.layout, &guest.guidance) {
            (None, _) | (_, Guidance::Counting(_)) => 0,
            (Some(layout), _) => layout.number,
        };
        let wabt = Wabt::install(&self.route, cache)?;
        compile::build_in_layout(guest, &Cpu::Native, &wabt, layout, &program.name, cache)
    }
}

impl Host for Wasm2c {
    fn name(&self) -> String {
        self.pipeline.host_name().to_owned()
    }

    fn release(&self) -> Option<Release> {
        let release =
            self.route.release().filter(|release| self.pipeline == Pipeline::Stock && release.is_listed())?;
        Some(Release { runtime: release.runtime.clone(), year: release.year })
    }

    fn execution(&self) -> Option<Execution> {
        Some(Execution::TranslatedToC)
    }

    fn parent(&self) -> Option<Parent> {
        let Pipeline::Without(step) = self.pipeline else { return None };
        Some(Parent { host: Pipeline::Tuned.host_name().to_owned(), step: step.name().to_owned() })
    }

    fn install(&self, cache: &Cache) -> Result<Identity> {
        let mut identity = Wabt::install(&self.route, cache)?.identity;
        identity
            .tools
            .extend(self.is_trained().then(|| ("llvm-profdata".to_owned(), ProfileTools::version())));
        Ok(identity)
    }

    fn prepare(&self, program: &Program, cache: &Cache) -> Result<Prepared> {
        let guest = self.guest(program)?;
        Ok(prepared(self.build(&guest, program, cache)?, guest, program))
    }

    fn is_trained(&self) -> bool {
        self.pipeline == Pipeline::Trained
    }

    fn prepare_trained(&self, training: &Training, cache: &Cache) -> Result<Prepared> {
        let (program, mut guest) = (training.program, self.guest(training.program)?);
        guest.guidance = Guidance::Counting(ProfileTools::install(cache)?);
        let counting = self.build(&guest, program, cache)?;
        let profile =
            training.profile(&counting.path, |invocation| launch(&counting.path, invocation), cache)?;
        guest.guidance = Guidance::Profile(fs::read(profile)?);
        let mut built = self.build(&guest, program, cache)?;
        built.compilation.cpu_seconds += counting.compilation.cpu_seconds;
        Ok(prepared(built, guest, program))
    }
}

fn prepared(built: Built, guest: Guest, program: &Program) -> Prepared {
    Prepared {
        launch: launch(&built.path, &program.invocation),
        compilation: Some(built.compilation),
        rewrites: guest.rewrites,
        flags: vec![format!("zig cc {}", built.flags.join(" "))],
        notes: built.notes,
        ..Prepared::default()
    }
}

/// Passes the guest's environment and granted folders in variables that `runtime/wasi/grants.c` reads. Each value has
/// a variable of its own, so none needs quoting.
fn launch(executable: &Path, invocation: &Invocation) -> Launch {
    let number = |index: usize| if index == 0 { String::new() } else { format!("_{}", index + 1) };
    let mut launch = Launch::new(executable).args(&invocation.arguments);
    for (index, variable) in invocation.variables().enumerate() {
        launch = launch.env(&format!("WASMGAP_ENV{}", number(index)), variable);
    }
    for (index, grant) in invocation.grants.iter().enumerate() {
        let name = format!("WASMGAP_DIR{}", number(index));
        launch = launch.env(&name, &grant.host).env(&format!("{name}_AS"), &grant.guest);
    }
    launch
}
