//! The configurations that any of several spaces has.

use std::sync::Arc;

use itertools::Itertools;

use crate::allowance::Allowance;
use crate::error::{Part, SpaceError};
use crate::parameter::Parameter;
use crate::rule::{Rule, Test};
use crate::space::Space;
use crate::value::Value;

impl Space {
    /// The union with spaces that were built from the same description, but with other constants.
    ///
    /// It keeps the rules that mean the same in all. One more rule asks that the rest hold in any of the spaces.
    pub fn union(&self, others: &[Self]) -> Result<Self, SpaceError> {
        let has_same_names = |other: &Self| {
            let names = [self, other].map(|space| space.parameters().iter().map(Parameter::name));
            let [own, its] = names;
            own.eq(its)
        };
        if !others.iter().all(has_same_names) {
            let cause = "the spaces have different parameters".to_owned();
            return Err(SpaceError::Invalid(Part::Whole, cause));
        }
        let all = [self].into_iter().chain(others).cloned().collect_vec();
        let lists = |place: usize| all.iter().map(move |space| &space.parameters()[place]);
        let places = 0..self.parameters().len();
        let unequal = places
            .clone()
            .filter(|&place| !lists(place).all_equal())
            .collect_vec();
        // A list of rows has no rules to compare.
        let are_declared = all.iter().all(|space| space.0.declaration.is_some());
        if !are_declared && others.iter().all(|other| Arc::ptr_eq(&other.0, &self.0)) {
            return Ok(self.clone());
        }
        let is_common = |rule: &Rule| {
            let has_it = |space: &Self| space.0.rules.iter().any(|its| its.means_the_same(rule));
            are_declared
                && !rule.reads.iter().any(|read| unequal.contains(read))
                && all.iter().all(has_it)
        };
        let own_rules = |space: &Self| {
            space
                .0
                .rules
                .iter()
                .filter(|rule| !is_common(rule))
                .cloned()
                .collect_vec()
        };
        let members = all
            .iter()
            .map(|space| (space.clone(), own_rules(space)))
            .collect_vec();
        let reads = members
            .iter()
            .flat_map(|(_, rules)| rules)
            .flat_map(|rule| &rule.reads);
        let reads = reads
            .chain(&unequal)
            .copied()
            .chain(places.clone().filter(|_| !are_declared))
            .sorted()
            .dedup()
            .collect_vec();
        if reads.is_empty() {
            return Ok(self.clone());
        }

        let parameters = places.map(|place| match unequal.contains(&place) {
            true => merged(&lists(place).collect_vec()),
            false => self.parameters()[place].clone(),
        });
        let parameters = parameters.collect_vec();
        let mut rules = self
            .0
            .rules
            .iter()
            .filter(|rule| is_common(rule))
            .cloned()
            .collect_vec();
        let read = reads.clone();
        let is_in_any = move |values: &[Value]| {
            members
                .iter()
                .any(|(space, rules)| allows(space, rules, &read, values))
        };
        let test = Test::Closure(reads, Arc::new(is_in_any));
        rules.push(Rule::new(
            Part::Whole,
            "being valid at any of the sizes".to_owned(),
            test,
        ));
        let mut constants = self.constants().clone();
        constants.retain(|name, value| {
            others
                .iter()
                .all(|other| other.constants().get(name) == Some(value))
        });
        let union = Self::from_rules(&parameters, &constants, &rules)?;
        union.ok_or(SpaceError::Empty(Part::Whole, Vec::new()))
    }
}

/// Whether the parameters at the places `reads` can have these values under some of a space's rules.
fn allows(space: &Space, rules: &[Rule], reads: &[usize], values: &[Value]) -> bool {
    let parameters = space.parameters();
    let mut positions = vec![0; parameters.len()];
    for (&place, value) in reads.iter().zip(values) {
        match parameters[place].position(value) {
            Some(position) => positions[place] = position,
            None => return false,
        }
    }
    if reads.len() == parameters.len() {
        return space.contains(&positions);
    }
    let allowance = Allowance::default();
    rules
        .iter()
        .all(|rule| rule.passes(parameters, &positions, &allowance))
}

fn merged(lists: &[&Parameter]) -> Parameter {
    let values = lists.iter().flat_map(|list| list.active_values());
    let parameter = Parameter::new(lists[0].name(), values.cloned().sorted().dedup());
    match lists[0].inactive_position() {
        Some(_) => parameter.with_inactive(),
        None => parameter,
    }
}
