//! Proposes the candidate of greatest expected improvement.

use itertools::{Itertools, izip};
use rand::seq::{IteratorRandom, SliceRandom};
use rustc_hash::FxHashMap;
use tunelab_space::Configuration;

use super::cost::penalties;
use super::improvement::expected_improvement;
use super::kernel::Point;
use super::model::Model;
use super::pool::{Evidence, Pool};
use super::posterior::{Posterior, single};
use crate::common::axes::Axes;
use crate::common::history::History;
use crate::context::Context;
use crate::observation::Observation;
use crate::strategy::{Proposal, Strategy, StrategyError};

/// The kernel is fitted again once the results have grown by this share, or by
/// [`MOST_BETWEEN_FITS`].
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
    /// Configurations proposed or told since the last proposal, which the posterior has yet to take
    /// in.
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

struct Candidate {
    configuration: Configuration,
    merit: f32,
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
        let kept = self.best_candidates(scores, context);
        self.restart_posterior(scores, context);
        self.restart_pool(kept, context);

        let trials = self.history.trials().len();
        let growth = (trials as f64 * GROWTH_BETWEEN_FITS) as usize;
        self.next_fit = trials + growth.clamp(1, MOST_BETWEEN_FITS);
    }

    /// The candidates that are worth keeping across a fit, from the best down.
    fn best_candidates(&mut self, scores: &[f64], context: &Context) -> Vec<Configuration> {
        let standard = self.standard(scores, context);
        let mut candidates = Vec::new();
        for block in 0..self.pool.blocks() {
            self.judge(block, &standard, |merit, configuration| {
                candidates.push(Candidate {
                    configuration: configuration.clone(),
                    merit,
                });
            });
        }
        candidates
            .into_iter()
            .k_largest_by(KEPT_CANDIDATES, |a, b| a.merit.total_cmp(&b.merit))
            .map(|candidate| candidate.configuration)
            .collect()
    }

    fn restart_posterior(&mut self, scores: &[f64], context: &mut Context) {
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
        self.posterior = Posterior {
            kernel,
            rows: Vec::new(),
        };
    }

    fn restart_pool(&mut self, kept: Vec<Configuration>, context: &mut Context) {
        self.pool.clear();
        let drawn = self.random_candidates(context);
        self.offer(kept, context);
        self.offer(drawn, context);
        self.offer(self.settings.favourites.clone(), context);
        let leaders = self.history.ranked().take(LEADERS);
        let leaders = leaders
            .map(|trial| trial.configuration.clone())
            .collect_vec();
        for leader in leaders {
            self.offer_neighbours(&leader, context);
        }
    }

    /// A sample of the space, or all of a small one.
    fn random_candidates(&self, context: &mut Context) -> Vec<Configuration> {
        let space = context.space().clone();
        let draws = if space.count().is_some() {
            self.settings.candidates
        } else {
            self.settings.candidates.min(UNCOUNTED_CANDIDATES)
        };
        match space.size() {
            Some(size) if size <= draws => space.iter().collect(),
            _ => (0..draws)
                .map(|_| space.sample(context.generator()))
                .collect(),
        }
    }

    /// Adds those that are new to the candidates, and gives the first block that has changed.
    fn offer(
        &mut self,
        offered: impl IntoIterator<Item = Configuration>,
        context: &Context,
    ) -> Option<usize> {
        let mut first = None;
        let mut point = Point::default();
        for candidate in offered {
            if !self.pool.contains(&candidate) && context.is_new(&candidate) {
                self.model.place(&candidate, &mut point);
                let block = self.pool.add(candidate, &point);
                first = first.or(Some(block));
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

    /// Gives the posterior a row for each arrival that has none.
    fn take_in_arrivals(&mut self) {
        let earlier = self.posterior.rows.len();
        for configuration in self.arrivals.drain(..).unique() {
            let mut latest_first = self.posterior.rows[..earlier].iter().rev();
            let has_row = latest_first.any(|row| row.configuration == configuration);
            if !has_row {
                let point = self.model.point(&configuration);
                self.posterior.push(configuration, point);
            }
        }
    }

    /// Brings the posterior up to date. A pending configuration is believed to turn out as
    /// predicted.
    fn standard(&mut self, scores: &[f64], context: &Context) -> Standard {
        self.take_in_arrivals();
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
            let merit = if self.settings.cost_aware {
                gain * libm::expf(-each.penalty)
            } else {
                gain
            };
            take(merit, each.configuration);
        }
    }

    /// The best candidate, after climbing from it to better neighbours.
    fn choose(&mut self, standard: &Standard, context: &mut Context) -> Option<Configuration> {
        let mut leader: Option<Candidate> = None;
        let mut first_unjudged = 0;
        for climb in 0..=CLIMBS {
            let mut has_moved = false;
            for block in first_unjudged..self.pool.blocks() {
                self.judge(block, standard, |merit, configuration| {
                    if leader.as_ref().is_none_or(|leader| merit > leader.merit) {
                        leader = Some(Candidate {
                            configuration: configuration.clone(),
                            merit,
                        });
                        has_moved = true;
                    }
                });
            }
            if !has_moved || climb == CLIMBS {
                break;
            }
            let centre = &leader.as_ref()?.configuration;
            let Some(changed) = self.offer_neighbours(centre, context) else {
                break;
            };
            first_unjudged = changed;
        }
        leader.map(|leader| leader.configuration)
    }

    fn propose(&mut self, context: &mut Context) -> Option<Configuration> {
        if context.evaluations() < self.settings.starts {
            return context.sample_new();
        }
        let scores = self.history.scores();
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
        let Some(proposed) = self.propose(context) else {
            return Ok(Proposal::Done);
        };
        self.note(&proposed);
        Ok(proposed.into())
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
