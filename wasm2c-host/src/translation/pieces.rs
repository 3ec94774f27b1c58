//! Sharing a module's functions among translation units that compile side by side, at no cost in speed.

use std::collections::{BTreeSet, HashMap};

use super::{Function, Translation, mentioned_names};

/// A function of at most so many lines, each about one instruction, is copied into every piece that calls it, so
/// that it can be inlined there. The compiler would not inline a longer one that has several callers.
const MOST_LINES_COPIED: usize = 200;
/// `ref.func` names a wrapper that only the glue's piece has.
const WRAPPER: &str = "wrap_w2c_";

/// The text of each piece, the longest first. `count` is an upper limit.
pub(super) fn of(Translation { glue, functions, .. }: &Translation, count: usize) -> Vec<String> {
    let indices =
        HashMap::<&str, usize>::from_iter(functions.iter().map(|function| &*function.name).zip(0..));
    let mentioned =
        |text| BTreeSet::from_iter(mentioned_names(text).filter_map(|name| indices.get(name).copied()));
    let callees = Vec::from_iter(functions.iter().map(|function| mentioned(&function.body)));
    let lines = Vec::from_iter(functions.iter().map(|function| function.body.lines().count()));
    let needs_glue = |index: usize| functions[index].body.contains(WRAPPER);

    // Neighbours come from one source file and call each other most, so each piece is a run of them.
    let (total, mut before) = (lines.iter().sum::<usize>(), 0);
    let homes = Vec::from_iter((0..functions.len()).map(|index| {
        before += lines[index];
        if needs_glue(index) { 0 } else { (before - lines[index]) * count / total }
    }));
    let mut pieces = Vec::from_iter((0..count).map(|_| Piece::default()));
    homes.iter().enumerate().for_each(|(index, &home)| pieces[home].own.push(index));
    pieces[0].foreign.extend(mentioned(glue).into_iter().filter(|&index| homes[index] != 0));
    for (number, piece) in pieces.iter_mut().enumerate() {
        let mut callers = piece.own.clone();
        while let Some(caller) = callers.pop() {
            for &callee in callees[caller].iter().filter(|&&callee| homes[callee] != number) {
                piece.foreign.insert(callee);
                if lines[callee] <= MOST_LINES_COPIED && !needs_glue(callee) && piece.copied.insert(callee) {
                    callers.push(callee);
                }
            }
        }
    }

    let shared = BTreeSet::from_iter(pieces.iter().flat_map(|piece| piece.foreign.iter().copied()));
    let mut texts = vec![pieces[0].text(functions, &shared, glue)];
    texts.extend(
        pieces[1..]
            .iter()
            .filter(|piece| !piece.own.is_empty())
            .map(|piece| piece.text(functions, &shared, "")),
    );
    texts.sort_by_key(|text| usize::MAX - text.len());
    texts
}

/// Functions, by index.
#[derive(Default)]
struct Piece {
    own: Vec<usize>,
    /// Those of other pieces that it names.
    foreign: BTreeSet<usize>,
    /// Those of them that it may inline.
    copied: BTreeSet<usize>,
}

impl Piece {
    /// A function that no other piece names stays static, so the compiler knows all of its callers.
    fn text(&self, functions: &[Function], shared: &BTreeSet<usize>, glue: &str) -> String {
        let head = |index: &usize| {
            let linkage = match (self.copied.contains(index), shared.contains(index)) {
                (true, _) => "INLINE_COPY",
                (false, true) => "HIDDEN",
                (false, false) => "static",
            };
            format!("{linkage} {}", functions[*index].signature)
        };
        let prototypes = self.own.iter().chain(&self.foreign).map(|index| head(index) + ";\n");
        let definitions =
            self.own.iter().chain(&self.copied).map(|index| head(index) + &functions[*index].body + "\n");
        prototypes.chain([glue.to_owned()]).chain(definitions).collect()
    }
}
