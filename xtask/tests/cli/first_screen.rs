//! What `bench` and `report` leave on a terminal.

use std::{
    fs::{self, File},
    io::Read,
    path::Path,
};

use analysis::run::Status;
use nix::pty::{Winsize, openpty};

use crate::{support::Sandbox, sweep::sweep};

const WIDTHS: [u16; 2] = [80, 120];
/// So many that nothing scrolls away.
const ROWS: u16 = 400;

struct Terminal {
    /// What it shows in the end.
    screen: String,
    /// Whether some line was too long for it.
    has_wrapped: bool,
    /// All that it was sent.
    sent: String,
}

fn on_terminal(sandbox: &Sandbox, words: &str, columns: u16, status: i32) -> Terminal {
    let pty = openpty(&Winsize { ws_row: ROWS, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }, None).unwrap();
    let mut command = sandbox.command(words);
    command
        .env("TERM", "xterm")
        .env_remove("CARGO_PKG_NAME")
        .stdout(pty.slave.try_clone().unwrap())
        .stderr(pty.slave);
    let mut child = command.spawn().unwrap();
    drop(command);
    let mut sent = Vec::new();
    // Linux reports the end of a pseudo-terminal's output as an error.
    let _ = File::from(pty.master).read_to_end(&mut sent);
    let mut parser = vt100::Parser::new(ROWS, columns, 0);
    parser.process(&sent);
    let screen = parser.screen();
    let text = Vec::from_iter(screen.rows(0, columns).map(|row| row.trim_end().to_owned())).join("\n");
    assert_eq!(child.wait().unwrap().code(), Some(status), "{text}");
    Terminal {
        screen: text.trim_end().to_owned(),
        has_wrapped: (0..ROWS).any(|row| screen.row_wrapped(row)),
        sent: String::from_utf8_lossy(&sent).into_owned(),
    }
}

/// The screen, which must be a first screen.
fn first_screen(sandbox: &Sandbox, words: &str, columns: u16, status: i32) -> String {
    let Terminal { screen, has_wrapped, .. } = on_terminal(sandbox, words, columns, status);
    assert!(screen.lines().count() <= 30 && !has_wrapped, "{screen}");
    screen
}

fn unwrapped(screen: &str) -> String {
    Vec::from_iter(screen.split_whitespace()).join(" ")
}

fn with_run(rows: &[(&str, f64)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sweep(rows).measured(3).write(&sandbox.path("run"));
    sandbox
}

#[test]
fn the_live_display_shows_a_names_control_characters_as_text() {
    let sandbox = Sandbox::new();
    let module = wat::parse_str(r#"(module (memory (export "memory") 1) (func (export "_start")))"#).unwrap();
    std::fs::write(sandbox.path("\x1b]0;TITLE\x07.wasm"), module).unwrap();
    let words = "bench --hosts wasmtime --processes 3 --module \x1b]0;TITLE\x07.wasm";
    let Terminal { sent, .. } = on_terminal(&sandbox, words, 120, 0);
    assert!(sent.contains(r"\u{1b}]0;TITLE") && !sent.contains("\x1b]0;"), "{sent:?}");
}

#[test]
fn report_answers_within_the_width() {
    let sandbox = Sandbox::new();
    let rows = [
        ("native-portable", 1.25),
        ("wasm2c@2026.1/baseline", 2.5),
        ("wasm2c@2026.1/wide", 1.5),
        ("jit@2026.1/baseline", 4.0),
        ("jit@2026.1/wide", 2.0),
        ("flaky@2026.1/wide", 1.1),
    ];
    sweep(&rows).measured(3).failing(7, 1, Status::WrongOutput).write(&sandbox.path("run"));
    for columns in WIDTHS {
        insta::assert_snapshot!(
            format!("{columns}_columns"),
            first_screen(&sandbox, "report run", columns, 1)
        );
    }
}

#[test]
fn a_winner_within_the_noise_is_not_called_one() {
    let verdict = |slowdown| {
        let sandbox = with_run(&[("aot@2026.1/wide", 2.0), ("jit@2026.1/wide", slowdown)]);
        unwrapped(&first_screen(&sandbox, "report run", 80, 0))
    };
    assert!(verdict(2.002).contains("too close") && !verdict(2.2).contains("too close"));
}

#[test]
fn the_next_runtime_is_not_another_tuning_of_the_first() {
    let sandbox = Sandbox::new();
    let mut plan =
        sweep(&[("wasm2c-tuned@1/wide", 1.2), ("wasm2c@2026.1/wide", 1.5), ("jit@2026.1/wide", 2.0)]);
    plan.manifest.rows[2..].iter_mut().for_each(|row| row.precompiled = true);
    plan.measured(3).write(&sandbox.path("run"));
    assert!(
        unwrapped(&first_screen(&sandbox, "report run", 80, 0))
            .contains("The next runtime, jit@2026.1/wide,")
    );
}

#[test]
fn every_published_run_fits() {
    let (sandbox, results) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../results"));
    for run in fs::read_dir(results).unwrap() {
        let words = format!("report {}", run.unwrap().path().display());
        let status = sandbox.command(&words).output().unwrap().status.code().unwrap();
        let screen = first_screen(&sandbox, &words, 80, status);
        assert!(screen.contains('█') && screen.contains("--full"), "{screen}");
    }
}

#[test]
fn a_flag_that_asks_for_more_gets_what_a_pipe_gets() {
    let sandbox = with_run(&[("jit@2026.1/wide", 2.0)]);
    let piped = |words: &str| String::from_utf8(sandbox.run(words, 0).stdout).unwrap();
    assert_eq!(piped("report run"), piped("report run --full"));
    for flag in ["--full", "--format table", "--format json", "--per-case", "--study"] {
        let words = format!("report run {flag}");
        assert_eq!(on_terminal(&sandbox, &words, 80, 0).sent.replace("\r\n", "\n"), piped(&words), "{flag}");
    }
}

#[test]
fn bench_leaves_only_its_answer() {
    let sandbox = Sandbox::new();
    // A source that no run has compiled before makes sure that there are steps to show.
    let source = format!("/* {} */ int main(void) {{ return 0; }}", sandbox.path("").display());
    fs::write(sandbox.path("app.c"), source).unwrap();
    let words = "bench --source app.c --hosts wasmtime --variants baseline --processes 3";
    let sent = on_terminal(&sandbox, words, 80, 0).sent;
    assert!(sent.contains("getting ready") && sent.contains("plan: 2 rows"), "{sent}");
    for columns in WIDTHS {
        let screen = first_screen(&sandbox, words, columns, 0);
        assert!(screen.starts_with("On app, wasmtime@46.0.1/baseline takes "), "{screen}");
        for part in [
            "Warning: too short to measure",
            ": wasmgap explain --source app.c\n",
            "wasmgap report latest --full",
        ] {
            assert!(screen.contains(part), "{part}: {screen}");
        }
    }
}

#[test]
fn builds_are_answered_by_their_comparison() {
    let sandbox = Sandbox::new();
    let module =
        |body| wat::parse_str(format!(r#"(memory (export "memory") 1) (func (export "_start") {body})"#));
    fs::write(sandbox.path("a.wasm"), module("").unwrap()).unwrap();
    fs::write(sandbox.path("b.wasm"), module("unreachable").unwrap()).unwrap();
    let words = "bench --build a=a.wasm --build b=b.wasm --hosts wasmtime --processes 3 --fail-if-slower 5%";
    let screen = unwrapped(&first_screen(&sandbox, words, 80, 1));
    assert!(screen.starts_with("Verdict: no longer working on 1 row. The gate at 5% failed."), "{screen}");
}
