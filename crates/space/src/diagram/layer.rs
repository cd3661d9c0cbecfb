//! The nodes and edges of a diagram.

use std::ops::Range;

use rustc_hash::FxHashMap;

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
    pub(super) edges: Vec<Edge>,
}

impl Layer {
    pub(super) fn new(parameter: usize) -> Self {
        Self {
            parameter,
            starts: vec![0],
            edges: Vec::new(),
        }
    }

    /// Ends a node that has the edges pushed since the last one, and returns its number.
    pub(super) fn close_node(&mut self) -> u32 {
        self.starts.push(self.edges.len() as u32);
        self.nodes().end - 1
    }

    pub(super) fn nodes(&self) -> Range<u32> {
        0..self.starts.len() as u32 - 1
    }

    /// Where a node's edges stand among the layer's.
    pub(super) fn span(&self, node: u32) -> Range<usize> {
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

    /// The layer with its edges led to the `renamed` nodes below, and what each of its own nodes
    /// has become.
    ///
    /// Nodes with equal edges are merged. A node without edges is dropped, and becomes `None`.
    fn merge(&self, renamed: &[Option<u32>]) -> (Self, Vec<Option<u32>>) {
        let mut merged = Self::new(self.parameter);
        let mut known = FxHashMap::<Vec<Edge>, u32>::default();
        let mut names = Vec::with_capacity(self.nodes().len());
        for node in self.nodes() {
            let mut edges = Vec::new();
            for edge in self.edges(node) {
                if let Some(&Some(child)) = renamed.get(edge.child as usize) {
                    edges.push(Edge { child, ..*edge });
                }
            }
            if edges.is_empty() {
                names.push(None);
                continue;
            }
            let name = known.entry(edges).or_insert_with_key(|edges| {
                merged.edges.extend(edges);
                merged.close_node()
            });
            names.push(Some(*name));
        }
        (merged, names)
    }
}

/// Keeps the paths that end in `terminal`, and merges nodes that have the same continuations.
pub(super) fn reduce(layers: &[Layer], terminal: u32) -> Vec<Layer> {
    let mut renamed = vec![None; terminal as usize];
    renamed.push(Some(0));
    let mut reduced = Vec::new();
    for layer in layers.iter().rev() {
        let (merged, names) = layer.merge(&renamed);
        renamed = names;
        reduced.push(merged);
    }
    reduced.reverse();
    reduced
}
