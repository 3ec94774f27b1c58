//! Statistics, verdicts, tables and charts. This crate starts no process.

#[doc(hidden)]
pub mod answer;
mod caveat;
mod chart;
mod compare;
mod compat;
pub mod document;
mod estimate;
pub mod ffi;
#[doc(hidden)]
pub mod figures;
mod formatting;
mod page;
mod report;
mod samples;
mod schedule;
mod secrets;
mod series;
mod stopping;
mod verdict;

#[doc(hidden)]
pub use compare::Operand;
pub use compare::{Basis, Comparison, FollowUp, GateOutcome};
pub use compat::{Side, run};
#[doc(hidden)]
pub use formatting::given_percent;
pub use page::Page;
#[doc(hidden)]
pub use report::RankBy;
pub use report::{Report, StudyView};

/// The `format_version` of every report's JSON. Its fields are only ever added to, whatever the stored format is.
const JSON_VERSION: u32 = 1;
