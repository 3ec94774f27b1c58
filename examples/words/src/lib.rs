//! Counts the words of a text.

use std::collections::HashMap;

/// The same made-up words on every host.
pub fn text(words: usize) -> String {
    let (mut state, mut text) = (1_u32, String::new());
    let mut below = |limit: u32| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 16) % limit
    };
    for _ in 0..words {
        for _ in 0..2 + below(4) {
            text.push(char::from(b'a' + below(6) as u8));
        }
        text.push(' ');
    }
    text
}

pub fn count(text: &str) -> HashMap<&str, u32> {
    let mut counts = HashMap::new();
    for word in text.split_whitespace() {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

/// The most frequent first.
pub fn rank<'a>(counts: &HashMap<&'a str, u32>) -> Vec<(&'a str, u32)> {
    let mut ranking: Vec<_> = counts.iter().map(|(&word, &count)| (word, count)).collect();
    ranking.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
    ranking
}
