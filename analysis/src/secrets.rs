//! Keeping the values of `--env` out of reports, which are made to be shared.

use run_format::Request;

const HIDDEN: &str = "<hidden>";

/// A shorter value, such as `1`, would match unrelated text more often than itself.
const SHORTEST_VALUE: usize = 4;
/// A quotation may be cut in the middle of a value, so any piece of this many characters counts.
const PIECE: usize = 6;

/// The request with its variables' names, but not their values.
pub(crate) fn without_values(request: &Request) -> Request {
    let mut request = request.clone();
    for (_, value) in
        request.workload.programs_mut().iter_mut().flat_map(|program| &mut program.inputs.environment)
    {
        *value = HIDDEN.to_owned();
    }
    request
}

/// A failure's reason quotes the program or its engine, and either may have printed a value.
pub(crate) fn hide_in(reason: &str, request: &Request) -> String {
    let characters: Vec<char> = reason.chars().collect();
    let mut is_hidden = vec![false; characters.len()];
    let values = request
        .workload
        .programs()
        .iter()
        .flat_map(|program| &program.inputs.environment)
        .map(|(_, value)| value);
    for spelling in
        values.filter(|value| value.chars().count() >= SHORTEST_VALUE).flat_map(|value| spellings(value))
    {
        let length = spelling.chars().count().clamp(SHORTEST_VALUE, PIECE);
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
