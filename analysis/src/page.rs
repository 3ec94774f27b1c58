//! Documents as one HTML page that needs no other file and no network.

mod table;

use std::collections::HashSet;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::{
    chart,
    document::{Block, Document, printable},
};

/// Even markup that slipped through could fetch nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// A page with a part for each document. A document's first heading is its part's title.
#[derive(Debug)]
pub struct Page(pub Vec<Document>);

impl Page {
    pub fn to_html(&self) -> String {
        let headings = || {
            self.numbered().filter_map(|(id, is_first, block)| match block {
                Block::Heading(text) => Some((id, is_first, printable(text))),
                _ => None,
            })
        };
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    link rel="icon" href="data:,";
                    title { "wasmgap" @if let Some((.., first)) = headings().next() { ": " (first) } }
                    style { (PreEscaped(chart::STYLE)) (PreEscaped(include_str!("page/page.css"))) }
                }
                body {
                    nav { details {
                        summary { b { "wasmgap" } " report: contents" }
                        ul { @for (id, is_first, text) in headings() {
                            li.part[is_first] { a href={ "#" (id) } { (text) } }
                        } }
                    } }
                    main { @for (id, is_first, block) in self.numbered() { (markup(block, &id, is_first)) "\n" } }
                    script type="module" { (PreEscaped(include_str!("page/page.mjs"))) }
                }
            }
        };
        page.into_string() + "\n"
    }

    /// Each chart as an SVG file of its own, with a name that no other has.
    pub fn charts(&self) -> Vec<(String, String)> {
        let mut taken = HashSet::new();
        let charts = self.numbered().filter_map(|(.., block)| {
            let Block::Chart(chart) = block else { return None };
            let plain: String = chart.name.chars().take(40).collect();
            let plain = plain.replace(|character: char| !character.is_ascii_alphanumeric(), "-");
            let mut names =
                [plain.clone()].into_iter().chain((2..).map(|number| format!("{plain}-{number}")));
            Some((names.find(|name| taken.insert(name.clone()))?, chart.as_file()))
        });
        charts.collect()
    }

    /// Each block with its id, and whether it starts a part.
    fn numbered(&self) -> impl Iterator<Item = (String, bool, &Block)> {
        (1..).zip(&self.0).flat_map(|(part, document)| {
            let blocks = document.blocks.iter().enumerate();
            blocks.map(move |(index, block)| (format!("part{part}-{index}"), index == 0, block))
        })
    }
}

fn markup(block: &Block, id: &str, is_first: bool) -> Markup {
    html! {
        @match block {
            Block::Heading(text) if is_first => h1 id=(id) { (printable(text)) },
            Block::Heading(text) => h2 id=(id) { (printable(text)) },
            Block::Note(text) => p { (printable(text)) },
            Block::Verdict(text) => p.verdict { (printable(text)) },
            Block::Warning(text) => p.warning { (printable(text)) },
            Block::List(items) => ul { @for item in items { li { (printable(item)) } } },
            Block::Command(line) => pre { code { (printable(line)) } },
            Block::Table(table) => (table::plain(table)),
            Block::HeatMap(table) => (table::heat_map(table)),
            Block::Chart(chart) => (chart.in_page()),
        }
    }
}
