//! Weighs what an evaluation costs, after the expected improvement per second of Snoek et al.
//! (2012).
//!
//! Costs have a model of their own, since a parameter that hardly changes the result can still
//! multiply the time to compile. In it each value multiplies the cost by some factor.

use itertools::{Itertools, izip};
use tunelab_records::median;
use tunelab_space::Configuration;

use super::features::{Addend, Sum};
use crate::blocks::axes::{Axes, Axis};
use crate::blocks::history::Visit;

/// A cost counts as at most so many times below or above the median. Otherwise variants that fail
/// at once would look like bargains.
const SPREAD: f64 = 4.0;
/// Bounds the time of a proposal.
const MOST_MODELLED: usize = 320;
/// A long axis has an effect for each of so many stretches, and not for each value.
const STRETCHES: usize = 16;
/// Rounds in which each parameter's effects are fitted to what the others leave.
const ROUNDS: usize = 3;
/// A value's own effect starts with so many results that show none.
const VALUE_DOUBT: f32 = 6.0;
/// Shrinks a slope as would one result at the end of the list that shows none.
const SLOPE_DOUBT: f32 = 0.25;
/// The powers of the cost that divide a merit at the start and at the end of the budget. Early on,
/// cheap results also teach the model.
const FIRST_POWER: f64 = 3.0;
const LAST_POWER: f64 = 1.0;

/// Lowers the merits of configurations that are likely to be dear.
pub(super) struct Thrift {
    /// The logarithm of the cost, less that of the usual one.
    dearness: Sum,
    power: f64,
}

impl Thrift {
    /// Fits the costs of `visits`, when the share `progress` of the budget is spent.
    pub(super) fn fit(axes: &Axes, visits: &[Visit], progress: f64) -> Self {
        let visits = &visits[visits.len().saturating_sub(MOST_MODELLED)..];
        let costs = visits.iter().map(|visit| visit.cost_s);
        let usual = median(costs.clone().filter(|&cost| cost > 0.0)).unwrap_or(1.0);
        let mut residuals = costs
            .map(|cost| libm::log((cost / usual).clamp(1.0 / SPREAD, SPREAD)) as f32)
            .collect_vec();
        let without_effect = |axis: &Axis| Addend {
            axis: axis.clone(),
            by_step: vec![
                0.0;
                if axis.is_long() {
                    STRETCHES
                } else {
                    axis.steps()
                }
            ],
        };
        let mut addends = axes.iter().map(without_effect).collect_vec();
        for _ in 0..ROUNDS {
            for addend in &mut addends {
                refit(addend, visits, &mut residuals);
            }
        }
        Self {
            dearness: Sum(addends),
            power: FIRST_POWER + (LAST_POWER - FIRST_POWER) * progress,
        }
    }

    /// What is left of a merit, which may be negative.
    pub(super) fn weigh(&self, merit: f64, configuration: &Configuration) -> f64 {
        let penalty = self.power * f64::from(self.dearness.of(configuration));
        merit * libm::exp(-penalty * merit.signum())
    }
}

/// Fits one parameter's effects to what the others leave.
fn refit(addend: &mut Addend, visits: &[Visit], residuals: &mut [f32]) {
    let steps = visits
        .iter()
        .map(|visit| addend.entry(&visit.configuration))
        .collect_vec();
    for (&step, residual) in izip!(&steps, &mut *residuals) {
        *residual += addend.by_step[step];
    }
    addend.by_step = effects(addend, &steps, residuals);
    for (&step, residual) in izip!(&steps, residuals) {
        *residual -= addend.by_step[step];
    }
}

/// What each value adds: a line along ordered values, which reaches those not yet tried, and the
/// value's own departure from it.
fn effects(addend: &Addend, steps: &[usize], residuals: &[f32]) -> Vec<f32> {
    let count = addend.by_step.len();
    // An effect is relative to the mean, or a value would be credited with being common.
    let usual = mean(residuals.iter().copied());
    let centred = residuals.iter().map(|each| each - usual).collect_vec();
    let line = if addend.axis.is_ordered() {
        line(count, steps, &centred)
    } else {
        vec![0.0; count]
    };
    let mut sums = vec![0.0; count];
    let mut counts = vec![VALUE_DOUBT; count];
    for (&step, residual) in izip!(steps, centred) {
        sums[step] += residual - line[step];
        counts[step] += 1.0;
    }
    izip!(line, sums, counts)
        .map(|(height, sum, count)| height + sum / count)
        .collect()
}

/// The height at each step of a ridge regression on the steps.
fn line(count: usize, steps: &[usize], centred: &[f32]) -> Vec<f32> {
    let centre = mean(steps.iter().map(|&step| step as f32));
    let length = (count - 1).max(1) as f32;
    let offset = |step: usize| (step as f32 - centre) / length;
    let mut products = 0.0;
    let mut squares = SLOPE_DOUBT;
    for (&step, residual) in izip!(steps, centred) {
        products += offset(step) * residual;
        squares += offset(step) * offset(step);
    }
    let slope = products / squares;
    (0..count).map(|step| slope * offset(step)).collect()
}

/// 0 if there are no numbers.
fn mean(numbers: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = numbers.len().max(1) as f32;
    numbers.sum::<f32>() / count
}
