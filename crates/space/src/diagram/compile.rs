//! Builds the diagram of some rules, one independent group of parameters at a time.

use itertools::Itertools;
use num_bigint::BigUint;

use super::graph::Diagram;
use super::layer::{Layer, reduce};
use super::states::{NEW_STATE_WORK, Paths};
use super::terms::{Term, Terms, WORK_A_STEP};
use super::{domains, order};
use crate::allowance::Allowance;
use crate::error::SpaceError;
use crate::parameter::Parameter;
use crate::rule::Rule;

/// The work allowed for a space: a few seconds and well under 1 GB.
///
/// It is counted, not timed, so that a description gives the same space on every machine.
const WORK_LIMIT: u64 = 500_000_000;

pub(crate) struct Compiled {
    pub(crate) diagram: Diagram,
    /// The rules that were too entangled to be part of the diagram.
    pub(crate) filters: Vec<Rule>,
}

/// Parameters that no rule connects to any others, with their rules.
struct Group<'a> {
    parameters: Vec<usize>,
    rules: Vec<&'a Rule>,
}

/// The reduced layers of one group.
struct GroupLayers {
    /// The paths on which every rule holds.
    valid: Vec<Layer>,
    /// The paths that no rule excludes, but on which one fails to evaluate.
    faulty: Vec<Layer>,
}

pub(crate) fn compile(parameters: &[Parameter], rules: &[Rule]) -> Result<Compiled, SpaceError> {
    let allowance = Allowance::default();
    let mut compiler = Compiler::new(parameters, rules, &allowance)?;
    let mut filters = Vec::new();
    let mut groups = Vec::new();
    for group in compiler.groups() {
        let paths = compiler.expand_what_fits(group, &mut filters);
        groups.push(GroupLayers {
            valid: paths.valid(),
            faulty: paths.faulty(),
        });
    }
    if let Some(positions) = faulty_path(&groups) {
        report_fault(parameters, rules, &positions)?;
    }
    let layers = groups.into_iter().flat_map(|group| group.valid).collect();
    Ok(Compiled {
        diagram: chain(layers),
        filters,
    })
}

/// A configuration in which a rule fails to evaluate, and that no compiled rule of any group
/// excludes.
fn faulty_path(groups: &[GroupLayers]) -> Option<Vec<u32>> {
    let has_paths = |layers: &[Layer]| !layers[0].edges.is_empty();
    let first_faulty = groups.iter().position(|group| has_paths(&group.faulty))?;
    let mut layers = Vec::new();
    for (number, group) in groups.iter().enumerate() {
        if number != first_faulty && has_paths(&group.valid) {
            layers.extend_from_slice(&group.valid);
        } else {
            layers.extend_from_slice(&group.faulty);
        }
    }
    chain(layers).paths().next()
}

/// Gives the error of the first rule that fails to evaluate, unless another excludes the
/// configuration.
fn report_fault(
    parameters: &[Parameter],
    rules: &[Rule],
    positions: &[u32],
) -> Result<(), SpaceError> {
    let allowance = Allowance::default();
    let mut outcome = Ok(());
    for rule in rules {
        match rule.allows(parameters, positions, &allowance) {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            Err(error) => outcome = outcome.and(Err(error)),
        }
    }
    outcome
}

/// The number of configurations that no rule excludes, unless that is too much work.
pub(crate) fn count_valid(
    parameters: &[Parameter],
    rules: &[Rule],
    allowance: &Allowance,
) -> Option<BigUint> {
    let values: usize = parameters
        .iter()
        .map(|parameter| parameter.values().len())
        .sum();
    allowance.spend(values as u64 + NEW_STATE_WORK * rules.len() as u64);
    let mut compiler = Compiler::new(parameters, rules, allowance).ok()?;
    let groups = compiler.groups();
    let counts = groups.into_iter().map(|group| {
        let paths = compiler.expand(&group)?;
        let valid = Diagram::new(paths.valid());
        let faulty = Diagram::new(paths.faulty());
        Some(valid.count() + faulty.count())
    });
    let count = counts.product();
    allowance.spend((WORK_LIMIT - compiler.work_left) / WORK_A_STEP);
    count
}

