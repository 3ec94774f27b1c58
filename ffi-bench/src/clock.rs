//! Timing things that may be shorter than a reading of the clock.

use std::time::Instant;

use anyhow::Result;

/// Calls are timed in groups at least this long, of which the clock is about a thousandth.
const GROUP_NS: f64 = 20e3;
const SLICE_NS: f64 = 1e6;
/// A call that takes this long gains nothing from warm caches, so each slice makes only one such call.
const HEAVY_NS: f64 = 10e6;
/// With three groups, a slice's median can ignore one group that was interrupted.
const FEWEST_GROUPS: u32 = 3;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Clock {
    /// The time between two readings of the clock with nothing between them.
    pub(crate) cost_ns: f64,
}

/// How a slice is made up.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pace {
    /// The number of untimed calls at the start of a slice. They refill the caches that the previous slice evicted.
    pub(crate) lead_in: u32,
    pub(crate) groups: u32,
    pub(crate) calls_in_group: u32,
}

impl Clock {
    pub(crate) fn calibrate() -> Self {
        const READINGS: u32 = 100;
        // Each estimate is a mean of many readings, because a single reading is rounded to the clock's resolution.
        let mean = |_| {
            (0..READINGS).map(|_| Instant::now().elapsed().as_nanos()).sum::<u128>() as f64
                / f64::from(READINGS)
        };
        Self { cost_ns: median((0..READINGS).map(mean).collect()) }
    }

    /// The time of one of `calls` calls.
    pub(crate) fn time(self, calls: u32, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
        let started = Instant::now();
        (0..calls).try_for_each(|_| call())?;
        Ok((started.elapsed().as_nanos() as f64 - self.cost_ns) / f64::from(calls))
    }

    /// Calls until buffers have their size and caches are warm, and fits a slice to the call's speed.
    pub(crate) fn warm_up(self, mut call: impl FnMut() -> Result<()>) -> Result<Pace> {
        call()?;
        let (mut calls, mut fastest) = (1, f64::INFINITY);
        // The fastest call so far sets the pace, so that an interrupted call is not mistaken for a slow one.
        for attempt in 1.. {
            fastest = fastest.min(self.time(calls, &mut call)?.max(1.0));
            if fastest * f64::from(calls) < SLICE_NS {
                calls *= 2;
            } else if attempt >= FEWEST_GROUPS || fastest >= 2.0 * HEAVY_NS {
                break;
            }
        }
        Ok(Pace::for_call_of(fastest))
    }

    /// The time of one call in each group of a slice.
    pub(crate) fn slice(self, pace: Pace, mut call: impl FnMut() -> Result<()>) -> Result<Vec<f64>> {
        (0..pace.lead_in).try_for_each(|_| call())?;
        (0..pace.groups).map(|_| self.time(pace.calls_in_group, &mut call)).collect()
    }
}

impl Pace {
    fn for_call_of(ns: f64) -> Self {
        if ns >= HEAVY_NS {
            return Self { lead_in: 0, groups: 1, calls_in_group: 1 };
        }
        let calls_in_group = (GROUP_NS / ns).ceil();
        let groups = ((SLICE_NS / (calls_in_group * ns)) as u32).max(FEWEST_GROUPS);
        Self { lead_in: calls_in_group as u32, groups, calls_in_group: calls_in_group as u32 }
    }
}

/// The median, rounded to a hundredth of a nanosecond. `values` must not be empty.
pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    ((values[(values.len() - 1) / 2] + values[values.len() / 2]) * 50.0).round() / 100.0
}
