//! The default tolerances of an output, from a sample of what a launch does to it.

use itertools::Itertools;
use tunelab_records::median;

use super::bounds::Bounds;

/// With the absolute tolerance that follows from it, this lets a typical result be off by 2%.
const LOOSEST: f64 = 0.01;
/// Variants may round their operands to TF32. This is two of its steps.
const BETWEEN_VARIANTS: f64 = 2e-3;
/// Between variants both sides are rounded, and often again and again, as by atomics. This is in epsilons.
const ROUNDING_BETWEEN_VARIANTS: f64 = 4.0;
/// However coarse a type is, its numbers may not be off by more.
const COARSEST: f64 = 0.25;
/// Between variants, this share of the results lies below the magnitude that counts as typical. It leaves room for
/// sums that cancel where numbers are larger than most.
const TYPICAL_BETWEEN_VARIANTS: f64 = 0.9;
/// A kernel that is off by this share of the work is to be caught.
const GROSS_ERROR: f64 = 0.03;

/// A floating-point type.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Precision {
    /// The gap between 1 and the next number.
    epsilon: f64,
    least_normal: f64,
    /// The room left for rounding a number that is added to again and again, in epsilons. Short types have
    /// too few digits to spare much.
    rounding: f64,
}

impl Precision {
    pub(crate) const F64: Self = Self::new(52, f64::MIN_POSITIVE, 32.0);
    pub(crate) const F32: Self = Self::new(23, f32::MIN_POSITIVE as f64, 32.0);
    pub(crate) const F16: Self = Self::new(10, 1.0 / 16384.0, 2.0);
    pub(crate) const BF16: Self = Self::new(7, f32::MIN_POSITIVE as f64, 1.0);
    const E4M3: Self = Self::new(3, 1.0 / 64.0, 1.0);
    const E5M2: Self = Self::new(2, 1.0 / 16384.0, 1.0);

    const fn new(fraction_bits: u32, least_normal: f64, rounding: f64) -> Self {
        Self {
            epsilon: 1.0 / (1_u64 << fraction_bits) as f64,
            least_normal,
            rounding,
        }
    }

    /// That of a type of PyTorch or NumPy, such as `torch.bfloat16`, unless it is no type of floats.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.rsplit('.').next()? {
            "float64" => Self::F64,
            "float32" => Self::F32,
            "float16" => Self::F16,
            "bfloat16" => Self::BF16,
            name if name.starts_with("float8_e4m3") => Self::E4M3,
            name if name.starts_with("float") => Self::E5M2,
            _ => return None,
        })
    }

    /// The one with the fewest digits.
    pub fn coarsest(all: impl IntoIterator<Item = Self>) -> Option<Self> {
        all.into_iter()
            .max_by(|one, other| one.epsilon.total_cmp(&other.epsilon))
    }

    /// The square root of epsilon leaves half of the digits to the order of a sum.
    fn half_the_digits(self) -> f64 {
        self.epsilon.sqrt().min(LOOSEST)
    }
}

/// Where an output's expected numbers come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Against {
    /// They are known to be right.
    Reference,
    /// Another variant has given them, which may round otherwise.
    Variant {
        /// The coarsest type among the kernel's buffers, in which it may keep its intermediate results.
        coarsest: Option<Precision>,
    },
}

/// A number that a launch changes. Those that it leaves alone say nothing of its rounding.
pub(super) struct Change {
    pub(super) before: f64,
    pub(super) after: f64,
}

pub(super) struct Derived {
    pub(super) bounds: Bounds,
    /// Whether the changes are so small that these bounds let part of the work be left out.
    pub(super) is_loose: bool,
}

/// The bounds of an output for which the user gives no absolute tolerance, and perhaps a `relative` one.
pub(super) fn derive(
    precision: Option<Precision>,
    against: Against,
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
    let magnitudes = results.iter().map(|result| result.after.abs());
    let magnitudes = magnitudes.sorted_by(f64::total_cmp).collect_vec();
    let middle = median(magnitudes.iter().copied()).unwrap_or(0.0);
    let steps = results
        .iter()
        .map(|result| (result.after - result.before).abs());
    let step = median(steps.filter(|step| step.is_finite())).unwrap_or(middle);

    let is_default = relative.is_none();
    let default = precision.map(|precision| default_relative(precision, against, step / middle));
    let relative = relative.or(default).unwrap_or(0.0);
    let mut bounds = Bounds {
        relative,
        // This term lets through sums that cancel to nearly nothing.
        absolute: relative * middle,
        ..Bounds::default()
    };
    let is_loose =
        is_default && against == Against::Reference && 2.0 * bounds.absolute > GROSS_ERROR * step;
    match (precision, against) {
        (None, _) => {}
        // Integers in a struct that is declared as floats look like subnormal numbers.
        (Some(own), Against::Reference) if own <= Precision::F32 => {
            bounds.least_expected = own.least_normal * own.epsilon;
        }
        (Some(own), Against::Reference) => bounds.least_expected = own.least_normal,
        // Fast math flushes subnormal numbers to zero, and either side can be the one that has lost a number.
        (Some(own), Against::Variant { .. }) => {
            (bounds.least_expected, bounds.least_found) = (own.least_normal, own.least_normal);
            let place = TYPICAL_BETWEEN_VARIANTS * magnitudes.len().saturating_sub(1) as f64;
            bounds.absolute = relative * magnitudes.get(place as usize).unwrap_or(&0.0);
        }
    }
    Derived { bounds, is_loose }
}

/// Where a kernel only adds a small `share` to what a buffer held, it is that share which must be right.
fn default_relative(own: Precision, against: Against, share: f64) -> f64 {
    let least = own.rounding * own.epsilon;
    let mut usual = own.half_the_digits().max(least);
    if let Against::Variant { coarsest } = against
        && let Some(coarsest) = Precision::coarsest(coarsest.into_iter().chain([own]))
        && coarsest != Precision::F64
    {
        let of_own_type = (ROUNDING_BETWEEN_VARIANTS * own.epsilon).min(COARSEST);
        usual = usual
            .max(BETWEEN_VARIANTS)
            .max(coarsest.half_the_digits())
            .max(of_own_type);
    }
    if share.is_nan() {
        return usual;
    }
    (LOOSEST.max(usual) * share).clamp(least, usual)
}
