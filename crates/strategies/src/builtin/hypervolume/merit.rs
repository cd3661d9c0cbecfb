//! How much hypervolume a candidate is expected to add.

use itertools::{Itertools, izip};
use rand::seq::SliceRandom;
use statrs::distribution::{ContinuousCDF, Normal};
use tunelab_search::{Generator, Observation};
use tunelab_space::Configuration;

use super::goal::Goal;
use super::region::Region;
use crate::blocks::Prediction;

/// The outcomes that an expectation is taken over.
const OUTCOMES: usize = 24;
/// How far beyond the known front the reference point lies, in spans of that. The true one is wider.
const MARGIN: f64 = 0.5;
/// About the chance that two goals both turn out two deviations better than predicted.
const TAIL: f64 = 0.0005;

pub(super) struct Merit {
    region: Region,
    /// For each goal, the front's least loss and its span.
    spans: Vec<(f64, f64)>,
    /// A Latin hypercube of standard normal numbers, with a row for each goal.
    outcomes: Vec<Vec<f64>>,
}

impl Merit {
    pub(super) fn new(
        front: &[Vec<f64>],
        modelled: &[Observation],
        believed: &[Vec<f64>],
        generator: &mut Generator,
    ) -> Self {
        let goals = front[0].len();
        let span = |goal: usize| {
            let of_front = span_of(front.iter().map(|losses| losses[goal]));
            let of_all = span_of(modelled.iter().map(|each| each.losses[goal]));
            of_front.or(of_all).unwrap_or((front[0][goal], 1.0))
        };
        let quantile =
            |number| Normal::standard().inverse_cdf((number as f64 + 0.5) / OUTCOMES as f64);
        let mut outcomes = vec![(0..OUTCOMES).map(quantile).collect_vec(); goals];
        for row in &mut outcomes {
            row.shuffle(generator);
        }
        let mut merit = Self {
            region: Region::new(goals, 1.0 + MARGIN, generator),
            spans: (0..goals).map(span).collect(),
            outcomes,
        };
        for losses in front.iter().chain(believed) {
            let scaled =
                izip!(losses, &merit.spans).map(|(loss, (least, span))| (loss - least) / span);
            merit.region.add(&scaled.collect_vec());
        }
        merit
    }

    /// Of candidates that are expected to add nothing, those nearer to the front have the merit nearer to 0.
    pub(super) fn of(&self, goals: &[Goal], candidates: &[Configuration]) -> Vec<f64> {
        let by_goal = goals
            .iter()
            .map(|goal| goal.predict(candidates))
            .collect_vec();
        let of_candidate = |number: usize| {
            self.of_one(goals, &by_goal.iter().map(|all| all[number]).collect_vec())
        };
        (0..candidates.len()).map(of_candidate).collect()
    }

    fn of_one(&self, goals: &[Goal], predictions: &[Prediction]) -> f64 {
        let mut point = Vec::new();
        let mut gain_at = |deviations: &dyn Fn(usize) -> f64| {
            point.clear();
            point.extend(izip!(0.., goals, predictions, &self.spans).map(
                |(number, goal, prediction, (least, span))| {
                    (goal.loss(*prediction, deviations(number)) - least) / span
                },
            ));
            self.region.gain(&point)
        };
        let mut hopes = [2.0, 3.0, 4.0, 6.0].into_iter();
        match hopes.position(|hope| gain_at(&|_| -hope) > 0.0) {
            Some(0) => {
                let gains =
                    (0..OUTCOMES).map(|outcome| gain_at(&|goal| self.outcomes[goal][outcome]));
                // The second term stands for the tail, which so few outcomes miss.
                gains.sum::<f64>() / OUTCOMES as f64 + TAIL * gain_at(&|_| -2.0)
            }
            Some(further) => -(further as f64),
            None => f64::MIN,
        }
    }
}

/// The least of some losses and how far they reach, unless they are all equal.
fn span_of(losses: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    let (least, most) = losses.minmax().into_option()?;
    (most > least).then_some((least, most - least))
}
