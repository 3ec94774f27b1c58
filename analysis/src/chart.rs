//! Charts as SVG. Words, shapes and patterns tell their parts apart, so colour never has to.
//!
//! Across, every position is a percentage. So in a page a chart takes any width, and its text keeps its size.

mod axis;
mod bars;
mod plot;
mod shares;

use maud::{Markup, PreEscaped, html};

use crate::{
    document::printable,
    formatting::{shortened, wrapped},
};
pub(crate) use axis::Axis;
pub(crate) use bars::{Bar, Group};
pub(crate) use plot::{Plot, Series};

pub(crate) const STYLE: &str = include_str!("chart/chart.css");

const LINE: f64 = 17.0;
const FILE_WIDTH: f64 = 720.0;
const FILE_MARGIN: f64 = 16.0;
/// How many characters fit on a line of a phone, and of a file.
const PAGE_COLUMNS: usize = 52;
const FILE_COLUMNS: usize = 108;

#[derive(Debug)]
pub(crate) struct Chart {
    /// Part of its file's name.
    pub(crate) name: String,
    pub(crate) title: String,
    /// What a reader must know who sees nothing but the chart.
    pub(crate) notes: Vec<String>,
    pub(crate) kind: Kind,
}

#[derive(Debug)]
pub(crate) enum Kind {
    /// Slowdowns, as bars that start at 1.
    Bars(Vec<Group>),
    Plot(Plot),
    /// Named parts of a whole, where 1 is all of it.
    Shares(Vec<(String, f64)>),
}

/// Markup, and how far down it reaches.
struct Drawing {
    markup: Markup,
    height: f64,
}

impl Chart {
    pub(crate) fn in_page(&self) -> Markup {
        let Drawing { markup, height } = self.draw(PAGE_COLUMNS);
        html! {
            figure {
                figcaption { (printable(&self.title)) }
                svg.chart width="100%" height=(height) role="img" aria-label=(printable(&self.title)) { (markup) }
                @for note in &self.notes { p.note { (printable(note)) } }
            }
        }
    }

    pub(crate) fn as_file(&self) -> String {
        let Drawing { markup, height } = self.draw(FILE_COLUMNS);
        let notes: Vec<String> = self.notes.iter().flat_map(|note| wrapped(note, "", FILE_COLUMNS)).collect();
        let top = FILE_MARGIN + 2.0 * LINE;
        let whole_height = top + height + notes.len() as f64 * LINE + FILE_MARGIN;
        let svg = html! {
            svg.chart xmlns="http://www.w3.org/2000/svg" width=(FILE_WIDTH) height=(whole_height)
                viewBox={ "0 0 " (FILE_WIDTH) " " (whole_height) } role="img" {
                title { (printable(&self.title)) }
                style { (PreEscaped(STYLE)) }
                rect.paper width="100%" height="100%" rx="6" {}
                text.title x=(FILE_MARGIN) y=(FILE_MARGIN + LINE) { (shortened(&self.title, FILE_COLUMNS * 3 / 4)) }
                svg x=(FILE_MARGIN) y=(top) width=(FILE_WIDTH - 2.0 * FILE_MARGIN) overflow="visible" {
                    (markup)
                    @for (line, note) in (1..).zip(&notes) {
                        text.faint y=(height + f64::from(line) * LINE) { (note) }
                    }
                }
            }
        };
        svg.into_string().replace("><", ">\n<") + "\n"
    }

    fn draw(&self, columns: usize) -> Drawing {
        match &self.kind {
            Kind::Bars(groups) => bars::draw(groups, columns),
            Kind::Plot(plot) => plot.draw(columns),
            Kind::Shares(shares) => shares::draw(shares, columns),
        }
    }
}

fn percent(fraction: f64) -> String {
    format!("{:.2}%", fraction * 100.0)
}
