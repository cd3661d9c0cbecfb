//! Finds combinations of values that a search has neglected.
//!
//! A model can learn that each of some parameters does not help, where only their combination does.
//! No fit to the results reveals that, since none of them has the combination.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use tunelab_search::Generator;
use tunelab_space::Configuration;

use crate::blocks::axes::{Axes, Axis};

/// The parameters in a combination.
const ORDER: usize = 3;
/// The combinations among which the most neglected is sought.
const DRAWS: usize = 200;
/// Counts beside the real visits, so that unvisited combinations differ by their lengths too.
const ASSUMED_VISITS: f64 = 0.5;

/// The configurations that have each of a few parameters in a given part of its values.
pub(super) struct Gap<'a> {
    parts: Vec<(&'a Axis, usize)>,
}

impl<'a> Gap<'a> {
    /// Of some combinations that `candidates` have, the one that `visited` has least often.
    pub(super) fn find(
        axes: &'a Axes,
        candidates: &[&Configuration],
        visited: &[&Configuration],
        generator: &mut Generator,
    ) -> Option<Self> {
        let mut gaps = Vec::new();
        for _ in 0..DRAWS {
            let member = candidates.choose(generator)?;
            let chosen = axes.sample(generator, ORDER);
            let parts = chosen.map(|axis| (axis, part(axis, member))).collect();
            gaps.push(Self { parts });
        }
        let crowdings = gaps.iter().map(|gap| gap.crowding(visited));
        let emptiest = crowdings.position_min_by(f64::total_cmp)?;
        Some(gaps.swap_remove(emptiest))
    }

    pub(super) fn contains(&self, configuration: &Configuration) -> bool {
        self.parts
            .iter()
            .all(|&(axis, own)| part(axis, configuration) == own)
    }

    /// Long lists count against a gap. A switch chooses other code, whose speed no other result
    /// tells; along a list of sizes the model can interpolate.
    fn crowding(&self, visited: &[&Configuration]) -> f64 {
        let visits = visited.iter().filter(|each| self.contains(each)).count();
        let lengths = self.parts.iter().map(|(axis, _)| axis.steps() as f64);
        (visits as f64 + ASSUMED_VISITS) * lengths.product::<f64>()
    }
}

/// The lower or upper half of ordered values. Any other value is a part by itself.
fn part(axis: &Axis, configuration: &Configuration) -> usize {
    let step = axis.step_in(configuration);
    if axis.is_ordered() {
        usize::from(2 * axis.place(step) >= axis.steps())
    } else {
        step
    }
}
