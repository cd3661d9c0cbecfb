//! Draws random configurations.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::diagram::{Diagram, Edge};
use crate::rule::Rule;
use crate::{Allowance, Configuration, Parameter, Part, Space, SpaceError};

/// Uniform draws from the diagram that may fail the filters before uniformity is given up.
const REJECTIONS: usize = 2000;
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

impl Space {
    /// Draws a valid configuration, each with the same probability.
    ///
    /// Only in a space that is too entangled to count, and also very sparse, may the draw be uneven.
    pub fn sample<R: Rng + ?Sized>(&self, generator: &mut R) -> Configuration {
        let paths = self.filtered();
        (paths.draw_evenly(if self.0.is_sparse { 0 } else { REJECTIONS }, generator))
            .or_else(|| paths.draw_by_search(generator))
            .map_or_else(
                || self.0.witness.clone(),
                |positions| Configuration(positions.into()),
            )
    }

    pub(crate) fn filtered(&self) -> Filtered<'_> {
        Filtered {
            parameters: &self.0.parameters,
            diagram: &self.0.diagram,
            filters: &self.0.filters,
            allowance: Allowance::default(),
        }
    }
}

/// Finds a path through `diagram` that passes `filters`, and tells whether uniform draws hardly ever do.
pub(crate) fn find_witness(
    parameters: &[Parameter],
    diagram: &Diagram,
    filters: &[Rule],
) -> Result<(Vec<u32>, bool), SpaceError> {
    check_costs(parameters, diagram, filters)?;
    let generator = &mut ChaCha8Rng::seed_from_u64(0);
    let paths = Filtered {
        parameters,
        diagram,
        filters,
        allowance: Allowance::default(),
    };
    if let Some(witness) = paths.draw_evenly(TRIAL_REJECTIONS, generator) {
        return Ok((witness, false));
    }
    let witness = paths.draw_by_search(generator).ok_or_else(|| {
        let positions = diagram.sample(generator);
        let allowance = Allowance::default();
        filters.iter().find_map(|rule| rule.allows(parameters, &positions, &allowance).err()).unwrap_or_else(
            || {
                let cause =
                    "the space is too entangled to count, and sampling finds no valid configuration in it";
                SpaceError::Invalid(Part::Whole, cause.to_owned())
            },
        )
    })?;
    Ok((witness, true))
}

/// Refuses a costly filter now, since a later draw or search cannot report that it ran out of steps.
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

impl Filtered<'_> {
    fn draw_evenly<R: Rng + ?Sized>(&self, draws: usize, generator: &mut R) -> Option<Vec<u32>> {
        let passes = |path: &Vec<u32>| {
            self.filters
                .iter()
                .all(|rule| rule.passes(self.parameters, path, &self.allowance))
        };
        (0..draws)
            .map(|_| self.diagram.sample(generator))
            .find(passes)
    }

    fn draw_by_search<R: Rng + ?Sized>(&self, generator: &mut R) -> Option<Vec<u32>> {
        (0..SEARCHES).find_map(|_| self.search(|_, edges| edges.shuffle(generator)))
    }

    /// Goes depth first, checking each filter at the level that decides it.
    ///
    /// `arrange` is given a parameter's number and its edges, and puts the one to try first at the end.
    pub(crate) fn search(&self, mut arrange: impl FnMut(usize, &mut [Edge])) -> Option<Vec<u32>> {
        let Self {
            parameters,
            diagram,
            filters,
            ref allowance,
        } = *self;
        let mut decided_at = vec![Vec::new(); parameters.len()];
        for rule in filters {
            decided_at[rule
                .reads
                .iter()
                .map(|&read| diagram.level_of(read))
                .max()
                .unwrap_or(0)]
            .push(rule);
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
            if decided_at[level]
                .iter()
                .all(|rule| rule.passes(parameters, &positions, allowance))
            {
                if level + 1 == parameters.len() {
                    return Some(positions);
                }
                untried.push(arranged(level + 1, edge.child));
            }
        }
        None
    }
}
