//! Points and lines on two logarithmic axes, with a legend below.

use maud::{Markup, html};

use super::{Axis, Drawing, LINE, percent, shortened};

const TOP: f64 = 34.0;
const HEIGHT: f64 = 240.0;
/// The part of the width that the points take. The upright axis has its labels to the left.
const LEFT: f64 = 0.17;
const WIDTH: f64 = 0.76;
const LEGEND_LINE: f64 = 20.0;

/// A circle, a square, a triangle, a diamond, a triangle on its tip, and a cross.
const SHAPES: [&str; 6] = [
    "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
    "M-4-4h8v8h-8z",
    "M0-5.5l5.5 9.5h-11z",
    "M0-6l6 6-6 6-6-6z",
    "M0 5.5l5.5-9.5h-11z",
    "M-2-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z",
];

#[derive(Debug)]
pub(crate) struct Plot {
    pub(crate) across: (&'static str, Axis),
    pub(crate) up: (&'static str, Axis),
    pub(crate) series: Vec<Series>,
}

/// Points that a line joins.
#[derive(Debug)]
pub(crate) struct Series {
    pub(crate) name: String,
    /// Picks the shape, the dashes and the colour.
    pub(crate) look: usize,
    /// Written beside its points, where several series have one look.
    pub(crate) number: Option<usize>,
    pub(crate) points: Vec<(f64, f64)>,
}

impl Plot {
    pub(super) fn draw(&self, columns: usize) -> Drawing {
        let ((across_name, across), (up_name, up)) = (&self.across, &self.up);
        let x = |value: f64| percent(LEFT + WIDTH * across.place(value));
        let y = |value: f64| (TOP + HEIGHT * (1.0 - up.place(value))).round();
        let bottom = TOP + HEIGHT + 10.0;
        let legend_y = |line: usize| bottom + 2.0 * LINE + (line + 1) as f64 * LEGEND_LINE;
        let markup = html! {
            text.faint y=(LINE - 3.0) { (up_name) }
            text.faint x="100%" y=(bottom + 2.0 * LINE) text-anchor="end" { (across_name) }
            @for (tick, label) in &up.ticks {
                line.grid x1=(percent(LEFT - 0.03)) x2="100%" y1=(y(*tick)) y2=(y(*tick)) {}
                text.faint x=(percent(LEFT - 0.04)) y=(y(*tick) + 4.0) text-anchor="end" { (label) }
            }
            @for (tick, label) in &across.ticks {
                line.grid x1=(x(*tick)) x2=(x(*tick)) y1=(TOP - 10.0) y2=(bottom) {}
                text.faint x=(x(*tick)) y=(bottom + LINE - 3.0) text-anchor="middle" { (label) }
            }
            @for (line, series) in self.series.iter().enumerate() {
                g class={ "look" (series.look % SHAPES.len()) } {
                    @for pair in series.points.windows(2) {
                        line.trace x1=(x(pair[0].0)) y1=(y(pair[0].1)) x2=(x(pair[1].0)) y2=(y(pair[1].1)) {}
                    }
                    @for &(across, up) in &series.points { (series.mark(&x(across), y(up))) }
                    @if series.points.len() > 1 { line.trace x2="30" y1=(legend_y(line)) y2=(legend_y(line)) {} }
                    (series.mark(if series.number.is_some() { "7" } else { "15" }, legend_y(line)))
                    text x="38" y=(legend_y(line) + 4.0) { (shortened(&series.name, columns - 3)) }
                }
            }
        };
        Drawing { markup, height: legend_y(self.series.len()) - LEGEND_LINE / 2.0 }
    }
}

impl Series {
    fn mark(&self, x: &str, y: f64) -> Markup {
        html! {
            svg x=(x) y=(y) overflow="visible" {
                path.mark d=(SHAPES[self.look % SHAPES.len()]) {}
                @if let Some(number) = self.number { text.figure x="8" y="4" { (number) } }
            }
        }
    }
}
