//! Builds the diagram of some rules, layer by layer, merging states whose remaining constraints are equal.

use indexmap::IndexSet;
use itertools::Itertools;
use num_bigint::BigUint;
use rustc_hash::FxBuildHasher;

use super::terms::{Term, Terms, WORK_A_STEP};
use super::{Diagram, Edge, Layer, domains, order, reduce};
use crate::rule::Rule;
use crate::{Allowance, Parameter, SpaceError};

/// The work allowed for a space: a few seconds and well under 1 GB.
///
/// It is counted, not timed, so that a description gives the same space on every machine.
const WORK_LIMIT: u64 = 500_000_000;
const NEW_STATE_WORK: u64 = 100;
const EDGE_WORK: u64 = 25;

/// Stands in a state for a constraint that has failed to evaluate.
const FAULT: u32 = u32::MAX;

/// The diagram of `rules`, and those among them that were too entangled to be part of it.
pub(crate) fn compile(
    parameters: &[Parameter],
    rules: &[Rule],
) -> Result<(Diagram, Vec<Rule>), SpaceError> {
    let mut filters = Vec::new();
    let (mut sound, mut faulty) = (Vec::new(), None);
    let allowance = Allowance::default();
    let mut compiler = Compiler::new(parameters, rules, &allowance)?;
    for (group, mut rules) in compiler.groups() {
        rules.sort_by_key(|rule| rule.reads.len());
        let paths = loop {
            if let Some(paths) = compiler.expand(&group, &rules) {
                break paths;
            }
            // The rules that read the most parameters go first, but never more than half at once.
            let narrower =
                rules.partition_point(|rule| rule.reads.len() < rules[rules.len() - 1].reads.len());
            filters.extend(
                rules
                    .split_off(narrower.max(rules.len() / 2))
                    .into_iter()
                    .cloned(),
            );
        };
        let (valid, failing) = (paths.ending_in(&[]), paths.ending_in(&[FAULT]));
        if faulty.is_none() && !failing[0].edges.is_empty() {
            faulty = Some(sound.len());
        }
        sound.push((valid, failing));
    }
    // A fault counts only in a configuration that no rule excludes, whichever group that rule is in.
    if let Some(faulty) = faulty {
        let layers = sound
            .iter()
            .enumerate()
            .flat_map(|(number, (valid, failing))| {
                if number == faulty || valid[0].edges.is_empty() {
                    failing.clone()
                } else {
                    valid.clone()
                }
            });
        if let Some(positions) = chain(layers.collect()).paths().next() {
            let allowance = Allowance::default();
            let outcomes = rules
                .iter()
                .map(|rule| rule.allows(parameters, &positions, &allowance))
                .collect_vec();
            if !outcomes.iter().any(|outcome| matches!(outcome, Ok(false))) {
                outcomes
                    .into_iter()
                    .try_for_each(|outcome| outcome.map(drop))?;
            }
        }
    }
    Ok((
        chain(sound.into_iter().flat_map(|(valid, _)| valid).collect()),
        filters,
    ))
}

