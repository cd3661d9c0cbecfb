//! Steps from one valid configuration to another.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use tunelab_search::{Context, Generator};
use tunelab_space::Configuration;

use super::axes::{Axes, Axis};

/// Random changes that may all be old or invalid before the neighbours are listed.
const DRAWS_BEFORE_LISTING: usize = 24;
/// The share of changes that go to the next lower or higher value. The others go to any value.
const ADJACENT_SHARE: f64 = 0.5;

impl Axis {
    /// A random position other than `position`: half the time an adjacent one, and otherwise any.
    ///
    /// In a long range, a leap of any order of magnitude takes the adjacent value's place. An order
    /// has two of its items swapped.
    pub fn other_position(&self, position: u32, generator: &mut Generator) -> u32 {
        if let Some(swapped) = self.swapped(position, generator) {
            return swapped;
        }
        let step = self.step(position);
        let last = self.steps() - 1;
        let is_adjacent = generator.random_bool(ADJACENT_SHARE);
        if self.is_long() {
            return self.position(self.leap(step, is_adjacent, generator));
        }
        let other_step = if !is_adjacent {
            (step + generator.random_range(1..=last)) % self.steps()
        } else if step == 0 || (step < last && generator.random()) {
            step + 1
        } else {
            step - 1
        };
        self.positions[other_step]
    }

    fn swapped(&self, position: u32, generator: &mut Generator) -> Option<u32> {
        let mut swaps = self.orders()?.swaps(position);
        swaps.retain(|&swap| self.position(self.step(swap)) == swap);
        swaps.choose(generator).copied()
    }

    fn leap(&self, step: usize, is_near: bool, generator: &mut Generator) -> usize {
        let last = self.steps() - 1;
        let own = self.place(step);
        let goes_up = step == 0 || (step < last && generator.random());
        let place = if is_near {
            let length = libm::pow(last as f64 / 2.0, generator.random()) as usize;
            if goes_up {
                last.min(own + length)
            } else {
                own.saturating_sub(length)
            }
        } else {
            generator.random_range(0..=last)
        };
        match self.step_at(place) {
            other if other != step => other,
            _ if goes_up => step + 1,
            _ => step - 1,
        }
    }
}

impl Axes {
    /// A new configuration with one parameter of `centre` changed, and others only as the
    /// constraints demand.
    ///
    /// Each parameter is as likely to change, however many values it has.
    pub fn new_neighbour(
        &self,
        centre: &Configuration,
        context: &mut Context,
    ) -> Option<Configuration> {
        let mut invalid = None;
        let mut positions = centre.positions().to_vec();
        for _ in 0..DRAWS_BEFORE_LISTING {
            let axis = self.choose(context.generator())?;
            let position = axis.other_position(axis.position_in(centre), context.generator());
            positions[axis.parameter()] = position;
            match context.space().settled(&positions) {
                Some(moved) if context.is_new(&moved) => return Some(moved),
                Some(_) => {}
                None => invalid = Some((axis, position)),
            }
            positions[axis.parameter()] = axis.position_in(centre);
        }
        let mut neighbours = context.space().neighbours(centre);
        neighbours.retain(|neighbour| context.is_new(neighbour));
        if let Some(neighbour) = neighbours.into_iter().choose(context.generator()) {
            return Some(neighbour);
        }
        let (axis, position) = invalid?;
        self.forced(centre, axis, position, context)
    }

    /// Positions that take each value from either parent, and of which `mutations` then move, on average.
    pub fn offspring(
        &self,
        [mother, father]: [&Configuration; 2],
        mutations: f64,
        generator: &mut Generator,
    ) -> Vec<u32> {
        let mut genes = mother.positions().to_vec();
        for axis in self.iter() {
            let parent = if generator.random() { mother } else { father };
            let gene = axis.position_in(parent);
            let mutates = generator.random::<f64>() * (self.len() as f64) < mutations;
            genes[axis.parameter()] = if mutates {
                axis.other_position(gene, generator)
            } else {
                gene
            };
        }
        genes
    }

    /// The repair of `positions` if that is new, and otherwise a new neighbour of it.
    pub fn repair_to_new(&self, positions: &[u32], context: &mut Context) -> Option<Configuration> {
        let repaired = context.space().repair(positions);
        if context.is_new(&repaired) {
            return Some(repaired);
        }
        self.new_neighbour(&repaired, context)
    }

    /// The configuration most like `centre` among those that move `axis` to `position` or near it,
    /// if it is new.
    fn forced(
        &self,
        centre: &Configuration,
        axis: &Axis,
        position: u32,
        context: &Context,
    ) -> Option<Configuration> {
        let dearest = centre.positions().len() as f64;
        let cost = |parameter: usize, at: u32| {
            let is_kept = at == centre.positions()[parameter];
            if parameter != axis.parameter() {
                f64::from(!is_kept)
            } else if is_kept {
                dearest * axis.steps() as f64
            } else {
                dearest * axis.step(at).abs_diff(axis.step(position)) as f64
            }
        };
        let mut aim = centre.positions().to_vec();
        aim[axis.parameter()] = position;
        context
            .space()
            .by_cost_near(&aim, cost)
            .next()
            .filter(|moved| context.is_new(moved))
    }
}
