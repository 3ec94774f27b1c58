//! `bench --program`, with the real make, CMake and Zig.

use std::{
    fs,
    io::{self, Write},
};

use crate::support::{Sandbox, rows, texts};

const BENCH: &str = "bench --hosts wasmtime --variants baseline --processes 3 --program";

const LIBRARY: &str = r#"
#if defined(__wasm__) != defined(FOR_WASM) || defined(FOR_WASM) == defined(FOR_NATIVE)
#error the flags of another target
#endif
int scaled(int n) { return n * FACTOR; }
"#;
const MAIN: &str = r#"
#include <stdio.h>
#include <stdlib.h>
int scaled(int);
int main(int argc, char **argv) { printf("%d %s\n", scaled(atoi(argv[1])), getenv("UNIT")); }
"#;
/// Like many, it names its own compiler and flags.
const MAKEFILE: &str = "CC = gcc\nCFLAGS = -O2\napp: main.o libscale.a\n\t$(CC) -o $@ $^\n\
                        libscale.a: scale.o\n\tar rcs $@ $^\n";
const CMAKE_LISTS: &str = "cmake_minimum_required(VERSION 3.13)\nproject(app C)\nadd_library(scale scale.c)\n\
                           add_executable(app main.c)\ntarget_link_libraries(app scale)\n";

/// Each entry is a name and the keys that say how it is built.
fn project(entries: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let tables = entries.iter().map(|(name, recipe)| {
        format!(
            "[programs.{name}]\n{recipe}\nflags = ['-DFACTOR=6']\nnative_flags = ['-DFOR_NATIVE']\n\
             wasm_flags = ['-DFOR_WASM']\nargs = ['7']\nenv = {{ UNIT = 'km' }}\nexpected_stdout = 'answer'\n"
        )
    });
    let files = [
        ("wasmgap.toml", &*tables.collect::<String>()),
        ("scale.c", LIBRARY),
        ("main.c", MAIN),
        ("Makefile", MAKEFILE),
        ("CMakeLists.txt", CMAKE_LISTS),
        ("answer", "42 km\n"),
        ("scale.o", "left by an earlier build"),
    ];
    files.into_iter().for_each(|(name, text)| fs::write(sandbox.path(name), text).unwrap());
    sandbox
}

fn lacks(tool: &str) -> bool {
    let is_absent = which::which(tool).is_err();
    if is_absent {
        // `cargo test` hides what a passing test prints with `eprintln!`.
        io::stderr()
            .write_all(format!("skipped a build with {tool}: it is not on PATH\n").as_bytes())
            .unwrap();
    }
    is_absent
}

#[test]
fn entries_make_a_suite_and_leave_the_project_as_it_was() {
    if lacks("make") || lacks("cmake") {
        return;
    }
    let sandbox = project(&[
        ("files", "sources = ['*.c']"),
        ("make", "build = 'make'\noutput = 'app'"),
        ("cmake", "build = 'cmake -B out && cmake --build out'\noutput = 'out/app'"),
    ]);
    let report = sandbox.json(&format!("{BENCH} all"), 0);
    assert_eq!(texts(rows(&report), "status"), ["ok"; 2]);
    for case in ["files", "make", "cmake"] {
        let measured = &rows(&report)[1]["per_case"][case];
        assert!(measured["slowdown"].is_f64() && measured["metrics"]["cpu_ns"].is_f64(), "{measured}");
    }
    assert!(["app", "out", "main.o"].iter().all(|product| !sandbox.path(product).exists()));
}

#[test]
fn output_other_than_the_expected_is_wrong() {
    let sandbox = project(&[("script", "build = '$CC main.c scale.c -o app'\noutput = 'app'")]);
    fs::write(sandbox.path("answer"), "43 km\n").unwrap();
    assert_eq!(sandbox.json(&format!("{BENCH} script"), 1)["rows"][0]["status"], "wrong-output");
}

#[test]
fn a_build_that_goes_wrong_says_how() {
    let sandbox = project(&[
        ("other-compiler", "build = 'cp /bin/true app'\noutput = 'app'"),
        ("other-output", "build = '$CC main.c scale.c -o app'\noutput = 'a.out'"),
        ("broken", "build = '$CC main.c -o app'\noutput = 'app'"),
    ]);
    let mistakes = [
        ("other-compiler", "never ran $CC"),
        ("other-output", "made no file \"a.out\""),
        ("broken", "undefined symbol: scaled"),
        ("absent", "its programs are other-compiler, other-output, broken"),
    ];
    for (name, expected) in mistakes {
        sandbox.expect_error(&format!("{BENCH} {name}"), expected);
    }
    let message = project(&[("typo", "sorces = ['main.c']")]).error(&format!("{BENCH} typo"));
    assert!(message.contains("line 2") && message.contains("sorces"), "{message}");
}
