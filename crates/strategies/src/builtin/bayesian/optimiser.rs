//! Proposes the candidate of greatest expected improvement.

use itertools::{Itertools, izip};
use rand::seq::{IteratorRandom, SliceRandom};
use rustc_hash::FxHashMap;

use super::cost::penalties;
use super::improvement::expected_improvement;
use super::kernel::Point;
use super::model::Model;
use super::pool::{Evidence, Pool};
use super::posterior::{Posterior, single};
use crate::common::{Axes, History, normal_scores};
use crate::{Configuration, Context, Observation, Proposal, Strategy, StrategyError};

/// The kernel is fitted again once the results have grown by this share, or by [`MOST_BETWEEN_FITS`].
const GROWTH_BETWEEN_FITS: f64 = 0.25;
const MOST_BETWEEN_FITS: usize = 64;
/// The results that the kernel is fitted to, and those that the posterior starts from.
const MOST_FITTED: usize = 96;
const MOST_MODELLED: usize = 320;
/// The best results and the best candidates whose neighbours are candidates after a fit.
const LEADERS: usize = 5;
const KEPT_CANDIDATES: usize = 128;
const MOST_NEIGHBOURS: usize = 128;
/// Steps from the best candidate to a better neighbour in one proposal.
const CLIMBS: usize = 3;
/// An uncounted space can be slow to sample.
const UNCOUNTED_CANDIDATES: usize = 128;

#[derive(Default)]
pub(super) struct Settings {
    /// Random configurations measured before the model chooses.
    pub(super) starts: usize,
    /// Random candidates after each fit.
    pub(super) candidates: usize,
    /// Configurations that are always candidates.
    pub(super) favourites: Vec<Configuration>,
    pub(super) cost_aware: bool,
}

pub(super) struct Optimiser {
    model: Model,
    axes: Axes,
    settings: Settings,
    history: History,
    /// The number of each trial's configuration.
    numbers: FxHashMap<Configuration, usize>,
    /// Configurations proposed or told since the last proposal, which the posterior has yet to take in.
    arrivals: Vec<Configuration>,
    /// How many trials call for the next fit.
    next_fit: usize,
    posterior: Posterior,
    pool: Pool,
}

/// What candidates are judged against.
struct Standard {
    evidence: Evidence,
    best: f32,
}

impl Optimiser {
    pub(super) fn new(model: Model, axes: Axes, settings: Settings) -> Self {
        Self {
            model,
            axes,
            settings,
            history: History::default(),
            numbers: FxHashMap::default(),
            arrivals: Vec::new(),
            next_fit: 0,
            posterior: Posterior::default(),
            pool: Pool::default(),
        }
    }

    /// At most `most` trials, in the order told: the best, and as many others at random.
    fn select(&self, most: usize, scores: &[f64], context: &mut Context) -> Vec<usize> {
        let mut numbers = (0..scores.len())
            .sorted_by(|&a, &b| scores[a].total_cmp(&scores[b]))
            .collect_vec();
        if numbers.len() > most {
            numbers[most / 2..].shuffle(context.generator());
            numbers.truncate(most);
        }
        numbers.sort_unstable();
        numbers
    }

    /// Fits the kernel, and starts the posterior and the candidates afresh.
    fn refit(&mut self, scores: &[f64], context: &mut Context) {
        self.arrivals.clear();
        let standard = self.standard(scores, context);
        let mut kept = Vec::new();
        for block in 0..self.pool.blocks() {
            self.judge(block, &standard, |merit, candidate| {
                kept.push((merit, candidate.clone()))
            });
        }
        let kept = kept
            .into_iter()
            .k_largest_by(KEPT_CANDIDATES, |a, b| a.0.total_cmp(&b.0));

        let trials = self.history.trials();
        let fitted = self.select(MOST_FITTED, scores, context);
        let kernel = self.model.fit(
            fitted
                .iter()
                .map(|&number| (&trials[number].configuration, scores[number])),
        );
        let modelled = self
            .select(MOST_MODELLED, scores, context)
            .into_iter()
            .map(|number| &trials[number].configuration);
        self.arrivals = modelled.chain(context.pending()).cloned().collect();
        self.next_fit = trials.len()
            + ((trials.len() as f64 * GROWTH_BETWEEN_FITS) as usize).clamp(1, MOST_BETWEEN_FITS);
        self.posterior = Posterior {
            kernel,
            rows: Vec::new(),
        };
        self.pool.clear();

        let space = context.space().clone();
        let draws = if space.count().is_some() {
            self.settings.candidates
        } else {
            self.settings.candidates.min(UNCOUNTED_CANDIDATES)
        };
        let drawn = match space.size() {
            Some(size) if size <= draws => space.iter().collect_vec(),
            _ => (0..draws)
                .map(|_| space.sample(context.generator()))
                .collect(),
        };
        self.offer(
            kept.map(|(_, candidate)| candidate)
                .chain(drawn)
                .chain(self.settings.favourites.clone()),
            context,
        );
        for leader in self
            .history
            .ranked()
            .take(LEADERS)
            .map(|trial| trial.configuration.clone())
            .collect_vec()
        {
            self.offer_neighbours(&leader, context);
        }
    }

