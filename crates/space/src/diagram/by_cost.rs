//! Lists a diagram's paths from the cheapest up.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use ordered_float::OrderedFloat;

use super::graph::Diagram;
use super::layer::Edge;

/// A path that follows an earlier one down to `level`, turns off there, and goes on the cheapest
/// way.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Detour {
    extra_cost: OrderedFloat<f64>,
    /// The earlier path's number among those listed.
    earlier: usize,
    level: usize,
    /// The number of the edge within its node.
    choice: usize,
}

struct PathsByCost {
    diagram: Arc<Diagram>,
    costs: Vec<Vec<f64>>,
    /// For each level and node, the cost of the cheapest way from there; the last level is the
    /// terminal.
    to_end: Vec<Vec<f64>>,
    detours: BinaryHeap<Reverse<Detour>>,
    /// The choice at each level of each path listed so far.
    listed: Vec<Vec<usize>>,
}

impl Diagram {
    /// `costs` holds the cost of each position of each parameter.
    pub(crate) fn paths_by_cost(
        self: Arc<Self>,
        costs: Vec<Vec<f64>>,
    ) -> impl Iterator<Item = Vec<u32>> {
        let mut to_end = vec![Vec::new(); self.layers.len()];
        to_end.push(vec![0.0]);
        for (level, layer) in self.layers.iter().enumerate().rev() {
            let costs = &costs[layer.parameter];
            let below = &to_end[level + 1];
            let via = |edge: &Edge| costs[edge.position as usize] + below[edge.child as usize];
            to_end[level] = layer
                .nodes()
                .map(|node| layer.edges(node).iter().map(via).fold(f64::MAX, f64::min))
                .collect();
        }
        PathsByCost {
            diagram: self,
            costs,
            to_end,
            detours: BinaryHeap::new(),
            listed: Vec::new(),
        }
    }
}

impl PathsByCost {
    /// Chooses the cheapest way on from a node, and notes each other edge as a detour.
    ///
    /// `extra_cost` is what the path so far costs beyond the cheapest of all.
    fn branch(&mut self, level: usize, node: u32, extra_cost: f64) -> usize {
        let layer = &self.diagram.layers[level];
        let costs = &self.costs[layer.parameter];
        let least = self.to_end[level][node as usize];
        let below = &self.to_end[level + 1];
        let earlier = self.listed.len();
        let detours = layer.edges(node).iter().enumerate().map(|(choice, edge)| {
            let via = costs[edge.position as usize] + below[edge.child as usize];
            Detour {
                extra_cost: OrderedFloat(extra_cost + (via - least)),
                earlier,
                level,
                choice,
            }
        });
        let cheapest = detours
            .clone()
            .min_by_key(|detour| detour.extra_cost)
            .map_or(0, |detour| detour.choice);
        let others = detours.filter(|detour| detour.choice != cheapest);
        self.detours.extend(others.map(Reverse));
        cheapest
    }
}

impl Iterator for PathsByCost {
    type Item = Vec<u32>;

    fn next(&mut self) -> Option<Vec<u32>> {
        let mut choices = Vec::new();
        let mut extra_cost = 0.0;
        if !self.listed.is_empty() {
            let Reverse(detour) = self.detours.pop()?;
            choices = [
                &self.listed[detour.earlier][..detour.level],
                &[detour.choice],
            ]
            .concat();
            extra_cost = detour.extra_cost.0;
        }
        let diagram = self.diagram.clone();
        let positions = diagram.descend(|level, node| {
            if level == choices.len() {
                choices.push(self.branch(level, node, extra_cost));
            }
            choices[level]
        });
        self.listed.push(choices);
        Some(positions)
    }
}
