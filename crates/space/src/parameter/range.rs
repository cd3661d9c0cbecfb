//! The numbers between two ends.

use serde::{Deserialize, Serialize};

use crate::expression::fault::MAX_ITEMS;
use crate::value::Value;

/// A range of reals, or of more integers than a parameter may have, is cut into so many parts.
const INTERVALS: i32 = 10_000;
/// Reals are rounded to so many digits, so that three tenths are 0.3.
const DIGITS: i32 = 12;

/// The numbers from one end to the other, both included. They are integers if both ends are.
///
/// Reals are 10,001 numbers at equal distances or, on a logarithmic scale, at equal ratios. So are
/// integers, if there are more than 2²⁰.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range {
    from: Value,
    to: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    step: Option<Value>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    log: bool,
}

impl Range {
    /// A range on a linear scale.
    pub fn new(from: impl Into<Value>, to: impl Into<Value>) -> Self {
        Self {
            from: from.into(),
            to: to.into(),
            step: None,
            log: false,
        }
    }

    /// On a logarithmic scale, a draw is as likely to lie between 1 and 10 as between 10 and 100.
    #[must_use]
    pub fn with_log(mut self, log: bool) -> Self {
        self.log = log;
        self
    }

    /// Sets the distance between values. A real step makes them reals.
    #[must_use]
    pub fn with_step(mut self, step: impl Into<Value>) -> Self {
        self.step = Some(step.into());
        self
    }

    /// The lower and the upper end.
    pub fn ends(&self) -> [&Value; 2] {
        [&self.from, &self.to]
    }

    /// Whether the scale is logarithmic.
    pub fn is_log(&self) -> bool {
        self.log
    }

    /// Whether the values are integers.
    pub fn is_whole(&self) -> bool {
        let mut numbers = self.ends().into_iter().chain(&self.step);
        numbers.all(|number| matches!(number, Value::Int(_)))
    }

    /// Whether it leaves out integers between its ends, though it has no step.
    pub fn is_thinned(&self) -> bool {
        self.step.is_none()
            && self
                .whole_ends()
                .is_some_and(|(from, to)| to - from >= MAX_ITEMS as i128)
    }

    fn whole_ends(&self) -> Option<(i128, i128)> {
        let ends = self.from.as_int().zip(self.to.as_int());
        ends.filter(|_| self.is_whole())
            .map(|(from, to)| (from.into(), to.into()))
    }

    /// The values in ascending order, or the end of a sentence that says why there are none.
    ///
    /// Journals store the range alone, so what it gives is a stored format.
    pub(crate) fn values(&self) -> Result<Vec<Value>, String> {
        let from = finite("from", &self.from)?;
        let to = finite("to", &self.to)?;
        if self.from > self.to {
            let [from, to] = self.ends();
            return Err(format!("is an empty range: {from} is above {to}"));
        }
        if self.log && from <= 0.0 {
            return Err(format!(
                "has a logarithmic scale, which cannot hold {}",
                self.from
            ));
        }
        if self.log && self.step.is_some() {
            return Err("has a logarithmic scale, which cannot have a `step`".to_owned());
        }
        let step = self.step.as_ref().map(|step| finite("step", step));
        match (step.transpose()?, self.whole_ends()) {
            (Some(step), _) if step <= 0.0 => Err("needs a `step` above 0".to_owned()),
            (Some(step), _) if (to - from) / step >= MAX_ITEMS as f64 => Err(format!(
                "has more than {MAX_ITEMS} values; give it a larger `step`, or none"
            )),
            (_, Some((from, to))) => Ok(self
                .integers(from, to)
                .into_iter()
                .map(Value::Int)
                .collect()),
            (step, None) => Ok(self
                .reals(from, to, step)
                .into_iter()
                .map(Value::Float)
                .collect()),
        }
    }

    fn integers(&self, from: i128, to: i128) -> Vec<i64> {
        let mut integers: Vec<i128> = if !self.is_thinned() {
            let step = self.step.as_ref().and_then(Value::as_int).unwrap_or(1);
            (from..=to).step_by(step as usize).collect()
        } else if self.log {
            let spread = geometric(from as f64, to as f64).map(|number| number.round() as i128);
            let powers = (0..63).map(|exponent| 1 << exponent);
            let inner = spread.chain(powers).map(|number| number.clamp(from, to));
            inner.chain([from, to]).collect()
        } else {
            let at = |part: i32| from + (to - from) * i128::from(part) / i128::from(INTERVALS);
            (0..=INTERVALS).map(at).collect()
        };
        integers.sort_unstable();
        integers.dedup();
        integers.into_iter().map(|number| number as i64).collect()
    }

    fn reals(&self, from: f64, to: f64, step: Option<f64>) -> Vec<f64> {
        let unrounded: Vec<f64> = match step {
            Some(step) => {
                // The last step counts though rounding has made it a little too long.
                let steps = ((to - from) / step + 1e-9) as u32;
                (0..=steps).map(|at| from + f64::from(at) * step).collect()
            }
            None if self.log => geometric(from, to).collect(),
            None => shares().map(|at| from * (1.0 - at) + to * at).collect(),
        };
        let largest = from.abs().max(to.abs());
        let round = |number: f64| rounded(number, if self.log { number } else { largest });
        let mut reals: Vec<f64> = unrounded.into_iter().map(round).collect();
        reals[0] = from;
        if step.is_none() {
            reals[INTERVALS as usize] = to;
        }
        for real in &mut reals {
            // The sum makes a negative zero positive.
            *real = real.clamp(from, to) + 0.0;
        }
        reals.sort_by(f64::total_cmp);
        reals.dedup();
        reals
    }
}

fn finite(key: &str, value: &Value) -> Result<f64, String> {
    match *value {
        Value::Int(number) => Ok(number as f64),
        Value::Float(number) if number.is_finite() => Ok(number),
        _ => Err(format!("needs a finite number as `{key}`, not {value}")),
    }
}

fn shares() -> impl Iterator<Item = f64> {
    (0..=INTERVALS).map(|part| f64::from(part) / f64::from(INTERVALS))
}

fn geometric(from: f64, to: f64) -> impl Iterator<Item = f64> {
    let [from, to] = [from, to].map(libm::log);
    shares().map(move |at| libm::exp(from + (to - from) * at))
}

/// Rounds to as many decimal places as give `magnitude` its [`DIGITS`].
fn rounded(number: f64, magnitude: f64) -> f64 {
    let exponent = libm::log10(magnitude.max(f64::MIN_POSITIVE)).floor() as i32;
    let places = usize::try_from(DIGITS - 1 - exponent).unwrap_or(0);
    format!("{number:.places$}").parse().unwrap_or(number)
}
