//! Reading the values of flags.

use std::time::Duration;

use run_format::Shard;
use wasm_artifacts::Variant;

/// Reads `5%` as 0.05. The sign is required, because a bare 0.5 could mean 0.5% or 50%.
pub(super) fn percentage(text: &str) -> Result<f64, String> {
    let number = text.trim().trim_start_matches('±').strip_suffix('%');
    match number.map(|number| number.trim().parse::<f64>()) {
        Some(Ok(percent)) if percent.is_finite() && percent >= 0.0 => Ok(percent / 100.0),
        _ => Err("write a percentage with its sign, such as 5% or 0.5%".to_owned()),
    }
}

pub(super) fn positive_percentage(text: &str) -> Result<f64, String> {
    Some(percentage(text)?).filter(|fraction| *fraction > 0.0).ok_or_else(|| "it must be above 0%".to_owned())
}

pub(super) fn duration(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text)
        .map_err(|_| "write a time with its unit, such as 90s, 20m or 2h".to_owned())
}

pub(super) fn shard(text: &str) -> Result<Shard, String> {
    let numbers = text.split_once('/').map(|(index, count)| (index.trim().parse(), count.trim().parse()));
    match numbers {
        Some((Ok(index), Ok(count))) if (1..=count).contains(&index) => Ok(Shard { index, count }),
        _ => Err("write K/N with K from 1 to N, such as 2/4".to_owned()),
    }
}

/// The named variants, each once, from the fewest features to the most.
pub(crate) fn variants(names: &[String]) -> anyhow::Result<Vec<Variant>> {
    let mut variants = Vec::new();
    for name in names {
        if name.trim().eq_ignore_ascii_case("all") {
            variants.extend(Variant::ALL);
        } else {
            variants.push(name.parse()?);
        }
    }
    variants.sort();
    variants.dedup();
    Ok(variants)
}

/// The arguments of one flag's value.
#[derive(Debug, Clone)]
pub(crate) struct Arguments(pub(crate) Vec<String>);

pub(super) fn arguments(text: &str) -> Result<Arguments, String> {
    shlex::split(text).map(Arguments).ok_or_else(|| "a quote is not closed".to_owned())
}

pub(super) fn variable(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some(("", _)) => Err("write NAME=VALUE".to_owned()),
        Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
        None => match std::env::var(text) {
            Ok(value) => Ok((text.to_owned(), value)),
            Err(_) => Err("that variable is not set to any text here; write NAME=VALUE".to_owned()),
        },
    }
}

/// A build's name becomes part of its rows' ids, so it holds none of their separators.
pub(super) fn named_module(text: &str) -> Result<(String, String), String> {
    let (name, path) = text
        .split_once('=')
        .filter(|(name, path)| !name.is_empty() && !path.is_empty())
        .ok_or("write NAME=M.wasm, such as before=old/app.wasm")?;
    if !name.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c)) {
        return Err("a name takes only letters, digits, '-', '_', '.' and '+'".to_owned());
    }
    Ok((name.to_owned(), path.to_owned()))
}

/// The unit is required, because a bare 512 could mean bytes or megabytes.
pub(super) fn size(text: &str) -> Result<u64, String> {
    let has_unit = text.trim().ends_with(|last: char| last.is_ascii_alphabetic());
    let bytes = text.trim().parse::<bytesize::ByteSize>().ok().map(|size| size.as_u64());
    bytes
        .filter(|&bytes| has_unit && bytes > 0)
        .ok_or_else(|| "write a size with its unit, such as 500MB or 4GiB".to_owned())
}

pub(super) fn positive_duration(text: &str) -> Result<Duration, String> {
    const RANGE: std::ops::RangeInclusive<Duration> =
        Duration::from_millis(1)..=Duration::from_hours(24 * 365);
    Some(duration(text)?)
        .filter(|time| RANGE.contains(time))
        .ok_or_else(|| "it must be from 1ms to a year".to_owned())
}
