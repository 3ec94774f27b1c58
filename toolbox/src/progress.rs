//! Progress on standard error: live lines on a terminal, plain ones in a log.

use std::{
    cell::Cell,
    io::{self, Write},
    sync::LazyLock,
    time::{Duration, Instant},
};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

const LOG_INTERVAL: Duration = Duration::from_secs(20);

static LIVE_LINES: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

thread_local! {
    static IS_MUTED: Cell<bool> = const { Cell::new(false) };
}

/// Prints a line that stays.
pub fn say(text: &str) {
    LIVE_LINES.suspend(|| {
        // Progress that cannot be shown must not stop the work.
        let _ = writeln!(io::stderr(), "{text}");
    });
}

/// Says what is being done for as long as `work` takes.
pub fn step<T, E>(doing: &str, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    if IS_MUTED.get() {
        return work();
    }
    let started = Instant::now();
    let spinner = live_line("{spinner} {wide_msg} {elapsed}").with_message(doing.to_owned());
    if spinner.is_hidden() {
        say(&format!("{doing}..."));
    } else {
        spinner.enable_steady_tick(Duration::from_millis(150));
    }
    let result = work();
    spinner.finish_and_clear();
    if result.is_ok() {
        say(&format!("{doing}: done in {:.1} s", started.elapsed().as_secs_f64()));
    }
    result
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
            self.line.set_message(text);
        } else if self.logged.elapsed() >= LOG_INTERVAL {
            say(&text);
            self.logged = Instant::now();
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
    LIVE_LINES.add(ProgressBar::new_spinner().with_style(style))
}
