//! `cache`: show what the cache holds, or empty it.

use analysis::document::{Document, Table};
use anyhow::Result;
use bytesize::ByteSize;
use serde_json::json;
use toolbox::{Cache, Shelf, Stored};

use crate::{
    cli::{self, CacheAction},
    output::{self, Verdict},
};

pub(crate) fn run(args: &cli::Cache) -> Result<Verdict> {
    let cache = Cache::from_env()?;
    let (verb, entries) = match args.action {
        None | Some(CacheAction::List) => ("There is", cache.contents(&Shelf::ALL)),
        Some(CacheAction::Clean { all: true }) => ("Removed", cache.clean(&Shelf::ALL)?),
        Some(CacheAction::Clean { all: false }) => {
            ("Removed", cache.clean(&[Shelf::Builds, Shelf::Scratch])?)
        }
    };
    let folder = cache.root().display().to_string();
    let document = || {
        let mut document = Document::default();
        if !entries.is_empty() {
            document.table(summary(&entries));
        }
        document.note(format!("{verb} {} in {folder}.", size(&entries)));
        document
    };
    let csv = || {
        let mut table = Table::new(["kind", "name", "bytes"]);
        entries
            .iter()
            .for_each(|entry| table.row([entry.kind.name(), &entry.name, &entry.bytes.to_string()]));
        table
    };
    let json = json!({ "format_version": 1, "folder": folder, "entries": entries });
    output::print_result(args.format, &json, document, csv).map(|()| Verdict::Done)
}

/// Builds are many, and their names are hashes, so they share a line.
fn summary(entries: &[Stored]) -> Table {
    let mut table = Table::new(["kind", "name", "size"]);
    for alike in entries.chunk_by(|a, b| a.kind == Shelf::Builds && b.kind == Shelf::Builds) {
        let name = if let [only] = alike { only.name.clone() } else { format!("{} builds", alike.len()) };
        table.row([alike[0].kind.name(), &name, &size(alike)]);
    }
    table
}

fn size(entries: &[Stored]) -> String {
    ByteSize(entries.iter().map(|entry| entry.bytes).sum()).display().si().to_string()
}
