//! Any runtime as a host: installing it, probing what a module needs, and compiling the module.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    fs,
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::{Result, bail};
use catalog::Route;
use harness::format_1;
use harness::{
    Host, Identity, Invocation, Prepared, Program, Refusal, Support, Warmth, compilation, machine, probe,
};
use run_format::{Execution, Protocol};
use toolbox::{Cache, progress};
use walkdir::WalkDir;
use wasm_artifacts::{Feature, FeatureSet, analyze};

use crate::{
    Kind, OwnHost,
    installation::Installation,
    provenance,
    runtime::{Job, Runtime},
    runtimes::Template,
};

/// A runtime in one mode, from one place.
pub struct Engine {
    name: String,
    runtime: Arc<dyn Runtime + Send>,
    mode: &'static str,
    origin: Origin,
    installation: Mutex<Option<Arc<Installation>>>,
    probed: Mutex<BTreeMap<Option<Feature>, Support>>,
}

enum Origin {
    Route(Route),
    Own(OwnHost),
}

impl Engine {
    #[doc(hidden)]
    pub fn with_route(kind: Kind, route: Route) -> Self {
        Self::with(kind.name(), kind.adapter(), kind.mode, Origin::Route(route))
    }

    /// A host of `wasmgap.toml`.
    pub fn of_user(host: &OwnHost) -> Self {
        let (runtime, mode): (Arc<dyn Runtime + Send>, _) = match host.kind {
            Some(kind) => (kind.adapter(), kind.mode),
            None => (Arc::new(Template { compile: host.compile.clone(), run: host.run.clone() }), ""),
        };
        Self::with(host.name.clone(), runtime, mode, Origin::Own(host.clone()))
    }

    /// The same host with a JIT's default tiering, as the published study ran it. That protocol never warms a
    /// process, so a JIT that was forced to its top tier would mostly be timed compiling.
    #[must_use]
    pub fn unwarmed(self) -> Self {
        let cold = self.runtime.modes().iter().find(|mode| self.runtime.warmth(mode) == Warmth::Cold);
        Self { mode: cold.copied().unwrap_or(self.mode), ..self }
    }

    fn with(name: String, runtime: Arc<dyn Runtime + Send>, mode: &'static str, origin: Origin) -> Self {
        Self { name, runtime, mode, origin, installation: Mutex::default(), probed: Mutex::default() }
    }

    fn installation(&self, cache: &Cache) -> Result<Arc<Installation>> {
        let mut known = self.installation.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(installation) = known.as_ref() {
            return Ok(Arc::clone(installation));
        }
        let installation = match &self.origin {
            Origin::Own(host) => host.installation()?,
            Origin::Route(Route::Path) => {
                let (runner, compiler) = (self.runtime.runner().as_ref(), self.runtime.compiler().as_ref());
                Installation::of_user(runner, compiler, None, "put it on PATH, or name it in wasmgap.toml")?
            }
            Origin::Route(route) => {
                self.check_mode(route)?;
                self.runtime.set_up(&route.files(cache)?, cache)?
            }
        };
        Ok(Arc::clone(known.insert(Arc::new(installation))))
    }

    fn check_mode(&self, route: &Route) -> Result<()> {
        if let Route::Registry(release) = route
            && !release.package_has_mode(self.mode)
        {
            let install =
                format!("engines install {}@{} --from-release", release.runtime, release.selector());
            bail!(Refusal::NotInstalled(format!(
                "our build of this release lacks {}: try `{install}`",
                self.mode
            )));
        }
        Ok(())
    }

    fn own(&self) -> Option<&OwnHost> {
        match &self.origin {
            Origin::Own(host) => Some(host),
            Origin::Route(_) => None,
        }
    }

    fn interprets(&self) -> bool {
        self.runtime.interprets(self.mode) || self.own().is_some_and(|host| host.is_interpreter)
    }

    fn prepare_with(
        &self,
        protocol: Protocol,
        program: &Program,
        switches: &[String],
        cache: &Cache,
    ) -> Result<Prepared> {
        let installation = self.installation(cache)?;
        let (compile_flags, run_flags) =
            self.own().map_or((&[][..], &[][..]), |host| (&host.compile_flags, &host.run_flags));
        let job = Job {
            installation: &installation,
            mode: self.mode,
            protocol,
            module: &program.path,
            folder: Path::new("/compiled"),
            switches,
            flags: compile_flags,
            invocation: &Invocation::default(),
            cache,
        };
        let with_variables = |launch: harness::Launch| {
            self.own()
                .iter()
                .flat_map(|host| &host.env)
                .fold(launch, |launch, (name, value)| launch.env(name, value))
        };
        let compile =
            |folder: &Path| anyhow::Ok(self.runtime.compile(&Job { folder, ..job })?.map(with_variables));
        let (mut folder, mut flags, mut compilation) = (job.folder.to_owned(), Vec::new(), None);
        if let Some(command) = compile(job.folder)? {
            flags.push(format!("compile: {}", command.settings()));
            let inputs = installation
                .key()
                .with(machine::cpu_fingerprint())
                .with(&program.sha256)
                .with(command.settings())
                .with(compilation::FILE);
            folder = cache.build(&self.name, &program.name, &inputs, |folder| {
                let Some(command) = compile(folder)? else { return Ok(()) };
                let cpu_time = toolbox::run_timed(command.command())?;
                compilation::record(folder, cpu_time, bytes_in(folder))
            })?;
            compilation = Some(compilation::recorded(&folder)?);
        }
        let job = Job { folder: &folder, flags: run_flags, ..job };
        flags.push(format!("run: {}", with_variables(self.runtime.run(&job)?).settings()));
        let job = Job { invocation: &program.invocation, ..job };
        let launch = with_variables(self.runtime.run(&job)?);
        let notes = Vec::from_iter(self.runtime.note(&job)?.map(str::to_owned));
        let warmth = match self.runtime.warmth(self.mode) {
            // A runtime with no separate compile step may compile in tiers, so it is warmed as a JIT is.
            Warmth::Precompiled if compilation.is_none() && !self.interprets() => Warmth::Tiering,
            warmth => warmth,
        };
        Ok(Prepared { launch, compilation, flags, warmth, notes, ..Prepared::default() })
    }

