//! Refines the best result along long ranges, by a pattern search within a trust region.
//!
//! A model of ranks is no help there: it sees a deep well around the best results, and keeps to its bottom.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;
use tunelab_search::Context;
use tunelab_space::Configuration;

use crate::blocks::axes::{Axes, Axis};

/// As a share of each range.
const WIDEST: f64 = 0.2;
const SHRINKING: f64 = 0.75;
/// After a gain, the radius is at least this many times the move that has brought it.
const STRIDE: f64 = 1.5;
/// The number of parameters that a move changes beside the first, at most on average.
const MOVED: f64 = 4.0;
const TRIES: usize = 8;

pub(super) struct Region {
    /// The share of the proposals that are made within it.
    share: f64,
    credit: f64,
    radius: f64,
    pending: Vec<Configuration>,
    /// The move along each axis that has brought the latest gain, until it has been tried twice as far.
    momentum: Vec<f64>,
}

impl Region {
    pub(super) fn new(share: f64) -> Self {
        Self {
            share,
            credit: 0.0,
            radius: WIDEST,
            pending: Vec::new(),
            momentum: Vec::new(),
        }
    }

    /// A new configuration near `best`, if it is the region's turn.
    pub(super) fn propose(
        &mut self,
        axes: &Axes,
        best: &Configuration,
        context: &mut Context,
    ) -> Option<Configuration> {
        self.credit += self.share;
        if self.credit < 1.0 {
            return None;
        }
        self.credit -= 1.0;
        let onward = axes.iter().zip(std::mem::take(&mut self.momentum));
        let onward = onward.filter(|(axis, share)| *share != 0.0 && is_range_in(axis, best));
        let proposed = moved(
            best,
            onward.map(|(axis, share)| (axis, 2.0 * share)),
            context,
        )
        .or_else(|| (0..TRIES).find_map(|_| self.draw(axes, best, context)));
        match &proposed {
            Some(proposed) => self.pending.push(proposed.clone()),
            // Nothing is left so near.
            None => self.radius = WIDEST,
        }
        proposed
    }

    /// `beaten` is the best result before this one, if this one is better.
    pub(super) fn note_result(
        &mut self,
        axes: &Axes,
        told: &Configuration,
        beaten: Option<&Configuration>,
    ) {
        let was_own = self
            .pending
            .extract_if(.., |pending| pending == told)
            .count()
            > 0;
        if let Some(beaten) = beaten {
            let move_along =
                |axis: &Axis| match is_range_in(axis, told) && is_range_in(axis, beaten) {
                    true => axis.share(axis.step_in(told)) - axis.share(axis.step_in(beaten)),
                    false => 0.0,
                };
            self.momentum = axes.iter().map(move_along).collect();
            let longest = self
                .momentum
                .iter()
                .fold(0.0, |most, share| share.abs().max(most));
            self.radius = self.radius.max(STRIDE * longest).min(WIDEST);
        } else if was_own {
            self.radius *= SHRINKING;
            // Far below one step, it starts again.
            let steps = axes.iter().map(Axis::steps).max().unwrap_or(1);
            if self.radius * (steps as f64) < 0.1 {
                self.radius = WIDEST;
            }
        }
    }

    fn draw(
        &self,
        axes: &Axes,
        centre: &Configuration,
        context: &mut Context,
    ) -> Option<Configuration> {
        let ranges = axes
            .iter()
            .filter(|axis| is_range_in(axis, centre))
            .collect_vec();
        let generator = context.generator();
        let certain = ranges.choose(generator)?.parameter();
        let chance = (MOVED / ranges.len() as f64).min(0.5);
        let mut moves = Vec::new();
        for axis in ranges {
            if axis.parameter() == certain || generator.random_bool(chance) {
                let sign = if generator.random() { 1.0 } else { -1.0 };
                moves.push((axis, sign * self.radius * generator.random_range(0.5..=1.0)));
            }
        }
        moved(centre, moves.into_iter(), context)
    }
}

fn is_range_in(axis: &Axis, configuration: &Configuration) -> bool {
    axis.is_long() && axis.is_ordered() && axis.step_in(configuration) >= axis.first_active
}

/// `centre` after moves by shares of some ranges, if that is valid and new.
fn moved<'a>(
    centre: &Configuration,
    moves: impl Iterator<Item = (&'a Axis, f64)>,
    context: &Context,
) -> Option<Configuration> {
    let mut positions = centre.positions().to_vec();
    for (axis, share) in moves {
        positions[axis.parameter()] = axis.position(axis.moved(axis.step_in(centre), share));
    }
    context
        .space()
        .settled(&positions)
        .filter(|moved| context.is_new(moved))
}
