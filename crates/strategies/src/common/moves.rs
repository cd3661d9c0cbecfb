//! Steps from one valid configuration to another.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::{Axes, Axis};
use crate::{Configuration, Context, Generator};

/// Random changes that may all be old or invalid before the neighbours are listed.
const DRAWS_BEFORE_LISTING: usize = 24;
/// The share of changes that go to the next lower or higher value. The others go to any value.
const ADJACENT_SHARE: f64 = 0.5;

impl Axis {
    /// A random position other than `position`.
    pub(crate) fn other_position(&self, position: u32, generator: &mut Generator) -> u32 {
        let (step, last) = (self.step(position), self.len() - 1);
        self.positions[if !generator.random_bool(ADJACENT_SHARE) {
            (step + generator.random_range(1..=last)) % self.len()
        } else if step == 0 || (step < last && generator.random()) {
            step + 1
        } else {
            step - 1
        }]
    }
}

impl Axes {
    /// A new configuration with one parameter of `centre` changed, and others only as the constraints demand.
    ///
    /// Each parameter is as likely to change, however many values it has.
    pub(crate) fn new_neighbour(
        &self,
        centre: &Configuration,
        context: &mut Context,
    ) -> Option<Configuration> {
        let mut invalid = None;
        let mut positions = centre.positions().to_vec();
        for _ in 0..DRAWS_BEFORE_LISTING {
            let axis = self.choose(context.generator())?;
            let position = axis.other_position(axis.position_in(centre), context.generator());
            positions[axis.parameter] = position;
            match context.space().configuration(&positions) {
                Some(moved) if context.is_new(&moved) => return Some(moved),
                Some(_) => {}
                None => invalid = Some((axis, position)),
            }
            positions[axis.parameter] = axis.position_in(centre);
        }
        let mut neighbours = context.space().neighbours(centre);
        neighbours.retain(|neighbour| context.is_new(neighbour));
        neighbours
            .into_iter()
            .choose(context.generator())
            .or_else(|| {
                let (axis, position) = invalid?;
                self.forced(centre, axis, position, context)
            })
    }

    /// The configuration most like `centre` among those that move `axis` to `position` or near it, if it is new.
    fn forced(
        &self,
        centre: &Configuration,
        axis: &Axis,
        position: u32,
        context: &Context,
    ) -> Option<Configuration> {
        let dearest = centre.positions().len() as f64;
        let cost = |parameter: usize, at: u32| match (
            parameter == axis.parameter,
            at == centre.positions()[parameter],
        ) {
            (true, true) => dearest * axis.len() as f64,
            (true, false) => dearest * axis.step(at).abs_diff(axis.step(position)) as f64,
            (false, is_kept) => f64::from(!is_kept),
        };
        context
            .space()
            .by_cost(cost)
            .next()
            .filter(|moved| context.is_new(moved))
    }
}
