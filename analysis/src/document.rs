//! Headings, notes and tables, printed for a terminal, as Markdown or as CSV.
//!
//! All text is escaped here, on its way out, so callers pass names as they are.

mod autolinks;

use comfy_table::{CellAlignment, presets};

use crate::chart::{Chart, Kind};

/// A sequence of headings, notes and tables.
#[derive(Debug, Default)]
pub struct Document {
    pub(crate) blocks: Vec<Block>,
}

#[derive(Debug)]
pub(crate) enum Block {
    Heading(String),
    Note(String),
    Verdict(String),
    Warning(String),
    List(Vec<String>),
    Command(String),
    Table(Table),
    /// A table of slowdowns, which a page shades.
    HeatMap(Table),
    /// Only a page shows it.
    Chart(Chart),
}

/// Rows of cells under a header.
#[derive(Debug, Clone)]
pub struct Table {
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<String>>,
}

impl Document {
    /// Starts a section.
    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    /// Adds a paragraph.
    pub fn note(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Note(text.into()));
    }

    /// Adds a bulleted list, unless it is empty.
    pub fn list(&mut self, items: impl IntoIterator<Item = String>) {
        let items: Vec<String> = items.into_iter().collect();
        if !items.is_empty() {
            self.blocks.push(Block::List(items));
        }
    }

    /// Adds a table.
    pub fn table(&mut self, table: Table) {
        self.blocks.push(Block::Table(table));
    }

    /// Adds a line to type into a shell.
    pub fn command(&mut self, line: String) {
        self.blocks.push(Block::Command(line));
    }

    /// Puts the verdict and the warnings right under the first heading, as a page opens with them.
    #[doc(hidden)]
    pub fn open_with(&mut self, verdict: String, warnings: &[String]) {
        self.warn(warnings);
        self.blocks.insert(self.blocks.len().min(1), Block::Verdict(verdict));
    }

    /// Puts warnings right under the first heading, where no reader of a page misses them.
    pub fn warn(&mut self, warnings: &[String]) {
        let place = self.blocks.len().min(1);
        self.blocks
            .splice(place..place, warnings.iter().map(|text| Block::Warning(format!("Warning: {text}"))));
    }

    /// Adds all of another document.
    #[doc(hidden)]
    pub fn append(&mut self, other: Self) {
        self.blocks.extend(other.blocks);
    }

    /// Adds a chart of named parts of a whole, which only a page shows. `name` goes into its file's name.
    #[doc(hidden)]
    pub fn chart_of_shares(&mut self, name: &str, title: String, note: String, shares: Vec<(String, f64)>) {
        self.charts([Chart { name: name.to_owned(), title, notes: vec![note], kind: Kind::Shares(shares) }]);
    }

    pub(crate) fn charts(&mut self, charts: impl IntoIterator<Item = Chart>) {
        self.blocks.extend(charts.into_iter().map(Block::Chart));
    }

    /// Plain text for a terminal.
    pub fn to_text(&self) -> String {
        self.render(|block| match block {
            Block::Heading(text) => {
                let text = printable(text);
                format!("{text}\n{}", "=".repeat(text.chars().count().min(80)))
            }
            Block::Note(text) | Block::Verdict(text) | Block::Warning(text) => printable(text),
            Block::List(items) => bullets(items, printable),
            Block::Command(line) => format!("    {}", printable(line)),
            Block::Table(table) | Block::HeatMap(table) => table.to_text(),
            Block::Chart(_) => String::new(),
        })
    }

    /// GitHub-flavoured Markdown.
    pub fn to_markdown(&self) -> String {
        self.render(|block| match block {
            Block::Heading(text) => format!("## {}", markdown_text(text)),
            Block::Note(text) | Block::Verdict(text) | Block::Warning(text) => markdown_paragraph(text),
            Block::List(items) => bullets(items, markdown_paragraph),
            Block::Command(line) => format!("    {}", printable(line)),
            Block::Table(table) | Block::HeatMap(table) => table.to_markdown(),
            Block::Chart(_) => String::new(),
        })
    }

    fn render(&self, render_block: impl Fn(&Block) -> String) -> String {
        let blocks: Vec<String> =
            self.blocks.iter().map(render_block).filter(|text| !text.is_empty()).collect();
        blocks.join("\n\n") + "\n"
    }
}

