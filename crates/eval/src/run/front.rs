//! Measures the front of a tuning afresh, since noise decides who is on it.

use itertools::Itertools;
use tunelab_device::Stop;
use tunelab_records::journal::{Estimate, Finalist, Journal, ProblemResults, Record, Results};
use tunelab_records::pareto;
use tunelab_space::Assignment;

use super::finalists::{interval, overrule_fallen};
use crate::contest::{Contest, Entrant};
use crate::error::Error;
use crate::problem::Problem;

const ROUNDS: usize = 5;
/// Those behind the front fill a smaller field up to this.
const FEWEST: usize = 10;

/// Journals the finalists' fresh results. One that fails now is journalled as failed, and another takes its place.
pub(super) fn confirm(problem: &Problem, journal: &mut Journal, stop: &Stop) -> Result<(), Error> {
    let name = &problem.plan.name;
    let mut measured: Vec<Finalist> = Vec::new();
    while let Some(known) = journal.results().problem(name) {
        let mut field = field(problem, journal.results(), known);
        field.retain(|values| !measured.iter().any(|done| values.values().eq(&done.values)));
        if field.is_empty() {
            break;
        }
        let mut contest = Contest::new(problem, field, journal.results().plan().seed, stop);
        for round in 0..ROUNDS {
            // A front can be large, so its builds are made side by side.
            let outcome = if round == 0 {
                contest.heats()
            } else {
                contest.round(|_| true)
            };
            overrule_fallen(&mut contest, problem, journal)?;
            outcome?;
        }
        let entrants = contest.entrants.into_iter();
        measured.extend(entrants.map(|entrant| finalist(entrant, problem)));
    }
    let loss = |finalist: &Finalist| problem.plan.objective.orient(finalist.mean);
    measured.sort_by(|one, other| loss(one).total_cmp(&loss(other)));
    Ok(journal.append(Record::Finalists(name.clone(), measured))?)
}

fn field(problem: &Problem, results: &Results, known: &ProblemResults) -> Vec<Assignment> {
    let objective = &problem.plan.objective;
    let rows = results.entries(known).into_iter();
    let counting = rows.filter_map(|row| Some((row.values, objective.losses(&row.measurement)?)));
    let (values, losses): (Vec<_>, Vec<_>) = counting.unzip();
    let mut layers = pareto::layers(&losses);
    let mut numbers = layers.next().unwrap_or_default();
    let room = FEWEST.saturating_sub(numbers.len());
    numbers.extend(layers.flatten().take(room));
    let chosen = numbers.into_iter().map(|number| values[number]).unique();
    chosen.map(|values| known.assignment(values)).collect()
}

fn finalist(entrant: Entrant, problem: &Problem) -> Finalist {
    let mut finalist = Finalist::default();
    (finalist.mean, finalist.interval) = interval(&entrant.rounds);
    let goals = problem.plan.objective.goals().iter();
    for rounds in goals.filter_map(|goal| entrant.results.get(goal.name())) {
        let (mean, bounds) = interval(rounds);
        finalist.goals.push(Estimate::new(mean, Some(bounds)));
    }
    for (name, rounds) in &entrant.results {
        finalist.results.set(name.as_str(), interval(rounds).0);
    }
    finalist.values = entrant.values.into_values().collect();
    finalist.rounds = entrant.rounds;
    finalist
}
