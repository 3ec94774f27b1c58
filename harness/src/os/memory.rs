//! How much memory new programs could take.

use std::{fs, path::Path};

/// Where a version of Linux's control groups keeps its figures.
struct Hierarchy {
    /// As `/proc/self/cgroup` names it.
    controller: &'static str,
    mount: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The line of `memory.stat` with the cached files, which count as used but would make room.
    reclaimable: &'static str,
}

const HIERARCHIES: [Hierarchy; 2] = [
    Hierarchy {
        controller: "",
        mount: "sys/fs/cgroup",
        limit: "memory.max",
        usage: "memory.current",
        reclaimable: "inactive_file ",
    },
    Hierarchy {
        controller: "memory",
        mount: "sys/fs/cgroup/memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        reclaimable: "total_inactive_file ",
    },
];

/// Without swapping, and within the limit of a container or of any other control group that we are in.
pub(crate) fn available_bytes() -> Option<u64> {
    available_under(Path::new("/"))
}

fn available_under(root: &Path) -> Option<u64> {
    let of_machine =
        number_after(&root.join("proc/meminfo"), "MemAvailable:").map(|kibibytes| kibibytes * 1024);
    let mut amounts = Vec::from_iter(of_machine);
    for line in fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default().lines() {
        let [_, controllers, group] = line.splitn(3, ':').collect::<Vec<_>>()[..] else { continue };
        let is_its = |hierarchy: &&Hierarchy| controllers.split(',').any(|name| name == hierarchy.controller);
        let Some(hierarchy) = HIERARCHIES.iter().find(is_its) else { continue };
        // Any group above ours may have the limit. A container often sees its own group as the top one.
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            amounts.extend(hierarchy.room_in(&root.join(hierarchy.mount).join(group)));
        }
    }
    amounts.into_iter().min()
}

impl Hierarchy {
    fn room_in(&self, group: &Path) -> Option<u64> {
        let (limit, usage) =
            (number_after(&group.join(self.limit), "")?, number_after(&group.join(self.usage), "")?);
        let reclaimable = number_after(&group.join("memory.stat"), self.reclaimable).unwrap_or(0);
        Some(limit.saturating_sub(usage.saturating_sub(reclaimable)))
    }
}

fn number_after(file: &Path, label: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn available(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        toolbox::write_files(&[("proc/meminfo", "MemTotal: 900 kB\nMemAvailable:   100 kB\n")], root.path())
            .unwrap();
        toolbox::write_files(files, root.path()).unwrap();
        available_under(root.path())
    }

    #[test]
    fn the_tightest_limit_above_us_counts() {
        assert_eq!(available(&[]), Some(102_400));
        let version_2 = [
            ("proc/self/cgroup", "0::/job/step\n"),
            ("sys/fs/cgroup/job/step/memory.max", "max\n"),
            ("sys/fs/cgroup/job/step/memory.current", "10\n"),
            ("sys/fs/cgroup/job/memory.max", "5000\n"),
            ("sys/fs/cgroup/job/memory.current", "3000\n"),
            ("sys/fs/cgroup/job/memory.stat", "active_file 7\ninactive_file 500\n"),
        ];
        assert_eq!(available(&version_2), Some(2500));
        let version_1_in_a_container = [
            ("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/abc\n0::/\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n"),
        ];
        assert_eq!(available(&version_1_in_a_container), Some(3000));
    }
}