/// Joins the layers of independent groups, each of which ends in the next one's root.
fn chain(layers: Vec<Layer>) -> Diagram {
    let is_empty = layers.iter().any(|layer| layer.edges.is_empty());
    Diagram::new(if is_empty { reduce(&layers, 1) } else { layers })
}

struct Compiler<'a> {
    parameters: &'a [Parameter],
    rules: &'a [Rule],
    /// The positions that rules on a single parameter leave.
    domains: Vec<Vec<u32>>,
    work_left: u64,
    /// For evaluating expressions.
    allowance: &'a Allowance,
}

impl<'a> Compiler<'a> {
    fn new(
        parameters: &'a [Parameter],
        rules: &'a [Rule],
        allowance: &'a Allowance,
    ) -> Result<Self, SpaceError> {
        let domains = domains::narrow(parameters, rules, allowance)?;
        Ok(Self {
            parameters,
            rules,
            domains,
            work_left: WORK_LIMIT,
            allowance,
        })
    }

    fn groups(&self) -> Vec<Group<'a>> {
        let scopes = self.rules.iter().map(|rule| &rule.reads[..]).collect_vec();
        let mut groups = Vec::new();
        for parameters in order::groups(self.parameters.len(), &scopes) {
            // A rule that reads nothing goes with the first parameter.
            let belongs = |rule: &&Rule| {
                let read = rule.reads.first().unwrap_or(&0);
                parameters.binary_search(read).is_ok()
            };
            let rules = self.rules.iter().filter(belongs).collect();
            groups.push(Group { parameters, rules });
        }
        groups
    }

    /// Moves rules from the group to `filters` until the rest can be expanded.
    fn expand_what_fits(&mut self, mut group: Group<'a>, filters: &mut Vec<Rule>) -> Paths {
        group.rules.sort_by_key(|rule| rule.reads.len());
        loop {
            if let Some(paths) = self.expand(&group) {
                return paths;
            }
            // The rules that read the most parameters go first, but never more than half at once.
            let rules = &mut group.rules;
            let widest = rules[rules.len() - 1].reads.len();
            let narrower = rules.partition_point(|rule| rule.reads.len() < widest);
            let kept = narrower.max(rules.len() / 2);
            filters.extend(rules.drain(kept..).cloned());
        }
    }

    /// Returns `None` if the rules take too much work, which a group without rules never does.
    fn expand(&mut self, group: &Group<'a>) -> Option<Paths> {
        let rules = &group.rules;
        // Each attempt is left a little, so that simpler rules are still compiled after a failure.
        let most_work = if rules.is_empty() {
            u64::MAX
        } else {
            self.work_left.max(WORK_LIMIT / 50)
        };
        let steps = if rules.is_empty() {
            u64::MAX
        } else {
            self.allowance.left() / 5 * 4
        };
        let share = Allowance::of(steps);
        let scopes = rules.iter().map(|rule| &rule.reads[..]).collect_vec();
        let order = order::within_group(&group.parameters, &scopes, &self.domains);
        let mut terms = Terms::new(self.parameters, &self.domains, &order, &share);
        let entering = terms_by_first_level(&mut terms, rules, order.len());
        let paths = self.add_layers(&mut terms, &order, &entering, most_work);
        self.work_left = self.work_left.saturating_sub(terms.work);
        if !rules.is_empty() {
            self.allowance.spend(steps - share.left());
        }
        if share.is_spent() { None } else { paths }
    }

    fn add_layers(
        &self,
        terms: &mut Terms<'_>,
        order: &[usize],
        entering: &[Vec<Term>],
        most_work: u64,
    ) -> Option<Paths> {
        let mut paths = Paths::new();
        for (&parameter, entering) in order.iter().zip(entering) {
            let domain = &self.domains[parameter];
            paths = paths.extend(terms, parameter, domain, entering, most_work)?;
        }
        Some(paths)
    }
}

/// For each level, the rules that read no earlier one. Those that read none start at the root.
fn terms_by_first_level<'a>(
    terms: &mut Terms<'a>,
    rules: &[&'a Rule],
    levels: usize,
) -> Vec<Vec<Term>> {
    let mut entering = vec![Vec::new(); levels];
    for rule in rules {
        let term = terms.rule(rule);
        let first = terms.levels(term).first as usize;
        let level = if first < levels { first } else { 0 };
        entering[level].push(term);
    }
    entering
}
