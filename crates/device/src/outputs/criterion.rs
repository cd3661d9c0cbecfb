//! What an output must hold, and how closely.

use super::bounds::{Bounds, Tolerance, Verdict};
use super::tolerances::{self, Against, Change, Precision};

/// The stretches of a buffer from which its typical magnitude is taken.
const PROBES: usize = 64;
/// The wrong numbers that a log lists.
const SHOWN: usize = 5;
/// The scalars that the host reads at a time.
const PIECE: usize = 1 << 20;
/// Sums that cancel lose a share of an output's numbers that is below the relative tolerance. So many times that
/// may be lost, and a few more.
const LOST_TO_ROUNDING: f64 = 5.0;
const LOST_BY_CHANCE: u64 = 2;

/// An output as it is now, beside what is expected of it.
pub trait Pairing {
    /// Why the buffers cannot be read.
    type Error;

    /// How many scalars are compared, padding included.
    fn scalars(&self) -> usize;

    /// Holds all numbers against each other, where they are.
    fn compare(&self, bounds: Bounds) -> Result<Verdict, Self::Error>;

    /// The numbers among at most `most` scalars from `start` on.
    fn pairs(&self, start: usize, most: usize) -> Result<Vec<Pair>, Self::Error>;
}

/// One number of a [`Pairing`].
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    /// Its place among the scalars.
    pub index: usize,
    /// What the output holds.
    pub found: Number,
    /// What it should hold.
    pub expected: Number,
}

/// A number in full. Two large integers can be one float.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant is named after what it holds")]
pub enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    /// The nearest float.
    pub fn real(self) -> f64 {
        match self {
            Self::Whole(number) => number as f64,
            Self::Real(number) => number,
        }
    }
}

impl Pair {
    /// Whether it is within the bounds.
    pub fn passes(&self, bounds: Bounds) -> bool {
        let allows_nothing =
            bounds.relative == 0.0 && bounds.absolute == 0.0 && bounds.least == 0.0;
        match self.expected {
            Number::Whole(_) if allows_nothing => self.found == self.expected,
            _ => bounds.admit(self.found.real(), self.expected.real()),
        }
    }
}

/// What is known of an output before any of its numbers.
#[derive(Clone, Debug)]
pub struct Output {
    /// What messages call it.
    pub name: String,
    /// How many numbers it has.
    pub numbers: u64,
    /// Integers have none.
    pub precision: Option<Precision>,
    /// What the user allows.
    pub tolerance: Tolerance,
    /// Where the expected numbers come from.
    pub against: Against,
}

/// The test that one output must pass.
#[derive(Clone, Debug)]
pub struct Criterion {
    /// The output.
    pub output: Output,
    /// How far each number may be off.
    pub bounds: Bounds,
    /// What the distances of all numbers may add up to, in place of `bounds`.
    total: Option<f64>,
    /// The numbers that may pass only for being small.
    most_lost: u64,
    /// Whether the expected numbers differ from the first contents at all.
    pub is_changed: bool,
    /// Whether the first contents fail it where it is finite, so that an empty kernel is caught.
    pub catches_empty_kernel: bool,
    /// The expected numbers that are NaN or infinite.
    pub(super) non_finite: u64,
    /// Whether default tolerances let a kernel through that leaves out part of the work.
    pub(super) is_loose: bool,
}

/// How an output fails its [`Criterion`].
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// What differs, with examples.
    pub log: String,
    /// Whether it only loses small numbers, as rounding does to results that should be zero.
    pub is_in_small_numbers: bool,
    /// The first number that is wrong.
    pub first: Option<Pair>,
}

impl Criterion {
    /// In `initial`, the output must hold what it does before a launch.
    pub fn new<P: Pairing>(output: Output, initial: &P) -> Result<Self, P::Error> {
        let changes = initial.compare(Bounds::default())?;
        let mut criterion = Self {
            bounds: Bounds::default(),
            total: None,
            most_lost: 0,
            is_changed: changes.wrong > 0,
            catches_empty_kernel: false,
            non_finite: changes.non_finite,
            is_loose: false,
            output,
        };
        let Output {
            precision,
            tolerance,
            against,
            ..
        } = criterion.output;
        let bounds = &mut criterion.bounds;
        match tolerance {
            Tolerance::Total(total) => criterion.total = Some(total),
            Tolerance::Either { relative, absolute } => {
                (bounds.relative, bounds.least) = (relative, absolute)
            }
            Tolerance::Combined {
                relative,
                absolute: Some(absolute),
            } => {
                (bounds.relative, bounds.absolute) = (relative.unwrap_or(0.0), absolute);
            }
            Tolerance::Combined {
                relative,
                absolute: None,
            } => {
                let derived =
                    tolerances::derive(precision, against, relative, &sample(initial, changes)?);
                *bounds = derived.bounds;
                let share = LOST_TO_ROUNDING * bounds.relative;
                criterion.most_lost = LOST_BY_CHANCE + (share * changes.wrong as f64) as u64;
                criterion.is_loose = derived.is_loose;
            }
        }
        criterion.catches_empty_kernel = match criterion.total {
            Some(total) => changes.wrong_where_finite > 0 && distance(initial)? > total,
            None => {
                criterion.is_changed && initial.compare(criterion.bounds)?.wrong_where_finite > 0
            }
        };
        Ok(criterion)
    }

