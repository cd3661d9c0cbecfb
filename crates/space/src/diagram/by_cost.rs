//! Lists a diagram's paths from the cheapest up.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ordered_float::OrderedFloat;

use super::{Diagram, Edge};

/// A path that follows an earlier one down to `level`, turns off there, and goes on the cheapest way.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Detour {
    extra_cost: OrderedFloat<f64>,
    earlier: usize,
    level: usize,
    choice: usize,
}

impl Diagram {
    /// `costs` holds the cost of each position of each parameter.
    pub(crate) fn paths_by_cost(&self, costs: Vec<Vec<f64>>) -> impl Iterator<Item = Vec<u32>> {
        let mut to_end = vec![Vec::new(); self.layers.len()];
        to_end.push(vec![0.0]);
        for (level, layer) in self.layers.iter().enumerate().rev() {
            let (costs, below) = (&costs[layer.parameter], &to_end[level + 1]);
            let via = |edge: &Edge| costs[edge.position as usize] + below[edge.child as usize];
            to_end[level] = layer
                .nodes()
                .map(|node| layer.edges(node).iter().map(via).fold(f64::MAX, f64::min))
                .collect();
        }
        let mut detours = BinaryHeap::new();
        let mut listed: Vec<Vec<usize>> = Vec::new();
        std::iter::from_fn(move || {
            let (mut choices, extra_cost) = if listed.is_empty() {
                (Vec::new(), 0.0)
            } else {
                let Reverse(Detour {
                    extra_cost,
                    earlier,
                    level,
                    choice,
                }) = detours.pop()?;
                (
                    [&listed[earlier][..level], &[choice]].concat(),
                    extra_cost.0,
                )
            };
            let positions = self.descend(|level, node| {
                if level == choices.len() {
                    let layer = &self.layers[level];
                    let extras = layer.edges(node).iter().enumerate().map(|(choice, edge)| {
                        let via = costs[layer.parameter][edge.position as usize]
                            + to_end[level + 1][edge.child as usize];
                        (
                            OrderedFloat(extra_cost + (via - to_end[level][node as usize])),
                            choice,
                        )
                    });
                    let cheapest = extras.clone().min().map_or(0, |(_, choice)| choice);
                    detours.extend(extras.filter(|(_, choice)| *choice != cheapest).map(
                        |(extra_cost, choice)| {
                            Reverse(Detour {
                                extra_cost,
                                earlier: listed.len(),
                                level,
                                choice,
                            })
                        },
                    ));
                    choices.push(cheapest);
                }
                choices[level]
            });
            listed.push(choices);
            Some(positions)
        })
    }
}
