//! Reading what an instrumented module wrote about itself.

/// `runtime.wat` writes this, five numbers of sixteen hexadecimal digits, and a line feed.
const PREFIX: &[u8] = b"~wasmgap-timer~:";
const DIGITS: usize = 16;
const LENGTH: usize = PREFIX.len() + 5 * DIGITS + 1;
const NO_TIME: u64 = u64::MAX;

/// The times of one run. A run that trapped has none, nor has a stream that the guest closed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Marks {
    /// From the entry of `_start` to its return, or to the call of `proc_exit`.
    pub execution_ns: Option<u64>,
    /// The sum over the completed pairs of `bench.start` and `bench.end`, if there were any.
    pub region_ns: Option<u64>,
    /// What the guest gave `proc_exit`, or else 0. Some engines refuse to exit with a status above 125.
    #[doc(hidden)]
    pub exit_status: u32,
    /// The guest tried to seek in standard input or to find its size, and the engine has it only as a stream.
    #[doc(hidden)]
    pub stdin_was_no_file: bool,
    #[doc(hidden)]
    pub calls: Option<Calls>,
    /// Those between `bench.start` and `bench.end`, if there was such a pair.
    #[doc(hidden)]
    pub region_calls: Option<Calls>,
}

/// How often the guest asked its host for what some hosts answer slowly.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Calls {
    /// Operations on files and folders, but not on the standard streams.
    pub files: u64,
    pub sleeps: u64,
}

impl Calls {
    fn unpack(both: u64) -> Self {
        Self { files: both >> 32, sleeps: both & u64::from(u32::MAX) }
    }
}

/// The guest's own part of a process's standard output or error, and its times.
///
/// What lies before the first opening mark, or after the last closing one, is the engine's.
pub fn read_marks(stream: &[u8]) -> (&[u8], Marks) {
    let opening = marks_in(stream).find(|(_, marks)| marks.execution_ns.is_none());
    let stream = &stream[opening.map_or(0, |(at, _)| at + LENGTH)..];
    let closing = marks_in(stream).rfind(|(_, marks)| marks.execution_ns.is_some());
    closing.map_or((stream, Marks::default()), |(at, marks)| (&stream[..at], marks))
}

fn marks_in(stream: &[u8]) -> impl DoubleEndedIterator<Item = (usize, Marks)> {
    stream.windows(LENGTH).enumerate().filter_map(|(at, text)| Some((at, parse(text)?)))
}

fn parse(text: &[u8]) -> Option<Marks> {
    let digits = text.strip_prefix(PREFIX)?.strip_suffix(b"\n")?;
    let numbers: Vec<u64> = digits.chunks(DIGITS).map(number).collect::<Option<_>>()?;
    let [execution, region, ending, calls, region_calls] = numbers.try_into().ok()?;
    let time = |ns| (ns != NO_TIME).then_some(ns);
    Some(Marks {
        execution_ns: time(execution),
        region_ns: time(region),
        exit_status: ending as u32,
        stdin_was_no_file: ending >> 32 != 0,
        calls: Some(Calls::unpack(calls)),
        region_calls: time(region).map(|_| Calls::unpack(region_calls)),
    })
}

fn number(digits: &[u8]) -> Option<u64> {
    digits.iter().try_fold(0, |value, &digit| Some(value << 4 | u64::from(char::from(digit).to_digit(16)?)))
}
