//! The parameters that a search can vary, with their values in order.

use std::sync::Arc;

use tunelab_space::{Configuration, Space};

/// One parameter with more than one value that the constraints allow.
///
/// A value's *position* is its place in the parameter's list, as in a [`Configuration`]. Its *step*
/// is its place among the allowed values, with numbers sorted.
#[derive(Clone, Debug)]
pub struct Axis {
    parameter: usize,
    /// The position of each step.
    pub(super) positions: Vec<u32>,
    /// The step of each position.
    steps: Vec<usize>,
    is_ordered: bool,
}

impl Axis {
    fn new(space: &Space, parameter: usize) -> Self {
        let values = space.parameters()[parameter].values();
        let number = |position: u32| {
            values[position as usize]
                .as_float()
                .unwrap_or(f64::INFINITY)
        };
        let mut positions = space.positions_in_use(parameter);
        positions.sort_by(|&a, &b| number(a).total_cmp(&number(b)));
        let mut steps = vec![0; values.len()];
        for (step, &position) in positions.iter().enumerate() {
            steps[position as usize] = step;
        }
        let are_numbers = positions.iter().all(|&at| number(at).is_finite());
        Self {
            is_ordered: are_numbers && positions.len() > 2,
            parameter,
            positions,
            steps,
        }
    }

    /// The parameter's number in the space.
    pub fn parameter(&self) -> usize {
        self.parameter
    }

    /// How many values it has.
    pub fn steps(&self) -> usize {
        self.positions.len()
    }

    /// Whether the values are more than two numbers, so that some lie between others.
    pub fn is_ordered(&self) -> bool {
        self.is_ordered
    }

    /// The position of a step, which must be below [`steps`](Self::steps).
    pub fn position(&self, step: usize) -> u32 {
        self.positions[step]
    }

    /// The step of a configuration's value.
    pub fn step_in(&self, configuration: &Configuration) -> usize {
        self.step(self.position_in(configuration))
    }

    /// The position of a configuration's value.
    pub fn position_in(&self, configuration: &Configuration) -> u32 {
        configuration.positions()[self.parameter]
    }

    pub(super) fn step(&self, position: u32) -> usize {
        self.steps[position as usize]
    }
}

/// The axes of a space, as a slice. They give configurations coordinates, distances and moves.
#[derive(Clone, Debug)]
pub struct Axes {
    varying: Arc<[Axis]>,
    lowest: Vec<u32>,
}

impl Axes {
    /// Numbers are sorted; strings keep the order in which they are listed.
    pub fn new(space: &Space) -> Self {
        let mut varying = Vec::new();
        let mut lowest = Vec::new();
        for parameter in 0..space.parameters().len() {
            let axis = Axis::new(space, parameter);
            lowest.push(axis.positions[0]);
            if axis.steps() > 1 {
                varying.push(axis);
            }
        }
        Self {
            varying: varying.into(),
            lowest,
        }
    }

    /// The position of each parameter's lowest value. For one that is not an axis, there is no
    /// other.
    pub fn lowest(&self) -> Vec<u32> {
        self.lowest.clone()
    }

    /// A configuration's step on each axis.
    pub fn steps_of(&self, configuration: &Configuration) -> Vec<usize> {
        self.iter()
            .map(|axis| axis.step_in(configuration))
            .collect()
    }

    /// From 0 for equal configurations to 1: the mean over the axes of how far apart the values are.
    ///
    /// Ordered values are apart by their share of the axis, and others by 1 if they differ.
    pub fn distance(&self, one: &Configuration, other: &Configuration) -> f64 {
        let mut sum = 0.0;
        for axis in self.iter() {
            let apart = axis.step_in(one).abs_diff(axis.step_in(other));
            sum += if axis.is_ordered {
                apart as f64 / (axis.steps() - 1) as f64
            } else {
                f64::from(apart > 0)
            };
        }
        sum / self.len().max(1) as f64
    }
}

impl std::ops::Deref for Axes {
    type Target = [Axis];

    fn deref(&self) -> &[Axis] {
        &self.varying
    }
}
