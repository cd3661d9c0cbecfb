//! Tells what each rule does to a space.

use num_bigint::BigUint;

use crate::rule::Rule;
use crate::space::combinations;
use crate::{Allowance, Parameter, Space, SpaceBuilder, SpaceError, diagram};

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

pub(crate) fn explain(builder: &SpaceBuilder, rules: &[Rule]) -> Result<Explanation, SpaceError> {
    let space = Space::from_rules(builder, rules)?;
    let valid = space
        .as_ref()
        .map_or(Some(BigUint::ZERO), |space| space.count().cloned());
    let combinations = combinations(&builder.parameters);
    // A count that fails takes the whole work limit, so a space that failed once gets no more.
    let allowance = Allowance::default();
    let count = |before: &[Rule], after: &[Rule]| {
        if valid.is_none() || allowance.is_spent() {
            return None;
        }
        diagram::count(&builder.parameters, &[before, after].concat(), &allowance)
    };
    let difference = |more: Option<BigUint>, fewer: &Option<BigUint>| Some(more? - fewer.as_ref()?);
    let mut left = Some(combinations.clone());
    let mut removals = Vec::new();
    for (number, rule) in rules.iter().enumerate() {
        let before = std::mem::replace(&mut left, count(&rules[..=number], &[]));
        removals.push(Removal {
            rule: rule.description.clone(),
            in_turn: difference(before, &left),
            only: difference(count(&rules[..number], &rules[number + 1..]), &valid),
        });
    }
    let (unused, conflict) = match &space {
        Some(space) => (unused_values(space), Vec::new()),
        None => (
            Vec::new(),
            conflict(builder, rules)
                .into_iter()
                .map(|rule| rule.description)
                .collect(),
        ),
    };
    Ok(Explanation {
        combinations,
        valid,
        removals,
        unused,
        conflict,
    })
}

fn unused_values(space: &Space) -> Vec<Parameter> {
    let unused = space
        .parameters()
        .iter()
        .enumerate()
        .map(|(number, parameter)| {
            let mut values: Vec<_> = parameter.values().iter().map(Some).collect();
            space
                .positions_in_use(number)
                .into_iter()
                .for_each(|position| values[position as usize] = None);
            Parameter::new(parameter.name(), values.into_iter().flatten().cloned())
        });
    unused
        .filter(|parameter| !parameter.values().is_empty())
        .collect()
}

/// Deletes ever smaller batches of the rules of an empty space, as long as it stays empty.
pub(crate) fn conflict(builder: &SpaceBuilder, rules: &[Rule]) -> Vec<Rule> {
    let allowance = Allowance::default();
    let mut needed = rules.to_vec();
    let mut batch = needed.len();
    while batch > 1 {
        batch = batch.div_ceil(2);
        let mut start = 0;
        while start < needed.len() && !allowance.is_spent() {
            let fewer = [&needed[..start], &needed[needed.len().min(start + batch)..]].concat();
            if diagram::count(&builder.parameters, &fewer, &allowance) == Some(BigUint::ZERO) {
                needed = fewer;
            } else {
                start += batch;
            }
        }
    }
    needed
}
