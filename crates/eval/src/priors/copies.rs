//! Tells whether a prior is a copy of a recording: whole or in part, rounded, or in another unit.
//!
//! Names of devices and sizes prove nothing, as tables have none. Only the numbers are compared.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;
use tunelab_records::{Objective, Recording};
use tunelab_space::{Configuration, Space, Value};
use tunelab_strategies::Prior;

/// The factors between units.
const SCALES: [f64; 7] = [1.0, 1e3, 1e-3, 1e6, 1e-6, 1e9, 1e-9];
/// What passing through an `f32` or six printed digits can change.
const RELATIVE_NOISE: f64 = 1e-6;
/// The digits that must agree in all before chance is ruled out.
const TELLING_DIGITS: f64 = 5.0;
/// The share of the compared results in which a copy agrees, and the share if each has [`TELLING_DIGITS`].
const AGREEING_SHARE: f64 = 0.9;
const PRECISE_SHARE: f64 = 1.0 / 3.0;
/// The results from which the rounding of a file is told.
const INSPECTED: usize = 500;

pub(super) struct Overlap {
    pub(super) agreeing: usize,
    pub(super) compared: usize,
}

/// A prior's result, and the recording's results for the same values of the shared parameters.
#[derive(Clone, Copy)]
struct Pair<'a> {
    theirs: f64,
    /// In ascending order. There are several if the prior lacks a parameter.
    ours: &'a [f64],
}

/// The places of parameters that both spaces have, and of those that only the prior has.
#[derive(Default)]
struct Columns {
    ours: Vec<usize>,
    theirs: Vec<usize>,
    only_theirs: Vec<usize>,
}

pub(super) fn find_copy(recording: &Recording, prior: &Prior) -> Option<Overlap> {
    let columns = Columns::new(recording.space(), &prior.space);
    if columns.ours.is_empty() {
        return None;
    }
    let objective = recording.objective();
    let mut own = HashMap::<Vec<Value>, Vec<f64>>::new();
    for (configuration, measurement) in recording.rows() {
        if let Some(result) = objective.value(measurement) {
            own.entry(key(recording.space(), configuration, &columns.ours))
                .or_default()
                .push(result);
        }
    }
    for results in own.values_mut() {
        results.sort_by(f64::total_cmp);
    }
    let our_rounding = Rounding::of(
        recording
            .rows()
            .iter()
            .filter_map(|(_, row)| objective.value(row)),
    );

    // A table of several devices has the copy under one value of a further column.
    let mut parts = IndexMap::<Vec<Value>, Vec<Pair<'_>>>::new();
    for (configuration, loss) in &prior.losses {
        if let Some(loss) = *loss
            && let Some(ours) = own.get(&key(&prior.space, configuration, &columns.theirs))
        {
            let pair = Pair {
                theirs: result_of(loss, objective),
                ours,
            };
            parts
                .entry(key(&prior.space, configuration, &columns.only_theirs))
                .or_default()
                .push(pair);
        }
    }
    let mut parts = parts.into_values().collect_vec();
    // Among many parts, one agrees more easily by chance.
    let handicap = 2.0 * (parts.len().max(1) as f64).log10();
    if parts.len() > 1 {
        parts.push(parts.concat());
    }
    parts.iter().find_map(|pairs| {
        let their_rounding = Rounding::of(pairs.iter().map(|pair| pair.theirs));
        SCALES.into_iter().find_map(|scale| {
            let step_at = |theirs: f64| {
                (their_rounding.step(theirs) * scale).max(our_rounding.step(theirs * scale))
            };
            judge(pairs, scale, step_at, handicap, own.len())
        })
    })
}

/// A recording's loss for a rate is its negative, and a database's its reciprocal.
fn result_of(loss: f64, objective: &Objective) -> f64 {
    let is_reciprocal = matches!(objective, Objective::Maximise(_)) && loss > 0.0;
    if is_reciprocal {
        loss.recip()
    } else {
        objective.orient(loss)
    }
}