    /// Adds those that are new to the candidates, and gives the first block that has changed.
    fn offer(
        &mut self,
        offered: impl IntoIterator<Item = Configuration>,
        context: &Context,
    ) -> Option<usize> {
        let (mut first, mut point) = (None, Point::default());
        for candidate in offered {
            if !self.pool.contains(&candidate) && context.is_new(&candidate) {
                self.model.place(&candidate, &mut point);
                first.get_or_insert(self.pool.add(candidate, &point));
            }
        }
        first
    }

    fn offer_neighbours(&mut self, centre: &Configuration, context: &mut Context) -> Option<usize> {
        let mut neighbours = context.space().neighbours(centre);
        if neighbours.len() > MOST_NEIGHBOURS {
            neighbours = neighbours
                .into_iter()
                .sample(context.generator(), MOST_NEIGHBOURS);
        } else if neighbours.len() < self.axes.len() {
            // The constraints tie parameters together, so that few can move alone.
            neighbours.extend(self.axes.new_neighbour(centre, context));
        }
        self.offer(neighbours, context)
    }

    /// Brings the posterior up to date. A pending configuration is believed to turn out as predicted.
    fn standard(&mut self, scores: &[f64], context: &Context) -> Standard {
        let earlier = self.posterior.rows.len();
        for configuration in self.arrivals.drain(..).unique() {
            if self.posterior.rows[..earlier]
                .iter()
                .rev()
                .all(|row| row.configuration != configuration)
            {
                let point = self.model.point(&configuration);
                self.posterior.push(configuration, point);
            }
        }
        let rows = &self.posterior.rows;
        let numbers = rows
            .iter()
            .map(|row| self.numbers.get(&row.configuration).copied())
            .collect_vec();
        let residuals = izip!(&numbers, rows)
            .map(|(number, row)| Some(scores[(*number)?] - self.model.prior_mean(&row.point)));
        let whitened = self.posterior.whiten_known(&residuals.collect_vec());
        let pending = izip!(&numbers, rows).filter(|(number, _)| number.is_none());
        let believed =
            pending.map(|(_, row)| row.value(&whitened) + self.model.prior_mean(&row.point));
        let best = believed
            .chain(scores.iter().copied())
            .reduce(f64::min)
            .unwrap_or(0.0);
        let penalties = if self.settings.cost_aware {
            self.posterior
                .whiten_known(&penalties(&self.history, &numbers, context.progress()))
        } else {
            Vec::new()
        };
        let evidence = Evidence {
            scores: single(&whitened),
            penalties: single(&penalties),
            slopes: self.model.slopes(),
        };
        Standard {
            evidence,
            best: best as f32,
        }
    }

    fn judge(
        &mut self,
        block: usize,
        standard: &Standard,
        mut take: impl FnMut(f32, &Configuration),
    ) {
        for each in self
            .pool
            .predict(block, &self.posterior, &standard.evidence)
        {
            let gain = expected_improvement(standard.best, each.mean, each.deviation);
            take(
                if self.settings.cost_aware {
                    gain * libm::expf(-each.penalty)
                } else {
                    gain
                },
                each.configuration,
            );
        }
    }

    /// The best candidate, after climbing from it to better neighbours.
    fn choose(&mut self, standard: &Standard, context: &mut Context) -> Option<Configuration> {
        let mut leader: Option<(f32, Configuration)> = None;
        let mut first_unjudged = 0;
        for climb in 0..=CLIMBS {
            let mut has_moved = false;
            for block in first_unjudged..self.pool.blocks() {
                self.judge(block, standard, |merit, candidate| {
                    if leader.as_ref().is_none_or(|(most, _)| merit > *most) {
                        (leader, has_moved) = (Some((merit, candidate.clone())), true);
                    }
                });
            }
            let centre = leader.as_ref().filter(|_| has_moved && climb < CLIMBS);
            let Some(changed) =
                centre.and_then(|(_, centre)| self.offer_neighbours(centre, context))
            else {
                break;
            };
            first_unjudged = changed;
        }
        leader.map(|(_, configuration)| configuration)
    }

    fn propose(&mut self, context: &mut Context) -> Option<Configuration> {
        if context.evaluations() < self.settings.starts {
            return context.sample_new();
        }
        let scores = normal_scores(
            &self
                .history
                .trials()
                .iter()
                .map(|trial| trial.loss)
                .collect_vec(),
        );
        if scores.len() >= self.next_fit {
            if self.next_fit == 0 {
                self.posterior.kernel = self.model.fit(std::iter::empty());
            }
            self.refit(&scores, context);
        }
        let standard = self.standard(&scores, context);
        self.choose(&standard, context)
            .or_else(|| context.sample_new())
    }

    fn note(&mut self, configuration: &Configuration) {
        self.pool.withdraw(configuration);
        self.arrivals.push(configuration.clone());
    }
}

impl Strategy for Optimiser {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        Ok(self
            .propose(context)
            .inspect(|proposed| self.note(proposed))
            .into())
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        self.note(&observation.configuration);
        self.numbers
            .entry(observation.configuration.clone())
            .or_insert(self.history.trials().len());
        self.history.record(observation);
        Ok(())
    }
}
