//! A logarithmic axis.

/// More would touch on a phone.
const MOST_TICKS: usize = 6;

/// Ever coarser choices of round numbers within a power of ten.
const ROUND_NUMBERS: [&[f64]; 5] = [
    &[1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.75, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0],
    &[1.0, 1.5, 2.0, 3.0, 5.0, 7.0],
    &[1.0, 2.0, 5.0],
    &[1.0, 3.0],
    &[1.0],
];

#[derive(Debug)]
pub(crate) struct Axis {
    low: f64,
    high: f64,
    pub(super) ticks: Vec<(f64, String)>,
}

impl Axis {
    /// With ticks at round numbers. `values` are above zero.
    pub(crate) fn over(values: impl Iterator<Item = f64>, write: fn(f64) -> String) -> Self {
        let mut axis = Self::spanning(values);
        let powers = axis.low.log10().floor() as i32..=axis.high.log10().ceil() as i32;
        let ticks_of = |numbers: &[f64]| -> Vec<f64> {
            let all = powers
                .clone()
                .flat_map(|power| numbers.iter().map(move |number| number * 10_f64.powi(power)));
            all.filter(|tick| (axis.low..=axis.high).contains(tick)).collect()
        };
        let ticks = ROUND_NUMBERS.into_iter().map(ticks_of).find(|ticks| ticks.len() <= MOST_TICKS);
        axis.set_ticks(ticks.unwrap_or_else(|| ticks_of(&[1.0])), write);
        axis
    }

    /// With ticks at some of the values themselves, which are in order.
    pub(crate) fn at(values: Vec<f64>, write: fn(f64) -> String) -> Self {
        let mut axis = Self::spanning(values.iter().copied());
        axis.set_ticks(values, write);
        axis
    }

    pub(crate) fn of_slowdowns(values: impl Iterator<Item = f64>) -> Self {
        Self::over(values.chain([1.0]), |tick| format!("{}×", (tick * 1e6).round() / 1e6))
    }

    /// From 0 to 1.
    pub(super) fn place(&self, value: f64) -> f64 {
        ((value / self.low).ln() / (self.high / self.low).ln()).clamp(0.0, 1.0)
    }

    fn spanning(values: impl Iterator<Item = f64>) -> Self {
        let usable = values.filter(|value| value.is_normal() && *value > 0.0);
        let span = usable
            .map(|value| (value, value))
            .reduce(|(low, high), (value, _)| (low.min(value), high.max(value)));
        let (low, high) = span.unwrap_or((1.0, 1.0));
        // A narrower axis would make noise look like a difference.
        Self { low, high: high.max(low * 1.25), ticks: Vec::new() }
    }

    /// Leaves out each tick that is too near the one before.
    fn set_ticks(&mut self, ticks: Vec<f64>, write: fn(f64) -> String) {
        for tick in ticks {
            let has_room =
                |(last, _): &(f64, String)| self.place(tick) - self.place(*last) > 0.85 / MOST_TICKS as f64;
            if self.ticks.last().is_none_or(has_room) {
                self.ticks.push((tick, write(tick)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_few() {
        let labels = |values: &[f64]| {
            let ticks = Axis::of_slowdowns(values.iter().copied()).ticks;
            ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(labels(&[1.2, 3.1]), "1× 1.5× 2× 3×");
        assert_eq!(labels(&[28.0]), "1× 2× 5× 10× 20×");
        assert_eq!(labels(&[f64::NAN, 0.0]), "1× 1.1× 1.2×");
    }
}
