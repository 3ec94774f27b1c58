//! What is measured. One file for each experiment.

mod batching;
mod empty_calls;
mod memory;
mod transfer;

use anyhow::Result;

use crate::{
    answer::{Answer, Experiment, Job},
    hosts::Host,
};

pub fn run(job: &Job, hosts: &[Box<dyn Host>]) -> Result<Answer> {
    match job.experiment {
        Experiment::Transfer { tokens } => transfer::run(job, hosts, tokens),
        Experiment::EmptyCalls => empty_calls::run(job, hosts),
        Experiment::Batching { calls, tokens_each } => batching::run(job, hosts, calls, tokens_each),
        Experiment::Memory { tokens, calls } => memory::run(hosts, tokens, calls),
    }
}
