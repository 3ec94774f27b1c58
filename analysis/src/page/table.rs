//! Tables as HTML.

use maud::{Markup, html};

use crate::document::{Table, printable};

/// The slowdowns at which a cell's shade deepens.
const SHADES: [f64; 6] = [1.1, 1.5, 2.0, 3.0, 5.0, 10.0];
/// A cell with more characters may take several lines.
const LONGEST_LINE: usize = 44;

pub(super) fn plain(table: &Table) -> Markup {
    let is_numeric: Vec<bool> = (0..table.header.len()).map(|column| table.is_numeric(column)).collect();
    let cell_class = |column: usize, cell: &str| match cell.chars().count() > LONGEST_LINE {
        true => Some("long"),
        false => is_numeric[column].then_some("number"),
    };
    html! {
        div.scroll tabindex="0" { table {
            thead { tr { @for (column, name) in table.header.iter().enumerate() {
                th scope="col" class=[cell_class(column, "")] { (printable(name)) }
            } } }
            tbody { @for cells in &table.rows { tr { @for (column, cell) in cells.iter().enumerate() {
                td class=[cell_class(column, cell)] { (printable(cell)) }
            } } } }
        } }
    }
}

/// A row's id may take several lines, but a version should stay on one.
fn breakable(name: &str) -> Markup {
    html! { @for part in printable(name).split_inclusive(['@', '/']) { (part) wbr; } }
}

/// The first column names the lines, and the rest are slowdowns. `page.mjs` sorts and filters it.
pub(super) fn heat_map(table: &Table) -> Markup {
    let shade = |slowdown: f64| format!("shade{}", SHADES.iter().filter(|&&from| slowdown >= from).count());
    html! {
        div.heat {
            p.filters {
                label { "Filter by " (table.header[0].to_lowercase()) input.lines type="search"; }
                label { "Filter by row" input.columns type="search"; }
            }
            p.key {
                span.shade0 { "under " (SHADES[0]) }
                @for from in SHADES { span class=(shade(from)) { "from " (from) } }
            }
            div.scroll tabindex="0" { table {
                thead { tr { @for name in &table.header { th scope="col" { button { (breakable(name)) } } } } }
                tbody { @for cells in &table.rows { tr {
                    th scope="row" { (printable(&cells[0])) }
                    @for cell in &cells[1..] { td class=[cell.parse().ok().map(shade)] { (printable(cell)) } }
                } } }
            } }
        }
    }
}
