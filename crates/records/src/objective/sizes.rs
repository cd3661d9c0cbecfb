//! Makes one measurement of those at many sizes.

use super::Objective;
use crate::demand::{STATIC_FACTS, Size};
use crate::measurement::{Measurement, Status};

impl Measurement {
    /// The results at all of a problem's `sizes` as one. It is a success if any is.
    ///
    /// Only if all are does it have a value of the objective: their weighted mean, which is geometric for positive ones.
    pub fn of_sizes(at_sizes: Vec<Self>, sizes: &[Size], objective: &Objective) -> Self {
        let mut whole = match at_sizes.iter().any(|own| own.status == Status::Ok) {
            true => Self::default(),
            // That a variant does not fit one size says less than any other failure.
            false => {
                let telling = at_sizes
                    .iter()
                    .min_by_key(|own| own.status == Status::Limit);
                telling.map_or_else(Self::default, |own| Self::failed(own.status, &own.log))
            }
        };
        let values: Option<Vec<_>> = at_sizes.iter().map(|own| objective.value(own)).collect();
        if let Some(values) = values {
            let mean = |of: fn(f64) -> f64| -> f64 {
                values
                    .iter()
                    .zip(Size::shares(sizes))
                    .map(|(&value, share)| share * of(value))
                    .sum()
            };
            let are_positive = values.iter().all(|&value| value > 0.0);
            whole.set(
                objective.name(),
                if are_positive {
                    libm::exp(mean(libm::log))
                } else {
                    mean(|value| value)
                },
            );
        }
        for own in &at_sizes {
            whole.cost += own.cost;
            whole.unsampled_launches += own.launches();
            whole.agrees |= own.agrees;
            for (name, amount) in own
                .metrics
                .iter()
                .filter(|(name, _)| STATIC_FACTS.contains(name) && *name != objective.name())
            {
                whole.metrics.set(name, amount);
            }
        }
        Self { at_sizes, ..whole }
    }
}
