//! What a slowdown's interval shows, and the words for it.

use serde::Serialize;

use crate::summary::SMALLEST_GAP;

pub(crate) const HOW_TO_SHARPEN: &str =
    "To sharpen it, run `explain` again with more `--processes`, or on a quieter machine.";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    Slower,
    Faster,
    /// A difference that would be worth explaining is ruled out, in both directions.
    Same,
    Unsure,
}

impl Verdict {
    /// A single process gives no interval, and so shows nothing.
    pub(crate) fn of(ci: Option<[f64; 2]>) -> Self {
        match ci {
            Some([_, high]) if high < 1.0 => Self::Faster,
            Some([low, high]) if low > 1.0 / SMALLEST_GAP && high < SMALLEST_GAP => Self::Same,
            Some([low, _]) if low > 1.0 => Self::Slower,
            _ => Self::Unsure,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::Same => "same",
            Self::Unsure => "unsure",
        }
    }
}

impl crate::summary::Summary {
    /// What follows the slowdown, after a space. It is empty if the findings say it all.
    pub(crate) fn conclusion(&self) -> String {
        match self.verdict {
            Some(Verdict::Slower) if self.findings.is_empty() => {
                format!(" It is slower, but no cause stands out from the noise. {HOW_TO_SHARPEN}")
            }
            Some(Verdict::Faster) => " It is faster.".to_owned(),
            Some(Verdict::Same) => " That shows no gap to explain.".to_owned(),
            Some(Verdict::Unsure) => format!(" Whether there is a gap is unsure. {HOW_TO_SHARPEN}"),
            Some(Verdict::Slower) | None => String::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_interval_decides() {
        for (ci, verdict) in [
            (Some([1.01, 9.0]), Verdict::Slower),
            (Some([0.3, 0.99]), Verdict::Faster),
            (Some([0.97, 1.04]), Verdict::Same),
            (Some([1.01, 1.02]), Verdict::Same),
            (Some([0.99, 1.06]), Verdict::Unsure),
            (Some([0.2, 1.02]), Verdict::Unsure),
            (None, Verdict::Unsure),
        ] {
            assert_eq!(Verdict::of(ci), verdict, "{ci:?}");
        }
    }
}