fn judge(
    pairs: &[Pair<'_>],
    scale: f64,
    step_at: impl Fn(f64) -> f64,
    handicap: f64,
    own_configurations: usize,
) -> Option<Overlap> {
    let mut compared = 0;
    let mut digits = Vec::new();
    let mut equal = 0;
    for pair in pairs {
        let result = pair.theirs * scale;
        let noise = result.abs() * RELATIVE_NOISE;
        let step = step_at(pair.theirs);
        // Just under a whole step takes in truncation, and leaves out the next number.
        let tolerance = (0.999 * step).max(noise);
        // Where our results lie close together, any number would find its like.
        let is_crowded = pair.ours.len() > 1
            && [-4.0, -2.0, 2.0, 4.0]
                .iter()
                .any(|steps| pair.has_near(result + steps * tolerance, tolerance));
        if is_crowded {
            continue;
        }
        compared += 1;
        if pair.has_near(result, tolerance) {
            digits.push((result.abs() / tolerance).log10().max(0.0));
            equal += usize::from(pair.has_near(result, noise));
        }
    }
    let precise = digits
        .iter()
        .filter(|digits| **digits >= TELLING_DIGITS)
        .count();
    let is_enough = digits.len() as f64 >= AGREEING_SHARE * compared as f64
        || precise as f64 >= PRECISE_SHARE * compared as f64;
    let is_beyond_chance =
        digits.iter().sum::<f64>() >= TELLING_DIGITS + handicap || equal >= own_configurations;
    (is_enough && is_beyond_chance).then_some(Overlap {
        agreeing: digits.len(),
        compared,
    })
}

impl Pair<'_> {
    fn has_near(&self, result: f64, tolerance: f64) -> bool {
        let first = self.ours.partition_point(|&ours| ours < result - tolerance);
        self.ours
            .get(first)
            .is_some_and(|&ours| ours <= result + tolerance)
    }
}

impl Columns {
    fn new(ours: &Space, theirs: &Space) -> Self {
        let mut columns = Self::default();
        for (place, parameter) in theirs.parameters().iter().enumerate() {
            let names = || ours.parameters().iter().map(|own| own.name());
            let exact = names().position(|name| name == parameter.name());
            match exact
                .or_else(|| names().position(|name| name.eq_ignore_ascii_case(parameter.name())))
            {
                Some(own_place) => {
                    columns.ours.push(own_place);
                    columns.theirs.push(place);
                }
                None => columns.only_theirs.push(place),
            }
        }
        columns
    }
}

/// Some of a configuration's values. A format can have turned `32` into `"32"`.
fn key(space: &Space, configuration: &Configuration, places: &[usize]) -> Vec<Value> {
    let values = space.values(configuration).collect_vec();
    let plain = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.clone(), Value::from_text)
    };
    places.iter().map(|&place| plain(values[place])).collect()
}

/// How finely a file gives its results: to a decimal place, or to so many digits.
struct Rounding {
    /// The power of ten of the finest place.
    last_place: i32,
    digits: i32,
}

impl Rounding {
    fn of(results: impl Iterator<Item = f64>) -> Self {
        let mut rounding = Self {
            last_place: i32::MAX,
            digits: 1,
        };
        for result in results.filter(|result| result.is_normal()).take(INSPECTED) {
            // Twelve digits hide what converting a unit adds.
            let text = format!("{:.11e}", result.abs());
            let Some((mantissa, exponent)) = text.split_once('e') else {
                continue;
            };
            let digits = mantissa.trim_end_matches('0').len() as i32 - 1;
            rounding.digits = rounding.digits.max(digits);
            rounding.last_place = rounding
                .last_place
                .min(exponent.parse().unwrap_or(0) + 1 - digits);
        }
        // Results that are all tens are still whole numbers.
        rounding.last_place = rounding.last_place.min(0);
        rounding
    }

    /// The distance between two numbers that the file can have near this one.
    fn step(&self, result: f64) -> f64 {
        let by_digits = result.abs().log10().floor() + 1.0 - f64::from(self.digits);
        10_f64.powf(by_digits.max(f64::from(self.last_place)))
    }
}
