//! The valid configurations that are cheapest by some measure, such as the distance from a point.

use std::sync::Arc;

use itertools::Itertools;

use crate::allowance::Allowance;
use crate::configuration::Configuration;
use crate::diagram::graph::Diagram;
use crate::filters::Filtered;
use crate::ladder::rungs;
use crate::parameter::Parameter;
use crate::space::Space;

/// How many paths that fail an uncounted space's filters end a search by cost.
const MOST_REJECTED: usize = 300;

impl Space {
    /// The valid configurations from the cheapest up, lazily.
    ///
    /// `cost` is given a parameter's number and a position, and a configuration costs the sum over
    /// its parameters. In a space too entangled to count, the sequence can end early. Where nothing
    /// among the cheapest is valid, it then has at most one configuration, which is cheap but may
    /// not be the cheapest.
    pub fn by_cost(&self, cost: impl Fn(usize, u32) -> f64) -> impl Iterator<Item = Configuration> {
        self.by_cost_in(self.0.diagram.clone(), cost)
    }

    /// Like [`by_cost`](Self::by_cost), for costs that are lowest around the positions of `centre`.
    ///
    /// Of a [long](Parameter::is_long) parameter it considers only a few dozen values, which lie
    /// densest there. So it takes no longer than for a short list.
    pub fn by_cost_near<C: Fn(usize, u32) -> f64>(
        &self,
        centre: &[u32],
        cost: C,
    ) -> impl Iterator<Item = Configuration> + use<'_, C> {
        let parameters = self.parameters();
        let mut diagram = self.0.diagram.clone();
        if parameters.iter().any(Parameter::is_long) {
            let own = |parameter: usize| centre.get(parameter).copied().unwrap_or(0);
            diagram = diagram
                .thinned(|parameter, edges| rungs(&parameters[parameter], edges, own(parameter)))
                .into();
        }
        self.by_cost_in(diagram, cost)
    }

    fn by_cost_in(
        &self,
        diagram: Arc<Diagram>,
        cost: impl Fn(usize, u32) -> f64,
    ) -> impl Iterator<Item = Configuration> {
        let mut paths = diagram.clone().paths_by_cost(self.costs(&diagram, &cost));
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
                next = self.greedy(&diagram, &cost);
            }
            is_first = false;
            next
        })
        .map(|positions| Configuration(positions.into()))
    }

    /// The cost of each position of each parameter. Of a long one, only those in `diagram` are asked for.
    fn costs(&self, diagram: &Diagram, cost: impl Fn(usize, u32) -> f64) -> Vec<Vec<f64>> {
        let mut costs = Vec::with_capacity(self.parameters().len());
        for (number, parameter) in self.parameters().iter().enumerate() {
            let count = parameter.values().len();
            let mut own = vec![0.0; count];
            let fill = |position: u32| own[position as usize] = cost(number, position);
            if parameter.is_long() {
                let layer = &diagram.layers[diagram.level_of(number)];
                layer.positions().for_each(fill);
            } else {
                (0..count as u32).for_each(fill);
            }
            costs.push(own);
        }
        costs
    }

    /// Gives each parameter in turn the cheapest value that the earlier ones allow.
    fn greedy(&self, diagram: &Diagram, cost: impl Fn(usize, u32) -> f64) -> Option<Vec<u32>> {
        Filtered::new(self.parameters(), diagram, &self.0.filters).search(|parameter, edges| {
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
        let cell = point.iter().map(|at| at.round() as u32).collect_vec();
        self.cheapest(&cell, |parameter, position| {
            point.get(parameter).map_or(0.0, |&target| {
                self.scaled_gap(parameter, position, target).powi(2)
            })
        })
    }

    /// The valid configuration that changes the fewest of `positions`, and moves those the least.
    ///
    /// Conditional parameters are [settled](Self::settled) first.
    pub fn repair(&self, positions: &[u32]) -> Configuration {
        let change = self.parameters().len() as f64;
        self.settled(positions).unwrap_or_else(|| {
            self.cheapest(positions, |parameter, position| {
                match positions.get(parameter) {
                    Some(&wanted) if wanted != position => {
                        change + self.scaled_gap(parameter, position, wanted.into())
                    }
                    _ => 0.0,
                }
            })
        })
    }

    fn scaled_gap(&self, parameter: usize, position: u32, target: f64) -> f64 {
        let parameter = &self.parameters()[parameter];
        if let Some(orders) = parameter.orders() {
            return orders.distance(position, target.round() as u32) as f64 / orders.pairs() as f64;
        }
        let last = (parameter.values().len() - 1).max(1);
        (f64::from(position) - target).abs() / last as f64
    }

    fn cheapest(&self, centre: &[u32], cost: impl Fn(usize, u32) -> f64) -> Configuration {
        self.by_cost_near(centre, cost)
            .next()
            .unwrap_or_else(|| self.0.witness.clone())
    }
}
