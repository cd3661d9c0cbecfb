//! The valid configurations that are one change away from another.

use std::borrow::Cow;

use itertools::Itertools;

use crate::allowance::Allowance;
use crate::configuration::Configuration;
use crate::diagram::layer::Edge;
use crate::ladder::rungs;
use crate::parameter::Parameter;
use crate::rule::Rule;
use crate::space::Space;

#[derive(Clone, Copy)]
enum Reach {
    Any,
    Adjacent,
}

impl Space {
    /// The valid configurations that differ from `centre` in exactly one parameter.
    ///
    /// A permutation changes by a swap of two items. A [long](Parameter::is_long) range moves by 1, 2,
    /// 4, … values or to an end, and an integer also to its half, its double or a power of two.
    /// Conditional parameters that depend on the change are [settled](Self::settled) with it.
    ///
    /// In a space too entangled to count, the list ends early if checking them takes more than a
    /// few seconds' work.
    pub fn neighbours(&self, centre: &Configuration) -> Vec<Configuration> {
        self.with_one_change(centre, Reach::Any)
    }

    /// The valid configurations that have one parameter moved to the previous or next value of its
    /// list, or two adjacent items of a permutation swapped.
    pub fn adjacent(&self, centre: &Configuration) -> Vec<Configuration> {
        self.with_one_change(centre, Reach::Adjacent)
    }

    fn with_one_change(&self, centre: &Configuration, reach: Reach) -> Vec<Configuration> {
        let diagram = &self.0.diagram;
        let allowance = Allowance::default();
        let mut found = Vec::new();
        let mut positions = centre.positions().to_vec();
        let mut node = 0;
        for (level, layer) in diagram.layers.iter().enumerate() {
            let Some(&own) = centre.positions().get(layer.parameter) else {
                break;
            };
            // A change is likeliest to break a filter that reads it, so those go first.
            let touched = self
                .0
                .filters
                .iter()
                .filter(|rule| rule.reads.contains(&layer.parameter))
                .collect_vec();
            let mut edges = layer.edges(node);
            if self.is_read_by_condition(layer.parameter) {
                found.extend(self.with_switch_changed(centre, layer.parameter, reach));
                edges = &[];
            }
            let parameter = &self.parameters()[layer.parameter];
            for edge in within_reach(parameter, edges, own, reach).iter() {
                if edge.position == own {
                    continue;
                }
                positions[layer.parameter] = edge.position;
                if !diagram.continues(level + 1, edge.child, &positions) {
                    continue;
                }
                let passes = |rule: &&Rule| rule.passes(self.parameters(), &positions, &allowance);
                if touched.iter().all(passes) && self.passes_filters(&positions, &allowance) {
                    found.push(Configuration(positions.as_slice().into()));
                }
            }
            positions[layer.parameter] = own;
            let Some(child) = layer.child(node, own) else {
                break;
            };
            node = child;
        }
        found
    }

    /// Whether a parameter, by its number, decides if another has a value.
    pub fn is_read_by_condition(&self, parameter: usize) -> bool {
        let mut conditionals = self.0.conditionals.iter();
        conditionals.any(|each| each.condition.reads().any(|read| read == parameter))
    }

    /// The changes of a parameter that decides whether others have a value.
    fn with_switch_changed(
        &self,
        centre: &Configuration,
        switch: usize,
        reach: Reach,
    ) -> Vec<Configuration> {
        let parameter = &self.parameters()[switch];
        let own = centre.positions()[switch];
        let edge = |position| Edge { position, child: 0 };
        let all = (0..parameter.values().len() as u32).map(edge).collect_vec();
        let mut positions = centre.positions().to_vec();
        let mut found = Vec::new();
        for edge in within_reach(parameter, &all, own, reach).iter() {
            positions[switch] = edge.position;
            let settled = self.settled(&positions);
            let is_moved = |to: &Configuration| to.positions()[switch] == edge.position;
            found.extend(settled.filter(|to| edge.position != own && is_moved(to)));
        }
        found
    }
}

/// Those of a node's edges that a change of `own` may take. Its own edge can be among them.
fn within_reach<'a>(
    parameter: &Parameter,
    edges: &'a [Edge],
    own: u32,
    reach: Reach,
) -> Cow<'a, [Edge]> {
    let positions = match (parameter.orders(), reach) {
        (None, Reach::Any) => return rungs(parameter, edges, own),
        (None, Reach::Adjacent) => own
            .checked_sub(1)
            .into_iter()
            .chain(own.checked_add(1))
            .collect(),
        (Some(orders), Reach::Any) => orders.swaps(own),
        (Some(orders), Reach::Adjacent) => {
            let mut swaps = orders.swaps(own);
            swaps.retain(|&swap| orders.distance(own, swap) == 1);
            swaps
        }
    };
    let place_of = |position| {
        edges
            .binary_search_by_key(&position, |edge| edge.position)
            .ok()
    };
    let places = positions.into_iter().filter_map(place_of);
    places.map(|place| edges[place]).collect()
}
