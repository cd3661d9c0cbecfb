//! A decision diagram: one layer for each parameter, and one path for each configuration.

mod by_cost;
mod compile;
mod domains;
mod interval;
mod order;
mod terms;
mod translate;

use itertools::Itertools;
use num_bigint::BigUint;
use rand::{Rng, RngExt};
use rustc_hash::FxHashMap;

pub(crate) use compile::{compile, count};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Edge {
    pub(crate) position: u32,
    /// A node of the next layer.
    pub(crate) child: u32,
}

/// The nodes that choose one parameter's value. Each node's edges are sorted by position.
#[derive(Clone)]
pub(crate) struct Layer {
    pub(crate) parameter: usize,
    /// Where each node's edges start, and where the last one's end.
    starts: Vec<u32>,
    edges: Vec<Edge>,
}

impl Layer {
    fn new(parameter: usize) -> Self {
        Self {
            parameter,
            starts: vec![0],
            edges: Vec::new(),
        }
    }

    /// Ends a node that has the edges pushed since the last one, and returns its number.
    fn close_node(&mut self) -> u32 {
        self.starts.push(self.edges.len() as u32);
        self.nodes().end - 1
    }

    fn nodes(&self) -> std::ops::Range<u32> {
        0..self.starts.len() as u32 - 1
    }

    fn span(&self, node: u32) -> std::ops::Range<usize> {
        self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize
    }

    pub(crate) fn edges(&self, node: u32) -> &[Edge] {
        &self.edges[self.span(node)]
    }

    pub(crate) fn child(&self, node: u32, position: u32) -> Option<u32> {
        let edges = self.edges(node);
        edges
            .binary_search_by_key(&position, |edge| edge.position)
            .ok()
            .map(|found| edges[found].child)
    }

    pub(crate) fn positions(&self) -> impl Iterator<Item = u32> {
        self.edges.iter().map(|edge| edge.position)
    }
}

/// Keeps the paths that end in `terminal`, and merges nodes that have the same continuations.
fn reduce(layers: &[Layer], terminal: u32) -> Vec<Layer> {
    let mut renamed: Vec<Option<u32>> = (0..=terminal)
        .map(|node| (node == terminal).then_some(0))
        .collect();
    let mut reduced = Vec::new();
    for layer in layers.iter().rev() {
        let mut merged = Layer::new(layer.parameter);
        let mut known = FxHashMap::<Vec<Edge>, u32>::default();
        let follow = |edge: &Edge| {
            Some(Edge {
                child: (*renamed.get(edge.child as usize)?)?,
                ..*edge
            })
        };
        let mut rename = |node| {
            let edges = layer.edges(node).iter().filter_map(follow).collect_vec();
            (!edges.is_empty()).then(|| {
                *known.entry(edges).or_insert_with_key(|edges| {
                    merged.edges.extend(edges);
                    merged.close_node()
                })
            })
        };
        renamed = layer.nodes().map(&mut rename).collect();
        reduced.push(merged);
    }
    reduced.reverse();
    reduced
}

/// Reduced layers, in which node 0 of the first is the root and every edge lies on a whole path.
pub(crate) struct Diagram {
    pub(crate) layers: Vec<Layer>,
    /// For each level and node, the paths from there; the last level is the terminal.
    counts: Vec<Vec<BigUint>>,
    /// For each level and edge, the share of its node's paths that take it or an earlier edge.
    shares: Vec<Vec<f64>>,
}

impl Diagram {
    fn new(layers: Vec<Layer>) -> Self {
        let mut counts = vec![vec![BigUint::from(1u8)]];
        let mut shares = Vec::new();
        // Floats in proportion to the counts within each layer, which never overflow.
        let mut weights = vec![1.0];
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
            let mut cumulative = Vec::with_capacity(layer.edges.len());
            let mut totals = Vec::new();
            for node in layer.nodes() {
                let mut total = 0.0;
                for edge in layer.edges(node) {
                    total += weights[edge.child as usize];
                    cumulative.push(total);
                }
                cumulative[layer.span(node)]
                    .iter_mut()
                    .for_each(|share| *share /= total);
                totals.push(total);
            }
            let largest = totals.iter().copied().fold(0.0, f64::max);
            weights = totals.iter().map(|total| total / largest).collect();
            shares.push(cumulative);
        }
        counts.reverse();
        shares.reverse();
        counts[0].resize(1, BigUint::ZERO);
        Self {
            layers,
            counts,
            shares,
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
    fn descend(&self, mut choose: impl FnMut(usize, u32) -> usize) -> Vec<u32> {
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
        self.descend(
            |level, node| match &self.shares[level][self.layers[level].span(node)] {
                [_] => 0,
                shares => {
                    let drawn: f64 = generator.random();
                    shares.partition_point(|&share| share <= drawn)
                }
            },
        )
    }

    pub(crate) fn path_at(&self, mut index: BigUint) -> Vec<u32> {
        self.descend(|level, node| {
            let skips = |edge: &&Edge| {
                let paths = &self.counts[level + 1][edge.child as usize];
                let beyond = index >= *paths;
                if beyond {
                    index -= paths;
                }
                beyond
            };
            self.layers[level]
                .edges(node)
                .iter()
                .take_while(skips)
                .count()
        })
    }

    pub(crate) fn index_of(&self, positions: &[u32]) -> BigUint {
        let mut index = BigUint::ZERO;
        self.descend(|level, node| {
            let layer = &self.layers[level];
            let earlier = layer
                .edges(node)
                .iter()
                .take_while(|edge| edge.position < positions[layer.parameter]);
            earlier
                .inspect(|edge| index += &self.counts[level + 1][edge.child as usize])
                .count()
        });
        index
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = Vec<u32>> {
        let mut cursor = Cursor::default();
        std::iter::from_fn(move || cursor.advance(self).map(<[u32]>::to_vec))
    }
}

/// A place in the sequence of a diagram's paths.
#[derive(Default)]
pub(crate) struct Cursor {
    /// For each level, the edges of the current node that are still to be taken.
    untaken: Vec<std::ops::Range<usize>>,
    positions: Vec<u32>,
}

impl Cursor {
    pub(crate) fn advance(&mut self, diagram: &Diagram) -> Option<&[u32]> {
        let layers = &diagram.layers;
        if self.positions.is_empty() {
            self.positions = vec![0; layers.len()];
            self.untaken
                .extend(layers[0].nodes().map(|root| layers[0].span(root)));
        }
        loop {
            let level = self.untaken.len().checked_sub(1)?;
            let Some(edge) = self.untaken[level]
                .next()
                .map(|edge| layers[level].edges[edge])
            else {
                self.untaken.pop();
                continue;
            };
            self.positions[layers[level].parameter] = edge.position;
            match layers.get(level + 1) {
                Some(below) => self.untaken.push(below.span(edge.child)),
                None => return Some(&self.positions),
            }
        }
    }
}
