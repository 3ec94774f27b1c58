//! What an interval says about a ratio of times.

use serde::Serialize;

use crate::estimate::Estimate;

/// The equivalence margin: `same` means that a change beyond this is ruled out (Schuirmann, 1987).
pub(crate) const SAME_WITHIN: f64 = 0.02;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    Faster,
    Slower,
    Same,
    Unsure,
}

/// B's time over A's.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Change {
    pub(crate) verdict: Verdict,
    pub(crate) ratio: Option<f64>,
    pub(crate) ci: Option<[f64; 2]>,
}

impl Change {
    pub(crate) fn of(estimate: Option<Estimate>, risk: f64) -> Self {
        let ci = estimate.and_then(|estimate| estimate.interval(risk));
        let verdict = match ci {
            Some([low, _]) if low > 1.0 => Verdict::Slower,
            Some([_, high]) if high < 1.0 => Verdict::Faster,
            Some([low, high]) if low >= 1.0 - SAME_WITHIN && high <= 1.0 + SAME_WITHIN => Verdict::Same,
            _ => Verdict::Unsure,
        };
        Self { verdict, ratio: estimate.map(Estimate::value), ci }
    }
}
