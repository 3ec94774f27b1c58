//! The native baselines.

mod trained;

use std::path::Path;

use anyhow::Result;
use harness::{Host, Identity, Invocation, Launch, Prepared, Program, Target};
use toolbox::Cache;

#[doc(hidden)]
pub use trained::Trained;

/// The workload compiled for this machine, and run as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Native {
    /// With its assembly and intrinsics: the reference.
    Full,
    /// With only the C that WebAssembly gets, which tells lost assembly from the cost of WebAssembly.
    Portable,
}

impl Native {
    pub const ALL: [Self; 2] = [Self::Full, Self::Portable];

    pub fn target(self) -> Target {
        match self {
            Self::Full => Target::Native,
            Self::Portable => Target::NativePortable,
        }
    }
}

impl Host for Native {
    fn name(&self) -> String {
        self.target().name().to_owned()
    }

    fn targets(&self, _: &[Target]) -> Vec<Target> {
        vec![self.target()]
    }

    fn install(&self, _: &Cache) -> Result<Identity> {
        Ok(Identity::default())
    }

    fn prepare(&self, program: &Program, _: &Cache) -> Result<Prepared> {
        let mut prepared =
            Prepared { launch: launch(&program.path, &program.invocation), ..Prepared::default() };
        for (name, value) in &program.default_environment {
            if program.invocation.environment.iter().all(|(given, _)| given != name) {
                prepared.launch = prepared.launch.env(name, value);
                prepared.flags.push(format!("run: {name}={value}"));
            }
        }
        Ok(prepared)
    }
}

fn launch(executable: &Path, invocation: &Invocation) -> Launch {
    let launch = Launch::new(executable).inheriting_nothing().args(&invocation.arguments);
    invocation.environment.iter().fold(launch, |launch, (name, value)| launch.env(name, value))
}
