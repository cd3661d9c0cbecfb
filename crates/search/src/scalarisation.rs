//! Makes one loss of several, for a strategy that was written for one objective.

use itertools::izip;

/// Losses count by their logarithm down to so small a share of the first result's.
const LINEAR_BELOW: f64 = 1e-6;

/// The sum of the losses' logarithms, which orders positive results as their product does, whatever
/// their units. `asinh` stands for the logarithm, so that zero and negative losses keep their order.
#[derive(Default)]
pub(crate) struct Scalarisation {
    /// The size of each loss of the first result.
    units: Vec<f64>,
}

impl Scalarisation {
    /// `None` for a failure, which has no losses.
    pub(crate) fn of(&mut self, losses: &[f64]) -> Option<f64> {
        if self.units.is_empty() {
            let unit = |loss: &f64| if loss.is_normal() { loss.abs() } else { 1.0 };
            self.units = losses.iter().map(unit).collect();
        }
        let ratios = izip!(losses, &self.units).map(|(loss, unit)| loss / unit / LINEAR_BELOW);
        let terms = ratios.map(|ratio| libm::asinh(ratio.clamp(f64::MIN, f64::MAX)));
        terms.reduce(|sum, term| sum + term)
    }
}
