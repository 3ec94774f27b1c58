//! Makes a benchmark executable a worker of the paired protocol. It is compiled into the user's build, for native
//! and for WASI, so it keeps to `std` and to edition 2018.
//!
//! The executable goes through its benchmarks in its own order. It stays in one for as long as the requests on
//! standard input name it, and skips those that are not asked for. After the request `list`, it only names them.

use std::{
    io::{self, ErrorKind, Write},
    process,
    sync::Mutex,
    time::Instant,
};

/// Starts each of our lines, since a benchmark may print too. `harness::workload::BENCHMARK_MARK` is the same.
const MARK: &str = "\u{1e}wasmgap ";
/// Long enough to dwarf the reading of a guest's clock.
const ESTIMATE_NS: u64 = 200_000;
/// The most that one request should spend on making inputs, which `iter_batched` does outside the clock.
const MOST_UNTIMED_NS: u64 = 25_000_000;

#[derive(Clone, Copy)]
enum Request {
    Check,
    Time { iterations: u64, lead_in: u64 },
}

/// The time of some iterations.
#[derive(Clone, Copy)]
struct Timing {
    ns: u64,
    iterations: u64,
    /// From the start of the first to the end of the last, with the untimed work between them.
    span_ns: u64,
}

struct State {
    /// The benchmarks that have been reached. The last is the current one.
    names: Vec<String>,
    /// The line of a request that has been read.
    unanswered: Option<String>,
}

static STATE: Mutex<State> = Mutex::new(State { names: Vec::new(), unanswered: None });

/// Announces the next benchmark, and tells whether it is asked for. `unfit` is why it cannot be timed.
pub fn enter(name: &str, unfit: Option<&str>) -> bool {
    let mut state = STATE.lock().unwrap();
    let plain = name.replace(char::is_control, " ");
    let numbered = (2..).map(|number| format!("{} #{}", plain, number));
    let name =
        Some(plain.clone()).into_iter().chain(numbered).find(|name| !state.names.contains(name)).unwrap();
    state.names.push(name.clone());
    if state.names.len() == 1 {
        say("ready");
    }
    if state.unanswered.get_or_insert_with(read_line) == "list" {
        say(&format!("{}\t{}", name, unfit.unwrap_or("")));
        return false;
    }
    drop(state);
    is_asked_for()
}

/// Whether the next request is for the current benchmark. It waits for that request.
pub fn is_asked_for() -> bool {
    request().is_some()
}

/// Answers every request for the current benchmark by calling `routine` in a loop.
pub fn serve_loop(mut routine: impl FnMut()) {
    serve_with(u64::MAX, &mut |iterations| time(&mut routine, iterations));
}

#[inline(never)]
fn time(routine: &mut impl FnMut(), iterations: u64) -> u64 {
    let start = Instant::now();
    for _ in 0..iterations {
        routine();
    }
    start.elapsed().as_nanos() as u64
}

/// Answers every request for the current benchmark. `run` gives the nanoseconds of so many iterations. It may
/// instead answer them all itself, by reaching [`serve_loop`].
pub fn serve(run: &mut dyn FnMut(u64) -> u64) {
    serve_with(MOST_UNTIMED_NS, run);
}

fn serve_with(most_untimed_ns: u64, run: &mut dyn FnMut(u64) -> u64) {
    let mut timer = Timer { run, is_warm: false, most_untimed_ns, most_iterations: u64::MAX };
    while let Some(Timing { ns, iterations, span_ns }) = request().and_then(|request| timer.answer(request)) {
        STATE.lock().unwrap().unanswered = None;
        say(&format!("ok {} {} {}", ns, iterations, span_ns));
    }
}

struct Timer<'a> {
    run: &'a mut dyn FnMut(u64) -> u64,
    is_warm: bool,
    most_untimed_ns: u64,
    most_iterations: u64,
}

/// Each method gives `None` if `run` has answered the requests itself.
impl Timer<'_> {
    fn answer(&mut self, request: Request) -> Option<Timing> {
        match request {
            Request::Check => self.estimate(),
            Request::Time { iterations, lead_in } => {
                if lead_in > 0 {
                    self.run(lead_in.min(self.most_iterations))?;
                }
                self.run(iterations.min(self.most_iterations))
            }
        }
    }

    /// The time of one iteration, from which the harness sizes its slices. The very first is left out, as it may
    /// fill a lazy table.
    fn estimate(&mut self) -> Option<Timing> {
        if !self.is_warm {
            self.run(1)?;
            self.is_warm = true;
        }
        let mut last = self.run(1)?;
        let fixed_ns = last.span_ns - last.ns;
        while last.ns < ESTIMATE_NS && last.iterations < self.most_iterations.min(1 << 20) {
            last = self.run(2 * last.iterations)?;
            let each_ns = (last.span_ns - last.ns).saturating_sub(fixed_ns) / (last.iterations - 1);
            self.most_iterations = (self.most_untimed_ns / each_ns.max(1)).max(last.iterations);
        }
        Some(Timing { ns: (last.ns / last.iterations).max(1), iterations: 1, ..last })
    }

    fn run(&mut self, iterations: u64) -> Option<Timing> {
        let start = Instant::now();
        let ns = (self.run)(iterations);
        let span_ns = (start.elapsed().as_nanos() as u64).max(ns);
        request().map(|_| Timing { ns, iterations, span_ns })
    }
}

fn request() -> Option<Request> {
    let State { names, unanswered } = &mut *STATE.lock().unwrap();
    let line = unanswered.get_or_insert_with(read_line);
    let (name, request) = parse(line).expect("a request is `list`, `check CASE` or `time CASE ITERATIONS LEAD_IN`");
    Some(request).filter(|_| names.last().map(String::as_str) == Some(name))
}

fn read_line() -> String {
    let mut line = String::new();
    // Some engines make a pipe non-blocking.
    while matches!(io::stdin().read_line(&mut line), Err(error) if error.kind() == ErrorKind::WouldBlock) {}
    if line.is_empty() {
        process::exit(0);
    }
    line.trim_end_matches('\n').to_owned()
}

/// A name may hold spaces, so the numbers are taken from the end.
fn parse(line: &str) -> Option<(&str, Request)> {
    if let Some(name) = line.strip_prefix("check ") {
        return Some((name, Request::Check));
    }
    let mut words = line.strip_prefix("time ")?.rsplitn(3, ' ');
    let (lead_in, iterations) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
    Some((words.next()?, Request::Time { iterations, lead_in }))
}

fn say(text: &str) {
    let mut stdout = io::stdout();
    stdout.write_all(format!("{}{}\n", MARK, text).as_bytes()).and_then(|()| stdout.flush()).unwrap();
}
