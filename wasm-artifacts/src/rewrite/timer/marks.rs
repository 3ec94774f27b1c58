//! Reading what an instrumented module wrote about itself.

/// `runtime.wat` writes this, two numbers of sixteen hexadecimal digits, and a line feed.
const PREFIX: &[u8] = b"~wasmgap-timer~:";
const DIGITS: usize = 16;
const LENGTH: usize = PREFIX.len() + 2 * DIGITS + 1;
const NO_REGION: u64 = u64::MAX;

/// The times of one run. A run that trapped, or closed its standard error, has none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Marks {
    /// From the entry of `_start` to its return, or to the call of `proc_exit`.
    pub execution_ns: Option<u64>,
    /// The sum over the completed pairs of `bench.start` and `bench.end`, if there were any.
    pub region_ns: Option<u64>,
}

/// Splits the standard error of an instrumented module into everything else and its times.
///
/// The mark is the last thing that a module writes, so anything like it before that is the program's.
pub fn read_marks(stderr: &[u8]) -> (Vec<u8>, Marks) {
    let last = stderr.windows(LENGTH).enumerate().rev().find_map(|(at, text)| Some((at, parse(text)?)));
    match last {
        Some((at, marks)) => ([&stderr[..at], &stderr[at + LENGTH..]].concat(), marks),
        None => (stderr.to_vec(), Marks::default()),
    }
}

fn parse(text: &[u8]) -> Option<Marks> {
    let (execution, region) = text.strip_prefix(PREFIX)?.strip_suffix(b"\n")?.split_at(DIGITS);
    let (execution, region) = (number(execution)?, number(region)?);
    Some(Marks { execution_ns: Some(execution), region_ns: (region != NO_REGION).then_some(region) })
}

fn number(digits: &[u8]) -> Option<u64> {
    digits.iter().try_fold(0, |value, &digit| Some(value << 4 | u64::from(char::from(digit).to_digit(16)?)))
}
