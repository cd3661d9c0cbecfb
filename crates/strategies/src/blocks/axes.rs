//! The parameters that a search can vary, with their values in order.

use std::sync::Arc;

use tunelab_space::{Configuration, Orders, Parameter, Space};

/// One parameter with more than one value that the constraints allow.
///
/// A value's *position* is its place in the parameter's list, as in a [`Configuration`]. Its *step*
/// is its place among the allowed values, with numbers sorted and the inactive value first.
#[derive(Clone, Debug)]
pub struct Axis {
    parameter: usize,
    pub(super) declared: Arc<Parameter>,
    /// The position of each step.
    pub(super) positions: Arc<[u32]>,
    /// The step of each position.
    steps: Arc<[u32]>,
    /// 1 if the first step is the inactive value, and otherwise 0.
    pub(super) first_active: usize,
    is_ordered: bool,
}

impl Axis {
    fn new(space: &Space, parameter: usize) -> Self {
        let declared = &space.parameters()[parameter];
        let values = declared.values();
        let inactive = declared.inactive_position();
        let number = |position: u32| match values[position as usize].as_float() {
            Some(number) => number,
            None if Some(position) == inactive => f64::NEG_INFINITY,
            None => f64::INFINITY,
        };
        let mut positions = space.positions_in_use(parameter);
        positions.sort_by(|&a, &b| number(a).total_cmp(&number(b)));
        let mut steps = vec![0; values.len()];
        for (&position, step) in positions.iter().zip(0..) {
            steps[position as usize] = step;
        }
        let first_active = usize::from(Some(positions[0]) == inactive);
        let active = &positions[first_active..];
        let are_numbers = active.iter().all(|&at| number(at).is_finite());
        Self {
            is_ordered: are_numbers && active.len() > 2,
            parameter,
            declared: declared.clone().into(),
            positions: positions.into(),
            steps: steps.into(),
            first_active,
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

    /// The values as orders, if the parameter is a permutation.
    pub fn orders(&self) -> Option<&Orders> {
        self.declared.orders()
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
        self.steps[position as usize] as usize
    }

    /// From 0 to 1.
    fn distance(&self, one: &Configuration, other: &Configuration) -> f64 {
        let [one, other] = [one, other].map(|each| self.position_in(each));
        if let Some(orders) = self.orders() {
            return orders.distance(one, other) as f64 / orders.pairs() as f64;
        }
        let [one, other] = [one, other].map(|position| self.step(position));
        if self.is_ordered && one.min(other) >= self.first_active {
            self.place(one).abs_diff(self.place(other)) as f64 / (self.steps() - 1) as f64
        } else {
            f64::from(one != other)
        }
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
    /// Ordered values are apart by their share of the axis, orders by Kendall's distance, and others
    /// by 1 if they differ.
    pub fn distance(&self, one: &Configuration, other: &Configuration) -> f64 {
        let mut sum = 0.0;
        for axis in self.iter() {
            sum += axis.distance(one, other);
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
