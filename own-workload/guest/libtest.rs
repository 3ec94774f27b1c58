//! Stands in for the crate `test` when `#[bench]` functions are compiled. The real `Bencher` picks its own number of
//! iterations, and takes up to seconds for one figure.
#![feature(test)]

extern crate test as real;

mod worker;

pub use real::*;

pub use self::TestFn::{StaticBenchFn, StaticTestFn};

pub mod bench {
    pub use crate::{black_box, Bencher};
}

pub struct Bencher {
    pub bytes: u64,
}

impl Bencher {
    pub fn iter<T, F: FnMut() -> T>(&mut self, mut routine: F) {
        worker::serve_loop(move || {
            black_box(routine());
        });
    }
}

// The compiler's generated code names all that follows.

pub enum TestFn {
    StaticTestFn(fn() -> Result<(), String>),
    StaticBenchFn(fn(&mut Bencher) -> Result<(), String>),
}

pub struct TestDescAndFn {
    pub desc: TestDesc,
    pub testfn: TestFn,
}

pub fn test_main_static(tests: &[&TestDescAndFn]) {
    for test in tests.iter().filter(|test| !test.desc.ignore) {
        let StaticBenchFn(function) = test.testfn else { continue };
        if worker::enter(test.desc.name.as_slice(), None) {
            function(&mut Bencher { bytes: 0 }).unwrap();
            assert!(!worker::is_asked_for(), "the benchmark never called `iter`");
        }
    }
}
