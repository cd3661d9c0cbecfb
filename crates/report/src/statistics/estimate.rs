//! Means and rates with their confidence intervals.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::LEVEL;

/// A value with its 95% confidence interval, if there are enough runs for one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct IntervalEstimate {
    pub(crate) value: f64,
    pub(crate) interval: Option<(f64, f64)>,
}

impl IntervalEstimate {
    pub(crate) fn exact(value: f64) -> Self {
        Self {
            value,
            interval: None,
        }
    }

    /// A rate with Wilson's interval.
    pub(crate) fn rate(successes: usize, trials: usize) -> Self {
        let trials = trials as f64;
        let value = successes as f64 / trials;
        let weight = Normal::standard().inverse_cdf(1.0 - LEVEL / 2.0).powi(2) / trials;
        let centre = (value + weight / 2.0) / (1.0 + weight);
        let margin =
            (weight * value * (1.0 - value) + weight * weight / 4.0).sqrt() / (1.0 + weight);
        Self::fraction(value, Some((centre - margin, centre + margin)))
    }

    fn fraction(value: f64, interval: Option<(f64, f64)>) -> Self {
        Self {
            value,
            interval: interval.map(|(low, high)| (low.max(0.0), high.min(1.0))),
        }
    }
}

/// The mean of one sample, or a weighted sum of the means of independent samples.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mean {
    pub(crate) value: f64,
    /// The squared standard error, which is NaN where a sample has a single value.
    variance: f64,
    /// The denominator of the Welch–Satterthwaite degrees of freedom.
    instability: f64,
}

impl Mean {
    pub(crate) fn of(sample: impl Iterator<Item = f64> + Clone) -> Self {
        // Measuring from the first value keeps the mean of equal values exact.
        let origin = sample.clone().next().unwrap_or(f64::NAN);
        let count = sample.clone().count() as f64;
        let value = origin + sample.clone().map(|each| each - origin).sum::<f64>() / count;
        let variance =
            sample.map(|each| (each - value).powi(2)).sum::<f64>() / (count - 1.0) / count;
        Self::with_variance(value, variance, count)
    }

    /// A value from `count` runs whose squared standard error is already known.
    pub(crate) fn with_variance(value: f64, variance: f64, count: f64) -> Self {
        Self {
            value,
            variance,
            instability: variance * variance / (count - 1.0),
        }
    }

    /// The mean of means, each with the same weight.
    pub(crate) fn pooled(means: impl Iterator<Item = Self>) -> Option<Self> {
        let mut sum = Self::default();
        let mut count = 0;
        for mean in means {
            sum = sum.plus(1.0, mean);
            count += 1;
        }
        if count == 0 {
            return None;
        }
        Some(Self::default().plus(1.0 / f64::from(count), sum))
    }

    /// The sum with a multiple of an independent mean.
    pub(crate) fn plus(self, weight: f64, other: Self) -> Self {
        Self {
            value: self.value + weight * other.value,
            variance: self.variance + weight.powi(2) * other.variance,
            instability: self.instability + weight.powi(4) * other.instability,
        }
    }

    fn distribution(self) -> Option<StudentsT> {
        let standard_error = self.variance.sqrt();
        let degrees_of_freedom = self.variance.powi(2) / self.instability;
        StudentsT::new(0.0, standard_error, degrees_of_freedom).ok()
    }

    /// Student's interval.
    pub(crate) fn unbounded_estimate(self) -> IntervalEstimate {
        let margin = self
            .distribution()
            .map_or(0.0, |error| error.inverse_cdf(1.0 - LEVEL / 2.0));
        let interval = (self.value - margin, self.value + margin);
        IntervalEstimate {
            value: self.value,
            interval: self.variance.is_finite().then_some(interval),
        }
    }

    /// Student's interval for a mean that lies between 0 and 1.
    pub(crate) fn estimate(self) -> IntervalEstimate {
        IntervalEstimate::fraction(self.value, self.unbounded_estimate().interval)
    }

    /// The two-sided p-value against zero. For a difference of independent means, this is Welch's test.
    pub(crate) fn p_value(self) -> f64 {
        match self.distribution() {
            Some(error) => 2.0 * error.sf(self.value.abs()),
            None if self.variance == 0.0 && self.value != 0.0 => 0.0,
            None => 1.0,
        }
    }
}
