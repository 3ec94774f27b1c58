//! Finding a secret in a quotation, which may have cut it short or escaped it.

use super::{HIDDEN, SHORTEST_VALUE};

/// Hides every stretch of `piece` characters that one of the secrets has too, and a shorter secret whole.
pub(super) fn without_pieces<'a>(text: &str, secrets: impl Iterator<Item = &'a str>, piece: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    let mut is_hidden = vec![false; characters.len()];
    for spelling in secrets.flat_map(spellings) {
        let length = spelling.chars().count().clamp(SHORTEST_VALUE, piece);
        for (start, piece) in characters.windows(length).enumerate() {
            if spelling.contains(&String::from_iter(piece)) {
                is_hidden[start..start + length].fill(true);
            }
        }
    }
    let pairs: Vec<(char, bool)> = characters.into_iter().zip(is_hidden).collect();
    let stretches = pairs.chunk_by(|(_, a), (_, b)| a == b).map(|stretch| match stretch {
        [(_, true), ..] => HIDDEN.to_owned(),
        _ => stretch.iter().map(|&(character, _)| character).collect(),
    });
    stretches.collect()
}

/// A reason quotes text as it is, with Rust's escapes, or on one line.
fn spellings(value: &str) -> [String; 3] {
    let quoted = format!("{value:?}");
    let one_line = value.split_whitespace().collect::<Vec<_>>().join(" ");
    [value.to_owned(), quoted[1..quoted.len() - 1].to_owned(), one_line]
}
