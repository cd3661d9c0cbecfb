//! Results as they stood after fewer evaluations than their budget.

use itertools::Itertools;

use super::problem_results::ProblemResults;
use super::record::End;
use super::results::Results;
use super::run::Run;

/// A budget that is no smaller than a problem's own.
#[derive(Debug, thiserror::Error)]
#[error(
    "the runs on `{problem}` had a budget of {budget} evaluations, so they cannot be scored at {wanted}"
)]
pub struct BeyondBudget {
    problem: String,
    budget: usize,
    wanted: usize,
}

/// Cuts every run off after so many evaluations, and makes that the budget. Limits on time stay.
pub fn shorten(results: &mut Results, evaluations: usize) -> Result<(), BeyondBudget> {
    for problem in &results.plan.problems {
        if let Some(budget) = problem.budget.evaluations
            && budget < evaluations
        {
            return Err(BeyondBudget {
                problem: problem.name.clone(),
                budget,
                wanted: evaluations,
            });
        }
    }
    for plan in &mut results.plan.problems {
        if plan.budget.evaluations == Some(evaluations) {
            continue;
        }
        plan.shortened_from = Some(plan.budget);
        plan.budget.evaluations = Some(evaluations);
        let problem = &mut results.problems[&plan.name];
        problem.plan = plan.clone();
        problem.forget_confirmation();
        let mut runs = std::mem::take(&mut problem.runs);
        for run in runs.values_mut().flat_map(|runs| runs.values_mut()) {
            cut_off(problem, run, evaluations);
        }
        problem.runs = runs;
    }
    Ok(())
}

fn cut_off(problem: &ProblemResults, run: &mut Run, evaluations: usize) {
    let trials = problem.trials(run);
    if trials
        .last()
        .is_some_and(|last| last.evaluations >= evaluations)
    {
        let kept = trials.partition_point(|trial| trial.evaluations <= evaluations);
        let results = trials[..kept]
            .iter()
            .filter_map(|trial| trial.row)
            .unique()
            .count();
        run.truncate(kept, results);
        run.ending.get_or_insert_default().end = End::Budget;
    }
    // These are known only for the whole run.
    if let Some(ending) = &mut run.ending {
        ending.strategy_s = 0.0;
        ending.waiting_s = 0.0;
    }
}
