//! A finished diagram, whose paths are counted, indexed and sampled.

use std::borrow::Cow;

use indexmap::IndexSet;
use itertools::Itertools;
use num_bigint::BigUint;
use rand::{Rng, RngExt};
use rustc_hash::FxBuildHasher;

use super::layer::{Edge, Layer, reduce};
use super::shares::{chances, shares};
use crate::parameter::Parameter;

/// Reduced layers, in which node 0 of the first is the root and every edge lies on a whole path.
pub(crate) struct Diagram {
    pub(crate) layers: Vec<Layer>,
    /// For each level and node, the paths from there; the last level is the terminal.
    counts: Vec<Vec<BigUint>>,
    /// For each level and edge, the share of its node's paths that take it or an earlier edge.
    shares: Vec<Vec<f64>>,
}

impl Diagram {
    pub(super) fn new(layers: Vec<Layer>) -> Self {
        Self {
            counts: counts(&layers),
            shares: shares(&layers, &[]),
            layers,
        }
    }

    /// The diagram of some distinct rows of equal length, in ascending order.
    pub(crate) fn of_sorted_rows(rows: &[&[u32]]) -> Self {
        let width = rows[0].len();
        let mut layers = (0..width).map(Layer::new).collect_vec();
        let mut previous: Option<&[u32]> = None;
        for row in rows {
            let shared = previous.map_or(0, |previous| {
                previous
                    .iter()
                    .zip(*row)
                    .take_while(|(a, b)| a == b)
                    .count()
            });
            for (level, layer) in layers.iter_mut().enumerate().skip(shared) {
                if level > shared && previous.is_some() {
                    layer.close_node();
                }
                let child = if level + 1 == width {
                    0
                } else {
                    layer.edges.len() as u32
                };
                layer.edges.push(Edge {
                    position: row[level],
                    child,
                });
            }
            previous = Some(row);
        }
        for layer in &mut layers {
            layer.close_node();
        }
        Self::new(reduce(&layers, 0))
    }

    /// Makes draws follow the parameters' scales, where one is not even.
    pub(crate) fn weigh(&mut self, parameters: &[Parameter]) {
        let chances = parameters.iter().map(chances).collect_vec();
        if chances.iter().any(Option::is_some) {
            self.shares = shares(&self.layers, &chances);
        }
    }

    /// The diagram of the edges that `keep` leaves, given a parameter and one node's. It must leave
    /// at least one.
    pub(crate) fn thinned(&self, keep: impl Fn(usize, &[Edge]) -> Cow<'_, [Edge]>) -> Self {
        let mut layers = Vec::new();
        let mut nodes = IndexSet::<u32, FxBuildHasher>::from_iter([0]);
        for layer in &self.layers {
            let mut thin = Layer::new(layer.parameter);
            for node in std::mem::take(&mut nodes) {
                for &edge in keep(layer.parameter, layer.edges(node)).iter() {
                    let (child, _) = nodes.insert_full(edge.child);
                    let child = child as u32;
                    thin.edges.push(Edge { child, ..edge });
                }
                thin.close_node();
            }
            layers.push(thin);
        }
        Self::new(layers)
    }

    pub(crate) fn count(&self) -> &BigUint {
        &self.counts[0][0]
    }

    pub(crate) fn level_of(&self, parameter: usize) -> usize {
        self.layers
            .iter()
            .take_while(|layer| layer.parameter != parameter)
            .count()
    }

    pub(crate) fn contains(&self, positions: &[u32]) -> bool {
        self.continues(0, 0, positions)
    }

    /// Whether `positions` spell a path from this node to the end.
    pub(crate) fn continues(&self, level: usize, node: u32, positions: &[u32]) -> bool {
        let step = |node, layer: &Layer| layer.child(node, *positions.get(layer.parameter)?);
        self.layers[level..].iter().try_fold(node, step).is_some()
    }

    /// Follows the edges that `choose` picks, by their number within the node, from the root.
    pub(super) fn descend(&self, mut choose: impl FnMut(usize, u32) -> usize) -> Vec<u32> {
        let mut positions = vec![0; self.layers.len()];
        let mut node = 0;
        for (level, layer) in self.layers.iter().enumerate() {
            let edge = layer.edges(node)[choose(level, node)];
            positions[layer.parameter] = edge.position;
            node = edge.child;
        }
        positions
    }

    pub(crate) fn sample<R: Rng + ?Sized>(&self, generator: &mut R) -> Vec<u32> {
        self.descend(|level, node| {
            let shares = &self.shares[level][self.layers[level].span(node)];
            if shares.len() == 1 {
                return 0;
            }
            let drawn: f64 = generator.random();
            shares.partition_point(|&share| share <= drawn)
        })
    }

    pub(crate) fn path_at(&self, mut index: BigUint) -> Vec<u32> {
        self.descend(|level, node| {
            let mut choice = 0;
            for edge in self.layers[level].edges(node) {
                let paths = &self.counts[level + 1][edge.child as usize];
                if index < *paths {
                    break;
                }
                index -= paths;
                choice += 1;
            }
            choice
        })
    }

    pub(crate) fn index_of(&self, positions: &[u32]) -> BigUint {
        let mut index = BigUint::ZERO;
        self.descend(|level, node| {
            let layer = &self.layers[level];
            let edges = layer.edges(node);
            let choice = edges.partition_point(|edge| edge.position < positions[layer.parameter]);
            for earlier in &edges[..choice] {
                index += &self.counts[level + 1][earlier.child as usize];
            }
            choice
        });
        index
    }
}

/// See [`Diagram::counts`].
fn counts(layers: &[Layer]) -> Vec<Vec<BigUint>> {
    let mut counts = vec![vec![BigUint::from(1u8)]];
    for layer in layers.iter().rev() {
        let below = &counts[counts.len() - 1];
        let paths = |node| {
            layer
                .edges(node)
                .iter()
                .map(|edge| &below[edge.child as usize])
                .sum()
        };
        counts.push(layer.nodes().map(paths).collect());
    }
    counts.reverse();
    // An empty diagram has no root.
    counts[0].resize(1, BigUint::ZERO);
    counts
}
