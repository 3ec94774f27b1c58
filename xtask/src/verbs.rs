//! One file per verb, each with one `run`.

pub(crate) mod compare;
pub(crate) mod features;
pub(crate) mod report;
