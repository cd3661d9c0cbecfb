//! The parameters that a search can vary, with their values in order.

use tunelab_space::{Configuration, Space};

/// One parameter with more than one value that the constraints allow.
#[derive(Clone)]
pub(crate) struct Axis {
    /// The parameter's number in the space.
    pub(crate) parameter: usize,
    /// Value positions from the lowest value up. A value's place in this list is its step.
    pub(crate) positions: Vec<u32>,
    /// The step of each position.
    steps: Vec<usize>,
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
        Self {
            parameter,
            positions,
            steps,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.positions.len()
    }

    pub(crate) fn step(&self, position: u32) -> usize {
        self.steps[position as usize]
    }

    pub(crate) fn step_in(&self, configuration: &Configuration) -> usize {
        self.step(self.position_in(configuration))
    }

    pub(crate) fn position_in(&self, configuration: &Configuration) -> u32 {
        configuration.positions()[self.parameter]
    }
}

/// The axes of a space. Numbers are sorted; strings keep the order in which they are listed.
pub(crate) struct Axes {
    varying: Vec<Axis>,
    lowest: Vec<u32>,
}

impl Axes {
    pub(crate) fn new(space: &Space) -> Self {
        let mut varying = Vec::new();
        let mut lowest = Vec::new();
        for parameter in 0..space.parameters().len() {
            let axis = Axis::new(space, parameter);
            lowest.push(axis.positions[0]);
            if axis.len() > 1 {
                varying.push(axis);
            }
        }
        Self { varying, lowest }
    }

    /// The position of each parameter's lowest value. For one that is not an axis, there is no
    /// other.
    pub(crate) fn lowest(&self) -> Vec<u32> {
        self.lowest.clone()
    }
}

impl std::ops::Deref for Axes {
    type Target = [Axis];

    fn deref(&self) -> &[Axis] {
        &self.varying
    }
}
