//! clBLAS's own rule, with its constants and its defects.

use std::collections::BTreeMap;

use tunelab_search::{Context, Observation, Proposal};

use super::groups::Groups;
use super::rule::{Rule, done_unless_pending};
use crate::blocks::History;

const MOST_ISSUED: usize = 5000;
const MOST_VARIANTS: usize = 1 << 15;
const FIRST_BEST: f32 = 9999.0;
const LEAST_WEIGHT: f64 = 0.01;
/// The time that marks a variant as skipped.
const SKIPPED: f64 = -1.0;

#[derive(Default)]
pub(super) struct Faithful {
    history: History,
    /// By variant number, because the groups' estimates depend on that order.
    times: BTreeMap<usize, f64>,
    total: f64,
}

#[derive(Clone, Copy)]
struct Group {
    measured: f64,
    capped_sum: f64,
    least_time: f64,
}

impl Group {
    const UNMEASURED: Self = Self {
        measured: 0.0,
        capped_sum: 0.0,
        least_time: 1e9,
    };

    /// Takes in the time of one of the group's `members`.
    fn add(&mut self, time: f64, cap: f64, members: f64) {
        let least = self.least_time.min(time);
        self.capped_sum += time.min(cap);
        self.measured += 1.0;
        let unseen = (0.5 + 1.5 / (members + self.measured)) / self.measured
            + (members - 1.5) / (members + 1.0);
        let spread = 3.0 * least / (2.0 * least + self.capped_sum / members);
        self.least_time = 0.97 * spread * least / unseen;
    }
}

impl Faithful {
    fn best(&self) -> f64 {
        let times = self.times.values().filter(|&&time| time > 0.0);
        times
            .map(|&time| time as f32)
            .fold(FIRST_BEST, f32::min)
            .into()
    }

    /// The mean counts a dummy first step.
    fn cap(&self) -> f64 {
        (2.1 * self.total / (self.times.len() + 1) as f64 - self.best()).max(5.0 * self.best())
    }

    fn statistics(&self, groups: &Groups) -> Vec<Group> {
        let cap = self.cap();
        let mut statistics = vec![Group::UNMEASURED; groups.members().len()];
        for (&variant, &time) in self.times.iter().filter(|(_, time)| **time > 0.0) {
            for number in groups.of(variant) {
                statistics[number].add(time, cap, groups.members()[number] as f64);
            }
        }
        statistics
    }

    /// Each untried variant with its weight.
    fn weights(&self, groups: &Groups) -> impl Iterator<Item = (usize, f64)> {
        let statistics = self.statistics(groups);
        let best = self.best();
        groups.untried().map(move |variant| {
            let mut bonus = 1.0;
            let mut worst = 0.0_f64;
            for group in groups.of(variant).map(|number| statistics[number]) {
                if group.measured == 0.0 {
                    bonus *= 1.1;
                } else {
                    worst = worst.max(group.least_time);
                }
            }
            let ratio = if worst > 0.0 { best / worst } else { 99.0 };
            (variant, bonus * ratio)
        })
    }

    fn read_results(&mut self, groups: &mut Groups) {
        while let Some(trial) = self.history.next_unread() {
            let time = match trial.loss {
                f64::INFINITY => SKIPPED,
                // A maximised rate is the inverse of a time.
                loss if loss < 0.0 => -1.0 / loss,
                loss => loss,
            };
            self.times.insert(groups.take(&trial.configuration), time);
            self.total += time;
        }
    }
}

impl Rule for Faithful {
    fn record(&mut self, observation: &Observation) {
        self.history.record(observation);
    }

    fn choose(&mut self, groups: &mut Groups, context: &mut Context) -> Proposal {
        if context.evaluations() >= MOST_ISSUED {
            return Proposal::Done;
        }
        groups.refill(MOST_VARIANTS, context);
        self.read_results(groups);
        let mut heaviest = None;
        let mut most_weight = f64::NEG_INFINITY;
        for (variant, weight) in self.weights(groups) {
            if weight >= LEAST_WEIGHT && weight > most_weight {
                heaviest = Some(variant);
                most_weight = weight;
            }
        }
        match heaviest {
            Some(variant) => groups.issue(variant).into(),
            None => done_unless_pending(context),
        }
    }
}

#[cfg(test)]
mod tests {
    use tunelab_records::{Budget, Measurement, Objective};
    use tunelab_search::Setup;
    use tunelab_space::Space;

    use super::*;

    const TIMES: [f64; 9] = [4.0, 6.0, 9.0, 3.0, 2.0, 8.0, 7.0, 5.0, 30.0];

    /// The figures come from running clBLAS's routine on a 3 × 3 space.
    #[test]
    fn reproduces_the_weights_and_order_of_clblas() {
        let space = Space::builder()
            .parameter("a", [0, 1, 2])
            .parameter("b", [0, 1, 2])
            .build()
            .unwrap();
        let context = &mut Context::new(&Setup::new(space, Budget::default(), 0));
        let mut rule = Faithful::default();
        let groups = &mut Groups::new(vec![vec![0], vec![1]]);
        // Before each of the first steps: the best time, the cap, and the untried variants'
        // weights.
        let steps: [(f64, f64, &[f64]); 5] = [
            (9999.0, 49995.0, &[119.79; 9]),
            (
                4.0,
                20.0,
                &[
                    1.1025, 1.1025, 1.1025, 119.79, 119.79, 1.1025, 119.79, 119.79,
                ],
            ),
            (
                2.0,
                10.0,
                &[0.5011, 0.5513, 0.5011, 1.1025, 0.5513, 1.1025, 119.79],
            ),
            (2.0, 16.9, &[0.5011, 0.0627, 0.5011, 0.0627, 0.0627, 0.0627]),
            (2.0, 15.64, &[0.0623, 0.5011, 0.0623, 0.0623, 0.0623]),
        ];
        groups.refill(MOST_VARIANTS, context);
        for (step, expected) in [0, 4, 8, 1, 3, 2, 5, 6, 7].into_iter().enumerate() {
            rule.read_results(groups);
            if let Some(&(best, cap, weights)) = steps.get(step) {
                let found = [rule.best(), rule.cap()]
                    .into_iter()
                    .chain(rule.weights(groups).map(|(_, w)| w));
                for (found, wanted) in itertools::zip_eq(found, [&[best, cap], weights].concat()) {
                    assert!(
                        (found - wanted).abs() < 1e-4,
                        "step {step}: {found} is not {wanted}"
                    );
                }
            }
            let Proposal::Evaluate(chosen) = rule.choose(groups, context) else {
                panic!("stopped at {step}")
            };
            assert_eq!(chosen.positions(), [expected / 3, expected % 3]);
            let measured = Measurement::timed([TIMES[expected as usize]]);
            rule.record(&Observation::new(chosen, &measured, &Objective::default()));
        }
    }
}
