//! Measures a tuning's best configurations afresh, since the best of many noisy results flatters itself.

use std::cmp::Ordering;
use std::time::{Duration, Instant};

use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;
use tunelab_device::Stop;
use tunelab_records::journal::{Finalist, Journal, ProblemResults, Rank, Record, Results, Row};
use tunelab_records::{Objective, Status};
use tunelab_space::{Assignment, describe};

use super::referee;
use crate::contest::{Contest, Entrant};
use crate::error::Error;
use crate::problem::Problem;

const CANDIDATES: usize = 5;
/// At one of many sizes, whose winner has only a part in the whole.
const CANDIDATES_AMONG_PEERS: usize = 3;
const ROUNDS: usize = 30;
/// After `FEWEST_ROUNDS`, the rounds end once they have taken this long or every interval is this narrow.
const PATIENCE: Duration = Duration::from_secs(5);
const NARROW: f64 = 0.005;
const FEWEST_ROUNDS: usize = 8;
/// A finalist sits the rest out after so many rounds, if its best is behind the leader's worst by this share.
const ROUNDS_TO_LOSE: usize = 3;
const FAR_BEHIND: f64 = 0.25;
/// The chance of telling any two equal finalists apart.
const SIGNIFICANCE: f64 = 0.05;

/// Ranks the best configurations in the journal. One that fails now is journalled as failed, and is out.
pub(super) fn crown(problem: &Problem, journal: &mut Journal, stop: &Stop) -> Result<(), Error> {
    let name = &problem.plan.name;
    let mut may_fall_back = true;
    let mut may_try_unmeasured = true;
    let survivors = loop {
        let Some(known) = journal.results().problem(name) else {
            return Ok(());
        };
        let most = if problem.has_referee {
            usize::MAX
        } else if problem.peers > 1 {
            CANDIDATES_AMONG_PEERS
        } else {
            CANDIDATES
        };
        let (mut candidates, mut times): (Vec<_>, Vec<_>) =
            ranked(journal.results(), known).take(most).unzip();
        // If all that ran were set aside, the search has not come across the baseline itself.
        let is_set_aside = |row: &Row| row.measurement.status == Status::Differs;
        if candidates.is_empty()
            && known.rows.iter().any(is_set_aside)
            && std::mem::take(&mut may_fall_back)
        {
            let baseline = known
                .baseline
                .iter()
                .filter(|baseline| !baseline.values.is_empty());
            candidates.extend(baseline.map(|baseline| known.assignment(&baseline.values)));
        }
        if candidates.is_empty() {
            break Vec::new();
        }
        // A strategy can recommend what it has not measured.
        for (_, _, run) in journal.results().runs(known) {
            let recommended = known
                .recommended_by(run)
                .map(|values| known.assignment(values));
            let is_untried = |values: &Assignment| {
                !known
                    .rows
                    .iter()
                    .any(|row| row.values.iter().eq(values.values()))
            };
            candidates.extend(recommended.filter(|values| {
                is_untried(values) && may_try_unmeasured && !candidates.contains(values)
            }));
        }
        may_try_unmeasured = false;
        let mut field = candidates.clone();
        if let Some(default) = &problem.plan.default
            && !field.contains(default)
            && !is_ruled_out(known, default)
        {
            field.push(default.clone());
        }
        let contest = Contest::new(problem, field, journal.results().plan().seed, stop);
        let survivors = if problem.has_referee {
            times.resize(contest.entrants.len(), f64::MAX);
            hold_with_referee(contest, &times, problem, journal)?
        } else {
            hold(contest, problem, journal)?
        };
        // If the default alone is left, the next best have yet to be held against it.
        if survivors
            .iter()
            .any(|survivor| candidates.contains(&survivor.values))
        {
            break survivors;
        }
    };
    let finalists = survivors
        .into_iter()
        .map(|survivor| finalist(survivor, problem))
        .collect();
    let ranked = rank(finalists, &problem.plan.objective);
    Ok(journal.append(Record::Finalists(name.clone(), ranked))?)
}

