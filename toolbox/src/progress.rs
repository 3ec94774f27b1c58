//! Progress on standard error. A terminal gets one live display, which leaves nothing behind. A log gets plain lines.

use std::{
    cell::Cell,
    io::{self, Write},
    sync::{
        Arc, LazyLock, Mutex, PoisonError, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

const LOG_INTERVAL: Duration = Duration::from_secs(20);
const TICK: Duration = Duration::from_millis(150);

static LIVE_LINES: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
static FIRST_STEP: LazyLock<Instant> = LazyLock::new(Instant::now);
static STEPS_DONE: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static IS_MUTED: Cell<bool> = const { Cell::new(false) };
}

/// Prints a line that stays.
pub fn say(text: &str) {
    print(&escaped(text));
}

/// Names come from the user's files, and must neither steer the terminal nor start a line of their own.
fn escaped(text: &str) -> String {
    // These are harmless, but `escape_debug` would put a backslash before them.
    const KEPT: [char; 3] = ['\\', '"', '\''];
    let mut line = String::new();
    for piece in text.split_inclusive(KEPT) {
        let before_kept = piece.trim_end_matches(KEPT);
        line.extend(before_kept.escape_debug());
        line += &piece[before_kept.len()..];
    }
    line
}

fn escaped_lines(text: &str) -> String {
    Vec::from_iter(text.split('\n').map(escaped)).join("\n")
}

fn print(text: &str) {
    LIVE_LINES.suspend(|| {
        // Progress that cannot be shown must not stop the work.
        let _ = writeln!(io::stderr(), "{text}");
    });
}

/// Prints a line in a log, and nothing on a terminal.
#[doc(hidden)]
pub fn log(text: &str) {
    if LIVE_LINES.is_hidden() {
        say(text);
    }
}

/// Says what is being done for as long as `work` takes.
pub fn step<T, E>(doing: &str, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    if IS_MUTED.get() {
        return work();
    }
    let (started, tally) = (Instant::now(), tally());
    let spinner = ticking(live_line("{spinner} {wide_msg} {elapsed}").with_message(escaped(doing)));
    log(&format!("{doing}..."));
    let result = work();
    spinner.finish_and_clear();
    if result.is_ok() {
        tally.set_position(STEPS_DONE.fetch_add(1, Ordering::Relaxed) + 1);
        log(&format!("{doing}: done in {:.1} s", started.elapsed().as_secs_f64()));
    }
    result
}

/// The line above the steps that are under way. It goes with the last of them, and so does its timer thread.
fn tally() -> Arc<ProgressBar> {
    static SHOWN: Mutex<Weak<ProgressBar>> = Mutex::new(Weak::new());
    let mut shown = SHOWN.lock().unwrap_or_else(PoisonError::into_inner);
    shown.upgrade().unwrap_or_else(|| {
        let line =
            live_line("getting ready: {pos} done, {elapsed_precise}").with_elapsed(FIRST_STEP.elapsed());
        let line = Arc::new(ticking(line.with_position(STEPS_DONE.load(Ordering::Relaxed))));
        *shown = Arc::downgrade(&line);
        line
    })
}

fn ticking(line: ProgressBar) -> ProgressBar {
    if !line.is_hidden() {
        line.enable_steady_tick(TICK);
    }
    line
}

/// Runs `work` without showing its steps, which would be too many or too short to read.
pub fn muted<T>(work: impl FnOnce() -> T) -> T {
    let was_muted = IS_MUTED.replace(true);
    let result = work();
    IS_MUTED.set(was_muted);
    result
}

/// A line that is replaced as work goes on. It has no timer thread, which would disturb a measurement.
#[derive(Debug)]
pub struct Status {
    line: ProgressBar,
    logged: Instant,
}

impl Default for Status {
    fn default() -> Self {
        Self { line: live_line("{wide_msg}"), logged: Instant::now() }
    }
}

impl Status {
    /// Replaces the line. A log gets one line every 20 seconds.
    pub fn set(&mut self, text: String) {
        if !self.line.is_hidden() {
            self.line.set_message(escaped(&text));
        } else if self.logged.elapsed() >= LOG_INTERVAL {
            say(&text);
            self.logged = Instant::now();
        }
    }
}

/// Lines that are replaced now and then. A log gets each text.
#[doc(hidden)]
#[derive(Debug)]
pub struct Panel(ProgressBar);

impl Default for Panel {
    fn default() -> Self {
        Self(live_line("{msg}"))
    }
}

impl Panel {
    /// `text` is given the terminal's width, or `None` for a log.
    pub fn set(&self, text: impl FnOnce(Option<usize>) -> String) {
        if self.0.is_hidden() {
            print(&escaped_lines(&text(None)));
        } else {
            let columns = console::Term::stderr().size().1.into();
            self.0.set_message(escaped_lines(&text(Some(columns))));
        }
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        self.line.finish_and_clear();
    }
}

fn live_line(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates in this file are valid");
    LIVE_LINES.add(ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_could_steer_a_terminal_is_escaped() {
        assert_eq!(escaped("a\x1b]0;b\x07\r\n\u{9b}\u{202e}"), r"a\u{1b}]0;b\u{7}\r\n\u{9b}\u{202e}");
        let harmless = r#"Zig's "a\b" é 日本語 █ ±1%"#;
        assert_eq!(escaped(harmless), harmless);
        assert_eq!(escaped_lines("a\x1b\nb"), "a\\u{1b}\nb");
    }
}
