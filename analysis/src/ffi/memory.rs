//! Whether linear memory keeps growing.

use run_format::boundary::Answer;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub(super) struct Memory {
    pub(super) host: String,
    pub(super) strategy: String,
    pub(super) payload_bytes: u64,
    pub(super) calls: u32,
    pub(super) warm_bytes: u64,
    pub(super) growth_bytes: u64,
    pub(super) trend: Trend,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Trend {
    Flat,
    /// It grew in one step only, as an allocator that is settling may.
    Once,
    /// It grew in several steps, and was still growing in the second half: a leak.
    Steady,
    /// It grew in several steps, all in the first half.
    Settled,
}

pub(super) fn memory(answers: &[Answer]) -> Vec<Memory> {
    let mut summaries = Vec::new();
    for answer in answers {
        if let Answer::Memory { calls, payload_bytes, cells } = answer {
            summaries.extend(cells.iter().map(|cell| Memory {
                host: cell.host.clone(),
                strategy: cell.strategy.clone(),
                payload_bytes: *payload_bytes,
                calls: *calls,
                warm_bytes: cell.bytes[0],
                growth_bytes: cell.bytes[cell.bytes.len() - 1].saturating_sub(cell.bytes[0]),
                trend: Trend::of(&cell.bytes),
            }));
        }
    }
    summaries
}

impl Trend {
    fn of(bytes: &[u64]) -> Self {
        let rises = |bytes: &[u64]| bytes.windows(2).filter(|pair| pair[1] > pair[0]).count();
        match (rises(bytes), rises(&bytes[bytes.len() / 2..])) {
            (0, _) => Self::Flat,
            (1, _) => Self::Once,
            (_, 0) => Self::Settled,
            _ => Self::Steady,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_growth_that_goes_on_is_steady() {
        assert_eq!(Trend::of(&[2, 2, 2, 2, 2, 2, 2]), Trend::Flat);
        assert_eq!(Trend::of(&[2, 2, 2, 2, 2, 2, 9]), Trend::Once);
        assert_eq!(Trend::of(&[2, 3, 4, 4, 4, 4, 4]), Trend::Settled);
        assert_eq!(Trend::of(&[2, 2, 3, 3, 3, 4, 4]), Trend::Steady);
    }
}
