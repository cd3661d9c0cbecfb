//! Lays a space out in the unit cube, for methods that move through real numbers.
//!
//! Each axis is cut into one equal cell for each value, on the parameter's own scale.

use tunelab_search::Context;
use tunelab_space::{Configuration, Space};

use super::axes::{Axes, Axis};

/// Known configurations passed over in the search for a new one near a point.
const MOST_PASSED: usize = 8;

impl Axis {
    fn coordinate(&self, position: u32) -> f64 {
        (self.place(self.step(position)) as f64 + 0.5) / self.steps() as f64
    }
}

impl Axes {
    /// A configuration's coordinates in the unit cube, in which each value has an equal cell.
    pub fn point_of(&self, configuration: &Configuration) -> Vec<f64> {
        self.iter()
            .map(|axis| axis.coordinate(axis.position_in(configuration)))
            .collect()
    }

    /// The valid configuration nearest to `point`.
    pub fn nearest(&self, point: &[f64], space: &Space) -> Configuration {
        let positions = self.cell(point);
        space
            .settled(&positions)
            .or_else(|| self.by_distance(point, space).next())
            .unwrap_or_else(|| space.repair(&positions))
    }

    /// The new configuration nearest to `point`, or any new one if all around it are known.
    pub fn nearest_new(&self, point: &[f64], context: &mut Context) -> Option<Configuration> {
        let space = context.space();
        if let Some(own) = space.settled(&self.cell(point))
            && context.is_new(&own)
        {
            return Some(own);
        }
        let nearby = self
            .by_distance(point, space)
            .take(MOST_PASSED)
            .find(|near| context.is_new(near));
        nearby.or_else(|| context.sample_new())
    }

    /// The positions of the cell that `point` lies in, whether or not they are valid.
    fn cell(&self, point: &[f64]) -> Vec<u32> {
        let mut positions = self.lowest();
        for (axis, coordinate) in self.iter().zip(point) {
            let place = (coordinate * axis.steps() as f64) as usize;
            positions[axis.parameter()] = axis.position(axis.step_at(place.min(axis.steps() - 1)));
        }
        positions
    }

    fn by_distance(&self, point: &[f64], space: &Space) -> impl Iterator<Item = Configuration> {
        let mut targets = vec![None; space.parameters().len()];
        for (axis, coordinate) in self.iter().zip(point) {
            targets[axis.parameter()] = Some((axis, coordinate.clamp(0.0, 1.0)));
        }
        space.by_cost_near(&self.cell(point), move |parameter, position| {
            let gap =
                targets[parameter].map_or(0.0, |(axis, target)| axis.coordinate(position) - target);
            gap * gap
        })
    }
}
