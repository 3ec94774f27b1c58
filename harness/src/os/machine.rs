//! Facts about this machine, from Linux's `/proc` and `/sys`.

use std::{env, fs, num::NonZero, path::Path, sync::LazyLock, thread, time::Instant};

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
    let cpu_setting = |name: &str| setting(format!("/sys/devices/system/cpu/{name}"));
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

/// The one core that workers run on: the last performance core, as the first takes most interrupts.
pub(crate) fn measuring_core() -> Option<usize> {
    performance_cores().pop()
}

/// The fastest kind among the cores that we may use. Linux numbers a hybrid CPU's efficiency cores last.
pub(crate) fn performance_cores() -> Vec<usize> {
    static CORES: LazyLock<Vec<usize>> =
        LazyLock::new(|| fastest_among(allowed_cores(), Path::new("/sys/devices")));
    CORES.clone()
}

/// Intel's hybrid CPUs list their performance cores. Arm's and AMD's give each core a capacity or a top speed.
fn fastest_among(mut cores: Vec<usize>, devices: &Path) -> Vec<usize> {
    /// Cores of one kind can differ a little in their top speeds.
    const SAME_KIND: f64 = 0.85;

    let intels = setting(devices.join("cpu_core/cpus"));
    let strength = |core: usize| -> f64 {
        if let Some(list) = &intels {
            return f64::from(u8::from(is_listed(core, list)));
        }
        let fact =
            |name: &str| setting(devices.join(format!("system/cpu/cpu{core}/{name}")))?.parse::<f64>().ok();
        fact("cpu_capacity").unwrap_or(1.0) * fact("cpufreq/cpuinfo_max_freq").unwrap_or(1.0)
    };
    let strongest = cores.iter().map(|&core| strength(core)).fold(0.0, f64::max);
    cores.retain(|&core| strength(core) >= SAME_KIND * strongest);
    cores
}

/// `list` is in the kernel's form, such as `0-7,16`.
fn is_listed(core: usize, list: &str) -> bool {
    list.split(',').any(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        first.parse().is_ok_and(|first: usize| first <= core)
            && last.parse().is_ok_and(|last: usize| core <= last)
    })
}

pub(crate) fn allowed_cores() -> Vec<usize> {
    let allowed = sched_getaffinity(Pid::from_raw(0)).unwrap_or_default();
    (0..CpuSet::count()).filter(|&core| allowed.is_set(core).unwrap_or(false)).collect()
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

fn setting(file: impl AsRef<Path>) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fastest(allowed: &[usize], files: &[(&str, &str)]) -> Vec<usize> {
        let devices = tempfile::tempdir().unwrap();
        toolbox::write_files(files, devices.path()).unwrap();
        fastest_among(allowed.to_vec(), devices.path())
    }

    #[test]
    fn a_hybrid_cpu_measures_on_its_performance_cores() {
        assert_eq!(fastest(&[0, 1, 2], &[]), [0, 1, 2]);
        let intel = [("cpu_core/cpus", "0-1,3\n")];
        assert_eq!(fastest(&[0, 1, 2, 3, 4], &intel), [0, 1, 3]);
        assert_eq!(fastest(&[2, 4], &intel), [2, 4], "they are all that we may use");
        let arm = [
            ("system/cpu/cpu0/cpu_capacity", "1024\n"),
            ("system/cpu/cpu1/cpu_capacity", "1000\n"),
            ("system/cpu/cpu2/cpu_capacity", "446\n"),
        ];
        assert_eq!(fastest(&[0, 1, 2], &arm), [0, 1]);
    }
}
