//! Builds a group's layers one by one, merging states whose remaining constraints are equal.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::layer::{Edge, Layer, reduce};
use super::terms::{SUBSTITUTION_WORK, Term, Terms};

pub(super) const NEW_STATE_WORK: u64 = 100;
const EDGE_WORK: u64 = 25;

/// Stands in a state for a constraint that has failed to evaluate.
const FAULT: u32 = u32::MAX;

/// The constraints that a partial configuration has yet to satisfy, those decided soonest first.
type State = Box<[u32]>;

/// The unreduced layers of one group, and the states in which their paths end.
pub(super) struct Paths {
    layers: Vec<Layer>,
    ends: IndexSet<State, FxBuildHasher>,
}

impl Paths {
    /// The empty path, with nothing to satisfy.
    pub(super) fn new() -> Self {
        Self {
            layers: Vec::new(),
            ends: [State::default()].into_iter().collect(),
        }
    }

    /// The reduced layers of the paths on which every constraint holds.
    pub(super) fn valid(&self) -> Vec<Layer> {
        self.ending_in(&[])
    }

    /// The reduced layers of the paths on which no constraint is false, but one fails to evaluate.
    pub(super) fn faulty(&self) -> Vec<Layer> {
        self.ending_in(&[FAULT])
    }

    fn ending_in(&self, state: &[u32]) -> Vec<Layer> {
        let terminal = self.ends.get_index_of(state).unwrap_or(self.ends.len());
        reduce(&self.layers, terminal as u32)
    }

    /// Adds the layer that gives `parameter` each position of `domain`; `entering` are constraints
    /// that start here.
    ///
    /// Returns `None` if that takes too much work.
    pub(super) fn extend(
        mut self,
        terms: &mut Terms<'_>,
        parameter: usize,
        domain: &[u32],
        entering: &[Term],
        most_work: u64,
    ) -> Option<Paths> {
        let is_overworked =
            |terms: &Terms<'_>| terms.work > most_work || terms.allowance.is_spent();
        let states = std::mem::take(&mut self.ends);
        // Two long ranges in one constraint would take seconds to find that they take too long.
        let least_work = (states.len() * domain.len()) as u64 * SUBSTITUTION_WORK;
        if terms.parameters[parameter].is_long() && least_work > most_work {
            return None;
        }
        let mut edges: Vec<(u32, Edge)> = Vec::new();
        let mut entered = Vec::new();
        let mut next = Vec::new();
        // Positions are the outer loop, so that states share each term's substitution.
        for &position in domain {
            if is_overworked(terms) {
                return None;
            }
            terms.set(parameter, position);
            entered.clear();
            let can_hold = entering
                .iter()
                .all(|&term| keep_open(terms, term, &mut entered));
            if !can_hold {
                continue;
            }
            for (state, node) in states.iter().zip(0..) {
                next.clone_from(&entered);
                let can_hold = state
                    .iter()
                    .all(|&id| keep_open(terms, term_of(id), &mut next));
                if can_hold {
                    let child = self.end_in(&mut next, terms);
                    edges.push((node, Edge { position, child }));
                    terms.work += EDGE_WORK + next.len() as u64;
                }
                if is_overworked(terms) {
                    return None;
                }
            }
        }
        self.layers.push(layer_of(parameter, states.len(), edges));
        Some(self)
    }

    /// Puts `open` in the order of a state, and gives that state's number among the ends.
    #[inline]
    fn end_in(&mut self, open: &mut Vec<u32>, terms: &mut Terms<'_>) -> u32 {
        let decided_at = |id: u32| match id {
            FAULT => u32::MAX,
            _ => terms.levels(Term::Stored(id)).last,
        };
        open.sort_unstable_by_key(|&id| (decided_at(id), id));
        open.dedup();
        if let Some(known) = self.ends.get_index_of(&open[..]) {
            return known as u32;
        }
        terms.work += NEW_STATE_WORK + 4 * open.len() as u64;
        let (new, _) = self.ends.insert_full(open[..].into());
        new as u32
    }
}

/// Makes a layer of `edges`, each of which comes with the node that it leaves.
fn layer_of(parameter: usize, nodes: usize, mut edges: Vec<(u32, Edge)>) -> Layer {
    edges.sort_unstable_by_key(|&(node, edge)| (node, edge.position));
    let mut layer = Layer::new(parameter);
    let mut edges = edges.into_iter().peekable();
    for node in 0..nodes as u32 {
        layer.edges.extend(
            edges
                .peeking_take_while(|(from, _)| *from == node)
                .map(|(_, edge)| edge),
        );
        layer.close_node();
    }
    layer
}

fn term_of(id: u32) -> Term {
    match id {
        FAULT => Term::Fault,
        _ => Term::Stored(id),
    }
}

/// Substitutes into a constraint and adds it to `open` if it is still undecided. Returns whether it
/// can hold.
fn keep_open(terms: &mut Terms<'_>, constraint: Term, open: &mut Vec<u32>) -> bool {
    terms.work += 2;
    let left = terms.substitute(constraint);
    if let Some(truth) = terms.truth(left) {
        return truth;
    }
    match left {
        Term::Stored(id) => open.push(id),
        _ => open.push(FAULT),
    }
    true
}
