//! Parts of a whole, as bars that start at 0.

use maud::html;

use super::{
    Drawing,
    bars::{BAR, BAR_WITH_NAME, BAR_Y, FIGURE_COLUMNS, NAME_Y},
    percent, shortened,
};
use crate::document::printable;

/// A part below 0 is drawn hollow, to the left.
pub(super) fn draw(shares: &[(String, f64)], columns: usize) -> Drawing {
    let ends = shares.iter().map(|&(_, share)| share);
    let (low, high) = (ends.clone().fold(0.0, f64::min), ends.fold(1.0, f64::max));
    let place = |share: f64| (share - low) / (high - low);
    let height = shares.len() as f64 * BAR_WITH_NAME + 4.0;
    let markup = html! {
        line.grid x1=(percent(place(0.0))) x2=(percent(place(0.0))) y2=(height) {}
        @for (index, (name, share)) in shares.iter().enumerate() {
            @let top = index as f64 * BAR_WITH_NAME;
            g {
                title { (printable(name)) }
                text y=(top + NAME_Y) { (shortened(name, columns - FIGURE_COLUMNS)) }
                text.figure x="100%" y=(top + NAME_Y) text-anchor="end" { (format!("{}%", (share * 100.0).round() as i64)) }
                rect class=(if *share < 0.0 { "hollow" } else { "bar" }) x=(percent(place(share.min(0.0))))
                    y=(top + BAR_Y) width=(percent(share.abs() / (high - low))) height=(BAR) {}
            }
        }
    };
    Drawing { markup, height }
}
