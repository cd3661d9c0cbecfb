//! The default tolerances of an output, from a sample of what the reference does to it.

use itertools::Itertools;
use tunelab_records::median;

use crate::backend::Bounds;
use crate::element::Scalar;

/// With the absolute tolerance that follows from it, this lets a typical result be off by 2%.
const LOOSEST: f64 = 0.01;
/// A number that is added to again and again is rounded each time. This is the room left for that, in epsilons.
const ROUNDING: f64 = 32.0;
/// Half precision has too few digits to spare so many.
const ROUNDING_OF_HALVES: f64 = 2.0;
/// One step of bfloat16 is nearly all that is ever allowed.
const ROUNDING_OF_BF16: f64 = 1.0;
/// A kernel that is off by this share of the work is to be caught.
const GROSS_ERROR: f64 = 0.03;
/// The share of the results that may lie below the absolute tolerance without a warning.
const FEW: f64 = 0.05;

/// A number that the reference changes. Those that it leaves alone say nothing of its rounding.
pub(super) struct Change {
    pub(super) before: f64,
    pub(super) after: f64,
}

pub(super) struct Derived {
    pub(super) bounds: Bounds,
    /// Why these bounds let wrong kernels through, if they are known to.
    pub(super) doubt: Option<String>,
}

/// The bounds of the output `name`, for which the problem gives no absolute tolerance, and perhaps a `relative` one.
pub(super) fn derive(
    name: &str,
    scalar: Scalar,
    relative: Option<f64>,
    changes: &[Change],
) -> Derived {
    // A mask or a sentinel fills many places with one large number, and counts once.
    let results = changes
        .iter()
        .filter(|change| change.after.is_finite() && change.after != 0.0);
    let results = results
        .unique_by(|change| change.after.to_bits())
        .collect_vec();
    let magnitude = median(results.iter().map(|result| result.after.abs())).unwrap_or(0.0);
    let steps = results
        .iter()
        .map(|result| (result.after - result.before).abs());
    let step = median(steps.filter(|step| step.is_finite())).unwrap_or(magnitude);

    let is_default = relative.is_none();
    let relative = relative.unwrap_or_else(|| default_relative(scalar, step / magnitude));
    // This term lets through sums that cancel to nearly nothing.
    let absolute = relative * magnitude;
    let small = results
        .iter()
        .filter(|result| result.after.abs() <= absolute)
        .count();
    let doubt = if small as f64 > FEW * results.len() as f64 && small > 1 {
        let percent = 100 * small / results.len();
        Some(format!(
            "about {percent}% of the numbers expected in `{name}` are below its absolute tolerance of {absolute:.1e}, \
             so any small number passes for them; set `absolute_tolerance`, or give each kind of result a buffer"
        ))
    } else if is_default && 2.0 * absolute > GROSS_ERROR * step {
        Some(format!(
            "the reference changes the numbers in `{name}` by so little that a kernel which leaves out part of the \
             work can pass; give `{name}` a smaller `fill`"
        ))
    } else {
        None
    };
    Derived {
        bounds: Bounds {
            relative,
            absolute,
            least: 0.0,
        },
        doubt,
    }
}

/// The square root of the type's epsilon leaves half of its digits to the order of a sum. Integers must be equal.
///
/// Where a kernel only adds a small `share` to what a buffer held, it is that share which must be right.
fn default_relative(scalar: Scalar, share: f64) -> f64 {
    let Some(epsilon) = scalar.epsilon() else {
        return 0.0;
    };
    let usual = epsilon.sqrt().min(LOOSEST);
    if share.is_nan() {
        return usual;
    }
    let rounding = match scalar {
        Scalar::Bf16 => ROUNDING_OF_BF16,
        Scalar::F16 => ROUNDING_OF_HALVES,
        _ => ROUNDING,
    };
    (LOOSEST * share).clamp(rounding * epsilon, usual)
}
