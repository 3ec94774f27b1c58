//! Writes a simulated run of any number of rows, to measure what `report` costs.

#[path = "../tests/support/noise.rs"]
mod noise;
#[path = "../tests/support/plan.rs"]
mod plan;

use std::path::Path;

use anyhow::{Context, Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [rows, folder] = &arguments[..] else { bail!("usage: large_run ROWS FOLDER") };
    let rows: u32 = rows.parse().context("ROWS must be a whole number")?;
    let ids: Vec<String> = (1..rows).map(|row| format!("simulated@{row}/baseline")).collect();
    let rows: Vec<(&str, f64)> =
        ids.iter().zip(0..).map(|(id, row)| (&**id, 1.5 + f64::from(row) / 1e3)).collect();
    let mut plan = plan::Plan::new(&rows, 93);
    plan.rounds.fill(8);
    let plan = noise::Noise::TYPICAL.measure(plan, 5, 0);
    let mut writer = analysis::run::Writer::create(Path::new(folder), plan.manifest)?;
    plan.records.into_iter().try_for_each(|record| writer.append(record))
}
