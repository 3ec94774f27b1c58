//! The released interface, whose types are those of run format 1.
#![allow(deprecated)]

use anyhow::Result;
use harness::{
    Case, Order, Program, format_1,
    workload::{BuildRequest, Builder},
};
use toolbox::Cache;

struct Released {
    description: format_1::Workload,
    cases: Vec<Case>,
    builder: Builder<'static>,
}

/// Reads and checks what the user named. Nothing is installed or compiled yet.
#[deprecated = "it takes a type of run format 1; `wasmgap bench --program` measures any program"]
pub fn open(programs: &format_1::Programs) -> Result<Box<dyn harness::Workload>> {
    let workload =
        crate::workload(&run_format::migration::upgrade_programs(serde_json::to_value(programs)?)?)?;
    let (description, cases) = harness::as_released(&workload.description, &workload.cases);
    Ok(Box::new(Released { description, cases, builder: workload.builder }))
}

impl harness::Workload for Released {
    fn describe(&self) -> format_1::Workload {
        self.description.clone()
    }

    fn cases(&self) -> &[Case] {
        &self.cases
    }

    fn build(&self, order: &Order, cache: &Cache) -> Result<Vec<Program>> {
        let built =
            (self.builder)(&BuildRequest { target: order.target, cases: order.cases, build: 0 }, cache)?;
        Ok(built.into_iter().map(|built| built.program).collect())
    }
}