impl Table {
    /// An empty table with these column names.
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Adds a row, padded with empty cells to the header's width.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<String>>) {
        let mut cells: Vec<String> = cells.into_iter().map(Into::into).collect();
        cells.resize(self.header.len(), String::new());
        self.rows.push(cells);
    }

    /// RFC 4180 CSV in which no cell is a spreadsheet formula.
    pub fn to_csv(&self) -> String {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for cells in std::iter::once(&self.header).chain(&self.rows) {
            writer
                .write_record(cells.iter().map(|cell| csv_text(cell)))
                .expect("rows are as wide as the header, and memory takes any write");
        }
        let bytes = writer.into_inner().expect("memory takes any write");
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn to_text(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING);
        let header: Vec<String> = self.header.iter().map(|cell| printable(cell)).collect();
        let rule: Vec<String> = header.iter().map(|name| "-".repeat(name.chars().count())).collect();
        table.add_row(header).add_row(rule);
        for cells in &self.rows {
            table.add_row(cells.iter().map(|cell| printable(cell)));
        }
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if self.is_numeric(index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        table.trim_fmt()
    }

    fn to_markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
        let escaped = |cells: &Vec<String>| line(cells.iter().map(|cell| markdown_text(cell)).collect());
        let alignments = (0..self.header.len())
            .map(|column| if self.is_numeric(column) { "---:" } else { "---" }.to_owned());
        let mut lines = vec![escaped(&self.header), line(alignments.collect())];
        lines.extend(self.rows.iter().map(escaped));
        lines.join("\n")
    }

    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        let mut cells = self.rows.iter().map(|row| row[column].as_str());
        let mut any = false;
        cells.all(|cell| {
            let numeric = is_number(cell);
            any |= numeric;
            numeric || cell.is_empty() || cell == "-"
        }) && any
    }
}

/// `text` with every character that could steer a terminal, reorder a line or spoil an XML file, written as an escape.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(
            character,
            '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        );
        if character.is_control() || reorders || matches!(character, '\u{fffe}' | '\u{ffff}') {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

fn bullets(items: &[String], escape: fn(&str) -> String) -> String {
    let lines: Vec<String> = items.iter().map(|item| format!("- {}", escape(item))).collect();
    lines.join("\n")
}

fn is_number(cell: &str) -> bool {
    let digits = cell.trim_start_matches(['+', '-', '±']).trim_end_matches('%');
    digits.starts_with(|first: char| first.is_ascii_digit()) && digits.parse::<f64>().is_ok()
}

fn markdown_text(text: &str) -> String {
    let text = printable(text);
    let mut markdown = String::new();
    for piece in text.split_inclusive(|character| !autolinks::is_in_word(character)) {
        // A full stop after a word belongs to the sentence.
        let word = piece.trim_end_matches(|last| last == '.' || !autolinks::is_in_word(last));
        if autolinks::is_linked(word) {
            markdown += &format!("`{word}`{}", without_markup(&piece[word.len()..]));
        } else {
            markdown += &without_markup(piece);
        }
    }
    markdown
}

fn without_markup(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let is_word = |index: Option<usize>| {
        index.and_then(|index| characters.get(index)).is_some_and(|c| c.is_alphanumeric())
    };
    let mut escaped = String::new();
    for (index, &character) in characters.iter().enumerate() {
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            // Inside a word, an underscore starts no emphasis.
            '_' if is_word(index.checked_sub(1)) && is_word(Some(index + 1)) => escaped.push('_'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// At the start of a line, more characters have a meaning than within one.
fn markdown_paragraph(text: &str) -> String {
    let mut escaped = markdown_text(text.trim_start());
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    if escaped.starts_with(['#', '-', '+', '=']) {
        escaped.insert(0, '\\');
    } else if digits > 0 && [". ", ") "].iter().any(|marker| escaped[digits..].starts_with(marker)) {
        escaped.insert(digits, '\\');
    }
    escaped
}

fn csv_text(cell: &str) -> String {
    let text = printable(cell);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number(&text);
    if is_formula { format!("'{text}") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table_of(cell: &str) -> Table {
        let mut table = Table::new(["name"]);
        table.row([cell]);
        table
    }

    #[test]
    fn csv_holds_no_formula_but_keeps_negative_numbers() {
        for formula in ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =1"] {
            assert_eq!(table_of(formula).to_csv(), format!("name\n'{formula}\n"));
        }
        assert_eq!(table_of("-0.25").to_csv(), "name\n-0.25\n");
    }

    #[test]
    fn markdown_keeps_markup_as_text() {
        let markdown = table_of("<b>a|b</b> [x](y) _z_ box_easy").to_markdown();
        assert!(markdown.ends_with(r"| &lt;b&gt;a\|b&lt;/b&gt; \[x\](y) \_z\_ box_easy |"));
        assert_eq!(markdown_paragraph("# title"), r"\# title");
        assert_eq!(markdown_paragraph("1. one"), r"1\. one");
    }

    #[test]
    fn markdown_mentions_nobody_and_links_to_nothing() {
        let linked = "@octocat @org/team a-@b #12 a/b#3 GH-4 a/b@0123abc me@example.com https://example.com/a_ \
                      www.example.com :tada: :+1: std::thread::spawn";
        for word in linked.split(' ') {
            assert_eq!(markdown_text(&format!("on ({word}), {word}.")), format!("on (`{word}`), `{word}`."));
        }
        assert_eq!(markdown_text("`@a`|#1"), r"\``@a`\`\|`#1`");
        assert_eq!(markdown_paragraph("#12 is slow"), "`#12` is slow");
        let plain = "wasmtime@46.0.1/simd node@path C# 20:59:34 a::b note: @ 2";
        assert_eq!(markdown_text(plain), plain);
    }

    #[test]
    fn control_characters_never_reach_the_terminal() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}é"), r"a\u{1b}[2J\n\u{202e}é");
    }
}
