//! Tells what each rule does to a space.

use num_bigint::BigUint;

use crate::allowance::Allowance;
use crate::diagram::compile::count_valid;
use crate::parameter::Parameter;
use crate::parameter::checks::combinations;
use crate::rule::Rule;
use crate::space::Space;

/// What the rules of a space do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The number of combinations of values, valid or not.
    pub combinations: BigUint,
    /// The number of valid configurations, unless the space is too entangled to count.
    pub valid: Option<BigUint>,
    /// What each rule removes.
    pub removals: Vec<Removal>,
    /// Each parameter that has values in no valid configuration, with those values.
    pub unused: Vec<Parameter>,
    /// For an empty space, rules that exclude everything, while no fewer of them do, unless that is
    /// too much work to find out.
    pub conflict: Vec<String>,
}

/// What one rule removes. A number is `None` where it is too entangled to count.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Removal {
    /// The rule's description.
    pub rule: String,
    /// The combinations that it removes from those that the rules before it leave.
    pub in_turn: Option<BigUint>,
    /// The combinations that no other rule removes: what deleting it would add to the space.
    pub only: Option<BigUint>,
}

/// `space` is what the rules leave, or `None` if that is nothing.
pub(crate) fn explain(
    parameters: &[Parameter],
    rules: &[Rule],
    space: Option<&Space>,
) -> Explanation {
    let mut explanation = Explanation {
        combinations: combinations(parameters),
        valid: Some(BigUint::ZERO),
        removals: Vec::new(),
        unused: Vec::new(),
        conflict: Vec::new(),
    };
    match space {
        Some(space) => {
            explanation.valid = space.count().cloned();
            explanation.unused = unused_values(space);
        }
        None => {
            let conflict = conflict(parameters, rules);
            explanation.conflict = conflict.into_iter().map(|rule| rule.description).collect();
        }
    }
    explanation.removals = removals(parameters, rules, explanation.valid.as_ref());
    explanation
}

fn removals(parameters: &[Parameter], rules: &[Rule], valid: Option<&BigUint>) -> Vec<Removal> {
    // A count that fails takes the whole work limit, so a space that failed once gets no more.
    let allowance = Allowance::default();
    let count = |rules: &[Rule]| {
        if valid.is_none() || allowance.is_spent() {
            return None;
        }
        count_valid(parameters, rules, &allowance)
    };
    let difference = |more: Option<BigUint>, fewer: Option<&BigUint>| Some(more? - fewer?);
    let mut left_before = Some(combinations(parameters));
    let mut removals = Vec::new();
    for (number, rule) in rules.iter().enumerate() {
        let left_after = count(&rules[..=number]);
        let left_without = count(&[&rules[..number], &rules[number + 1..]].concat());
        removals.push(Removal {
            rule: rule.description.clone(),
            in_turn: difference(left_before, left_after.as_ref()),
            only: difference(left_without, valid),
        });
        left_before = left_after;
    }
    removals
}

fn unused_values(space: &Space) -> Vec<Parameter> {
    let mut unused = Vec::new();
    for (number, parameter) in space.parameters().iter().enumerate() {
        let in_use = space.positions_in_use(number);
        let mut values = Vec::new();
        for (value, position) in parameter.active_values().iter().zip(0..) {
            if in_use.binary_search(&position).is_err() {
                values.push(value.clone());
            }
        }
        if !values.is_empty() {
            unused.push(Parameter::new(parameter.name(), values));
        }
    }
    unused
}

/// Deletes ever smaller batches of the rules of an empty space, as long as it stays empty.
pub(crate) fn conflict(parameters: &[Parameter], rules: &[Rule]) -> Vec<Rule> {
    let allowance = Allowance::default();
    let mut needed = rules.to_vec();
    let mut batch = needed.len();
    while batch > 1 {
        batch = batch.div_ceil(2);
        let mut start = 0;
        while start < needed.len() && !allowance.is_spent() {
            let end = needed.len().min(start + batch);
            let fewer = [&needed[..start], &needed[end..]].concat();
            if count_valid(parameters, &fewer, &allowance) == Some(BigUint::ZERO) {
                needed = fewer;
            } else {
                start += batch;
            }
        }
    }
    needed
}
