//! Finds rules that are well formed, but drop most of what their author meant to search.

use itertools::Itertools;

use crate::allowance::Allowance;
use crate::bound::Bound;
use crate::error::{Part, SpaceError};
use crate::parameter::Parameter;
use crate::rule::{Rule, Test};
use crate::space::Space;

/// A condition on more combinations than this is taken to hold for some.
const MOST_COMBINATIONS: usize = 100_000;
/// What makes a rule single out some integers, where a comparison would keep a stretch of them.
const EXACT: [&str; 4] = ["%", "==", "&", " in "];

impl Space {
    /// The parameters whose `when` or `only_if` never holds, so that they are not searched.
    pub fn idle_parameters(&self) -> impl Iterator<Item = &str> {
        let parameters = self.parameters();
        idle(parameters, &self.0.rules).map(|(_, parameter, _)| parameters[parameter].name())
    }
}

/// Refuses a condition that never holds, unless constants or a narrowed parameter can be the reason.
pub(crate) fn check_conditions(parameters: &[Parameter], rules: &[Rule]) -> Result<(), SpaceError> {
    for (rule, parameter, condition) in idle(parameters, rules) {
        let varies = |name: &str| {
            parameters
                .iter()
                .any(|it| it.name() == name && it.active_values().len() > 1)
        };
        if condition.expression.names().all(varies) && condition.reads().next().is_some() {
            let list = |read: usize| {
                let values = parameters[read].active_values().iter().take(20).join(", ");
                format!("`{}` has {values}", parameters[read].name())
            };
            let cause = format!(
                "the condition of `{}`, `{}`, never holds: {}",
                parameters[parameter].name(),
                condition.expression,
                condition.reads().map(list).join("; ")
            );
            return Err(SpaceError::Invalid(rule.part.clone(), cause));
        }
    }
    Ok(())
}

/// Refuses a constraint that picks exact values from a range of which only a sample is searched.
pub(crate) fn check_thinned_ranges(
    parameters: &[Parameter],
    rules: &[Rule],
) -> Result<(), SpaceError> {
    for rule in rules {
        let Test::Holds(bound) = &rule.test else {
            continue;
        };
        let text = bound.expression.to_string();
        for parameter in bound.reads().map(|read| &parameters[read]) {
            let Some(range) = parameter.range().filter(|range| range.is_thinned()) else {
                continue;
            };
            // A logarithmic sample has all powers of two.
            let seeks_powers = range.is_log() && text.contains('&');
            if !seeks_powers && EXACT.iter().any(|operator| text.contains(operator)) {
                let name = parameter.name();
                let cause = format!(
                    "the range of `{name}` is so long that only {} of its integers are values, so `{text}` would miss \
                     most of those that it allows; give the range a `step`, or list the values",
                    parameter.active_values().len()
                );
                return Err(SpaceError::Invalid(Part::Parameter(name.to_owned()), cause));
            }
        }
    }
    Ok(())
}

/// Each rule whose condition holds for no values at all, with the parameter that it governs.
fn idle<'a>(
    parameters: &'a [Parameter],
    rules: &'a [Rule],
) -> impl Iterator<Item = (&'a Rule, usize, &'a Bound)> {
    let conditions = rules.iter().filter_map(|rule| match &rule.test {
        Test::ActiveIf(conditional) => Some((rule, conditional.parameter, &conditional.condition)),
        Test::FirstUnless {
            condition,
            parameter,
            ..
        } => Some((rule, *parameter, condition)),
        _ => None,
    });
    let allowance = Allowance::default();
    conditions.filter(move |(_, _, condition)| !may_hold(condition, parameters, &allowance))
}

fn may_hold(condition: &Bound, parameters: &[Parameter], allowance: &Allowance) -> bool {
    let counts = condition
        .reads()
        .map(|read| 0..parameters[read].values().len() as u32);
    let mut positions = vec![0; parameters.len()];
    let mut has_value = false;
    for (number, combination) in counts.multi_cartesian_product().enumerate() {
        for (read, position) in condition.reads().zip(combination) {
            positions[read] = position;
        }
        let value = condition.evaluate(parameters, &positions, allowance);
        has_value |= value.is_ok();
        let is_inactive = |read: usize| parameters[read].is_inactive_at(positions[read]);
        // Any other error is reported when the space is made.
        let holds = value.map_or(!condition.reads().any(is_inactive), |value| value.is_true());
        if holds || number > MOST_COMBINATIONS {
            return true;
        }
    }
    !has_value
}
