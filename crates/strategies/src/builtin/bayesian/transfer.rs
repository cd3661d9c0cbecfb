//! What measurements from elsewhere say about this space.

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use crate::common::{Axes, normal_scores};
use crate::{Configuration, Parameter, Prior, Space, Value};

/// The best configurations of a prior that are always candidates.
const FAVOURITES: usize = 128;
/// Rounds in which each parameter's effects are fitted to what the others leave.
const ROUNDS: usize = 3;
/// A prior is noise unless its effects explain more than chance does, by so many standard deviations.
const LEAST_SIGNIFICANCE: f64 = 4.0;
/// With fewer rows than so many for each effect, a real prior can fail that test, and none is made.
const ROWS_PER_EFFECT: usize = 5;

/// A parameter that the prior has too.
struct Link {
    own: usize,
    foreign: usize,
    /// For each of our positions, the prior's with the same or the nearest value.
    to_foreign: Vec<Option<u32>>,
    /// What each of the prior's positions adds to a score.
    effects: Vec<f64>,
}

/// A prior's opinion of each configuration, as the normal score of a rank.
pub(super) struct Opinion {
    links: Vec<Link>,
    /// By the prior's positions of the linked parameters. Where rows differ in others only, the best counts.
    scores: FxHashMap<Vec<u32>, f32>,
    pub(super) favourites: Vec<Configuration>,
}

impl Opinion {
    /// `None` if the prior shares no parameter with the space, or its results are unrelated to its parameters.
    pub(super) fn new(prior: &Prior, space: &Space, axes: &Axes) -> Option<Self> {
        let link = |own: usize| {
            let parameter = &space.parameters()[own];
            let (foreign, theirs) = prior
                .space
                .parameters()
                .iter()
                .find_position(|theirs| theirs.name() == parameter.name())?;
            Some(Link {
                own,
                foreign,
                to_foreign: translation(parameter, theirs),
                effects: vec![0.0; theirs.values().len()],
            })
        };
        let mut links = axes
            .iter()
            .filter_map(|axis| link(axis.parameter))
            .collect_vec();
        let usable = prior
            .losses
            .iter()
            .filter(|(row, _)| prior.space.contains(row.positions()));
        let (rows, losses): (Vec<_>, Vec<_>) = usable
            .sorted_by_key(|(row, _)| row)
            .map(|(row, loss)| {
                (
                    row.positions(),
                    loss.filter(|loss| loss.is_finite())
                        .unwrap_or(f64::INFINITY),
                )
            })
            .unzip();
        let row_scores = normal_scores(&losses);
        if links.is_empty()
            || losses.iter().all_equal()
            || !fit_effects(&mut links, &rows, &row_scores)
        {
            return None;
        }
        let ranked = izip!(rows, row_scores)
            .sorted_by(|a, b| a.1.total_cmp(&b.1))
            .collect_vec();
        let key = |row: &[u32]| links.iter().map(|link| row[link.foreign]).collect();
        let scores = ranked
            .iter()
            .rev()
            .map(|&(row, score)| (key(row), score as f32))
            .collect();
        let to_own = |link: &Link| {
            translation(
                &prior.space.parameters()[link.foreign],
                &space.parameters()[link.own],
            )
        };
        let to_own = links.iter().map(to_own).collect_vec();
        let favourites = ranked.iter().take(FAVOURITES).map(|(row, _)| {
            let mut positions = axes.lowest();
            for (link, to_own) in izip!(&links, &to_own) {
                positions[link.own] = to_own[row[link.foreign] as usize].unwrap_or(0);
            }
            space.repair(&positions)
        });
        Some(Self {
            favourites: favourites.collect(),
            links,
            scores,
        })
    }

    /// The measured score, or else the sum of the values' effects.
    pub(super) fn score(&self, configuration: &Configuration) -> f32 {
        let foreign = |link: &Link| link.to_foreign[configuration.positions()[link.own] as usize];
        let key: Option<Vec<u32>> = self.links.iter().map(foreign).collect();
        key.and_then(|key| self.scores.get(&key).copied())
            .unwrap_or_else(|| {
                self.links
                    .iter()
                    .filter_map(|link| Some(link.effects[foreign(link)? as usize]))
                    .sum::<f64>() as f32
            })
    }
}

/// For each value of `from`, the position in `to` of the same value or the nearest number.
fn translation(from: &Parameter, to: &Parameter) -> Vec<Option<u32>> {
    let numbers = to
        .values()
        .iter()
        .zip(0..)
        .filter_map(|(value, position)| Some((value.as_float()?, position)));
    let numbers: Vec<(f64, u32)> = numbers
        .sorted_by(|a: &(f64, u32), b| a.0.total_cmp(&b.0))
        .collect();
    let nearest = |value: &Value| {
        let wanted = value.as_float()?;
        let above = numbers.partition_point(|&(number, _)| number < wanted);
        let around = numbers[above.saturating_sub(1)..].iter().take(2);
        around
            .min_by(|a, b| (a.0 - wanted).abs().total_cmp(&(b.0 - wanted).abs()))
            .map(|&(_, position)| position)
    };
    from.values()
        .iter()
        .map(|value| to.position(value).or_else(|| nearest(value)))
        .collect()
}

/// Fits an additive model by backfitting, and tells whether the scores may be more than noise.
fn fit_effects(links: &mut [Link], rows: &[&[u32]], scores: &[f64]) -> bool {
    let mut residuals = scores.to_vec();
    for _ in 0..ROUNDS {
        for Link {
            foreign, effects, ..
        } in &mut *links
        {
            // Each value starts with one result of zero, which shrinks the effects of rare ones.
            let mut totals = effects.iter().map(|effect| (-effect, 1.0)).collect_vec();
            for (row, residual) in izip!(rows, &residuals) {
                let (sum, count) = &mut totals[row[*foreign] as usize];
                (*sum, *count) = (*sum + residual, *count + 1.0);
            }
            let changes = totals.iter().map(|(sum, count)| sum / count).collect_vec();
            izip!(rows, &mut residuals)
                .for_each(|(row, residual)| *residual -= changes[row[*foreign] as usize]);
            izip!(effects, changes).for_each(|(effect, change)| *effect += change);
        }
    }
    let squares = |numbers: &[f64]| numbers.iter().map(|number| number * number).sum::<f64>();
    // For noise this is chi-squared, with one degree of freedom for each free effect.
    let explained = rows.len() as f64 * (1.0 - squares(&residuals) / squares(scores));
    let freedom: usize = links.iter().map(|link| link.effects.len() - 1).sum();
    rows.len() < ROWS_PER_EFFECT * freedom
        || explained > freedom as f64 + LEAST_SIGNIFICANCE * (2.0 * freedom as f64).sqrt()
}
