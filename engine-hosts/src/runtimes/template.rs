//! Any other WASI runtime, by the user's own commands.

use std::{ffi::OsString, path::Path};

use anyhow::Result;
use harness::{Launch, Warmth};
use wasm_artifacts::Feature;

use crate::runtime::{Job, Runtime};

/// Each command's words, the program first.
pub(crate) struct Template {
    pub(crate) compile: Vec<String>,
    pub(crate) run: Vec<String>,
}

impl Runtime for Template {
    fn name(&self) -> &'static str {
        "template"
    }

    fn switches(&self, _: Feature) -> &'static [&'static str] {
        &[]
    }

    /// Of a runtime that compiles as it runs we know nothing, so it is warmed as a JIT is.
    fn warmth(&self, _: &str) -> Warmth {
        if self.compile.is_empty() { Warmth::Tiering } else { Warmth::Precompiled }
    }

    fn compile(&self, job: &Job) -> Result<Option<Launch>> {
        Ok((!self.compile.is_empty()).then(|| filled(job.compiler(), &self.compile, job)))
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        Ok(filled(job.runner(), &self.run, job))
    }
}

/// No shell is involved, so a path stays one argument whatever it holds.
fn filled(program: Launch, words: &[String], job: &Job) -> Launch {
    let compiled = job.folder.join("module");
    let fill = |word: &String| {
        let mut filled = OsString::new();
        let mut rest = word.as_str();
        let places: [(&str, &Path); 2] = [("{module}", job.module), ("{compiled}", &compiled)];
        while let Some((at, (name, path))) =
            places.iter().filter_map(|place| Some((rest.find(place.0)?, place))).min()
        {
            filled.push(&rest[..at]);
            filled.push(path);
            rest = &rest[at + name.len()..];
        }
        filled.push(rest);
        filled
    };
    program.args(words.iter().skip(1).map(fill))
}
