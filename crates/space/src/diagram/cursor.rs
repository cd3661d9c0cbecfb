//! Lists a diagram's paths in their own order.

use super::graph::Diagram;

impl Diagram {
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
            let Some(next) = self.untaken[level].next() else {
                self.untaken.pop();
                continue;
            };
            let edge = layers[level].edges[next];
            self.positions[layers[level].parameter] = edge.position;
            match layers.get(level + 1) {
                Some(below) => self.untaken.push(below.span(edge.child)),
                None => return Some(&self.positions),
            }
        }
    }
}
