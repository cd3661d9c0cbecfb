//! What to know about runs that are scored at a smaller budget than they had.

use tunelab_records::journal::StrategyPlan;

use crate::study::Study;
use crate::words::listed;

/// The built-in strategies whose first revision never reads its budget. A test holds each to that.
const BLIND_TO_BUDGET: [&str; 12] = [
    "annealing",
    "evolution",
    "exhaustive",
    "forest",
    "genetic",
    "local",
    "nelder-mead",
    "nsga2",
    "pruning",
    "random",
    "swarm",
    "tpe",
];

fn may_know_budget(plan: &StrategyPlan) -> bool {
    plan.revision != 1 || !BLIND_TO_BUDGET.contains(&plan.name.as_str())
}

pub(super) fn caveats(study: &Study) -> Vec<String> {
    let mut plans = study.problems.iter().map(|problem| &problem.results.plan);
    let cut = plans.find_map(|plan| plan.shortened_from.and(plan.budget.evaluations));
    let Some(evaluations) = cut else {
        return Vec::new();
    };
    let mut caveats = vec![format!(
        "Scored on the first {evaluations} evaluations of longer runs, for which the strategies' own time is unknown."
    )];
    let names = |applies: fn(&StrategyPlan) -> bool| {
        let strategies =
            (0..study.started).filter(|&strategy| applies(study.strategies[strategy].plan));
        listed(strategies.map(|strategy| study.name(strategy)))
    };
    let knowing = names(may_know_budget);
    if !knowing.is_empty() {
        caveats.push(format!(
            "Knew of the larger budget, and may search otherwise when given {evaluations}: {knowing}."
        ));
    }
    let tuned = names(|plan| plan.search.is_some());
    if !tuned.is_empty() {
        caveats.push(format!(
            "Options were chosen for the larger budget: {tuned}."
        ));
    }
    caveats
}
