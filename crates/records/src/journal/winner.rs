//! The one rule by which results have a winner, whoever asks for it.

use std::borrow::Cow;
use std::cmp::{Ordering, Reverse};
use std::collections::HashSet;
use std::time::SystemTime;

use indexmap::IndexMap;
use itertools::{Itertools, izip};
use tunelab_space::{Assignment, Value};

use super::problem_results::ProblemResults;
use super::record::{Finalist, Row};
use super::results::Results;
use super::run::Run;
use crate::measurement::{Measurement, Status};
use crate::objective::Objective;
use crate::pareto;

/// What is said of a winner that was not confirmed.
pub const UNCONFIRMED: &str =
    "unconfirmed: it was not measured afresh, so it may owe its place to noise";

/// A configuration with the result that counts for it.
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    /// The value of each parameter.
    pub values: &'a [Value],
    /// The means of its fresh rounds if it was a finalist, and else its first success.
    pub measurement: Cow<'a, Measurement>,
}

/// How a result stands among others. The least wins.
///
/// A confirmed result outranks any other, and a newer confirmation an older one. Next come those that
/// strategies recommend. Then the objective decides.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Rank(Reverse<(Option<u64>, bool)>, f64);

impl Rank {
    /// `None` for a result that cannot win.
    pub fn of(objective: &Objective, measurement: &Measurement) -> Option<Self> {
        let loss = objective.loss(measurement)?;
        let is_recommended = measurement.recommended && measurement.confirmed.is_none();
        Some(Self(Reverse((measurement.confirmed, is_recommended)), loss))
    }

    /// Orders two results. Equal ones go by their values, in the order of the parameters' names, since files
    /// keep neither the order of rows nor that of columns.
    pub fn compare(
        self,
        other: Self,
        configurations: impl FnOnce() -> [Assignment; 2],
    ) -> Ordering {
        let by_values = || {
            let [own, others] = configurations().map(|values| values.into_iter().sorted());
            own.cmp(others)
        };
        let by_result = self.partial_cmp(&other).unwrap_or(Ordering::Equal);
        by_result.then_with(by_values)
    }
}

/// What a confirmation that is made now is dated with.
pub fn confirmation_time() -> u64 {
    let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    elapsed.as_millis() as u64
}

impl Results {
    /// The rows that a problem's runs have evaluated, each once.
    pub fn evaluated<'a>(&'a self, problem: &'a ProblemResults) -> impl Iterator<Item = &'a Row> {
        let steps = self.runs(problem).flat_map(|(_, _, run)| &run.steps);
        let rows = steps.map(|step| step.row()).unique();
        rows.map(|row| &problem.rows[row])
    }

    /// Each configuration that a problem's runs have evaluated, with the result that counts for it.
    pub fn entries<'a>(&'a self, problem: &'a ProblemResults) -> Vec<Entry<'a>> {
        let mut counting = IndexMap::<&[Value], Cow<'_, Measurement>>::new();
        for Row {
            values,
            measurement,
        } in self.evaluated(problem)
        {
            let known = counting.entry(values).or_insert(Cow::Borrowed(measurement));
            if known.status != Status::Ok && measurement.status == Status::Ok {
                *known = Cow::Borrowed(measurement);
            }
        }
        for row in self.choices(problem) {
            let Row {
                values,
                measurement,
            } = &problem.rows[row];
            let recommended = Measurement {
                recommended: true,
                ..measurement.clone()
            };
            counting.insert(values, Cow::Owned(recommended));
        }
        let confirmed: HashSet<_> = problem.leading_finalists().collect();
        for finalist in &problem.finalists {
            let measurement = counting.entry(&finalist.values).or_default().to_mut();
            refresh(measurement, finalist, &problem.plan.objective);
            if confirmed.contains(&finalist.values[..]) {
                measurement.confirmed = problem.confirmed;
            }
        }
        let mut entries = Vec::new();
        for (values, mut measurement) in counting {
            if problem.plan.deterministic && measurement.status == Status::Ok {
                measurement.to_mut().confirmed = problem.confirmed;
            }
            entries.push(Entry {
                values,
                measurement,
            });
        }
        entries
    }

    /// The row that each run ends with, if any strategy has recommended one or noise has hidden the truth from it.
    fn choices(&self, problem: &ProblemResults) -> Vec<usize> {
        let runs = || self.runs(problem).map(|(_, _, run)| run);
        let has_chosen = problem.plan.has_noise() || runs().any(Run::recommends);
        if problem.plan.objective.has_front() || !has_chosen {
            return Vec::new();
        }
        runs()
            .filter_map(|run| problem.trials(run).last()?.choice)
            .collect()
    }

    /// A problem's winner. With several goals it is only the best in the first: see [`front`](Self::front).
    ///
    /// A problem with many sizes has none, but each of its parts has.
    pub fn best<'a>(&'a self, problem: &'a ProblemResults) -> Option<Entry<'a>> {
        if problem.plan.has_many_sizes() {
            return None;
        }
        let ranked = |entry: Entry<'a>| {
            Some((
                Rank::of(&problem.plan.objective, &entry.measurement)?,
                entry,
            ))
        };
        let entries = self.entries(problem).into_iter().filter_map(ranked);
        let (_, best) = entries.min_by(|(rank, one), (other_rank, other)| {
            rank.compare(*other_rank, || {
                [one, other].map(|entry| problem.assignment(entry.values))
            })
        })?;
        Some(best)
    }

    /// The values and the objective of the [`best`](Self::best) configuration.
    pub fn winner<'a>(&'a self, problem: &'a ProblemResults) -> Option<(&'a [Value], f64)> {
        let best = self.best(problem)?;
        Some((
            best.values,
            problem.plan.objective.value(&best.measurement)?,
        ))
    }

    /// Why a problem's winner may be luck, unless it is confirmed.
    pub fn caution(&self, problem: &ProblemResults) -> Option<&'static str> {
        let is_unconfirmed = self.best(problem)?.measurement.confirmed.is_none();
        (is_unconfirmed && !problem.plan.deterministic).then_some(UNCONFIRMED)
    }
}

impl ProblemResults {
    /// The finalist that won, or those on the front.
    fn leading_finalists(&self) -> impl Iterator<Item = &[Value]> {
        let objective = &self.plan.objective;
        let mut leaders = Vec::from_iter((!self.finalists.is_empty()).then_some(0));
        if objective.has_front() {
            let losses = |finalist: &Finalist| {
                let goals = izip!(objective.goals(), &finalist.goals);
                goals
                    .map(|(goal, estimate)| goal.orient(estimate.mean))
                    .collect_vec()
            };
            leaders = pareto::front(&self.finalists.iter().map(losses).collect_vec());
        }
        leaders
            .into_iter()
            .map(|place| &self.finalists[place].values[..])
    }
}

/// Puts the means of a finalist's rounds in the place of what the search measured.
fn refresh(measurement: &mut Measurement, finalist: &Finalist, objective: &Objective) {
    measurement.status = Status::Ok;
    measurement.log.clear();
    measurement.cut_short = false;
    for (name, mean) in finalist.results.iter() {
        measurement.set(name, mean);
    }
    for (goal, estimate) in izip!(objective.goals(), &finalist.goals) {
        measurement.set(goal.name(), estimate.mean);
    }
    measurement.set(objective.name(), finalist.mean);
    if objective.name() == "time" {
        measurement.samples.clone_from(&finalist.rounds);
    }
}
