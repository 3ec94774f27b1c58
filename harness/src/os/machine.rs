//! Facts about this machine, from Linux's `/proc` and `/sys`.

use std::{env, fs, num::NonZero, thread, time::Instant};

use nix::{
    sched::{CpuSet, sched_getaffinity, sched_setaffinity},
    sys::{
        resource::{Resource, UsageWho, getrlimit, getrusage},
        time::TimeValLike,
        utsname::uname,
    },
    unistd::{Pid, SysconfVar, sysconf},
};
use run_format::Machine;

/// The stack that a native program gets here, which `ulimit -s` sets. No limit counts as 1 GiB.
#[doc(hidden)]
pub fn stack_bytes() -> u64 {
    getrlimit(Resource::RLIMIT_STACK).expect("Linux has this limit").0.min(1 << 30)
}

/// What the stored run says about this machine.
pub fn describe() -> Machine {
    let cpu_setting = |name: &str| setting(&format!("/sys/devices/system/cpu/{name}"));
    let core = measuring_core().unwrap_or(0);
    let boost = cpu_setting("cpufreq/boost").map(|on| on == "1");
    Machine {
        cpu: cpu_fact("model name").unwrap_or_else(arm_cpu_name),
        arch: env::consts::ARCH.to_owned(),
        cores: thread::available_parallelism().map_or(1, NonZero::get) as u32,
        os: operating_system(),
        governor: cpu_setting(&format!("cpu{core}/cpufreq/scaling_governor")),
        boost: boost.or_else(|| cpu_setting("intel_pstate/no_turbo").map(|off| off == "0")),
    }
}

/// Whether the kernel lists this CPU feature, such as `fsgsbase`.
pub fn has_cpu_feature(feature: &str) -> bool {
    cpu_features().split_whitespace().any(|listed| listed == feature)
}

/// Everything that `-march=native` depends on: an input of every build for this machine.
pub fn cpu_fingerprint() -> String {
    let model = ["vendor_id", "cpu family", "model", "CPU implementer", "CPU part"].map(cpu_fact);
    format!("{} {model:?} {}", env::consts::ARCH, cpu_features())
}

/// The one core that workers run on: the last that we may use, as the first takes most interrupts.
pub(crate) fn measuring_core() -> Option<usize> {
    let allowed = sched_getaffinity(Pid::from_raw(0)).ok()?;
    (0..CpuSet::count()).rfind(|&core| allowed.is_set(core).unwrap_or(false))
}

/// Does `work` on the measuring core. A thread that hands that core from process to process thereby keeps it from
/// idling between them, which on a virtual machine can cost it its caches.
pub(crate) fn on_measuring_core<T>(work: impl FnOnce() -> T) -> T {
    let (this_thread, mut only) = (Pid::from_raw(0), CpuSet::new());
    let Some((allowed, core)) = sched_getaffinity(this_thread).ok().zip(measuring_core()) else {
        return work();
    };
    let _ = only.set(core).and_then(|()| sched_setaffinity(this_thread, &only));
    let result = work();
    let _ = sched_setaffinity(this_thread, &allowed);
    result
}

/// The memory that new programs could take without swapping.
pub(crate) fn available_memory_bytes() -> Option<u64> {
    let facts = fs::read_to_string("/proc/meminfo").ok()?;
    let kibibytes = facts.lines().find_map(|line| line.strip_prefix("MemAvailable:")?.strip_suffix("kB"))?;
    Some(kibibytes.trim().parse::<u64>().ok()? * 1024)
}

/// Finds how much CPU time went to other programs over a stretch of time.
pub(crate) struct LoadMeter {
    started: Instant,
    others_seconds: Option<f64>,
}

impl LoadMeter {
    pub(crate) fn start() -> Self {
        Self { started: Instant::now(), others_seconds: others_cpu_seconds() }
    }

    /// In cores. Our own children count as others until they have been waited for.
    pub(crate) fn other_load(&self) -> Option<f64> {
        let seconds = others_cpu_seconds()? - self.others_seconds?;
        let elapsed = self.started.elapsed().as_secs_f64();
        // The kernel counts in ticks, which are too coarse for less.
        (elapsed >= 1.0).then(|| (seconds.max(0.0) / elapsed * 100.0).round() / 100.0)
    }
}

fn others_cpu_seconds() -> Option<f64> {
    let stat = fs::read_to_string("/proc/stat").ok()?;
    let ticks: Vec<f64> =
        stat.lines().next()?.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    let [user, nice, system, _idle, _iowait, irq, softirq, steal] = *ticks.first_chunk()?;
    let busy = (user + nice + system + irq + softirq + steal) / sysconf(SysconfVar::CLK_TCK).ok()?? as f64;
    let used = |who| {
        let usage = getrusage(who).ok()?;
        Some((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
    };
    Some(busy - used(UsageWho::RUSAGE_SELF)? - used(UsageWho::RUSAGE_CHILDREN)?)
}

fn cpu_features() -> String {
    cpu_fact("flags").or_else(|| cpu_fact("Features")).unwrap_or_default()
}

fn arm_cpu_name() -> String {
    let fact = |name| cpu_fact(name).unwrap_or_else(|| "unknown".to_owned());
    format!("implementer {}, part {}", fact("CPU implementer"), fact("CPU part"))
}

fn cpu_fact(name: &str) -> Option<String> {
    value_in("/proc/cpuinfo", name, ':')
}

fn operating_system() -> String {
    let name = value_in("/etc/os-release", "PRETTY_NAME", '=').unwrap_or_else(|| env::consts::OS.to_owned());
    let kernel = uname().map(|system| system.release().to_string_lossy().into_owned()).unwrap_or_default();
    format!("{}, kernel {kernel}", name.trim_matches('"'))
}

fn value_in(file: &str, name: &str, separator: char) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let mut pairs = text.lines().filter_map(|line| line.split_once(separator));
    pairs.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim().to_owned())
}

fn setting(file: &str) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.trim().to_owned())
}
