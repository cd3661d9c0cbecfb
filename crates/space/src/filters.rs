//! Finds paths through a diagram that pass the rules which were too entangled to be part of it.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::allowance::Allowance;
use crate::diagram::graph::Diagram;
use crate::diagram::layer::Edge;
use crate::error::{Part, SpaceError};
use crate::parameter::Parameter;
use crate::rule::Rule;

/// Uniform draws from the diagram that may fail the filters before uniformity is given up.
pub(crate) const REJECTIONS: usize = 2000;
/// Where so many fail as the space is built, later draws do not try.
const TRIAL_REJECTIONS: usize = 3 * REJECTIONS;
/// Values tried in one depth-first search. Many short searches beat a long one that began badly.
const SEARCH_STEPS: usize = 5000;
const SEARCHES: usize = 200;
/// The draws on which a filter's cost is tried.
const COST_TRIALS: u64 = 32;
/// The steps that one filter may take over the checks of one draw or one neighbourhood.
const FILTER_STEPS: u64 = 100_000_000;
/// The steps of one check that are allowed however many checks there are.
const CHEAP_CHECK_STEPS: u64 = 500;

/// A valid configuration, which proves that a space is not empty.
pub(crate) struct Witness {
    pub(crate) positions: Vec<u32>,
    /// Whether uniform draws hardly ever pass the filters.
    pub(crate) is_sparse: bool,
}

/// Finds a path through `diagram` that passes `filters`.
pub(crate) fn find_witness(
    parameters: &[Parameter],
    diagram: &Diagram,
    filters: &[Rule],
) -> Result<Witness, SpaceError> {
    check_costs(parameters, diagram, filters)?;
    let generator = &mut ChaCha8Rng::seed_from_u64(0);
    let paths = Filtered::new(parameters, diagram, filters);
    if let Some(positions) = paths.draw_evenly(TRIAL_REJECTIONS, generator) {
        return Ok(Witness {
            positions,
            is_sparse: false,
        });
    }
    if let Some(positions) = paths.draw_by_search(generator) {
        return Ok(Witness {
            positions,
            is_sparse: true,
        });
    }

    // A filter that fails to evaluate is the better explanation.
    let positions = diagram.sample(generator);
    let allowance = Allowance::default();
    for rule in filters {
        rule.allows(parameters, &positions, &allowance)?;
    }
    let cause =
        "the space is too entangled to count, and sampling finds no valid configuration in it";
    Err(SpaceError::Invalid(Part::Whole, cause.to_owned()))
}

/// Refuses a costly filter now, since a later draw or search cannot report that it ran out of
/// steps.
fn check_costs(
    parameters: &[Parameter],
    diagram: &Diagram,
    filters: &[Rule],
) -> Result<(), SpaceError> {
    let generator = &mut ChaCha8Rng::seed_from_u64(0);
    let paths: Vec<Vec<u32>> = (0..COST_TRIALS)
        .map(|_| diagram.sample(generator))
        .collect();
    let neighbours: usize = parameters
        .iter()
        .map(|parameter| parameter.values().len())
        .sum();
    let checks = neighbours.max(REJECTIONS) as u64;
    let steps = COST_TRIALS * (FILTER_STEPS / checks).max(CHEAP_CHECK_STEPS);
    let together = Allowance::default();
    for rule in filters {
        let own = Allowance::of(steps);
        for path in &paths {
            rule.passes(parameters, path, &own);
        }
        together.spend(steps - own.left());
        if own.is_spent() || together.is_spent() {
            return Err(rule.too_costly());
        }
    }
    Ok(())
}

/// The paths through a diagram that pass some filters.
pub(crate) struct Filtered<'a> {
    parameters: &'a [Parameter],
    diagram: &'a Diagram,
    filters: &'a [Rule],
    allowance: Allowance,
}

impl<'a> Filtered<'a> {
    pub(crate) fn new(
        parameters: &'a [Parameter],
        diagram: &'a Diagram,
        filters: &'a [Rule],
    ) -> Self {
        Self {
            parameters,
            diagram,
            filters,
            allowance: Allowance::default(),
        }
    }

    pub(crate) fn draw_evenly<R: Rng + ?Sized>(
        &self,
        draws: usize,
        generator: &mut R,
    ) -> Option<Vec<u32>> {
        let passes = |path: &Vec<u32>| {
            self.filters
                .iter()
                .all(|rule| rule.passes(self.parameters, path, &self.allowance))
        };
        (0..draws)
            .map(|_| self.diagram.sample(generator))
            .find(passes)
    }

    pub(crate) fn draw_by_search<R: Rng + ?Sized>(&self, generator: &mut R) -> Option<Vec<u32>> {
        (0..SEARCHES).find_map(|_| self.search(|_, edges| edges.shuffle(generator)))
    }

    /// Goes depth first, checking each filter at the level that decides it.
    ///
    /// `arrange` is given a parameter's number and its edges, and puts the one to try first at the
    /// end.
    pub(crate) fn search(&self, mut arrange: impl FnMut(usize, &mut [Edge])) -> Option<Vec<u32>> {
        let Self {
            parameters,
            diagram,
            filters,
            ref allowance,
        } = *self;
        let mut decided_at = vec![Vec::new(); parameters.len()];
        for rule in filters {
            let levels = rule.reads.iter().map(|&read| diagram.level_of(read));
            decided_at[levels.max().unwrap_or(0)].push(rule);
        }
        let mut arranged = |level: usize, node: u32| {
            let mut edges = diagram.layers[level].edges(node).to_vec();
            arrange(diagram.layers[level].parameter, &mut edges);
            edges
        };
        let mut positions = vec![0; parameters.len()];
        let mut untried = vec![arranged(0, 0)];
        for _ in 0..SEARCH_STEPS {
            if allowance.is_spent() {
                return None;
            }
            let level = untried.len().checked_sub(1)?;
            let Some(edge) = untried[level].pop() else {
                untried.pop();
                continue;
            };
            positions[diagram.layers[level].parameter] = edge.position;
            let passes = |rule: &&Rule| rule.passes(parameters, &positions, allowance);
            if !decided_at[level].iter().all(passes) {
                continue;
            }
            if level + 1 == parameters.len() {
                return Some(positions);
            }
            untried.push(arranged(level + 1, edge.child));
        }
        None
    }
}
