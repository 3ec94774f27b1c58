//! Slowdowns as bars, each under its name.

use maud::{Markup, html};

use super::{Axis, Drawing, LINE, percent, shortened};
use crate::document::printable;

pub(super) const BAR: f64 = 9.0;
/// How far down a name's baseline and its bar are, and how far the next name's place is. A whisker clears both names.
pub(super) const NAME_Y: f64 = 14.0;
pub(super) const BAR_Y: f64 = 22.0;
pub(super) const BAR_WITH_NAME: f64 = 38.0;
const HEADING: f64 = 26.0;
/// Room for the figure at the end of a name's line.
pub(super) const FIGURE_COLUMNS: usize = 8;

#[derive(Debug)]
pub(crate) struct Group {
    pub(crate) heading: Option<String>,
    pub(crate) bars: Vec<Bar>,
}

#[derive(Debug)]
pub(crate) struct Bar {
    pub(crate) name: String,
    pub(crate) slowdown: f64,
    pub(crate) ci: Option<[f64; 2]>,
    /// The part up to this slowdown is drawn hollow.
    pub(crate) hollow_to: Option<f64>,
}

pub(super) fn draw(groups: &[Group], columns: usize) -> Drawing {
    let bars = groups.iter().flat_map(|group| &group.bars);
    let ends = bars.flat_map(|bar| {
        [Some(bar.slowdown), bar.ci.map(|[_, high]| high.min(2.0 * bar.slowdown)), bar.hollow_to]
    });
    let axis = Axis::of_slowdowns(ends.flatten());
    let (mut top, mut parts) = (0.0, Vec::new());
    for group in groups {
        if let Some(heading) = &group.heading {
            top += HEADING;
            parts.push(html! { text.heading y=(top - 5.0) { (shortened(heading, columns)) } });
        }
        for bar in &group.bars {
            parts.push(bar.draw(top, &axis, columns));
            top += BAR_WITH_NAME;
        }
    }
    let markup = html! {
        @for (tick, label) in &axis.ticks {
            @let place = axis.place(*tick);
            @let anchor = if place < 0.04 { "start" } else if place > 0.96 { "end" } else { "middle" };
            line.grid x1=(percent(place)) x2=(percent(place)) y2=(top + 4.0) {}
            text.faint x=(percent(place)) y=(top + LINE) text-anchor=(anchor) { (label) }
        }
        @for part in parts { (part) }
    };
    Drawing { markup, height: top + LINE + 6.0 }
}

impl Bar {
    fn draw(&self, top: f64, axis: &Axis, columns: usize) -> Markup {
        let (name_y, bar_y) = (top + NAME_Y, top + BAR_Y);
        let span = |class: &str, from: f64, to: f64| {
            let (from, to) = (axis.place(from.min(to)), axis.place(from.max(to)));
            html! { rect class=(class) x=(percent(from)) y=(bar_y) width=(percent(to - from)) height=(BAR) {} }
        };
        html! {
            g {
                title { (printable(&self.name)) }
                text y=(name_y) { (shortened(&self.name, columns - FIGURE_COLUMNS)) }
                text.figure x="100%" y=(name_y) text-anchor="end" { (format!("{:.2}×", self.slowdown)) }
                @if let Some(hollow_to) = self.hollow_to { (span("hollow", 1.0, hollow_to)) }
                (span("bar", self.hollow_to.unwrap_or(1.0), self.slowdown))
                @if let Some([low, high]) = self.ci.map(|ci| ci.map(|end| percent(axis.place(end)))) {
                    line.whisker x1=(low) x2=(high) y1=(bar_y + BAR / 2.0) y2=(bar_y + BAR / 2.0) {}
                    @for end in [&low, &high] {
                        line.whisker x1=(end) x2=(end) y1=(bar_y - 1.0) y2=(bar_y + BAR + 1.0) {}
                    }
                }
            }
        }
    }
}
