//! Where a sample's values lie.

use itertools::Itertools;

/// The value below which `share` of the `sorted` ones lie, interpolated as NumPy does. There must be one.
pub(crate) fn quantile(sorted: &[f64], share: f64) -> f64 {
    let position = share * (sorted.len() - 1) as f64;
    let below = sorted[position.floor() as usize];
    let above = sorted[position.ceil() as usize];
    if below == above {
        return below;
    }
    below * (1.0 - position.fract()) + above * position.fract()
}

/// Tukey's summary of a sample.
pub(crate) struct BoxSummary {
    pub(crate) quartiles: [f64; 3],
    /// The furthest values within one and a half boxes of the box.
    pub(crate) whiskers: [f64; 2],
    pub(crate) outliers: Vec<f64>,
}

impl BoxSummary {
    pub(crate) fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let sorted = values.sorted_by(f64::total_cmp).collect_vec();
        sorted.first()?;
        let quartiles = [0.25, 0.5, 0.75].map(|share| quantile(&sorted, share));
        let [low, _, high] = quartiles;
        let reach = 1.5 * (high - low);
        let (inside, outliers): (Vec<f64>, Vec<f64>) = sorted
            .into_iter()
            .partition(|value| (low - reach..=high + reach).contains(value));
        Some(Self {
            quartiles,
            whiskers: [inside.first()?.min(low), inside.last()?.max(high)],
            outliers,
        })
    }
}
