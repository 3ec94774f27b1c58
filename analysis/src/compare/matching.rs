//! Which row of A goes with which row of B.

use anyhow::{Result, bail, ensure};
use run_format::{Row, Run};

use super::Operand;
use crate::formatting;

pub(super) struct Matches {
    /// A row's index in A, and its partner's in B.
    pub(super) pairs: Vec<[usize; 2]>,
    /// The ids that have no partner, in A and in B.
    pub(super) unmatched: [Vec<String>; 2],
}

pub(super) fn rows(a: Operand, b: Operand) -> Result<Matches> {
    let (in_a, in_b) = (selected(a)?, selected(b)?);
    let (rows_a, rows_b) = (&a.run.manifest.rows, &b.run.manifest.rows);
    let mut rest = [in_a, in_b];
    let mut pairs = Vec::new();
    if a.row.is_some() && b.row.is_some() {
        pairs.push([rest[0][0], rest[1][0]]);
    } else {
        let keys: [fn(&Row) -> String; 2] = [|row| row.id.clone(), without_version];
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

/// The row that a side names, or all its rows.
fn selected(Operand { run, row: name }: Operand) -> Result<Vec<usize>> {
    let rows = &run.manifest.rows;
    let all: Vec<usize> = (0..rows.len()).filter(|&row| !rows[row].is_control()).collect();
    let Some(name) = name else { return Ok(all) };
    if let Some(&exact) = all.iter().find(|&&row| rows[row].id == name) {
        return Ok(vec![exact]);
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

fn without_version(row: &Row) -> String {
    format!("{}/{}~{}", row.host, row.variant, Id::parse(&row.id).copy)
}

fn shortens(name: &str, row: &Row) -> bool {
    let (wanted, id) = (Id::parse(name), Id::parse(&row.id));
    // `46` fits 46.0.1, and `4` does not.
    let version_fits = format!("{}.", id.version).starts_with(&format!("{}.", wanted.version));
    wanted.host == id.host
        && wanted.copy == id.copy
        && (wanted.version.is_empty() || version_fits)
        && [String::new(), id.variant, folded(&row.variant)].contains(&wanted.variant)
}

/// The parts of `host@version/variant~copy`; an absent part is empty.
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
