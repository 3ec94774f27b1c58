//! Which of a workload's cases a request selects, and which shard measures each.

use analysis::run::{self, Protocol, Request};
use anyhow::{Context, Result, bail, ensure};
use globset::GlobBuilder;

use crate::Case;

/// The selected cases, in the workload's order. Excluded ones stay, so that the report names them.
pub(crate) fn select(cases: &[Case], request: &Request, protocol: Protocol) -> Result<Vec<run::Case>> {
    // The article's rules drop a case only when it fails or takes no time.
    let excluded = |case: &Case| case.excluded.clone().filter(|_| protocol != Protocol::Article);
    let mut selected: Vec<&Case> = cases.iter().filter(|case| case.quick || !request.quick).collect();
    ensure!(!selected.is_empty(), "this workload has none of the cases that --quick runs; leave --quick out");
    if !request.cases.is_empty() {
        selected = matching(&selected, request)?;
    }
    let comparable = selected.iter().filter(|case| excluded(case).is_none()).count();
    if comparable == 0 {
        let reason = |case: &&Case| Some(format!("\n  {}: {}", case.name, case.excluded.as_ref()?));
        let reasons: String = selected.iter().filter_map(reason).collect();
        bail!("none of the selected cases is comparable; choose others with --cases{reasons}");
    }
    let shards = request.shard.map(|shard| shard.count);
    ensure!(
        shards.is_none_or(|count| count as usize <= comparable),
        "there are only {comparable} cases to share out; use at most that many shards"
    );
    // Dealing in turn spreads the neighbours of a heavy family over the shards.
    let mut turns = shards.into_iter().flat_map(|count| (1..=count).cycle());
    let describe = |case: &Case| run::Case {
        name: case.name.clone(),
        family: case.family.clone(),
        excluded: excluded(case),
        shard: if excluded(case).is_none() { turns.next() } else { None },
        work: case.work,
        timed_region: case.script.timed_region,
    };
    Ok(selected.into_iter().map(describe).collect())
}

fn matching<'a>(cases: &[&'a Case], request: &Request) -> Result<Vec<&'a Case>> {
    let mut matchers = Vec::new();
    for pattern in &request.cases {
        // Outside a range, a dash stands for an underscore too.
        let loose = if pattern.contains('[') { pattern.clone() } else { pattern.replace('-', "[-_]") };
        let glob = GlobBuilder::new(&loose).case_insensitive(true).build();
        let matcher = glob
            .with_context(|| format!("--cases takes globs such as 'aead_*', not {pattern:?}"))?
            .compile_matcher();
        if !cases.iter().any(|case| matcher.is_match(&case.name)) {
            let names: Vec<&str> = cases.iter().map(|case| case.name.as_str()).collect();
            let among = if request.quick { " of --quick" } else { "" };
            bail!("no case matches {pattern:?}; the cases{among} are {}", names.join(", "));
        }
        matchers.push(matcher);
    }
    Ok(cases
        .iter()
        .copied()
        .filter(|case| matchers.iter().any(|matcher| matcher.is_match(&case.name)))
        .collect())
}

#[cfg(test)]
mod tests {
    use analysis::run::Shard;

    use super::*;

    fn select_from_four(patterns: &[&str], shard: Option<Shard>) -> Result<Vec<run::Case>> {
        let mut cases =
            ["auth", "auth2", "box_easy", "misuse"].map(|name| Case { name: name.into(), ..Case::default() });
        cases[3].excluded = Some("does nothing".into());
        select(
            &cases,
            &Request { cases: patterns.iter().map(|&p| p.into()).collect(), shard, ..Request::default() },
            Protocol::Paired,
        )
    }

    #[test]
    fn globs_select_each_case_once() {
        let cases = select_from_four(&["AUTH*", "auth[1-3]", "box-easy"], None).unwrap();
        assert_eq!(cases.iter().map(|case| &case.name).collect::<Vec<_>>(), ["auth", "auth2", "box_easy"]);
    }

    #[test]
    fn errors_say_what_there_is_to_choose() {
        assert!(
            select_from_four(&["auth", "sha"], None)
                .unwrap_err()
                .to_string()
                .contains("auth, auth2, box_easy")
        );
        assert!(select_from_four(&["misuse"], None).unwrap_err().to_string().contains("does nothing"));
        assert!(
            select_from_four(&[], Some(Shard { index: 1, count: 4 }))
                .unwrap_err()
                .to_string()
                .contains("only 3")
        );
    }

    #[test]
    fn every_comparable_case_has_one_shard() {
        let cases = select_from_four(&[], Some(Shard { index: 1, count: 2 })).unwrap();
        assert_eq!(
            cases.iter().map(|case| case.shard).collect::<Vec<_>>(),
            [Some(1), Some(2), Some(1), None]
        );
    }
}
