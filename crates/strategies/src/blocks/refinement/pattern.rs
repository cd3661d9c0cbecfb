//! A pattern search from the best result: a move that gains is tried twice as far, and others shrink the radius.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;
use tunelab_search::Context;
use tunelab_space::Configuration;

use super::ranges::{active_in, moved, share_in};
use crate::blocks::axes::{Axes, Axis};

/// As a share of each range.
const WIDEST: f64 = 0.2;
const SHRINKING: f64 = 0.75;
/// After a gain, the radius is at least this many times the move that has brought it.
const STRIDE: f64 = 1.5;
/// A move changes one range, and each other one with a chance of a half, or of this over their number.
const MOVED: f64 = 4.0;

pub(super) struct Pattern {
    radius: f64,
    pending: Vec<Configuration>,
    /// The move along each axis that has brought the latest gain, until it has been tried again.
    momentum: Vec<f64>,
}

impl Default for Pattern {
    fn default() -> Self {
        Self {
            radius: WIDEST,
            pending: Vec::new(),
            momentum: Vec::new(),
        }
    }
}

impl Pattern {
    pub(super) fn propose(
        &mut self,
        axes: &Axes,
        best: &Configuration,
        tries: usize,
        context: &mut Context,
    ) -> Option<Configuration> {
        let onward = axes.iter().zip(std::mem::take(&mut self.momentum));
        let proposed = moved(
            best,
            onward.map(|(axis, share)| (axis, 2.0 * share)),
            context,
        )
        .or_else(|| (0..tries).find_map(|_| self.draw(axes, best, context)));
        match &proposed {
            Some(proposed) => self.pending.push(proposed.clone()),
            // Nothing is left so near.
            None => self.radius = WIDEST,
        }
        proposed
    }

    /// `beaten` is the best result before this one, if this one is better.
    pub(super) fn tell(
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
            let move_along = |axis: &Axis| Some(share_in(axis, told)? - share_in(axis, beaten)?);
            self.momentum = axes
                .iter()
                .map(|axis| move_along(axis).unwrap_or(0.0))
                .collect();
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
        let ranges = active_in(axes, centre).collect_vec();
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
        moved(centre, moves, context)
    }
}
