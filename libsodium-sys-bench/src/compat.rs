//! The released trait for workloads, whose types are those of run format 1.

use anyhow::Result;
use harness::{Case, Order, Program, Workload, format_1, workload::BuildRequest};
use toolbox::Cache;

use crate::Libsodium;

impl Workload for Libsodium {
    fn describe(&self) -> format_1::Workload {
        harness::as_released(&self.description(), &[]).0
    }

    fn cases(&self) -> &[Case] {
        self.released_cases.get_or_init(|| harness::as_released(&self.description(), &self.cases).1)
    }

    fn build(&self, order: &Order, cache: &Cache) -> Result<Vec<Program>> {
        let self_timed = (order.protocol == format_1::Protocol::Article).then_some(order.iterations);
        self.programs(&BuildRequest { target: order.target, cases: order.cases, build: 0 }, self_timed, cache)
    }
}