/// The number of configurations that no rule excludes, unless that is too much work.
pub(crate) fn count(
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
    let counts = groups.into_iter().map(|(group, rules)| {
        let paths = compiler.expand(&group, &rules)?;
        Some(
            Diagram::new(paths.ending_in(&[])).count()
                + Diagram::new(paths.ending_in(&[FAULT])).count(),
        )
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

/// The constraints that a partial configuration has yet to satisfy, those decided soonest first.
type State = Box<[u32]>;

/// The unreduced layers of one group, and the states in which their paths end.
struct Paths {
    layers: Vec<Layer>,
    ends: IndexSet<State, FxBuildHasher>,
}

impl Paths {
    fn ending_in(&self, state: &[u32]) -> Vec<Layer> {
        reduce(
            &self.layers,
            self.ends.get_index_of(state).unwrap_or(self.ends.len()) as u32,
        )
    }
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

    /// The independent groups of parameters, each with its rules.
    fn groups(&self) -> Vec<(Vec<usize>, Vec<&'a Rule>)> {
        let scopes = self.rules.iter().map(|rule| &rule.reads[..]).collect_vec();
        let with_rules = |group: Vec<usize>| {
            let belongs = |rule: &&Rule| {
                group
                    .binary_search(rule.reads.first().unwrap_or(&0))
                    .is_ok()
            };
            let rules = self.rules.iter().filter(belongs).collect();
            (group, rules)
        };
        order::groups(self.parameters.len(), &scopes)
            .into_iter()
            .map(with_rules)
            .collect()
    }

    /// Returns `None` if the rules take too much work, which a group without rules never does.
    fn expand(&mut self, group: &[usize], rules: &[&'a Rule]) -> Option<Paths> {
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
        let order = order::within_group(group, &scopes, &self.domains);
        let mut terms = Terms::new(self.parameters, &self.domains, &order, &share);
        let mut entering = vec![Vec::new(); order.len()];
        for rule in rules {
            let term = terms.rule(rule);
            let level = if let Term::Stored(id) = term {
                terms.levels(id).0 as usize
            } else {
                0
            };
            entering[if level < order.len() { level } else { 0 }].push(term);
        }
        let mut paths = Some(Paths {
            layers: Vec::new(),
            ends: [State::default()].into_iter().collect(),
        });
        for (&parameter, entering) in order.iter().zip(&entering) {
            let domain = &self.domains[parameter];
            paths = paths.and_then(|paths| {
                extend(paths, &mut terms, parameter, domain, entering, most_work)
            });
        }
        self.work_left = self.work_left.saturating_sub(terms.work);
        if !rules.is_empty() {
            self.allowance.spend(steps - share.left());
        }
        if share.is_spent() { None } else { paths }
    }
}

/// Adds the layer that gives `parameter` each position of `domain`; `entering` are constraints that start here.
fn extend(
    mut paths: Paths,
    terms: &mut Terms<'_>,
    parameter: usize,
    domain: &[u32],
    entering: &[Term],
    most_work: u64,
) -> Option<Paths> {
    let states = std::mem::take(&mut paths.ends);
    let mut edges: Vec<(u32, Edge)> = Vec::new();
    let (mut common, mut next) = (Vec::new(), Vec::new());
    // Positions are the outer loop, so that states share each term's substitution.
    for &position in domain {
        if terms.work > most_work || terms.allowance.is_spent() {
            return None;
        }
        terms.set(parameter, position);
        common.clear();
        if !entering
            .iter()
            .all(|&term| keep_open(terms, term, &mut common))
        {
            continue;
        }
        for (state, node) in states.iter().zip(0..) {
            next.clone_from(&common);
            let stored = |id: u32| {
                if id == FAULT {
                    Term::Fault
                } else {
                    Term::Stored(id)
                }
            };
            if state
                .iter()
                .all(|&id| keep_open(terms, stored(id), &mut next))
            {
                next.sort_unstable_by_key(|&id| {
                    (
                        if id == FAULT {
                            FAULT
                        } else {
                            terms.levels(id).1
                        },
                        id,
                    )
                });
                next.dedup();
                let child = paths.ends.get_index_of(&next[..]).unwrap_or_else(|| {
                    terms.work += NEW_STATE_WORK + 4 * next.len() as u64;
                    paths.ends.insert_full(next[..].into()).0
                });
                edges.push((
                    node,
                    Edge {
                        position,
                        child: child as u32,
                    },
                ));
                terms.work += EDGE_WORK + next.len() as u64;
            }
            if terms.work > most_work || terms.allowance.is_spent() {
                return None;
            }
        }
    }
    edges.sort_unstable_by_key(|&(node, edge)| (node, edge.position));
    let mut layer = Layer::new(parameter);
    let mut edges = edges.into_iter().peekable();
    for node in 0..states.len() as u32 {
        layer.edges.extend(
            edges
                .peeking_take_while(|(from, _)| *from == node)
                .map(|(_, edge)| edge),
        );
        layer.close_node();
    }
    paths.layers.push(layer);
    Some(paths)
}

/// Substitutes into a constraint and adds it to `open` if it is still undecided. Returns whether it can hold.
fn keep_open(terms: &mut Terms<'_>, constraint: Term, open: &mut Vec<u32>) -> bool {
    terms.work += 2;
    let left = terms.substitute(constraint);
    terms.truth(left).unwrap_or_else(|| {
        open.push(if let Term::Stored(id) = left {
            id
        } else {
            FAULT
        });
        true
    })
}
