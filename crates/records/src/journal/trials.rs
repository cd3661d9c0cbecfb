//! A run as the sequence of its requests, with what it would recommend after each.

use rustc_hash::{FxHashMap, FxHashSet};
use tunelab_space::Value;

use super::problem_results::ProblemResults;
use super::record::Reply;
use super::run::{Answer, Run};
use crate::demand::Demand;
use crate::measurement::{Cost, Measurement, Status};

/// One request of a run, and how the run stood after it.
#[derive(Clone, Copy, Debug)]
pub struct Trial<'a> {
    /// The value of each parameter.
    pub values: &'a [Value],
    /// What was asked.
    pub demand: Demand,
    /// Where the configuration's result stands in [`ProblemResults::rows`], if the request is scored.
    pub row: Option<usize>,
    /// In a replay, where it stands there whatever was asked.
    pub(super) recorded: Option<usize>,
    /// What was measured, or in a replay what is true. A replay keeps none of another size or of a compile alone.
    pub measurement: Option<&'a Measurement>,
    /// How it ended.
    pub status: Status,
    /// The objective that a replay showed, if that is not the measurement's.
    pub observed: Option<f64>,
    /// The timed launches that it took.
    pub launches: usize,
    /// The seconds that it took.
    pub cost: Cost,
    /// Whether timing stopped early.
    pub cut_short: bool,
    /// The run's seconds when it finished.
    pub elapsed_s: f64,
    /// The distinct configurations so far.
    pub evaluations: usize,
    /// The timed launches so far.
    pub launches_so_far: usize,
    /// The row of the strategy's recommendation, or without one, of the best mean so far. Noise can make it a mistake.
    pub choice: Option<usize>,
}

impl<'a> Trial<'a> {
    fn new(
        values: &'a [Value],
        measurement: &'a Measurement,
        row: Option<usize>,
        elapsed_s: f64,
    ) -> Self {
        Self {
            values,
            demand: Demand::default(),
            row,
            recorded: None,
            measurement: Some(measurement),
            status: measurement.status,
            observed: None,
            launches: measurement.launches(),
            cost: measurement.cost,
            cut_short: measurement.cut_short,
            elapsed_s,
            evaluations: 0,
            launches_so_far: 0,
            choice: None,
        }
    }
}

impl ProblemResults {
    /// Every request of a run, in the order in which they finished.
    pub fn trials<'a>(&'a self, run: &'a Run) -> Vec<Trial<'a>> {
        let mut trials: Vec<_> = if !self.plan.replayed {
            run.answers
                .iter()
                .map(|answer| self.of_answer(answer))
                .collect()
        } else if run.replies.is_empty() {
            let steps = run.steps.iter();
            steps
                .map(|step| Trial {
                    observed: step.observed(),
                    ..self.of_row(step.row(), step.elapsed_s())
                })
                .collect()
        } else {
            run.replies
                .iter()
                .map(|reply| self.of_reply(reply))
                .collect()
        };
        let mut means = Means::new(!run.is_plain());
        let mut distinct = FxHashSet::default();
        let (mut evaluations, mut launches) = (0, 0);
        for trial in &mut trials {
            evaluations += usize::from(!means.can_repeat || distinct.insert(trial.values));
            launches += trial.launches;
            (trial.evaluations, trial.launches_so_far) = (evaluations, launches);
            if let Some((row, loss)) = trial.row.zip(self.seen_loss(trial)) {
                means.add(row, loss, trial.launches.max(1) as f64);
            }
            trial.choice = trial
                .choice
                .or(means.best())
                .filter(|_| self.parts.is_empty());
        }
        trials
    }

    /// Those of a run's requests that finished within the problem's budget.
    pub fn paid_trials<'a>(&'a self, run: &'a Run) -> Vec<Trial<'a>> {
        let mut trials = self.trials(run);
        trials.truncate(self.count_paid(&trials));
        trials
    }

    /// How many of a run's first requests finished within the budget.
    pub fn count_paid(&self, trials: &[Trial<'_>]) -> usize {
        let budget = self.plan.budget;
        trials.partition_point(|trial| {
            budget.seconds.is_none_or(|limit| trial.elapsed_s <= limit)
                && budget
                    .evaluations
                    .is_none_or(|limit| trial.evaluations <= limit)
                && budget
                    .launches
                    .is_none_or(|limit| trial.launches_so_far <= limit)
        })
    }

    /// The objective's true value in a row, unless its configuration fails.
    pub fn value_at(&self, row: usize) -> Option<f64> {
        self.plan.objective.value(&self.rows[row].measurement)
    }

    fn seen_loss(&self, trial: &Trial<'_>) -> Option<f64> {
        let objective = &self.plan.objective;
        self.value_at(trial.row?)?;
        let seen = trial
            .observed
            .or_else(|| objective.value(trial.measurement?))?;
        Some(objective.orient(seen))
    }

    fn of_row(&self, row: usize, elapsed_s: f64) -> Trial<'_> {
        let stored = &self.rows[row];
        Trial {
            recorded: Some(row),
            ..Trial::new(&stored.values, &stored.measurement, Some(row), elapsed_s)
        }
    }

    fn of_reply(&self, reply: &Reply) -> Trial<'_> {
        let whole = self.of_row(reply.row, reply.elapsed_s);
        let is_scored = reply.demand.is_scored();
        Trial {
            demand: reply.demand,
            row: whole.row.filter(|_| is_scored),
            measurement: whole.measurement.filter(|_| is_scored),
            status: reply.status,
            observed: reply.observed,
            launches: reply.launches,
            cost: reply.cost,
            cut_short: reply.cut_short,
            choice: reply.recommended,
            ..whole
        }
    }

    fn of_answer<'a>(&'a self, answer: &'a Answer) -> Trial<'a> {
        let measured = self.measured_in(answer);
        let whole = Trial::new(
            &measured.values,
            &measured.measurement,
            answer.row,
            answer.elapsed_s,
        );
        Trial {
            demand: answer.demand,
            launches: if answer.demand.compile_only {
                0
            } else {
                whole.launches
            },
            choice: answer
                .recommended
                .as_ref()
                .and_then(|values| self.most_launched(values)),
            ..whole
        }
    }
}

/// The mean loss of each row over its launches.
struct Means {
    can_repeat: bool,
    /// Where each row stands in `means`, if rows can repeat.
    places: FxHashMap<usize, usize>,
    means: Vec<Mean>,
    best: usize,
}

struct Mean {
    row: usize,
    loss: f64,
    launches: f64,
}

impl Means {
    fn new(can_repeat: bool) -> Self {
        Self {
            can_repeat,
            places: FxHashMap::default(),
            means: Vec::new(),
            best: 0,
        }
    }

    fn add(&mut self, row: usize, loss: f64, launches: f64) {
        let next = self.means.len();
        let place = if self.can_repeat {
            *self.places.entry(row).or_insert(next)
        } else {
            next
        };
        if place == next {
            self.means.push(Mean {
                row,
                loss,
                launches,
            });
        } else {
            let mean = &mut self.means[place];
            mean.launches += launches;
            mean.loss += (loss - mean.loss) * launches / mean.launches;
        }
        let loss_at = |place: &usize| self.means[*place].loss;
        if place == self.best {
            let places = 0..self.means.len();
            self.best = places
                .min_by(|one, other| loss_at(one).total_cmp(&loss_at(other)))
                .unwrap_or(0);
        } else if loss_at(&place) < loss_at(&self.best) {
            self.best = place;
        }
    }

    fn best(&self) -> Option<usize> {
        self.means.get(self.best).map(|mean| mean.row)
    }
}
