//! Demšar's critical-difference diagram.

use itertools::Itertools;

use super::canvas::{
    Canvas, Coordinates, FigureSize, INK, LINE_HEIGHT, TextAnchor, fitted, text_width, widest,
};

const AXIS: f64 = 30.0;
const BAR_SPACING: f64 = 3.5;
const LONGEST_LABEL: f64 = 110.0;
/// Labels stand on both sides only if that leaves this much for the axis.
const SHORTEST_AXIS: f64 = 90.0;

struct RankLabel {
    text: String,
    rank: f64,
}

/// Draws labelled mean ranks along an axis, and joins those that are at most `difference` apart.
pub(crate) fn critical_difference(
    size: FigureSize,
    ranks: &[(&str, f64)],
    difference: f64,
) -> Canvas {
    let mut labels = Vec::new();
    for &(label, rank) in ranks {
        let text = format!("{} ({rank:.1})", fitted(label, LONGEST_LABEL));
        labels.push(RankLabel { text, rank });
    }
    labels.sort_by(|a, b| a.rank.total_cmp(&b.rank));
    let (better, worse) = sides(&labels, size.width);
    let axis = RankAxis {
        left: margin(better),
        right: size.width - margin(worse),
        count: labels.len(),
    };
    let ascending = labels.iter().map(|label| label.rank).collect_vec();
    let groups = groups(&ascending, difference);
    let first_label = AXIS + 9.0 + groups.len() as f64 * BAR_SPACING;
    let height = first_label + (better.len() as f64 - 0.3) * LINE_HEIGHT;
    let mut canvas = Canvas::new(size.width, height);

    axis.draw_difference(&mut canvas, difference);
    axis.draw(&mut canvas);
    let label_y = |row: usize| first_label + row as f64 * LINE_HEIGHT;
    for (row, label) in better.iter().enumerate() {
        let y = label_y(row);
        axis.draw_pointer(&mut canvas, label.rank, (axis.left - 3.0, y));
        canvas.text((axis.left - 5.0, y), &label.text, TextAnchor::End, INK);
    }
    for (row, label) in worse.iter().rev().enumerate() {
        let y = label_y(row);
        axis.draw_pointer(&mut canvas, label.rank, (axis.right + 3.0, y));
        canvas.text((axis.right + 5.0, y), &label.text, TextAnchor::Start, INK);
    }
    for (row, (from, to)) in groups.into_iter().enumerate() {
        let y = AXIS + 4.0 + row as f64 * BAR_SPACING;
        let bar = [(axis.place(from) - 1.5, y), (axis.place(to) + 1.5, y)];
        canvas.line(bar, INK, 1.8);
    }
    canvas
}

/// The labels on the left of the axis, and those on its right.
fn sides(labels: &[RankLabel], width: f64) -> (&[RankLabel], &[RankLabel]) {
    let (better, worse) = labels.split_at(labels.len().div_ceil(2));
    if width - margin(better) - margin(worse) >= SHORTEST_AXIS {
        (better, worse)
    } else {
        (labels, &[])
    }
}

fn margin(side: &[RankLabel]) -> f64 {
    widest(side.iter().map(|label| &label.text)) + 7.0
}

/// The ranks from 1 on the left to `count` on the right.
struct RankAxis {
    left: f64,
    right: f64,
    count: usize,
}

impl RankAxis {
    /// The length of one rank.
    fn unit(&self) -> f64 {
        (self.right - self.left) / (self.count as f64 - 1.0)
    }

    fn place(&self, rank: f64) -> f64 {
        self.left + (rank - 1.0) * self.unit()
    }

    fn draw(&self, canvas: &mut Canvas) {
        canvas.line([(self.left, AXIS), (self.right, AXIS)], INK, 0.6);
        let ranks_per_number = (12.0 / self.unit()).ceil() as usize;
        for rank in 1..=self.count {
            let x = self.place(rank as f64);
            canvas.line([(x, AXIS - 2.5), (x, AXIS)], INK, 0.6);
            if (rank - 1) % ranks_per_number == 0 {
                canvas.text((x, AXIS - 8.0), &rank.to_string(), TextAnchor::Middle, INK);
            }
        }
    }

    /// A ruler above the axis, as long as the critical difference.
    fn draw_difference(&self, canvas: &mut Canvas, difference: f64) {
        let start = self.left;
        let end = self.place(1.0 + difference).min(self.right);
        let ruler = [
            (start, 9.0),
            (start, 13.0),
            (start, 11.0),
            (end, 11.0),
            (end, 9.0),
            (end, 13.0),
        ];
        canvas.line(ruler, INK, 0.6);
        let note = if end < self.right {
            ""
        } else {
            ", longer than the axis"
        };
        let text = format!("CD = {difference:.2}{note}");
        let centre = start
            .midpoint(end)
            .min(canvas.width - text_width(&text) / 2.0);
        canvas.text((centre, 5.0), &text, TextAnchor::Middle, INK);
    }

    /// A line down from a rank and then across to its label.
    fn draw_pointer(&self, canvas: &mut Canvas, rank: f64, (end, y): Coordinates) {
        let x = self.place(rank);
        canvas.line([(x, AXIS), (x, y), (end, y)], "#666", 0.5);
    }
}

/// The ends of the longest stretches of ascending ranks that span at most `difference`.
fn groups(ranks: &[f64], difference: f64) -> Vec<(f64, f64)> {
    let last_within =
        |first: usize| ranks.partition_point(|rank| rank - ranks[first] <= difference) - 1;
    let stretches = (0..ranks.len())
        .map(|first| (first, last_within(first)))
        .dedup_by(|(_, last), (_, next_last)| last == next_last);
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
