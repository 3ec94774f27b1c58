//! The oldest version of a package client that can do each of our jobs, and what happens below it.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Mutex,
};

use anyhow::{Result, anyhow};

use crate::{Cache, Client, Package, install::conda, pinned, progress, version::Version};

/// What one job needs of a client.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Requirement {
    client: Client,
    oldest: Version,
    /// The subject of "needs version X or later".
    job: &'static str,
    /// The conda-forge package that does the job if the user's client cannot.
    fallback: Option<fn() -> Package>,
}

/// The oldest Python whose pip is known to honour `--ignore-requires-python` when it looks for a wheel.
pub(crate) const WHEELS: Requirement = Requirement::new(Client::Pip, 3, 8, "installing wheels");
/// Our release of py-rattler has no wheel for an older Python.
pub(crate) const RATTLER: Requirement =
    Requirement::new(Client::Pip, 3, 10, "installing conda-forge's packages without a conda client");
/// An older cargo cannot read a manifest of the 2024 edition.
pub(crate) const CRATE_SOURCES: Requirement =
    Requirement::new(Client::Cargo, 1, 85, "fetching crates").or(pinned::rust);
/// The highest `rust-version` among the crates that the catalog builds.
pub(crate) const CRATE_BUILDS: Requirement =
    Requirement::new(Client::Cargo, 1, 95, "building a runtime").or(pinned::rust);
/// The first npm with `--pack-destination`.
pub(crate) const NPM_PACKAGES: Requirement =
    Requirement::new(Client::Npm, 7, 18, "fetching npm's packages").or(pinned::node);
/// The first Go with the target `wasip1`.
pub(crate) const GO_PROGRAMS: Requirement =
    Requirement::new(Client::Go, 1, 21, "building for WASI").or(pinned::go);
/// What the catalog's newest Wazero asks for. An older Go can download a newer one, but only if it is set up to.
pub(crate) const GO_COMMANDS: Requirement =
    Requirement::new(Client::Go, 1, 25, "building a runtime").or(pinned::go);
/// The first stable apt with `update --error-on=any`.
pub(crate) const DEBIAN_PACKAGES: Requirement =
    Requirement::new(Client::Apt, 2, 2, "fetching Debian's packages");

/// For each client, the jobs that need the oldest version come first.
const ALL: [Requirement; 8] =
    [WHEELS, RATTLER, CRATE_SOURCES, CRATE_BUILDS, NPM_PACKAGES, GO_PROGRAMS, GO_COMMANDS, DEBIAN_PACKAGES];

/// The client that does a job.
pub(crate) enum Chosen {
    /// The user's program.
    Users(PathBuf),
    /// The `bin` folder of the fallback.
    Ours(PathBuf),
}

impl Requirement {
    const fn new(client: Client, major: u32, minor: u32, job: &'static str) -> Self {
        Self { client, oldest: Version { major, minor }, job, fallback: None }
    }

    const fn or(self, fallback: fn() -> Package) -> Self {
        Self { fallback: Some(fallback), ..self }
    }

    /// The user's program. Otherwise, the error names the cause and the remedy.
    pub(crate) fn users(self) -> Result<PathBuf> {
        self.find().map_err(|cause| anyhow!("{cause}; {}", self.remedy()))
    }

    /// The user's program if it can do the job, and else the fallback, installed now if need be.
    pub(crate) fn choose(self, cache: &Cache) -> Result<Chosen> {
        let Some(fallback) = self.fallback.map(|package| package()) else {
            return self.users().map(Chosen::Users);
        };
        let cause = match self.find() {
            Ok(program) => return Ok(Chosen::Users(program)),
            Err(cause) => cause,
        };
        say_once(format!("{cause}; using conda-forge's {fallback}"));
        Ok(Chosen::Ours(fallback.install(cache)?.join("bin")))
    }

    /// The cause and the remedy, if neither the user's client nor a fallback can do the job.
    pub(crate) fn obstacle(self) -> Option<String> {
        let cause = self.find().err()?;
        match self.fallback {
            Some(_) => conda::obstacle().map(|obstacle| format!("{cause}, and {obstacle}")),
            None => Some(format!("{cause}; {}", self.remedy())),
        }
    }

    /// Why the client fails the first job that it cannot do, and what follows from that.
    pub(crate) fn first_unmet(client: Client) -> Option<String> {
        let is_needed =
            |job: &&Self| job.client == client && (!job.is_rattler() || Client::Conda.find().is_none());
        ALL.iter().filter(is_needed).find_map(|requirement| {
            let cause = requirement.find().err()?;
            Some(match requirement.fallback {
                Some(package) => format!("{cause}; conda-forge's {} is installed for that", package()),
                None => format!("{cause}; {}", requirement.remedy()),
            })
        })
    }

    /// The first program that is new enough. Otherwise, the error says what is wrong with the first one.
    fn find(self) -> Result<PathBuf, String> {
        let mut first_cause = None;
        for program in self.client.programs() {
            let cause = match self.client.version_of(&program) {
                // A version that we cannot read is more likely a development build than an old release.
                Ok(version) if version.is_none_or(|version| version >= self.oldest) => return Ok(program),
                Ok(version) => version.map(|version| self.too_old(&program, version)),
                // For Python this means that it has no pip, which counts as missing.
                Err(_) if self.client == Client::Pip => None,
                Err(_) => Some(format!("{} fails when asked for its version", program.display())),
            };
            first_cause = first_cause.or(cause);
        }
        Err(first_cause.unwrap_or_else(|| format!("{} is missing", self.client.name())))
    }

    fn too_old(self, program: &Path, version: Version) -> String {
        format!("{} is version {version}, but {} needs {} or later", program.display(), self.job, self.oldest)
    }

    fn remedy(self) -> String {
        let alternative = if self.is_rattler() { ", or install micromamba" } else { "" };
        format!("{}{alternative}", self.client.remedy())
    }

    fn is_rattler(self) -> bool {
        self.job == RATTLER.job
    }
}

/// One command may look for the same client many times.
fn say_once(text: String) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().is_ok_and(|mut said| said.insert(text.clone())) {
        progress::say(&text);
    }
}
