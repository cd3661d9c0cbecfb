//! What measurements from elsewhere say about this space.

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;
use tunelab_search::Prior;
use tunelab_space::{Configuration, Parameter, Space, Value};

use crate::blocks::axes::Axes;
use crate::blocks::history::normal_scores;

/// The best configurations of a prior that are always candidates.
const FAVOURITES: usize = 128;
/// Rounds in which each parameter's effects are fitted to what the others leave.
const ROUNDS: usize = 3;
/// A prior is noise unless its effects explain more than chance does, by so many standard
/// deviations.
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

impl Link {
    /// `None` if the prior has no parameter with the name of our parameter `own`.
    fn new(own: usize, space: &Space, prior: &Prior) -> Option<Self> {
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
    }
}

/// A row of a prior, with the normal score of its rank.
struct ScoredRow<'a> {
    positions: &'a [u32],
    score: f64,
}

/// A prior's opinion of each configuration, as the normal score of a rank.
pub(super) struct Opinion {
    links: Vec<Link>,
    /// By the prior's positions of the linked parameters. Where rows differ in others only, the
    /// best counts.
    scores: FxHashMap<Vec<u32>, f32>,
    pub(super) favourites: Vec<Configuration>,
}

impl Opinion {
    /// `None` if the prior shares no parameter with the space, or its results are unrelated to its
    /// parameters.
    pub(super) fn new(prior: &Prior, space: &Space, axes: &Axes) -> Option<Self> {
        let mut links = axes
            .iter()
            .filter_map(|axis| Link::new(axis.parameter(), space, prior))
            .collect_vec();
        let mut rows = scored_rows(prior);
        let all_are_alike = rows.iter().map(|row| row.score).all_equal();
        if links.is_empty() || all_are_alike {
            return None;
        }
        let residuals = fit_effects(&mut links, &rows);
        if !may_be_more_than_noise(&links, &rows, &residuals) {
            return None;
        }

        rows.sort_by(|a, b| a.score.total_cmp(&b.score));
        let mut scores = FxHashMap::default();
        for row in &rows {
            let key = links.iter().map(|link| row.positions[link.foreign]);
            scores.entry(key.collect()).or_insert(row.score as f32);
        }
        let favourites = favourites(&rows, &links, prior, space, axes);
        Some(Self {
            links,
            scores,
            favourites,
        })
    }

    /// The measured score, or else the sum of the values' effects.
    pub(super) fn score(&self, configuration: &Configuration) -> f32 {
        let foreign = |link: &Link| link.to_foreign[configuration.positions()[link.own] as usize];
        let key: Option<Vec<u32>> = self.links.iter().map(foreign).collect();
        if let Some(key) = key
            && let Some(&measured) = self.scores.get(&key)
        {
            return measured;
        }
        let effects = self
            .links
            .iter()
            .filter_map(|link| Some(link.effects[foreign(link)? as usize]));
        effects.sum::<f64>() as f32
    }
}

/// The valid rows of a prior, in an order that does not depend on how they were stored.
fn scored_rows(prior: &Prior) -> Vec<ScoredRow<'_>> {
    let usable = prior
        .losses
        .iter()
        .filter(|(row, _)| prior.space.contains(row.positions()))
        .sorted_by_key(|(row, _)| row)
        .collect_vec();
    let losses = usable
        .iter()
        .map(|(_, loss)| {
            loss.filter(|loss| loss.is_finite())
                .unwrap_or(f64::INFINITY)
        })
        .collect_vec();
    izip!(usable, normal_scores(&losses))
        .map(|((row, _), score)| ScoredRow {
            positions: row.positions(),
            score,
        })
        .collect()
}

/// The configurations of `space` that are most like the first of a prior's `ranked` rows.
fn favourites(
    ranked: &[ScoredRow<'_>],
    links: &[Link],
    prior: &Prior,
    space: &Space,
    axes: &Axes,
) -> Vec<Configuration> {
    let mut translations = Vec::new();
    for link in links {
        let theirs = &prior.space.parameters()[link.foreign];
        translations.push(translation(theirs, &space.parameters()[link.own]));
    }
    let mut favourites = Vec::new();
    for row in ranked.iter().take(FAVOURITES) {
        let mut positions = axes.lowest();
        for (link, to_own) in izip!(links, &translations) {
            positions[link.own] = to_own[row.positions[link.foreign] as usize].unwrap_or(0);
        }
        favourites.push(space.repair(&positions));
    }
    favourites
}

/// For each value of `from`, the position in `to` of the same value or the nearest number.
fn translation(from: &Parameter, to: &Parameter) -> Vec<Option<u32>> {
    let mut numbers: Vec<(f64, u32)> = Vec::new();
    for (value, position) in to.values().iter().zip(0..) {
        if let Some(number) = value.as_float() {
            numbers.push((number, position));
        }
    }
    numbers.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let nearest = |value: &Value| {
        let wanted = value.as_float()?;
        let above = numbers.partition_point(|&(number, _)| number < wanted);
        let around = numbers[above.saturating_sub(1)..].iter().take(2);
        let gap = |number: f64| (number - wanted).abs();
        let &(_, position) = around.min_by(|(a, _), (b, _)| gap(*a).total_cmp(&gap(*b)))?;
        Some(position)
    };
    from.values()
        .iter()
        .map(|value| to.position(value).or_else(|| nearest(value)))
        .collect()
}

/// Fits an additive model by backfitting, and gives what it leaves of each row's score.
fn fit_effects(links: &mut [Link], rows: &[ScoredRow<'_>]) -> Vec<f64> {
    let mut residuals = rows.iter().map(|row| row.score).collect_vec();
    for _ in 0..ROUNDS {
        for link in &mut *links {
            refit_effects(link, rows, &mut residuals);
        }
    }
    residuals
}

/// Moves the mean residual of each of a parameter's values into its effect.
fn refit_effects(link: &mut Link, rows: &[ScoredRow<'_>], residuals: &mut [f64]) {
    let position_in = |row: &ScoredRow<'_>| row.positions[link.foreign] as usize;
    // Each value starts with one result of zero, which shrinks the effects of rare ones.
    let mut sums = link.effects.iter().map(|effect| -effect).collect_vec();
    let mut counts = vec![1.0; sums.len()];
    for (row, residual) in izip!(rows, &*residuals) {
        sums[position_in(row)] += residual;
        counts[position_in(row)] += 1.0;
    }
    let changes = izip!(sums, counts)
        .map(|(sum, count)| sum / count)
        .collect_vec();
    for (row, residual) in izip!(rows, residuals) {
        *residual -= changes[position_in(row)];
    }
    for (effect, change) in izip!(&mut link.effects, changes) {
        *effect += change;
    }
}

fn may_be_more_than_noise(links: &[Link], rows: &[ScoredRow<'_>], residuals: &[f64]) -> bool {
    let freedom: usize = links.iter().map(|link| link.effects.len() - 1).sum();
    if rows.len() < ROWS_PER_EFFECT * freedom {
        return true;
    }
    let unexplained: f64 = residuals.iter().map(|residual| residual * residual).sum();
    let total: f64 = rows.iter().map(|row| row.score * row.score).sum();
    // For noise this is chi-squared, with one degree of freedom for each free effect.
    let explained = rows.len() as f64 * (1.0 - unexplained / total);
    explained > freedom as f64 + LEAST_SIGNIFICANCE * (2.0 * freedom as f64).sqrt()
}
