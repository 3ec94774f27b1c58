//! Which of a workload's cases a request selects, and which shard measures each.

mod patterns;

use anyhow::{Result, bail, ensure};
use run_format::{self as run, Protocol, Request};

use crate::{spelling, workload::Case};
use patterns::Pattern;

/// The selected cases, in the workload's order. Excluded ones stay, so that the report names them.
pub(crate) fn select(cases: &[Case], request: &Request, protocol: Protocol) -> Result<Vec<run::Case>> {
    let patterns =
        patterns::parse(&request.cases, &Vec::from_iter(cases.iter().map(|case| case.name.as_str())))?;
    // A glob that happens to match is no request for a case that would bend the mean.
    let is_named = |case: &Case| {
        case.runs_when_named && patterns.iter().any(|pattern| spelling(pattern.text) == spelling(&case.name))
    };
    let excluded = |case: &Case| {
        // The article's rules drop a case only when it fails or takes no time.
        let reason = case.excluded.as_ref().filter(|_| protocol != Protocol::Article && !is_named(case))?;
        let remedy = if case.runs_when_named { "; name it in --cases to measure it" } else { "" };
        Some(format!("{reason}{remedy}"))
    };
    let mut selected: Vec<&Case> =
        cases.iter().filter(|case| case.quick || !request.quick || is_named(case)).collect();
    ensure!(!selected.is_empty(), "this workload has none of the cases that --quick runs; leave --quick out");
    if !request.cases.is_empty() {
        selected = matching(&selected, &patterns, request)?;
    }
    let comparable = selected.iter().filter(|case| excluded(case).is_none()).count();
    if comparable == 0 {
        let reason = |case: &&Case| Some(format!("\n  {}: {}", case.name, excluded(case)?));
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
        throughput: case.throughput,
        timed_region: case.run.timed_region,
        exit_status: case.run.exit_status,
        absent_from: Vec::new(),
    };
    Ok(selected.into_iter().map(describe).collect())
}

/// Keeps a quick run quick if it has an interpreter. The cases go for every row, so that all means are over the same.
pub(crate) fn leave_out_for_interpreters(cases: &mut [Case], request: &Request) {
    const REASON: &str =
        "too long for a quick run that has an interpreter; `--cases '*'` keeps every quick case";
    let is_our_choice = request.quick && request.cases.is_empty();
    for case in cases.iter_mut().filter(|case| is_our_choice && case.is_long_interpreted) {
        case.excluded.get_or_insert_with(|| REASON.to_owned());
    }
}

/// A note for each case that is measured only because it was named, or by the article's rules.
pub(crate) fn notes(cases: &[Case], selected: &[run::Case]) -> Vec<String> {
    let is_measured =
        |case: &&Case| selected.iter().any(|kept| kept.name == case.name && kept.excluded.is_none());
    let cases = cases.iter().filter(|case| case.runs_when_named).filter(is_measured);
    cases
        .filter_map(|case| {
            Some(format!("{} is in these means, though it {}.", case.name, case.excluded.as_ref()?))
        })
        .collect()
}

fn matching<'a>(cases: &[&'a Case], patterns: &[Pattern], request: &Request) -> Result<Vec<&'a Case>> {
    for pattern in patterns {
        if !cases.iter().any(|case| pattern.matches(&case.name)) {
            let names: Vec<&str> = cases.iter().map(|case| case.name.as_str()).collect();
            let among = if request.quick { " of --quick" } else { "" };
            bail!("no case matches {:?}; the cases{among} are {}", pattern.text, names.join(", "));
        }
    }
    Ok(cases
        .iter()
        .copied()
        .filter(|case| patterns.iter().any(|pattern| pattern.matches(&case.name)))
        .collect())
}

#[cfg(test)]
mod tests {
    use run_format::Shard;

    use super::*;

    fn four() -> [Case; 4] {
        let mut cases =
            ["auth", "auth2", "box_easy", "misuse"].map(|name| Case { name: name.into(), ..Case::default() });
        cases[2].runs_when_named = true;
        cases[3].excluded = Some("does nothing".into());
        cases
    }

    fn request(patterns: &[&str]) -> Request {
        Request { cases: patterns.iter().map(|&p| p.into()).collect(), ..Request::default() }
    }

    fn select_from_four(patterns: &[&str], shard: Option<Shard>) -> Result<Vec<run::Case>> {
        select(&four(), &Request { shard, ..request(patterns) }, Protocol::Paired)
    }

    #[test]
    fn a_flattering_case_is_measured_only_by_its_full_name_and_then_with_a_note() {
        let mut workload = four();
        workload[2].excluded = Some("flatters".into());
        let outcome = |request: Request| {
            let cases = select(&workload, &request, Protocol::Paired).unwrap();
            let case = cases.iter().find(|case| case.name == "box_easy").unwrap();
            (case.excluded.clone(), notes(&workload, &cases))
        };
        let left_out = (Some("flatters; name it in --cases to measure it".to_owned()), Vec::new());
        assert_eq!(outcome(request(&[])), left_out);
        assert_eq!(outcome(request(&["auth", "box*"])), left_out);
        let measured = (None, vec!["box_easy is in these means, though it flatters.".to_owned()]);
        assert_eq!(outcome(request(&["BOX-easy"])), measured);
        assert_eq!(outcome(Request { quick: true, ..request(&["box_easy"]) }), measured);
    }

    #[test]
    fn a_long_case_is_left_out_only_of_a_quick_run_whose_cases_were_not_chosen() {
        let left_out = |quick, patterns: &[&str]| {
            let mut cases =
                [true, false].map(|is_long_interpreted| Case { is_long_interpreted, ..Case::default() });
            leave_out_for_interpreters(&mut cases, &Request { quick, ..request(patterns) });
            cases.map(|case| case.excluded.is_some())
        };
        assert_eq!(left_out(true, &[]), [true, false]);
        assert_eq!([left_out(true, &["*"]), left_out(false, &[])], [[false; 2]; 2]);
    }

    #[test]
    fn globs_select_each_case_once() {
        let cases = select_from_four(&["AUTH*", "auth[1-3]", "box-easy"], None).unwrap();
        assert_eq!(cases.iter().map(|case| &case.name).collect::<Vec<_>>(), ["auth", "auth2", "box_easy"]);
    }

    #[test]
    fn a_full_name_selects_its_case_whatever_it_holds() {
        let names =
            ["f(1, 2)", "f(1,2)", "f(3, 2)", "a", "b", "a, b", "v[0]", "v0", "x*", "xy", "{", "q\\", ":-("];
        let cases = names.map(|name| Case { name: name.into(), ..Case::default() });
        let selected = |typed: &str| {
            let chosen = select(&cases, &request(&[typed]), Protocol::Paired).unwrap();
            Vec::from_iter(chosen.into_iter().map(|case| case.name))
        };
        for name in names {
            assert_eq!(selected(name), [name]);
        }
        assert_eq!(selected(&names.join(",")), names);
        assert_eq!(selected("a,b"), ["a", "b"]);
        assert_eq!(selected("{a,xy}, v[0-9],f(1,2)"), ["f(1,2)", "a", "v0", "xy"]);
        assert_eq!(selected("f(*, 2),b"), ["f(1, 2)", "f(3, 2)", "b"]);
        assert_eq!(selected("f(3*,b"), ["f(3, 2)", "b"]);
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
