//! Narrows each parameter to the positions that the rules on it alone allow.

use super::terms::{Terms, WORK_A_STEP};
use crate::allowance::Allowance;
use crate::error::SpaceError;
use crate::parameter::Parameter;
use crate::rule::Rule;

/// Above so many steps, the parts of a rule that read no parameter are worth computing only once.
const COSTLY_CONSTANTS: u64 = 1000;

pub(super) fn narrow(
    parameters: &[Parameter],
    rules: &[Rule],
    allowance: &Allowance,
) -> Result<Vec<Vec<u32>>, SpaceError> {
    let mut domains: Vec<Vec<u32>> = parameters
        .iter()
        .map(|parameter| (0..parameter.values().len() as u32).collect())
        .collect();
    for rule in rules {
        if let [parameter] = rule.reads[..] {
            domains[parameter] = allowed(rule, parameter, parameters, &domains, allowance)?;
        }
    }
    Ok(domains)
}

/// A position at which the rule fails to evaluate is kept, so that the diagram reports the fault.
fn allowed(
    rule: &Rule,
    parameter: usize,
    parameters: &[Parameter],
    domains: &[Vec<u32>],
    allowance: &Allowance,
) -> Result<Vec<u32>, SpaceError> {
    let before = allowance.left();
    let mut terms = Terms::new(parameters, domains, &[parameter], allowance);
    let folded = terms.rule(rule);
    let has_costly_constants = before - allowance.left() > COSTLY_CONSTANTS;
    let mut positions = vec![0; parameters.len()];
    let mut kept = Vec::new();
    for &position in &domains[parameter] {
        let is_kept = if has_costly_constants {
            terms.set(parameter, position);
            let outcome = terms.substitute(folded);
            allowance.spend(std::mem::take(&mut terms.work) / WORK_A_STEP);
            terms.truth(outcome).unwrap_or(true)
        } else {
            positions[parameter] = position;
            rule.allows(parameters, &positions, allowance)
                .unwrap_or(true)
        };
        if allowance.is_spent() {
            return Err(rule.too_costly());
        }
        if is_kept {
            kept.push(position);
        }
    }
    Ok(kept)
}
