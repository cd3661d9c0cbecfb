//! One strategy against some others, as a family of tests.

use itertools::Itertools;

use super::caveats::TOO_FEW_RUNS;
use crate::figure::{Canvas, intervals};
use crate::statistics::{LEVEL, holm};
use crate::study::{Difference, Study};
use crate::table::{Cell, row};

/// The headings of [`Against::cells`].
pub(super) const HEADINGS: [&str; 4] = ["Difference", "A", "Holm p", "Test"];

/// What captions say about those cells.
pub(super) const METHOD: &str = "Each 95% interval holds for its own row, but p is corrected for all rows (Holm), so an interval can \
    exclude 0 while p is above 0.05. The t-tests are paired where seeds are shared. A is the chance of a better run, \
    and a tie counts half.";

/// One of a family of comparisons.
pub(crate) struct Against {
    /// The strategy that differs from one comparison to the next.
    pub(crate) other: usize,
    pub(crate) difference: Difference,
    /// The corrected p-value, unless there are too few runs for one.
    pub(crate) adjusted: Option<f64>,
}

/// A comparison before its family is known.
pub(super) struct Uncorrected {
    pub(super) other: usize,
    pub(super) difference: Difference,
    /// The fewest runs that either side has on a problem.
    pub(super) runs: usize,
}

impl Against {
    /// Corrects for all of `comparisons`.
    pub(super) fn family(comparisons: &[Uncorrected]) -> Vec<Self> {
        let p_values = comparisons.iter().map(|own| own.difference.mean.p_value());
        let adjusted = holm(&p_values.collect_vec());
        let mut family = Vec::new();
        for (own, adjusted) in comparisons.iter().zip(adjusted) {
            family.push(Self {
                other: own.other,
                difference: own.difference,
                adjusted: (own.runs >= TOO_FEW_RUNS).then_some(adjusted),
            });
        }
        family
    }

    /// Whether the difference is above zero, if it is significant.
    pub(super) fn is_above(&self) -> Option<bool> {
        (self.adjusted? < LEVEL).then_some(self.difference.mean.value > 0.0)
    }

    pub(super) fn cells(&self) -> Vec<Cell> {
        let difference = self.difference;
        row![
            Cell::Difference(difference.mean.unbounded_estimate()),
            Cell::score(difference.effect),
            self.adjusted.map(Cell::PValue),
            if difference.is_paired {
                "paired"
            } else {
                "Welch"
            }
        ]
    }
}

/// By how much `own` is above each of `others`, over the common problems.
pub(crate) fn against_each(study: &Study, own: usize, others: &[usize]) -> Vec<Against> {
    pooled(study, others, |other| study.difference(own, other))
}

/// By how much each of `others` is above `base`.
pub(super) fn each_against(study: &Study, others: &[usize], base: usize) -> Vec<Against> {
    pooled(study, others, |other| study.difference(other, base))
}

fn pooled(
    study: &Study,
    others: &[usize],
    difference: impl Fn(usize) -> Option<Difference>,
) -> Vec<Against> {
    let runs = study.fewest_runs();
    let mut comparisons = Vec::new();
    for &other in others {
        if let Some(difference) = difference(other) {
            comparisons.push(Uncorrected {
                other,
                difference,
                runs,
            });
        }
    }
    Against::family(&comparisons)
}

/// Each difference with its interval. A star marks those that are significant.
pub(super) fn drawing<'a>(
    study: &Study,
    quantity: &str,
    lines: impl Iterator<Item = (&'a str, &'a Against)>,
) -> Canvas {
    let mut labelled = Vec::new();
    for (label, line) in lines {
        let star = if line.is_above().is_some() { " *" } else { "" };
        labelled.push((
            format!("{label}{star}"),
            line.difference.mean.unbounded_estimate(),
        ));
    }
    let rows = labelled
        .iter()
        .map(|(label, estimate)| (label.as_str(), *estimate));
    intervals(
        study.size(),
        quantity,
        &rows.collect_vec(),
        Some(("no difference; * significant", 0.0)),
    )
}
