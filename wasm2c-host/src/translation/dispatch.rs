//! Threaded dispatch: an interpreter's loop jumps to the next handler from the end of each handler.
//!
//! The compiler copies a short block that ends in an indirect jump into the blocks that lead to it, and the CPU then
//! predicts each copy by itself. A `switch` first branches on whether its index is in range, which prevents that.

use std::collections::HashSet;

/// A `br_table` with fewer different targets is seldom an interpreter's.
const FEWEST_TARGETS: usize = 32;

/// The body, with each large `switch` made to clamp its index to the default's place instead of branching.
pub(super) fn threaded(body: &str) -> String {
    let mut parts = body.split("switch (");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        text += "switch (";
        text += clamped(part).as_deref().unwrap_or(part);
    }
    text
}

/// `text` starts at the index.
fn clamped(text: &str) -> Option<String> {
    let (index, rest) = text.split_once(") {\n")?;
    let (cases, rest) = rest.split_once("default: ")?;
    let (mut targets, mut count) = (HashSet::new(), 0);
    for case in cases.split("case ").skip(1) {
        // The clamped index must have a case whatever its value, so a `switch` with a gap stays as it is.
        targets.insert(case.strip_prefix(&format!("{count}:"))?.split_once("goto ")?.1.trim());
        count += 1;
    }
    let end = format!("default: __builtin_unreachable(); case {count}: {rest}");
    (targets.len() >= FEWEST_TARGETS)
        .then(|| format!("{index} < {count}u ? {index} : {count}u) {{\n{cases}{end}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_switch_is_clamped_and_its_default_gets_the_last_place() {
        let switch = |count: usize| {
            let cases: String =
                (0..count).map(|case| format!("case {case}: x = y; goto B{case};\n")).collect();
            format!("switch (i) {{\n{cases}default: goto out;\n}}\n")
        };
        let with_gap = switch(40).replace("case 7: x = y; goto B7;\n", "");
        assert_eq!(threaded(&with_gap), with_gap);
        let text = threaded(&(switch(31) + &switch(40)));
        let large = text.strip_prefix(&switch(31)).unwrap();
        assert!(large.starts_with("switch (i < 40u ? i : 40u) {\ncase 0:"), "{large}");
        assert!(
            large.ends_with("goto B39;\ndefault: __builtin_unreachable(); case 40: goto out;\n}\n"),
            "{large}"
        );
    }
}
