//! Parameters that have a value only where a condition holds.

use crate::allowance::Allowance;
use crate::bound::Bound;
use crate::error::{Part, SpaceError};
use crate::expression::error::ExpressionError;
use crate::parameter::Parameter;

#[derive(Clone)]
pub(crate) struct Conditional {
    pub(crate) parameter: usize,
    pub(crate) condition: Bound,
}

impl Conditional {
    /// A condition that cannot be evaluated, for lack of another parameter's value, does not hold.
    pub(crate) fn is_active(
        &self,
        parameters: &[Parameter],
        positions: &[u32],
        allowance: &Allowance,
    ) -> Result<bool, ExpressionError> {
        let is_inactive = |read: usize| parameters[read].is_inactive_at(positions[read]);
        match self.condition.evaluate(parameters, positions, allowance) {
            Ok(value) => Ok(value.is_true()),
            Err(_) if self.condition.reads().any(is_inactive) => Ok(false),
            Err(error) => Err(error),
        }
    }
}

/// Puts each after those that its condition reads.
pub(crate) fn in_order(
    mut waiting: Vec<Conditional>,
    parameters: &[Parameter],
) -> Result<Vec<Conditional>, SpaceError> {
    let mut is_waiting = vec![false; parameters.len()];
    for conditional in &waiting {
        is_waiting[conditional.parameter] = true;
    }
    let mut ordered = Vec::new();
    while let Some(first) = waiting.first() {
        let is_ready = |each: &Conditional| each.condition.reads().all(|read| !is_waiting[read]);
        let Some(ready) = waiting.iter().position(is_ready) else {
            let name = parameters[first.parameter].name();
            let cause = format!("whether `{name}` has a value depends on a circle of conditions");
            return Err(SpaceError::Invalid(Part::Parameter(name.to_owned()), cause));
        };
        let next = waiting.remove(ready);
        is_waiting[next.parameter] = false;
        ordered.push(next);
    }
    Ok(ordered)
}

/// Takes the value from each parameter that is inactive. One that is active and has none gets the
/// value that lies `share` of the way along its list. Returns whether any did.
pub(crate) fn settle(
    conditionals: &[Conditional],
    parameters: &[Parameter],
    positions: &mut [u32],
    share: f64,
) -> bool {
    let allowance = Allowance::default();
    let mut has_chosen = false;
    for conditional in conditionals {
        let own = conditional.parameter;
        let Some(inactive) = parameters[own].inactive_position() else {
            continue;
        };
        let is_active = conditional.is_active(parameters, positions, &allowance);
        if !is_active.unwrap_or(false) {
            positions[own] = inactive;
        } else if positions[own] == inactive {
            positions[own] = (share * f64::from(inactive.saturating_sub(1))).round() as u32;
            has_chosen = true;
        }
    }
    has_chosen
}
