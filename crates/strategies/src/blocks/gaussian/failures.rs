//! Tells failures that have a region from those that strike anywhere.
//!
//! As the worst of results, a failure keeps the search out of its region. If failures are many and
//! have no region, that would only drown what the successes say.

use itertools::Itertools;

use crate::blocks::axes::Axes;
use crate::blocks::history::Visit;

/// With fewer failures, or a smaller share, they do little harm.
const FEWEST: usize = 6;
const LEAST_SHARE: f64 = 0.3;
/// The latest visits that are compared. It bounds the time of a proposal.
const MOST_COMPARED: usize = 128;
const NEIGHBOURS: usize = 3;
/// Failures have a region if neighbours share their fate more often than by chance, by so many
/// standard deviations.
const SIGNIFICANT: f64 = 2.0;

/// Whether failures are frequent, and no likelier beside other failures.
pub(super) fn are_scattered(axes: &Axes, visits: &[Visit]) -> bool {
    let visits = &visits[visits.len().saturating_sub(MOST_COMPARED)..];
    let has_failed = |visit: &Visit| visit.loss.is_infinite();
    let failures = visits.iter().filter(|visit| has_failed(visit)).count();
    let count = visits.len() as f64;
    let share = failures as f64 / count;
    if failures < FEWEST || share < LEAST_SHARE || failures == visits.len() {
        return false;
    }
    // The correlation between a visit's fate and that of its nearest ones.
    let surprise = |visit: &Visit| f64::from(has_failed(visit)) - share;
    let mut agreement = 0.0;
    let mut variance = 0.0;
    for (number, visit) in visits.iter().enumerate() {
        let others = visits[..number].iter().chain(&visits[number + 1..]);
        let distance = |other: &Visit| axes.distance(&visit.configuration, &other.configuration);
        let nearest = others
            .map(|other| (distance(other), surprise(other)))
            .k_smallest_by(NEIGHBOURS, |one, other| one.0.total_cmp(&other.0));
        for (_, beside) in nearest {
            agreement += surprise(visit) * beside;
            // Most pairs are counted from both sides.
            variance += 2.0 * (share * (1.0 - share)).powi(2);
        }
    }
    agreement < SIGNIFICANT * variance.sqrt()
}
