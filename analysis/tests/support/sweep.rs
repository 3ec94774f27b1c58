//! Made-up runs of catalogued releases.

use analysis::run::Release;

use crate::plan::Plan;

/// Each row is an id such as `jit-cold@2025.1/baseline` and its true slowdown. A version that begins with a
/// year stands for that year, `9` is the newest, and any other is not in the catalog. `lime1` is the
/// same module as `baseline`.
pub(crate) fn sweep(rows: &[(&str, f64)]) -> Plan {
    let mut plan = Plan::new(rows, 4);
    for row in &mut plan.manifest.rows[2..] {
        let runtime = row.host.split('-').next().unwrap().to_owned();
        let year = row.version.split_once('.').and_then(|(year, _)| year.parse().ok());
        row.release = (year.is_some() || row.version == "9").then_some(Release { runtime, year });
        match row.variant.as_str() {
            "lime1" => row.module_sha256 = "hash of baseline".to_owned(),
            "simd" => row.variant = "lime1+simd128".to_owned(),
            "wide" => row.variant = "lime1+simd128+wide_arithmetic".to_owned(),
            _ => {}
        }
    }
    plan
}