    /// Probes the feature with the runtime's default settings, then with each set of flags that may switch it on.
    fn try_switches(&self, feature: Option<Feature>, cache: &Cache) -> Result<Support> {
        // Fail here if the runtime is not installed, or lacks the mode. Otherwise the failed probe would be reported
        // as a missing feature.
        self.runtime.check_mode(self.mode, &*self.installation(cache)?)?;
        let program = probe::program(feature, cache)?;
        let attempt =
            |switches: &[String]| probe::run(self.prepare_with(Protocol::Paired, &program, switches, cache));
        let Err(complaint) = attempt(&[]) else { return Ok(Support::Yes) };
        let candidates = feature.map_or(&[][..], |feature| self.runtime.switches(feature));
        let mut candidates =
            candidates.iter().map(|flags| flags.split(' ').map(str::to_owned).collect::<Vec<_>>());
        Ok(candidates.find(|flags| attempt(flags).is_ok()).map_or(Support::No(complaint), Support::WithFlags))
    }
}

fn bytes_in(folder: &Path) -> u64 {
    let files = WalkDir::new(folder).into_iter().flatten().filter_map(|entry| entry.metadata().ok());
    files.filter(|file| file.is_file()).map(|file| file.len()).sum()
}

impl Host for Engine {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn release(&self) -> Option<format_1::Release> {
        match &self.origin {
            Origin::Route(_) if !self.runtime.is_in_study(self.mode) => None,
            Origin::Route(route) => provenance::place(route.release()?),
            Origin::Own(host) => host.year.map(|year| format_1::Release {
                runtime: host.kind.map_or(host.name.as_str(), |kind| kind.runtime()).to_owned(),
                year: Some(year),
            }),
        }
    }

    fn execution(&self) -> Option<Execution> {
        self.interprets().then_some(Execution::Interpreter)
    }

    fn runtime_bytes(&self, cache: &Cache) -> Option<u64> {
        self.interprets().then(|| self.installation(cache).ok()?.loaded_bytes())?
    }

    fn stands_for(&self) -> Option<String> {
        self.own().filter(|host| host.year.is_some()).map(OwnHost::study_line)
    }

    fn install(&self, cache: &Cache) -> Result<Identity> {
        // Its rows name the release, and get their reason when a module is prepared for it.
        if let Some(host) = self.own().filter(|host| host.build_failure.is_some()) {
            return Ok(Identity { version: host.version.clone(), ..Identity::default() });
        }
        let Installation { version, hashes, .. } = &*self.installation(cache)?;
        let label = |(file, hash)| (format!("{} ({file})", self.name), format!("{version} sha256:{hash}"));
        let notes = match &self.origin {
            Origin::Route(Route::Path) => Some("The build that was on PATH."),
            Origin::Route(Route::Archive(_)) => None,
            Origin::Route(Route::Registry(_)) => self.runtime.note_on_package(),
            Origin::Own(_) => Some("A build that wasmgap.toml names."),
        };
        let notes = notes.into_iter().chain(self.runtime.caveat(version)).map(str::to_owned).collect();
        Ok(Identity { version: Some(version.clone()), tools: hashes.iter().map(label).collect(), notes })
    }

    fn prepare(&self, program: &Program, cache: &Cache) -> Result<Prepared> {
        self.prepare_under(Protocol::Paired, program, cache)
    }

    fn prepare_under(&self, protocol: Protocol, program: &Program, cache: &Cache) -> Result<Prepared> {
        if let Support::No(complaint) = self.probe(None, cache)? {
            bail!("it cannot run the smallest WASI program: {complaint}");
        }
        let mut switches: Vec<Vec<String>> = Vec::new();
        let analysis = analyze(&fs::read(&program.path)?)?;
        // Tags and `throw` alone count as legacy exceptions, though an engine with the newer design has them too.
        let newer = Feature::ExceptionHandling;
        let newer_will_do =
            !analysis.beyond(FeatureSet::from_iter([newer])).contains(Feature::LegacyExceptions);
        for feature in analysis.required.iter().filter(|&f| probe::exists_for(f)) {
            let mut support = self.probe(Some(feature), cache)?;
            if feature == Feature::LegacyExceptions && newer_will_do && matches!(support, Support::No(_)) {
                support = self.probe(Some(newer), cache)?;
            }
            match support {
                Support::WithFlags(flags) if !switches.contains(&flags) => switches.push(flags),
                Support::No(complaint) => {
                    bail!(Refusal::Unsupported(format!("lacks {feature}: {complaint}")))
                }
                _ => {}
            }
        }
        self.prepare_with(protocol, program, &switches.concat(), cache)
    }

    /// Results are cached only in memory. On disk, one temporary failure would mark the feature `unsupported` for
    /// good.
    fn probe(&self, feature: Option<Feature>, cache: &Cache) -> Result<Support> {
        let mut probed = self.probed.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match probed.entry(feature) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(slot) => {
                slot.insert(progress::muted(|| self.try_switches(feature, cache))?).clone()
            }
        })
    }
}
