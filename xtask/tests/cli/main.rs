//! The command line, as a user runs it. Cargo runs test programs one after another, so all of these are one program:
//! while one test waits for a build, the others go on.

mod batched_clock;
mod bench;
mod builds;
mod cargo;
mod compare;
mod destinations;
mod docs;
mod engines;
mod every_runtime;
mod explain;
mod fair_rows;
mod features;
mod ffi;
mod first_screen;
mod full_disk;
mod gate;
mod go;
mod interleaving;
mod layouts;
mod libraries;
mod long_runs;
mod old_tools;
mod ordinary_programs;
mod outputs;
mod own_programs;
mod page;
mod privacy;
mod programs;
mod rank_by;
mod releases;
mod report;
mod rewrite;
mod training;
mod upkeep;
mod wasm2c;
mod wasm_opt;

mod support;

// Made-up runs, which the tests of `analysis` use too.
#[path = "../../../analysis/tests/support/plan.rs"]
mod plan;
#[path = "../../../analysis/tests/support/processes.rs"]
mod processes;
#[path = "../../../analysis/tests/support/sweep.rs"]
mod sweep;
