//! Proposes the candidate that the Gaussian process finds most promising.

mod settings;

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;
use tunelab_search::{Context, Observation, Proposal, Strategy, StrategyError};
use tunelab_space::Configuration;

use super::failures::are_scattered;
use super::gaps::Gap;
use super::kernel::Point;
use super::many;
use super::model::Model;
use super::pool::{Evidence, Pool};
use super::posterior::{Posterior, single};
use super::process::GaussianProcess;
use super::rival::Rival;

use crate::blocks::acquisition::expected_improvement;
use crate::blocks::axes::Axes;
use crate::blocks::candidates::{self, CLIMBS, Judged, LEADERS};
use crate::blocks::history::{History, normal_scores};
use crate::blocks::prediction::Prediction;
use crate::blocks::refinement::Refinement;

/// The kernel is fitted again once the results have grown by this share, or by
/// [`MOST_BETWEEN_FITS`].
const GROWTH_BETWEEN_FITS: f64 = 0.25;
const MOST_BETWEEN_FITS: usize = 64;
/// The results that the kernel is fitted to, and those that the posterior starts from.
const MOST_FITTED: usize = 96;
const MOST_MODELLED: usize = 320;
/// Beyond so many results, a thrifty search models half as many and climbs once.
const LONG_RUN: usize = 256;
/// The best candidates that outlive a fit.
const KEPT_CANDIDATES: usize = 128;
const DEFAULT_CANDIDATES: usize = 512;

type Acquisition = dyn Fn(Prediction, f64) -> f64 + Send + Sync;

/// The search of `bayesian` and `auto`, as a [`Strategy`] whose parts can be replaced.
///
/// It fits its process to the normal scores of the results, and proposes the candidate of greatest
/// merit. A pending evaluation is believed to turn out as predicted. The defaults are `bayesian`'s.
pub struct BayesianOptimiser {
    model: Model,
    axes: Axes,
    acquisition: Box<Acquisition>,
    starts: usize,
    candidates: usize,
    patience: usize,
    reach: usize,
    sifts_failures: bool,
    /// Whether failures count as untold, since they say nothing of their neighbours.
    ignores_failures: bool,
    /// Configurations that are always candidates.
    favourites: Vec<Configuration>,
    /// Whether the last proposal went into a gap.
    has_filled_gap: bool,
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
    refinement: Refinement,
    has_many_parameters: bool,
    is_thrifty: bool,
    /// What it proposes first.
    start: Option<Configuration>,
    rival: Option<Box<Rival<Self>>>,
}

/// What candidates are judged against.
struct Standard {
    evidence: Evidence,
    best: f64,
}

impl BayesianOptimiser {
    /// A search of the space of `process`.
    pub fn new(process: GaussianProcess) -> Self {
        Self {
            model: process.model,
            axes: process.axes,
            acquisition: Box::new(expected_improvement),
            starts: 1,
            candidates: DEFAULT_CANDIDATES,
            patience: 0,
            reach: 0,
            sifts_failures: false,
            ignores_failures: false,
            favourites: process.favourites,
            has_filled_gap: false,
            history: History::default(),
            numbers: FxHashMap::default(),
            arrivals: Vec::new(),
            next_fit: 0,
            posterior: Posterior::default(),
            pool: Pool::default(),
            refinement: Refinement::default(),
            has_many_parameters: process.has_many_parameters,
            start: None,
            is_thrifty: false,
            rival: None,
        }
    }

    fn saves_time(&self) -> bool {
        self.is_thrifty && self.history.visits().len() > LONG_RUN
    }

    /// The score of each visit that counts.
    fn scores(&self) -> Vec<Option<f64>> {
        let losses = self.history.visits().iter().map(|visit| visit.loss);
        let counts = |loss: &f64| loss.is_finite() || !self.ignores_failures;
        let mut scores = normal_scores(&losses.clone().filter(counts).collect_vec()).into_iter();
        let score = |loss| if counts(&loss) { scores.next() } else { None };
        losses.map(score).collect()
    }

    /// Fits the kernel, and starts the posterior and the candidates afresh.
    fn refit(&mut self, scores: &[Option<f64>], context: &mut Context) {
        self.arrivals.clear();
        let kept = self.best_candidates(scores);
        self.restart_posterior(scores, context);
        self.restart_pool(kept, context);

        let trials = self.history.visits().len();
        let growth = (trials as f64 * GROWTH_BETWEEN_FITS) as usize;
        self.next_fit = trials + growth.clamp(1, MOST_BETWEEN_FITS);
    }