/// The configurations with their objective, the best first. The winner of the last confirmation leads.
fn ranked<'a>(
    results: &'a Results,
    problem: &'a ProblemResults,
) -> impl Iterator<Item = (Assignment, f64)> + 'a {
    let objective = &problem.plan.objective;
    let entries = results.entries(problem).into_iter();
    let mut ranked = entries
        .filter_map(|entry| {
            Some((
                Rank::of(objective, &entry.measurement)?,
                entry.values,
                objective.value(&entry.measurement)?,
            ))
        })
        .collect_vec();
    ranked.sort_by(|one, other| one.0.partial_cmp(&other.0).unwrap_or(Ordering::Equal));
    ranked
        .into_iter()
        .map(|(_, values, value)| (problem.assignment(values), value))
}

/// Whether a configuration is known to be wrong, or has been set aside.
fn is_ruled_out(problem: &ProblemResults, values: &Assignment) -> bool {
    let values = values.values().cloned().collect_vec();
    let outvoted = problem
        .baseline
        .iter()
        .flat_map(|baseline| &baseline.outvoted);
    let mut rows = problem.rows.iter().chain(outvoted);
    problem.caught_wrong(&values).is_some()
        || rows.any(|row| row.values == values && row.measurement.status == Status::Differs)
}

/// Holds rounds until there have been enough, and gives the entrants that never failed.
fn hold(
    mut contest: Contest<'_>,
    problem: &Problem,
    journal: &mut Journal,
) -> Result<Vec<Entrant>, Error> {
    let started = Instant::now();
    for _ in 0..ROUNDS {
        let contenders = contenders(&contest.entrants, &problem.plan.objective);
        let has_fewest = contenders
            .iter()
            .all(|entrant| entrant.rounds.len() >= FEWEST_ROUNDS);
        let is_enough = started.elapsed() > PATIENCE / (2 * problem.peers as u32 - 1)
            || contenders.iter().copied().all(is_narrow);
        if has_fewest && is_enough {
            break;
        }
        let numbers = contenders
            .iter()
            .map(|entrant| entrant.number)
            .collect_vec();
        let outcome = contest.round(|entrant| numbers.contains(&entrant.number));
        overrule_fallen(&mut contest, problem, journal)?;
        outcome?;
    }
    Ok(contest.entrants)
}

/// Gives the entrants that the referee has timed. `times` are the search's.
fn hold_with_referee(
    mut contest: Contest<'_>,
    times: &[f64],
    problem: &Problem,
    journal: &mut Journal,
) -> Result<Vec<Entrant>, Error> {
    while let Some(next) = referee::next_to_time(times, &contest.entrants) {
        let outcome = contest.round(|entrant| entrant.number == next);
        overrule_fallen(&mut contest, problem, journal)?;
        outcome?;
    }
    contest
        .entrants
        .retain(|entrant| !entrant.rounds.is_empty());
    Ok(contest.entrants)
}

/// All but those that have lost beyond doubt. If the leader fails later, those can come back.
fn contenders<'a>(entrants: &'a [Entrant], objective: &Objective) -> Vec<&'a Entrant> {
    let losses = |entrant: &Entrant| {
        entrant
            .rounds
            .iter()
            .map(|value| objective.orient(*value))
            .collect_vec()
    };
    let Some(leader) = entrants
        .iter()
        .min_by(|one, other| losses(one).mean().total_cmp(&losses(other).mean()))
    else {
        return Vec::new();
    };
    let worst_of_leader = Statistics::max(losses(leader));
    let has_lost = |entrant: &Entrant| {
        let is_far_behind =
            Statistics::min(losses(entrant)) - worst_of_leader > FAR_BEHIND * worst_of_leader.abs();
        entrant.rounds.len() >= ROUNDS_TO_LOSE
            && is_far_behind
            && !are_tied(&entrant.rounds, &leader.rounds, entrants.len())
    };
    entrants
        .iter()
        .filter(|entrant| !has_lost(entrant))
        .collect()
}

