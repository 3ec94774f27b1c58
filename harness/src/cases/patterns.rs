//! Reading `--cases`: lists of full names and globs, with commas between them and perhaps within them.

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobMatcher};

/// One item of a list.
pub(super) struct Pattern<'a> {
    pub(super) text: &'a str,
    /// `None` for a case's full name, in which no character is special.
    glob: Option<GlobMatcher>,
}

impl Pattern<'_> {
    pub(super) fn matches(&self, name: &str) -> bool {
        match &self.glob {
            Some(glob) => glob.is_match(name),
            None => self.text == name.trim(),
        }
    }
}

/// `names` are those of all the workload's cases.
pub(super) fn parse<'a>(lists: &'a [String], names: &[&str]) -> Result<Vec<Pattern<'a>>> {
    let mut patterns = Vec::new();
    for list in lists {
        let mut rest = Some(list.as_str());
        while let Some(items) = rest {
            let (pattern, end) = first(items, names)?;
            patterns.push(pattern);
            rest = items[end..].strip_prefix(',');
        }
    }
    Ok(patterns)
}

/// The first item and its end: the longest full name, or else a glob up to the first comma outside its brackets.
fn first<'a>(items: &'a str, names: &[&str]) -> Result<(Pattern<'a>, usize)> {
    let ends = Vec::from_iter(items.match_indices(',').map(|(at, _)| at).chain([items.len()]));
    let is_name = |&&end: &&usize| names.iter().any(|name| name.trim() == items[..end].trim());
    if let Some(&end) = ends.iter().rfind(is_name) {
        return Ok((Pattern { text: items[..end].trim(), glob: None }, end));
    }
    let end = *ends.iter().find(|&&end| closes_its_brackets(&items[..end])).unwrap_or(&ends[0]);
    let text = items[..end].trim();
    // Outside a range, a dash stands for an underscore too.
    let loose = if text.contains('[') { text.to_owned() } else { text.replace('-', "[-_]") };
    let glob = GlobBuilder::new(&loose).case_insensitive(true).build();
    let glob =
        glob.with_context(|| format!("--cases takes full names, or globs such as 'aead_*', not {text:?}"))?;
    Ok((Pattern { text, glob: Some(glob.compile_matcher()) }, end))
}

fn closes_its_brackets(text: &str) -> bool {
    text.matches(['(', '[', '{']).count() <= text.matches([')', ']', '}']).count()
}