    /// Describes what is wrong with the output, if anything is.
    pub fn judge<P: Pairing>(&self, pairing: &P) -> Result<Option<Mismatch>, P::Error> {
        let Output {
            name,
            numbers,
            against,
            ..
        } = &self.output;
        let Bounds {
            relative, absolute, ..
        } = self.bounds;
        let verdict = pairing.compare(self.bounds)?;
        let Some(start) = verdict.near_first_wrong else {
            return Ok((verdict.lost > self.most_lost).then(|| Mismatch {
                log: format!(
                    "{} of {numbers} numbers in `{name}` are off by over a tenth, and pass only for being below \
                     {absolute:.1e}",
                    verdict.lost
                ),
                is_in_small_numbers: true, first: None,
            }));
        };
        let fail = match against {
            Against::Reference => "are wrong",
            Against::Variant { .. } => "differ",
        };
        let summary = match self.total {
            Some(total) => {
                let distance = distance(pairing)?;
                if distance <= total {
                    return Ok(None);
                }
                format!(
                    "the numbers in `{name}` are off by {distance:.3e} in all, with a tolerance of {total:.3e}"
                )
            }
            None => format!(
                "{} of {numbers} numbers in `{name}` {fail}, with a tolerance of {absolute:.3e} + {relative:.3e} × |expected|",
                verdict.wrong,
            ),
        };
        let pairs = pairing.pairs(start, Verdict::STRETCH)?.into_iter();
        let wrong: Vec<_> = pairs
            .filter(|pair| !pair.passes(self.bounds))
            .take(SHOWN)
            .collect();
        Ok(Some(Mismatch {
            log: summary + &self.examples(&wrong),
            is_in_small_numbers: false,
            first: wrong.first().copied(),
        }))
    }

    fn examples(&self, wrong: &[Pair]) -> String {
        let Output {
            name, precision, ..
        } = &self.output;
        let text = |number| match number {
            Number::Whole(number) => number.to_string(),
            Number::Real(number) if *precision == Some(Precision::F64) => format!("{number:?}"),
            Number::Real(number) => format!("{:?}", number as f32),
        };
        let line = |pair: &Pair| {
            format!(
                "\n{name}[{}] is {}, not {}",
                pair.index,
                text(pair.found),
                text(pair.expected)
            )
        };
        wrong.iter().map(line).collect()
    }
}

/// Some of the numbers that a launch changes, from all over the buffer.
fn sample<P: Pairing>(initial: &P, changes: Verdict) -> Result<Vec<Change>, P::Error> {
    let Some(first) = changes.near_first_wrong else {
        return Ok(Vec::new());
    };
    let scalars = initial.scalars();
    let evenly = (0..scalars).step_by(scalars.div_ceil(PROBES).max(Verdict::STRETCH));
    let mut sample = Vec::new();
    for start in evenly.chain([first]) {
        let pairs = initial.pairs(start, Verdict::STRETCH)?.into_iter();
        sample.extend(
            pairs
                .filter(|pair| pair.expected != pair.found)
                .map(|pair| Change {
                    before: pair.found.real(),
                    after: pair.expected.real(),
                }),
        );
    }
    Ok(sample)
}

/// The sum of the distances of all numbers.
fn distance<P: Pairing>(pairing: &P) -> Result<f64, P::Error> {
    let mut sum = 0.0;
    for start in (0..pairing.scalars()).step_by(PIECE) {
        for pair in pairing.pairs(start, PIECE)? {
            if !pair.passes(Bounds::default()) {
                sum += (pair.found.real() - pair.expected.real()).abs();
            }
        }
    }
    Ok(if sum.is_nan() { f64::INFINITY } else { sum })
}