/// Journals the failures of a round, even of one that was stopped.
pub(super) fn overrule_fallen(
    contest: &mut Contest<'_>,
    problem: &Problem,
    journal: &mut Journal,
) -> Result<(), Error> {
    problem.note_baseline(journal)?;
    let mut fallen = contest
        .entrants
        .extract_if(.., |entrant| entrant.failure.is_some());
    fallen.try_for_each(|entrant| overrule(entrant, problem, journal))
}

fn overrule(fallen: Entrant, problem: &Problem, journal: &mut Journal) -> Result<(), Error> {
    let Some(failure) = fallen.failure else {
        return Ok(());
    };
    let variant = describe(&fallen.values);
    let cause = match problem.plan.objective.unmet(&failure) {
        Some(unmet) if failure.status == Status::Ok => {
            format!("since it no longer meets `{unmet}`")
        }
        _ => format!("with status {}: {}", failure.status, failure.log),
    };
    problem
        .warnings
        .give(format!("finalist {variant} is out, {cause}"));
    let row = Row::new(fallen.values.into_values(), failure);
    Ok(journal.append(Record::Overruled(
        problem.plan.name.clone(),
        Status::Ok,
        row,
    ))?)
}

fn is_narrow(entrant: &Entrant) -> bool {
    margin(&entrant.rounds, SIGNIFICANCE) <= NARROW * entrant.rounds.iter().mean().abs()
}

fn finalist(entrant: Entrant, problem: &Problem) -> Finalist {
    let mut finalist = Finalist {
        is_default: problem.plan.default.as_ref() == Some(&entrant.values),
        values: entrant.values.into_values().collect(),
        ..Default::default()
    };
    (finalist.mean, finalist.interval) = interval(&entrant.rounds);
    finalist.rounds = entrant.rounds;
    for (name, rounds) in entrant.results {
        finalist.results.set(name, rounds.mean());
    }
    finalist
}

/// The mean of some rounds, and its 95% interval.
pub(super) fn interval(rounds: &[f64]) -> (f64, (f64, f64)) {
    let mean = rounds.mean();
    let margin = margin(rounds, SIGNIFICANCE);
    (mean, (mean - margin, mean + margin))
}

/// Sorts by mean, and tests each against the winner, round by round.
fn rank(mut finalists: Vec<Finalist>, objective: &Objective) -> Vec<Finalist> {
    finalists.sort_by(|one, other| {
        objective
            .orient(one.mean)
            .total_cmp(&objective.orient(other.mean))
    });
    let Some(winner) = finalists.first().cloned() else {
        return finalists;
    };
    let count = finalists.len();
    for finalist in &mut finalists {
        finalist.tied = are_tied(&finalist.rounds, &winner.rounds, count);
    }
    finalists
}

/// The winner is picked after the fact, so the test is corrected for all pairs of the `field` (Bonferroni).
fn are_tied(one: &[f64], other: &[f64], field: usize) -> bool {
    let pairs = (field * (field - 1) / 2).max(1);
    let differences = one
        .iter()
        .zip(other)
        .map(|(one, other)| one - other)
        .collect_vec();
    let margin = margin(&differences, SIGNIFICANCE / pairs as f64);
    differences.iter().mean().abs() <= margin
}

/// Half the width of Student's interval for the mean, or 0 for a single value.
fn margin(values: &[f64], significance: f64) -> f64 {
    let count = values.len() as f64;
    StudentsT::new(0.0, 1.0, count - 1.0).map_or(0.0, |distribution| {
        distribution.inverse_cdf(1.0 - significance / 2.0) * values.std_dev() / count.sqrt()
    })
}
