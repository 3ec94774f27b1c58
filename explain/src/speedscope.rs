//! The stored profiles in the file format of speedscope, a viewer of flame graphs.

use run_format::{Manifest, profile::Profiles};
use serde_json::{Value, json};

/// One profile for each row and case, with the stacks as they were sampled.
pub fn speedscope(manifest: &Manifest, profiles: &Profiles) -> Value {
    let (mut frames, mut exported) = (Vec::new(), Vec::new());
    for profile in &profiles.profiles {
        let (mut samples, mut weights) = (Vec::new(), Vec::new());
        for run in &profile.runs {
            for (stack, count) in &run.stacks {
                samples.push(Vec::from_iter(stack.frames.iter().map(|&frame| frames.len() + frame as usize)));
                weights.push(u64::from(*count) * run.sample_ns / profile.runs.len() as u64);
            }
        }
        frames.extend(profile.frames.iter().map(|frame| json!({ "name": frame.name })));
        exported.push(json!({
            "type": "sampled",
            "name": format!("{} on {}", manifest.cases[profile.case].name, manifest.rows[profile.row].id),
            "unit": "nanoseconds",
            "startValue": 0,
            "endValue": weights.iter().sum::<u64>(),
            "samples": samples,
            "weights": weights,
        }));
    }
    json!({
        // speedscope knows its files by this.
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "name": manifest.workload.name,
        "exporter": "wasmgap",
        "shared": { "frames": frames },
        "profiles": exported,
    })
}
