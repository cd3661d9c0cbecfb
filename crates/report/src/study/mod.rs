//! The selected problems and strategies of a result folder, ranked.

mod baseline;
mod problem;
mod scale;
mod trace;

use itertools::Itertools;
use tunelab_records::journal::{Results, StrategyPlan};

use crate::Selection;
use crate::figure::Style;
use crate::statistics::{Friedman, Mean, holm};
pub(crate) use problem::{Duel, StrategyRuns, StudiedProblem};
pub(crate) use scale::Scale;
pub(crate) use trace::{ProgressAxis, Trace};

const MOST_DRAWN: usize = 16;
const MOST_TOGETHER: usize = 6;

/// One strategy of a study.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entrant<'a> {
    pub(crate) plan: &'a StrategyPlan,
    /// Its place in the experiment, which gives it the same look in every figure.
    number: usize,
}

/// What a report is computed from.
#[derive(Debug)]
pub(crate) struct Study<'a> {
    pub(crate) results: &'a Results,
    /// Best first; those without runs come last.
    pub(crate) strategies: Vec<Entrant<'a>>,
    pub(crate) problems: Vec<StudiedProblem<'a>>,
    /// How many of the strategies have runs.
    pub(crate) started: usize,
}

impl<'a> Study<'a> {
    pub(crate) fn new(results: &'a Results, selection: &Selection) -> Self {
        let plan = results.plan();
        let mut strategies = Vec::new();
        for (number, plan) in plan.strategies.iter().enumerate() {
            if selection.has_strategy(plan) {
                strategies.push(Entrant { plan, number });
            }
        }
        let planned_repeats = plan
            .runs()
            .map(|(problem, strategy, repeat)| ((problem, strategy), repeat))
            .into_group_map();
        let mut problems = Vec::new();
        for (number, problem) in results.problems().enumerate() {
            if !selection.has_problem(&problem.plan) {
                continue;
            }
            let mut problem = StudiedProblem::new(results, problem);
            for entrant in &strategies {
                let planned = planned_repeats
                    .get(&(number, entrant.number))
                    .map_or(&[][..], Vec::as_slice);
                problem.enter(&entrant.plan.label, plan.repeats, planned);
            }
            problems.push(problem);
        }
        let mut study = Self {
            results,
            strategies,
            problems,
            started: 0,
        };
        study.started = (0..study.strategies.len())
            .filter(|&strategy| study.runs_of(strategy) > 0)
            .count();
        study.put_best_first();
        study
    }

    fn put_best_first(&mut self) {
        // An AUC is never negative, so strategies without one come last.
        let score = |strategy| match self.area(strategy) {
            Some(mean) => mean.value,
            None if self.runs_of(strategy) > 0 => -1.0,
            None => -2.0,
        };
        let scores = (0..self.strategies.len()).map(score).collect_vec();
        let order = (0..scores.len())
            .sorted_by(|&a, &b| scores[b].total_cmp(&scores[a]))
            .collect_vec();
        self.strategies = order.iter().map(|&index| self.strategies[index]).collect();
        for problem in &mut self.problems {
            problem.entries = order
                .iter()
                .map(|&index| std::mem::take(&mut problem.entries[index]))
                .collect();
        }
    }

    /// How many of the best strategies a figure has room for, where each adds a curve or a column.
    pub(crate) fn drawn(&self) -> usize {
        self.started.min(MOST_DRAWN)
    }

    /// Whether there are too many curves to follow in one frame.
    pub(crate) fn is_crowded(&self) -> bool {
        self.started > MOST_TOGETHER
    }

    /// A sentence for the caption of such a figure, if it leaves strategies out.
    pub(crate) fn undrawn(&self) -> String {
        if self.started > MOST_DRAWN {
            format!(" Only the best {MOST_DRAWN} strategies are drawn.")
        } else {
            String::new()
        }
    }

