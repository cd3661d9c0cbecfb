//! Demšar's critical-difference diagram.

use itertools::Itertools;

use super::COLUMN;
use super::canvas::{Anchor, Canvas, INK, LINE_HEIGHT, fitted, text_width, widest};

const AXIS: f64 = 30.0;
const BAR_SPACING: f64 = 3.5;
const LONGEST_LABEL: f64 = 110.0;
/// Labels stand on both sides only if that leaves this much for the axis.
const SHORTEST_AXIS: f64 = 90.0;

/// Draws labelled mean ranks along an axis, and joins those that are at most `difference` apart.
pub(crate) fn critical_difference(ranks: &[(&str, f64)], difference: f64) -> Canvas {
    let name = |&(label, rank): &(&str, f64)| {
        (
            format!("{} ({rank:.1})", fitted(label, LONGEST_LABEL)),
            rank,
        )
    };
    let ranks = ranks
        .iter()
        .map(name)
        .sorted_by(|a, b| a.1.total_cmp(&b.1))
        .collect_vec();
    let margin = |side: &[(String, f64)]| widest(side.iter().map(|(text, _)| text)) + 7.0;
    let (better, worse) = match ranks.split_at(ranks.len().div_ceil(2)) {
        (better, worse) if COLUMN - margin(better) - margin(worse) >= SHORTEST_AXIS => {
            (better, worse)
        }
        _ => ranks.split_at(ranks.len()),
    };
    let (left, right) = (margin(better), COLUMN - margin(worse));
    let unit = (right - left) / (ranks.len() as f64 - 1.0);
    let place = |rank: f64| left + (rank - 1.0) * unit;
    let groups = groups(
        &ranks.iter().map(|(_, rank)| *rank).collect_vec(),
        difference,
    );
    let first_label = AXIS + 9.0 + groups.len() as f64 * BAR_SPACING;
    let mut canvas = Canvas::new(
        COLUMN,
        first_label + (better.len() as f64 - 0.3) * LINE_HEIGHT,
    );

    let end = place(1.0 + difference).min(right);
    canvas.line(
        [
            (left, 9.0),
            (left, 13.0),
            (left, 11.0),
            (end, 11.0),
            (end, 9.0),
            (end, 13.0),
        ],
        INK,
        0.6,
        None,
    );
    let note = if end < right {
        ""
    } else {
        ", longer than the axis"
    };
    let text = format!("CD = {difference:.2}{note}");
    canvas.text(
        (
            left.midpoint(end).min(COLUMN - text_width(&text) / 2.0),
            5.0,
        ),
        &text,
        Anchor::Middle,
        INK,
    );
    canvas.line([(left, AXIS), (right, AXIS)], INK, 0.6, None);
    for rank in 1..=ranks.len() {
        let x = place(rank as f64);
        canvas.line([(x, AXIS - 2.5), (x, AXIS)], INK, 0.6, None);
        if (rank - 1) % (12.0 / unit).ceil() as usize == 0 {
            canvas.text((x, AXIS - 8.0), &rank.to_string(), Anchor::Middle, INK);
        }
    }
    let on_left = better
        .iter()
        .enumerate()
        .map(|(row, entry)| (row, entry, left, -1.0, Anchor::End));
    let on_right = worse
        .iter()
        .rev()
        .enumerate()
        .map(|(row, entry)| (row, entry, right, 1.0, Anchor::Start));
    for (row, (text, rank), edge, outward, anchor) in on_left.chain(on_right) {
        let (x, y) = (place(*rank), first_label + row as f64 * LINE_HEIGHT);
        canvas.line(
            [(x, AXIS), (x, y), (edge + 3.0 * outward, y)],
            "#666",
            0.5,
            None,
        );
        canvas.text((edge + 5.0 * outward, y), text, anchor, INK);
    }
    for (row, (from, to)) in groups.into_iter().enumerate() {
        let y = AXIS + 4.0 + row as f64 * BAR_SPACING;
        canvas.line(
            [(place(from) - 1.5, y), (place(to) + 1.5, y)],
            INK,
            1.8,
            None,
        );
    }
    canvas
}

/// The ends of the longest stretches of ascending ranks that span at most `difference`.
fn groups(ranks: &[f64], difference: f64) -> Vec<(f64, f64)> {
    let last_within =
        |first: usize| ranks.partition_point(|rank| rank - ranks[first] <= difference) - 1;
    let stretches = (0..ranks.len())
        .map(|first| (first, last_within(first)))
        .dedup_by(|a, b| a.1 == b.1);
    stretches
        .filter(|(first, last)| first < last)
        .map(|(first, last)| (ranks[first], ranks[last]))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_longest_stretches_are_joined() {
        assert_eq!(
            super::groups(&[1.0, 1.5, 2.0, 2.8, 5.0], 1.0),
            [(1.0, 2.0), (2.0, 2.8)]
        );
    }
}
