//! Paired rounds: every slice once, in a new order each time, so that the machine's drift hits all alike.

use std::{
    fs,
    time::{Duration, Instant},
};

use anyhow::Result;

use crate::answer::Job;

/// Returns the share of the time in which other programs had this core, where Linux tells.
pub(crate) fn run<Slice: Copy>(
    job: &Job,
    mut slices: Vec<Slice>,
    mut measure: impl FnMut(Slice) -> Result<()>,
) -> Result<Option<f64>> {
    let mut random = fastrand::Rng::with_seed(job.seed);
    let (started, waited_before) = (Instant::now(), waited_ns());
    let mut rounds = 0;
    while rounds < job.fewest_rounds.max(1) || started.elapsed() < Duration::from_millis(job.milliseconds) {
        random.shuffle(&mut slices);
        slices.iter().try_for_each(|&slice| measure(slice))?;
        rounds += 1;
    }
    let waited = waited_ns().zip(waited_before).map(|(after, before)| after - before);
    Ok(waited.map(|waited| waited / started.elapsed().as_nanos() as f64))
}

fn waited_ns() -> Option<f64> {
    fs::read_to_string("/proc/thread-self/schedstat").ok()?.split(' ').nth(1)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::answer::Experiment;

    #[test]
    fn each_round_has_every_slice_once_in_a_new_order() {
        let job = Job { experiment: Experiment::EmptyCalls, milliseconds: 0, fewest_rounds: 4, seed: 1 };
        let mut seen = Vec::new();
        run(&job, (0..10).collect(), |slice| {
            seen.push(slice);
            Ok(())
        })
        .unwrap();
        assert_eq!(seen.chunks(10).collect::<BTreeSet<_>>().len(), 4);
        assert!(seen.chunks(10).all(|round| BTreeSet::from_iter(round).len() == 10));
    }
}
