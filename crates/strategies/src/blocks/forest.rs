//! An ensemble of extremely randomised regression trees (Geurts, Ernst and Wehenkel, 2006).

use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;
use tunelab_search::Generator;
use tunelab_space::{Configuration, Orders};

use super::axes::{Axes, Axis};
use super::prediction::Prediction;

/// Trees that predict scores. How far they disagree is the prediction's deviation.
///
/// Each tree is grown in full. A node draws one random split for each parameter, and takes the one
/// that separates the scores best. A permutation can also be split by how far in an item stands.
#[derive(Clone, Debug)]
pub struct Forest {
    axes: Axes,
    /// For each column, whether its steps are ordered.
    is_ordered: Vec<bool>,
    /// Of all trees.
    nodes: Vec<Node>,
    roots: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
enum Node {
    Leaf(f64),
    Fork {
        split: Split,
        /// The number of the node for what passes the split. The next one is for the rest.
        passed: usize,
    },
}

/// Is passed by the steps from `lowest` to `highest` of one column.
#[derive(Clone, Copy, Debug)]
struct Split {
    column: usize,
    lowest: usize,
    highest: usize,
}

impl Split {
    fn is_passed_by(self, step: usize) -> bool {
        (self.lowest..=self.highest).contains(&step)
    }
}

/// A result, with its step in each column.
struct Example {
    steps: Vec<usize>,
    score: f64,
}

impl Forest {
    /// Grows `trees` trees, at least one, on configurations with their scores.
    pub fn grow(
        axes: &Axes,
        scored: &[(Configuration, f64)],
        trees: usize,
        generator: &mut Generator,
    ) -> Self {
        let examples = scored
            .iter()
            .map(|(configuration, score)| Example {
                steps: columns(axes, configuration),
                score: *score,
            })
            .collect_vec();
        let mut is_ordered = axes.iter().map(Axis::is_ordered).collect_vec();
        let items = axes.iter().filter_map(Axis::orders).flat_map(Orders::items);
        is_ordered.extend(items.map(|_| true));
        let mut forest = Self {
            axes: axes.clone(),
            is_ordered,
            nodes: Vec::new(),
            roots: Vec::new(),
        };
        for _ in 0..trees.max(1) {
            forest.grow_tree(examples.iter().collect(), generator);
        }
        forest
    }

    /// The mean and the spread of the trees' answers. Both are 0 for a forest without results.
    pub fn predict(&self, configuration: &Configuration) -> Prediction {
        let steps = columns(&self.axes, configuration);
        let mut sum = 0.0;
        let mut squares = 0.0;
        for &root in &self.roots {
            let answer = self.answer(root, &steps);
            sum += answer;
            squares += answer * answer;
        }
        let trees = self.roots.len() as f64;
        let mean = sum / trees;
        let variance = (squares / trees - mean * mean).max(0.0);
        Prediction::new(mean, variance.sqrt())
    }

    fn answer(&self, root: usize, steps: &[usize]) -> f64 {
        let mut node = root;
        loop {
            match self.nodes[node] {
                Node::Leaf(score) => return score,
                Node::Fork { split, passed } => {
                    node = passed + usize::from(!split.is_passed_by(steps[split.column]));
                }
            }
        }
    }

    fn grow_tree(&mut self, examples: Vec<&Example>, generator: &mut Generator) {
        let root = self.add_leaf(&examples);
        self.roots.push(root);
        let mut unsplit = vec![(root, examples)];
        while let Some((node, examples)) = unsplit.pop() {
            let Some(split) = self.best_split(&examples, generator) else {
                continue;
            };
            let (passing, failing): (Vec<_>, Vec<_>) = examples
                .into_iter()
                .partition(|example| split.is_passed_by(example.steps[split.column]));
            let passed = self.add_leaf(&passing);
            let failed = self.add_leaf(&failing);
            self.nodes[node] = Node::Fork { split, passed };
            unsplit.push((passed, passing));
            unsplit.push((failed, failing));
        }
    }

    fn add_leaf(&mut self, examples: &[&Example]) -> usize {
        let sum: f64 = examples.iter().map(|example| example.score).sum();
        self.nodes
            .push(Node::Leaf(sum / examples.len().max(1) as f64));
        self.nodes.len() - 1
    }

    /// `None` where the examples agree in their scores or on every axis.
    fn best_split(&self, examples: &[&Example], generator: &mut Generator) -> Option<Split> {
        if examples.iter().map(|example| example.score).all_equal() {
            return None;
        }
        let mut splits = Vec::new();
        for column in 0..self.is_ordered.len() {
            if let Some(split) = self.random_split(column, examples, generator) {
                splits.push((split, separation(split, examples)));
            }
        }
        // Few examples are often split alike by several axes, and the first must not always win.
        let best = splits
            .into_iter()
            .max_set_by(|(_, a), (_, b)| a.total_cmp(b));
        best.choose(generator).map(|&(split, _)| split)
    }

    /// A threshold between ordered values, or one value against the others.
    fn random_split(
        &self,
        column: usize,
        examples: &[&Example],
        generator: &mut Generator,
    ) -> Option<Split> {
        let steps = examples.iter().map(|example| example.steps[column]);
        let (least, most) = steps.minmax().into_option()?;
        if least == most {
            return None;
        }
        if self.is_ordered[column] {
            return Some(Split {
                column,
                lowest: 0,
                highest: generator.random_range(least..most),
            });
        }
        let step = examples.choose(generator)?.steps[column];
        Some(Split {
            column,
            lowest: step,
            highest: step,
        })
    }
}

/// A configuration's place on each axis, and then the slot of each item of each permutation.
fn columns(axes: &Axes, configuration: &Configuration) -> Vec<usize> {
    let place = |axis: &Axis| axis.place(axis.step_in(configuration));
    let mut columns = axes.iter().map(place).collect_vec();
    for axis in axes.iter() {
        let Some(orders) = axis.orders() else {
            continue;
        };
        let order = orders.order(axis.position_in(configuration));
        let count = orders.items().len();
        let slot_of = |item: usize| order?.iter().position(|&at| usize::from(at) == item);
        columns.extend((0..count).map(|item| slot_of(item).unwrap_or(count)));
    }
    columns
}

/// What a split takes from the squared error, up to a constant. Both sides have examples.
fn separation(split: Split, examples: &[&Example]) -> f64 {
    let mut sums = [0.0; 2];
    let mut counts = [0.0; 2];
    for example in examples {
        let side = usize::from(split.is_passed_by(example.steps[split.column]));
        sums[side] += example.score;
        counts[side] += 1.0;
    }
    sums[0] * sums[0] / counts[0] + sums[1] * sums[1] / counts[1]
}
