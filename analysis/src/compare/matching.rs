//! Which row of A goes with which row of B.

use anyhow::{Result, bail, ensure};
use run_format::{Manifest, Row, Run};

use super::Operand;
use crate::formatting;

pub(super) struct Matches {
    /// A row's index in A, and its partner's in B.
    pub(super) pairs: Vec<[usize; 2]>,
    /// The ids that have no partner, in A and in B.
    pub(super) unmatched: [Vec<String>; 2],
}

impl Matches {
    /// Whether this pair is all that was asked about.
    pub(super) fn is_only(&self, pair: [usize; 2]) -> bool {
        self.pairs == [pair] && self.unmatched.iter().all(Vec::is_empty)
    }
}

pub(super) fn rows(a: Operand, b: Operand) -> Result<Matches> {
    let (in_a, in_b) = (selected(a)?, selected(b)?);
    let (rows_a, rows_b) = (&a.run.manifest.rows, &b.run.manifest.rows);
    let mut rest = [in_a, in_b];
    let mut pairs = Vec::new();
    if a.row.is_some() && b.row.is_some() && rest.iter().all(|rows| rows.len() == 1) {
        pairs.push([rest[0][0], rest[1][0]]);
    } else {
        let keys: [fn(&Row) -> String; 2] = match names_a_build(a) || names_a_build(b) {
            true => [without_build, without_version],
            false => [|row| row.id.clone(), |row| format!("{}/{:?}", without_version(row), row.build)],
        };
        for key in keys {
            let of_a = rest[0].iter().map(|&row| (key(&rows_a[row]), (0, row)));
            let of_b = rest[1].iter().map(|&row| (key(&rows_b[row]), (1, row)));
            // Several releases of one host leave no way to tell which was meant.
            for (_, rows) in formatting::grouped(of_a.chain(of_b)) {
                if let [(0, in_a), (1, in_b)] = rows[..] {
                    pairs.push([in_a, in_b]);
                    rest[0].retain(|&row| row != in_a);
                    rest[1].retain(|&row| row != in_b);
                }
            }
        }
    }
    ensure!(
        !pairs.is_empty(),
        "no row of A matches exactly one row of B; name both as RUN#row-id\nA has: {}\nB has: {}",
        formatting::list(ids(a.run, &rest[0])),
        formatting::list(ids(b.run, &rest[1]))
    );
    pairs.sort_unstable();
    // Whoever names a row has not asked about the others.
    if a.row.is_some() || b.row.is_some() {
        rest = Default::default();
    }
    Ok(Matches { pairs, unmatched: [ids(a.run, &rest[0]), ids(b.run, &rest[1])] })
}

/// Each row of a later build, after the first build's row of the same host and variant. An output of
/// `wasm-opt` comes after its input instead.
pub(super) fn builds(manifest: &Manifest) -> Option<Matches> {
    let rows = manifest.rows.iter().enumerate().filter(|(_, row)| !row.is_control() && row.build.is_some());
    // A host's rows are stored in the order of the builds.
    let by_host = formatting::grouped(rows.map(|(index, row)| (without_build(row), index)));
    let pair = |rows: &[usize], later: usize| {
        let input = rows.iter().find(|&&row| manifest.rows[row].build == manifest.rows[later].optimized_from);
        [*input.unwrap_or(&rows[0]), later]
    };
    let pairs: Vec<[usize; 2]> =
        by_host.iter().flat_map(|(_, rows)| rows[1..].iter().map(|&later| pair(rows, later))).collect();
    (!pairs.is_empty()).then(|| Matches { pairs, unmatched: Default::default() })
}

fn is_of_build(row: &Row, name: &str) -> bool {
    row.build.as_deref().is_some_and(|build| folded(build) == folded(name))
}

fn names_a_build(Operand { run, row: name }: Operand) -> bool {
    name.is_some_and(|name| run.manifest.rows.iter().any(|row| is_of_build(row, name)))
}

/// The row or the build that a side names, or all its rows.
fn selected(side: Operand) -> Result<Vec<usize>> {
    let Operand { run, row: name } = side;
    let rows = &run.manifest.rows;
    let all: Vec<usize> = (0..rows.len()).filter(|&row| !rows[row].is_control()).collect();
    let Some(name) = name else { return Ok(all) };
    if let Some(&exact) = all.iter().find(|&&row| rows[row].id == name) {
        return Ok(vec![exact]);
    }
    if names_a_build(side) {
        return Ok(all.into_iter().filter(|&row| is_of_build(&rows[row], name)).collect());
    }
    let fitting: Vec<usize> = all.iter().copied().filter(|&row| shortens(name, &rows[row])).collect();
    let path = run.path.display();
    match fitting.len() {
        1 => Ok(fitting),
        0 => bail!("{path} has no row `{name}`; its rows are {}", formatting::list(ids(run, &all))),
        _ => bail!(
            "`{name}` fits several rows of {path}; name one of {}",
            formatting::list(ids(run, &fitting))
        ),
    }
}

fn ids(run: &Run, rows: &[usize]) -> Vec<String> {
    rows.iter().map(|&row| run.manifest.rows[row].id.clone()).collect()
}

fn without_build(row: &Row) -> String {
    let id = Id::parse(&row.id);
    format!("{}@{}/{}~{}", row.host, id.version, row.variant, id.copy)
}

fn without_version(row: &Row) -> String {
    format!("{}/{}~{}", row.host, row.variant, Id::parse(&row.id).copy)
}

fn shortens(name: &str, row: &Row) -> bool {
    let (wanted, id) = (Id::parse(name), Id::parse(&row.id));
    // `46` fits 46.0.1, and `4` does not.
    let version_fits = format!("{}.", id.version).starts_with(&format!("{}.", wanted.version));
    let build = folded(row.build.as_deref().unwrap_or_default());
    let short_variant = id.variant.strip_suffix(&format!("/{build}")).unwrap_or(&id.variant);
    let variant_fits = [short_variant, &folded(&row.variant)]
        .iter()
        .any(|&variant| wanted.variant == variant || wanted.variant == format!("{variant}/{build}"));
    wanted.host == id.host
        && wanted.copy == id.copy
        && (wanted.version.is_empty() || version_fits)
        && (wanted.variant.is_empty() || wanted.variant == build || variant_fits)
}

/// The parts of `host@version/variant~copy`; an absent part is empty. `variant` ends with any build's name.
struct Id {
    host: String,
    version: String,
    variant: String,
    copy: String,
}

impl Id {
    fn parse(text: &str) -> Self {
        let split = |text: String, mark| match text.split_once(mark) {
            Some((before, after)) => (before.to_owned(), after.to_owned()),
            None => (text, String::new()),
        };
        let (rest, copy) = split(folded(text), '~');
        let (rest, variant) = split(rest, '/');
        let (host, version) = split(rest, '@');
        Self { host, version, variant, copy }
    }
}

fn folded(text: &str) -> String {
    text.to_lowercase().replace('_', "-")
}