    /// The candidates that are worth keeping across a fit, from the best down.
    fn best_candidates(&mut self, scores: &[Option<f64>]) -> Vec<Configuration> {
        let standard = self.standard(scores);
        let mut candidates = Vec::new();
        for block in 0..self.pool.blocks() {
            self.judge(block, &standard, |merit, configuration| {
                candidates.push(Judged {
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

    fn restart_posterior(&mut self, scores: &[Option<f64>], context: &mut Context) {
        let trials = self.history.visits();
        let fitted = self.history.select(MOST_FITTED, context.generator());
        let kernel = self.model.fit(
            fitted
                .iter()
                .filter_map(|&number| Some((&trials[number].configuration, scores[number]?))),
        );
        let modelled = self
            .history
            .select(
                if self.saves_time() {
                    LONG_RUN / 2
                } else {
                    MOST_MODELLED
                },
                context.generator(),
            )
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
        let drawn = candidates::drawn(self.candidates, context);
        self.offer(kept, context);
        self.offer(drawn, context);
        self.offer(self.favourites.clone(), context);
        let leaders = self.history.ranked().take(LEADERS);
        let leaders = leaders
            .map(|trial| trial.configuration.clone())
            .collect_vec();
        for leader in leaders {
            self.offer_neighbours(&leader, context);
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
        let mut neighbours = candidates::around(&self.axes, centre, context);
        if self.reach > 0 && neighbours.len() < self.axes.len() {
            neighbours.extend(candidates::closest(self.reach, centre, context.space()));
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

    /// Brings the posterior up to date, and gives each row's visit and the whitened scores.
    fn whiten(&mut self, scores: &[Option<f64>]) -> (Vec<Option<usize>>, Vec<f64>) {
        self.take_in_arrivals();
        let rows = &self.posterior.rows;
        let numbers = rows
            .iter()
            .map(|row| self.numbers.get(&row.configuration).copied())
            .collect_vec();
        let residuals = izip!(&numbers, rows)
            .map(|(number, row)| Some(scores[(*number)?]? - self.model.prior_mean(&row.point)));
        let whitened = self.posterior.whiten_known(&residuals.collect_vec());
        (numbers, whitened)
    }

    /// The losses that the model believes of the results it holds, in view of their neighbours'.
    pub fn smoothed(&mut self) -> Vec<(Configuration, f64)> {
        let scores = self.scores();
        if self.next_fit == 0 {
            return Vec::new();
        }
        let (numbers, whitened) = self.whiten(&scores);
        let visits = self.history.visits();
        let known =
            izip!(&scores, visits).filter_map(|(score, visit)| Some(((*score)?, visit.loss)));
        let scale = known
            .filter(|(_, loss)| loss.is_finite())
            .sorted_by(|one, other| one.0.total_cmp(&other.0))
            .collect_vec();
        let smooth = |(number, noise): (Option<usize>, f64)| {
            let (visit, score) = (&visits[number?], scores[number?]? - noise);
            let place = scale
                .partition_point(|(known, _)| *known < score)
                .min(scale.len().checked_sub(1)?);
            Some((visit.configuration.clone(), scale[place].1))
        };
        izip!(numbers, self.posterior.noise_in(&whitened))
            .filter_map(smooth)
            .collect()
    }

    /// A pending configuration is believed to turn out as predicted.
    fn standard(&mut self, scores: &[Option<f64>]) -> Standard {
        let (numbers, whitened) = self.whiten(scores);
        let rows = &self.posterior.rows;
        let pending = izip!(&numbers, rows).filter(|(number, _)| number.is_none());
        let believed =
            pending.map(|(_, row)| row.value(&whitened) + self.model.prior_mean(&row.point));
        let best = believed
            .chain(scores.iter().flatten().copied())
            .reduce(f64::min)
            .unwrap_or(0.0);

        let evidence = Evidence {
            scores: single(&whitened),
            slopes: self.model.slopes(),
        };
        Standard { evidence, best }
    }

    fn judge(
        &mut self,
        block: usize,
        standard: &Standard,
        mut take: impl FnMut(f64, &Configuration),
    ) {
        let boldness = if self.has_many_parameters {
            many::BOLDNESS
        } else {
            1.0
        };
        for each in self
            .pool
            .predict(block, &self.posterior, &standard.evidence)
        {
            let Prediction {
                mean, deviation, ..
            } = each.prediction;
            let merit =
                (self.acquisition)(Prediction::new(mean, boldness * deviation), standard.best);
            take(merit, each.configuration);
        }
    }

    /// The best candidate from a block on, within a gap if one is given, after climbing from it to better neighbours.
    fn choose(
        &mut self,
        standard: &Standard,
        gap: Option<&Gap<'_>>,
        mut first_unjudged: usize,
        climbs: usize,
        context: &mut Context,
    ) -> Option<Configuration> {
        let mut leader: Option<Judged> = None;
        for climb in 0..=climbs {
            let mut has_moved = false;
            for block in first_unjudged..self.pool.blocks() {
                self.judge(block, standard, |merit, configuration| {
                    let is_better = leader.as_ref().is_none_or(|leader| merit > leader.merit);
                    if is_better && gap.is_none_or(|gap| gap.contains(configuration)) {
                        leader = Some(Judged {
                            configuration: configuration.clone(),
                            merit,
                        });
                        has_moved = true;
                    }
                });
            }
            if !has_moved || climb == climbs {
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

    /// On every other turn of a stalled search, a gap that it must try.
    fn due_gap<'a>(&mut self, axes: &'a Axes, context: &mut Context) -> Option<Gap<'a>> {
        let is_stalled = self.patience > 0 && self.history.since_best() >= self.patience;
        self.has_filled_gap = is_stalled && !self.has_filled_gap;
        if !self.has_filled_gap {
            return None;
        }
        let candidates = self.pool.candidates().collect_vec();
        let rows = self.posterior.rows.iter();
        let visited = rows.map(|row| &row.configuration).collect_vec();
        Gap::find(axes, &candidates, &visited, context.generator())
    }

    fn propose(&mut self, context: &mut Context) -> Option<Configuration> {
        if let Some(start) = self.start.take().filter(|start| context.is_new(start)) {
            return Some(start);
        }
        if let Some(rival) = &mut self.rival
            && rival.takes_turn()
        {
            let proposed = rival.search.propose(context)?;
            rival.proposed.insert(proposed.clone());
            return Some(proposed);
        }
        if context.evaluations() < self.starts {
            return context.sample_new();
        }
        if let Some(refined) = self.refinement.propose(&self.axes, &self.history, context) {
            return Some(refined);
        }
        let visits = self.history.visits();
        if self.sifts_failures && visits.len() >= self.next_fit {
            self.ignores_failures = are_scattered(&self.axes, visits);
        }
        let scores = self.scores();
        self.model.is_probing = scores.is_empty() && context.pending().len() % 2 == 1;
        if scores.len() >= self.next_fit {
            if self.next_fit == 0 {
                self.posterior.kernel = self.model.fit(std::iter::empty());
            }
            self.refit(&scores, context);
        }
        let standard = self.standard(&scores);

        if self.has_many_parameters {
            let offspring = many::offspring(&self.axes, &self.history, context);
            let first = self.offer(offspring, context);
            // A climb undoes the changes that the model knows nothing of, and so would never learn of them.
            if let Some(first) = first
                && context.evaluations().is_multiple_of(2)
            {
                return self.choose(&standard, None, first, 0, context);
            }
        }
        let axes = self.axes.clone();
        let gap = self.due_gap(&axes, context);
        let climbs = if self.saves_time() { 1 } else { CLIMBS };
        self.choose(&standard, gap.as_ref(), 0, climbs, context)
            .or_else(|| context.sample_new())
    }

    fn note(&mut self, configuration: &Configuration) {
        if let Some(rival) = &mut self.rival {
            rival.search.note(configuration);
        }
        self.pool.withdraw(configuration);
        self.arrivals.push(configuration.clone());
    }
}

impl Strategy for BayesianOptimiser {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        let Some(proposed) = self.propose(context) else {
            return Ok(Proposal::Done);
        };
        self.note(&proposed);
        Ok(proposed.into())
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        if let Some(rival) = &mut self.rival {
            rival.search.tell(observation)?;
            if observation.is_first_result() {
                let is_gain = observation
                    .loss
                    .is_some_and(|loss| self.history.best().is_none_or(|best| loss < best.loss));
                rival.count(&observation.configuration, is_gain);
            }
        }
        if !observation.is_first_result() {
            self.history.record(observation);
            return Ok(());
        }
        self.note(&observation.configuration);
        self.numbers
            .entry(observation.configuration.clone())
            .or_insert(self.history.visits().len());
        self.refinement.tell(&self.axes, &self.history, observation);
        self.history.record(observation);
        Ok(())
    }
}
