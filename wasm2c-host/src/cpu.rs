//! The CPU that an executable is for.

use std::{env, path::Path};

use anyhow::{Result, bail, ensure};
use harness::os::machine;
use toolbox::Zig;

/// The glibc of RHEL 8 and Debian 10, so that an executable for another CPU starts on another system too.
const OLDEST_GLIBC: &str = "2.28";
const OWN_ARCH: &str = env::consts::ARCH;

#[derive(Debug, Clone)]
pub(crate) enum Cpu {
    Native,
    Named { name: String, arch: String, has_fsgsbase: bool },
}

impl Cpu {
    /// By default the architecture is this machine's. So is the CPU, or for another architecture its baseline.
    pub(crate) fn chosen(typed: Option<&str>, arch: Option<&str>, zig: &Zig) -> Result<Self> {
        let arch = arch.unwrap_or(OWN_ARCH);
        Self::named(typed.unwrap_or(if arch == OWN_ARCH { "native" } else { "baseline" }), arch, zig)
    }

    /// Asks Zig what the CPU has. Letter case, `-` and `_` make no difference.
    fn named(typed: &str, arch: &str, zig: &Zig) -> Result<Self> {
        let name = typed.trim().to_lowercase().replace('-', "_");
        if name == "native" {
            ensure!(
                arch == OWN_ARCH,
                "this machine's CPU is not an {arch} one; name another with --cpu, or leave that out"
            );
            return Ok(Self::Native);
        }
        // Zig would read other characters as a list of features.
        let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let name = if is_plain { name } else { "unknown".to_owned() };
        let mut command = zig.command("cc", Path::new("/"));
        command.args(other_system(arch)).arg(format!("-mcpu={name}")).args(["-dM", "-E", "-xc", "/dev/null"]);
        let output = command.output()?;
        let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        if output.status.success() {
            let has_fsgsbase = said.contains("#define __FSGSBASE__ ");
            return Ok(Self::Named { name, arch: arch.to_owned(), has_fsgsbase });
        }
        ensure!(!said.contains("unknown target CPU"), "{typed:?} cannot run {arch} code; choose a newer CPU");
        let Some((_, list)) = said.split_once("available CPUs") else {
            bail!("zig cc cannot compile for {typed:?}: {}", said.trim())
        };
        let known: Vec<&str> = list.lines().skip(1).map_while(|line| line.strip_prefix(' ')).collect();
        bail!("unknown {arch} CPU {typed:?}; the CPUs are native, baseline, {}", known.join(", "))
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Native => "native",
            Self::Named { name, .. } => name,
        }
    }

    pub(crate) fn arch(&self) -> &str {
        match self {
            Self::Native => OWN_ARCH,
            Self::Named { arch, .. } => arch,
        }
    }

    pub(crate) fn is_x86_64(&self) -> bool {
        self.arch() == "x86_64"
    }

    /// Whether its code needs an emulator on this machine.
    pub(crate) fn is_foreign(&self) -> bool {
        self.arch() != OWN_ARCH
    }

    /// The compiler flags that select the architecture and the C library.
    pub(crate) fn system_flags(&self) -> Vec<String> {
        match self {
            Self::Native => Vec::new(),
            Self::Named { arch, .. } => other_system(arch).to_vec(),
        }
    }

    /// The compiler flag that selects the instruction set.
    pub(crate) fn flag(&self) -> String {
        match self {
            Self::Native => "-march=native".to_owned(),
            Self::Named { name, .. } => format!("-mcpu={name}"),
        }
    }

    pub(crate) fn has_segue(&self) -> bool {
        match self {
            Self::Native => self.is_x86_64() && machine::has_cpu_feature("fsgsbase"),
            Self::Named { has_fsgsbase, .. } => *has_fsgsbase,
        }
    }
}

fn other_system(arch: &str) -> [String; 2] {
    ["-target".to_owned(), format!("{arch}-linux-gnu.{OLDEST_GLIBC}")]
}
