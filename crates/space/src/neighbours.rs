//! Valid configurations near a point.

use itertools::Itertools;

use crate::allowance::Allowance;
use crate::configuration::Configuration;
use crate::rule::Rule;
use crate::space::Space;

/// How many paths that fail an uncounted space's filters end a search by cost.
const MOST_REJECTED: usize = 300;

impl Space {
    /// The valid configurations that differ from `centre` in exactly one parameter.
    ///
    /// In a space too entangled to count, the list ends early if checking them takes more than a
    /// few seconds' work.
    pub fn neighbours(&self, centre: &Configuration) -> Vec<Configuration> {
        self.with_one_change(centre, |_, _| true)
    }

    /// The valid configurations that have one parameter moved to the previous or next value of its
    /// list.
    pub fn adjacent(&self, centre: &Configuration) -> Vec<Configuration> {
        self.with_one_change(centre, |from, to| from.abs_diff(to) == 1)
    }

    fn with_one_change(
        &self,
        centre: &Configuration,
        wanted: impl Fn(u32, u32) -> bool,
    ) -> Vec<Configuration> {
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
            for edge in layer.edges(node) {
                if edge.position == own || !wanted(own, edge.position) {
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

    /// The valid configurations from the cheapest up, lazily.
    ///
    /// `cost` is given a parameter's number and a position, and a configuration costs the sum over
    /// its parameters. In a space too entangled to count, the sequence can end early. Where nothing
    /// among the cheapest is valid, it then has at most one configuration, which is cheap but may
    /// not be the cheapest.
    pub fn by_cost(&self, cost: impl Fn(usize, u32) -> f64) -> impl Iterator<Item = Configuration> {
        let mut costs = Vec::with_capacity(self.parameters().len());
        for (number, parameter) in self.parameters().iter().enumerate() {
            let positions = 0..parameter.values().len() as u32;
            costs.push(positions.map(|position| cost(number, position)).collect());
        }
        let mut paths = self.0.diagram.paths_by_cost(costs);
        let mut exact = std::iter::from_fn(move || {
            let allowance = Allowance::default();
            paths
                .by_ref()
                .take(MOST_REJECTED)
                .find(|positions| self.passes_filters(positions, &allowance))
        })
        .fuse();
        let mut is_first = true;
        std::iter::from_fn(move || {
            let mut next = exact.next();
            if next.is_none() && is_first {
                next = self.greedy(&cost);
            }
            is_first = false;
            next
        })
        .map(|positions| Configuration(positions.into()))
    }

    /// Gives each parameter in turn the cheapest value that the earlier ones allow.
    fn greedy(&self, cost: impl Fn(usize, u32) -> f64) -> Option<Vec<u32>> {
        self.filtered().search(|parameter, edges| {
            edges.sort_by(|a, b| {
                cost(parameter, b.position).total_cmp(&cost(parameter, a.position))
            });
        })
    }

    /// The valid configuration nearest to `point`, which has one fractional position for each
    /// parameter.
    ///
    /// Distance is Euclidean, with every parameter's list scaled to the same length.
    pub fn nearest(&self, point: &[f64]) -> Configuration {
        self.cheapest(|parameter, position| {
            point.get(parameter).map_or(0.0, |&target| {
                self.scaled_gap(parameter, position, target).powi(2)
            })
        })
    }

    /// The valid configuration that changes the fewest of `positions`, and moves those the least.
    pub fn repair(&self, positions: &[u32]) -> Configuration {
        let change = self.parameters().len() as f64;
        self.configuration(positions).unwrap_or_else(|| {
            self.cheapest(|parameter, position| match positions.get(parameter) {
                Some(&wanted) if wanted != position => {
                    change + self.scaled_gap(parameter, position, wanted.into())
                }
                _ => 0.0,
            })
        })
    }

    fn scaled_gap(&self, parameter: usize, position: u32, target: f64) -> f64 {
        let last = (self.parameters()[parameter].values().len() - 1).max(1);
        (f64::from(position) - target).abs() / last as f64
    }

    fn cheapest(&self, cost: impl Fn(usize, u32) -> f64) -> Configuration {
        self.by_cost(cost)
            .next()
            .unwrap_or_else(|| self.0.witness.clone())
    }
}