    pub(crate) fn label(&self, strategy: usize) -> &'a str {
        &self.strategies[strategy].plan.label
    }

    pub(crate) fn style(&self, strategy: usize) -> Style {
        Style::numbered(self.strategies[strategy].number)
    }

    pub(crate) fn runs_of(&self, strategy: usize) -> usize {
        self.problems
            .iter()
            .map(|problem| problem.entries[strategy].runs.len())
            .sum()
    }

    /// Each entry that has runs, with its problem and its strategy's label.
    pub(crate) fn entries(
        &self,
    ) -> impl Iterator<Item = (&StudiedProblem<'a>, &'a str, &StrategyRuns<'a>)> {
        itertools::iproduct!(&self.problems, 0..self.started)
            .map(|(problem, strategy)| (problem, self.label(strategy), &problem.entries[strategy]))
            .filter(|(_, _, entry)| !entry.runs.is_empty())
    }

    /// The problems on which every started strategy has runs. Only they count across problems.
    pub(crate) fn common(&self) -> impl Iterator<Item = &StudiedProblem<'a>> + Clone {
        self.problems
            .iter()
            .filter(|problem| self.started > 0 && problem.started() == self.started)
    }

    /// A strategy's mean AUC over the common problems.
    pub(crate) fn area(&self, strategy: usize) -> Option<Mean> {
        self.pooled(strategy, |_, entry| entry.area())
    }

    /// A strategy's mean over the common problems.
    pub(crate) fn pooled(
        &self,
        strategy: usize,
        read: impl Fn(&StudiedProblem, &StrategyRuns) -> Option<Mean>,
    ) -> Option<Mean> {
        Mean::pooled(
            self.common()
                .filter_map(|problem| read(problem, &problem.entries[strategy])),
        )
    }

    /// The mean over the common problems of something that each of them must have.
    pub(crate) fn averaged(&self, read: impl Fn(&StudiedProblem) -> Option<f64>) -> Option<f64> {
        let values = self.common().map(read).collect::<Option<Vec<f64>>>()?;
        if values.is_empty() {
            return None;
        }
        Some(Mean::of(values.into_iter()).value)
    }

    /// The fewest runs that a started strategy has on a common problem.
    pub(crate) fn fewest_runs(&self) -> usize {
        let entries = self
            .common()
            .flat_map(|problem| &problem.entries[..self.started]);
        entries.map(|entry| entry.runs.len()).min().unwrap_or(0)
    }

    /// The p-value of the leader's AUC against each later strategy's.
    ///
    /// The data choose the leader, so the correction is for all pairs and not only for the leader's.
    pub(crate) fn lead(&self) -> Vec<f64> {
        let means = (0..self.started).filter_map(|strategy| self.area(strategy));
        let means = means.collect_vec();
        let p_values = means
            .iter()
            .tuple_combinations()
            .map(|(a, b)| a.p_value_against(*b))
            .collect_vec();
        holm(&p_values)
            .into_iter()
            .take(means.len().saturating_sub(1))
            .collect()
    }

    /// For each common problem, the mean AUC of each started strategy.
    pub(crate) fn areas(&self) -> Vec<Vec<f64>> {
        let areas = |problem: &StudiedProblem| {
            problem
                .entries
                .iter()
                .filter_map(StrategyRuns::area)
                .map(|mean| mean.value)
                .collect()
        };
        self.common().map(areas).collect()
    }

    pub(crate) fn friedman(&self) -> Option<Friedman> {
        Friedman::new(&self.areas())
    }

    /// What a quality is on all problems together.
    pub(crate) fn measure(&self) -> &'static str {
        if let Ok(shared) = self
            .problems
            .iter()
            .map(StudiedProblem::measure)
            .all_equal_value()
        {
            shared
        } else if self.problems.iter().any(StudiedProblem::is_scaled_by_range) {
            "fraction of the best or range"
        } else {
            "fraction of the best known"
        }
    }
}
