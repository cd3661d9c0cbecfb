//! Measures a tuning's best configurations afresh, since the best of many noisy results flatters itself.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rand::seq::SliceRandom;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;
use tunelab_device::{DeviceError, Stop};
use tunelab_records::Status;
use tunelab_records::journal::{Finalist, Journal, ProblemResults, Record, Results, Row};
use tunelab_space::{Value, describe};
use tunelab_strategies::Generator;

use super::Event;
use crate::{Error, Problem, Request};

const CANDIDATES: usize = 5;
const ROUNDS: usize = 30;
/// After `FEWEST_ROUNDS`, the rounds end once they have taken this long or every interval is this narrow.
const PATIENCE: Duration = Duration::from_secs(5);
const NARROW: f64 = 0.005;
const FEWEST_ROUNDS: usize = 8;
/// The chance of telling any two equal finalists apart.
const SIGNIFICANCE: f64 = 0.05;

/// Ranks the best configurations in the journal. One that fails now is journalled as failed, and is out.
pub(super) fn crown(
    problem: &Problem,
    journal: &mut Journal,
    stop: &Stop,
    observe: &dyn Fn(Event<'_>),
) -> Result<(), Error> {
    let name = &problem.plan.name;
    let default = problem
        .plan
        .default
        .as_ref()
        .map(|default| default.values().cloned().collect_vec());
    let finalists = loop {
        let Some(known) = journal.results().problem(name) else {
            return Ok(());
        };
        let candidates = candidates(journal.results(), known);
        if candidates.is_empty() {
            break Vec::new();
        }
        let sound_default = default
            .iter()
            .filter(|default| known.caught_wrong(default).is_none());
        let entrants = candidates.iter().chain(sound_default).unique();
        let entrants = entrants
            .map(|values| entrant(values, Some(values) == default.as_ref()))
            .collect();
        let finalists = compete(problem, entrants, journal, stop, observe)?;
        // If the default alone is left, the next best have yet to be held against it.
        if finalists
            .iter()
            .any(|finalist| candidates.contains(&finalist.values))
        {
            break finalists;
        }
    };
    let ranked = rank(finalists, |value| problem.plan.objective.orient(value));
    Ok(journal.append(Record::Finalists(name.clone(), ranked))?)
}

/// Measures in rounds, each in a new order, so that drift favours none.
fn compete(
    problem: &Problem,
    mut finalists: Vec<Finalist>,
    journal: &mut Journal,
    stop: &Stop,
    observe: &dyn Fn(Event<'_>),
) -> Result<Vec<Finalist>, Error> {
    let started = Instant::now();
    let mut generator = Generator::new(journal.results().plan().seed);
    let is_narrow = |finalist: &Finalist| {
        margin(&finalist.rounds, SIGNIFICANCE) <= NARROW * finalist.rounds.iter().mean().abs()
    };
    for round in 0..ROUNDS {
        if round >= FEWEST_ROUNDS
            && (started.elapsed() > PATIENCE || finalists.iter().all(is_narrow))
        {
            break;
        }
        finalists.shuffle(&mut generator);
        for mut finalist in std::mem::take(&mut finalists) {
            if stop.is_requested() {
                return Err(DeviceError::Stopped.into());
            }
            let names = problem
                .plan
                .parameters
                .iter()
                .map(|parameter| parameter.name().to_owned());
            let values = names.zip(finalist.values.iter().cloned()).collect();
            let request = Request {
                will_repeat: true,
                ..Request::new(&values).ending_at(stop)
            };
            let measured = problem.evaluate(&request)?;
            if let Some(value) = problem.plan.objective.value(&measured) {
                finalist.rounds.push(value);
                finalists.push(finalist);
                continue;
            }
            let warning = format!(
                "finalist {} is out, with status {}: {}",
                describe(&values),
                measured.status,
                measured.log
            );
            let row = Row::new(finalist.values, measured);
            journal.append(Record::Overruled(
                problem.plan.name.clone(),
                Status::Ok,
                row,
            ))?;
            observe(Event::Warning(&warning));
        }
    }
    Ok(finalists)
}

fn candidates(results: &Results, problem: &ProblemResults) -> Vec<Vec<Value>> {
    let rows = results
        .runs(problem)
        .flat_map(|(_, _, run)| &run.steps)
        .map(|step| &problem.rows[step.row()]);
    let scored =
        rows.filter_map(|row| Some((problem.plan.objective.loss(&row.measurement)?, &row.values)));
    scored
        .sorted_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, values)| values.clone())
        .unique()
        .take(CANDIDATES)
        .collect()
}

fn entrant(values: &[Value], is_default: bool) -> Finalist {
    let mut finalist = Finalist::default();
    (finalist.values, finalist.is_default) = (values.to_vec(), is_default);
    finalist
}

/// Sorts by mean, and tests each against the winner, round by round.
///
/// The winner is picked after the fact, so the tests are corrected for all pairs (Bonferroni).
fn rank(mut finalists: Vec<Finalist>, loss: impl Fn(f64) -> f64) -> Vec<Finalist> {
    for finalist in &mut finalists {
        finalist.mean = finalist.rounds.iter().mean();
        let margin = margin(&finalist.rounds, SIGNIFICANCE);
        finalist.interval = (finalist.mean - margin, finalist.mean + margin);
    }
    finalists.sort_by(|a, b| loss(a.mean).total_cmp(&loss(b.mean)));
    let pairs = (finalists.len() * finalists.len().saturating_sub(1) / 2).max(1);
    let winner = finalists
        .first()
        .map(|winner| winner.rounds.clone())
        .unwrap_or_default();
    for finalist in &mut finalists {
        let differences = finalist
            .rounds
            .iter()
            .zip(&winner)
            .map(|(own, best)| own - best)
            .collect_vec();
        finalist.tied =
            differences.iter().mean().abs() <= margin(&differences, SIGNIFICANCE / pairs as f64);
    }
    finalists
}

/// Half the width of Student's interval for the mean.
fn margin(values: &[f64], significance: f64) -> f64 {
    let count = values.len() as f64;
    let quantile = StudentsT::new(0.0, 1.0, count - 1.0)
        .map_or(0.0, |t| t.inverse_cdf(1.0 - significance / 2.0));
    quantile * values.std_dev() / count.sqrt()
}
