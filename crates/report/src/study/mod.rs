//! The selected problems and strategies of a result folder, ranked.

mod baseline;
mod contrast;
mod problem;

pub use baseline::random_search_auc;
pub(crate) use contrast::{Difference, Term};
use itertools::Itertools;
pub(crate) use problem::{Duel, StrategyRuns, StudiedProblem};
use tunelab_records::evaluations::has_requests;
use tunelab_records::journal::{ProblemPlan, Results, StrategyPlan};
pub(crate) use tunelab_records::score::{ProgressAxis, Trace};

use crate::Selection;
use crate::figure::{FigureSize, Style};
use crate::name::Name;
use crate::statistics::{Friedman, Mean, holm};

const MOST_DRAWN: usize = 16;
const MOST_TOGETHER: usize = 6;

/// One strategy of a study.
#[derive(Clone, Debug)]
pub(crate) struct Entrant<'a> {
    pub(crate) plan: &'a StrategyPlan,
    name: Name,
    /// Its place in the experiment.
    pub(crate) number: usize,
    look: usize,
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
    /// Whether any run has made requests, or had its launches counted.
    pub(crate) counts_launches: bool,
    /// The label of the strategy under study.
    focus: &'a str,
    /// Hypervolumes are pooled only if no problem has a single objective.
    pools_fronts: bool,
    /// The problems with several objectives as a study of their own, if this one leaves them out of its means.
    pub(crate) fronts_apart: Option<Box<Self>>,
}

impl<'a> Study<'a> {
    pub(crate) fn new(results: &'a Results, selection: &Selection) -> Self {
        let mut study = Self::of_problems(results, selection, |_| true);
        let are_apart = !study.pools_fronts && study.problems.iter().any(StudiedProblem::has_front);
        study.fronts_apart = are_apart.then(|| {
            Self::of_problems(results, selection, |plan| plan.objective.has_front()).into()
        });
        study
    }

    fn of_problems(
        results: &'a Results,
        selection: &Selection,
        is_wanted: fn(&ProblemPlan) -> bool,
    ) -> Self {
        let plan = results.plan();
        let labels = selection.labels_in(plan);
        let (numbers, plans): (Vec<_>, Vec<_>) = (plan.strategies.iter().enumerate())
            .filter(|(_, strategy)| labels.contains(&*strategy.label))
            .unzip();
        let looks = Style::numbers_of(plan.strategies.iter().map(|strategy| &*strategy.label));
        let strategies = itertools::izip!(Name::of_all(&plans), plans, numbers)
            .map(|(name, plan, number)| Entrant {
                plan,
                name,
                number,
                look: looks[&*plan.label],
            })
            .collect_vec();
        let names = selection.problems_in(plan);
        let planned_repeats = plan
            .runs()
            .map(|(problem, strategy, repeat)| ((problem, strategy), repeat))
            .into_group_map();
        let mut problems = Vec::new();
        for (number, problem) in results.problems().enumerate() {
            if !names.contains(&*problem.plan.name) || !is_wanted(&problem.plan) {
                continue;
            }
            let mut problem = StudiedProblem::new(results, problem);
            for entrant in &strategies {
                let planned = planned_repeats
                    .get(&(number, entrant.number))
                    .map_or(&[][..], Vec::as_slice);
                problem.enter(entrant.plan, plan.repeats, planned);
            }
            problems.push(problem);
        }
        let mut study = Self {
            pools_fronts: problems.iter().all(StudiedProblem::has_front),
            fronts_apart: None,
            results,
            strategies,
            problems,
            started: 0,
            counts_launches: has_requests(results),
            focus: selection.focus_in(plan),
        };
        study.started = (0..study.strategies.len())
            .filter(|&strategy| study.runs_of(strategy) > 0)
            .count();
        study.put_best_first();
        study
    }

    /// What progress is drawn over.
    pub(crate) fn axes(&self) -> impl Iterator<Item = ProgressAxis> + use<> {
        let counts_launches = self.counts_launches;
        ProgressAxis::ALL
            .into_iter()
            .filter(move |&axis| counts_launches || axis != ProgressAxis::Launches)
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
        self.strategies = order
            .iter()
            .map(|&index| self.strategies[index].clone())
            .collect();
        for problem in &mut self.problems {
            problem.entries = order
                .iter()
                .map(|&index| std::mem::take(&mut problem.entries[index]))
                .collect();
        }
    }

    /// The strategy under study, if it is selected and has runs.
    pub(crate) fn focus(&self) -> Option<usize> {
        self.find(self.focus)
    }

    /// The strategy with this label, if it is selected and has runs.
    pub(crate) fn find(&self, label: &str) -> Option<usize> {
        (0..self.started).find(|&strategy| self.name(strategy).label == label)
    }

    /// The started strategies as figures list them: those that the author has put first, and then by rank.
    pub(crate) fn in_order(&self) -> Vec<usize> {
        let order = &self.results.plan().figures.order;
        let first = order.iter().filter_map(|label| self.find(label));
        first.chain(0..self.started).unique().collect()
    }

    pub(crate) fn others_than(&self, strategy: usize) -> Vec<usize> {
        let mut others = self.in_order();
        others.retain(|&other| other != strategy);
        others
    }

    /// The strategies that a figure has room for, where each adds a curve or a column: the focus and the best.
    pub(crate) fn drawn(&self) -> Vec<usize> {
        let wanted = self.focus().into_iter().chain(0..self.started);
        let wanted = wanted.unique().take(MOST_DRAWN).collect_vec();
        let mut drawn = self.in_order();
        drawn.retain(|strategy| wanted.contains(strategy));
        drawn
    }

    pub(crate) fn size(&self) -> FigureSize {
        FigureSize::from(&self.results.plan().figures)
    }

    /// Whether there are too many curves to follow in one frame.
    pub(crate) fn is_crowded(&self) -> bool {
        self.started > MOST_TOGETHER
    }

    /// A sentence for the caption of such a figure, if it leaves strategies out.
    pub(crate) fn undrawn(&self) -> String {
        match self.focus() {
            _ if self.started <= MOST_DRAWN => String::new(),
            Some(focus @ MOST_DRAWN..) => {
                format!(
                    " Only {} and the best {} are drawn.",
                    self.name(focus),
                    MOST_DRAWN - 1
                )
            }
            _ => format!(" Only the best {MOST_DRAWN} strategies are drawn."),
        }
    }

    pub(crate) fn name(&self, strategy: usize) -> &Name {
        &self.strategies[strategy].name
    }

    /// What figures call a strategy.
    pub(crate) fn short(&self, strategy: usize) -> &str {
        &self.name(strategy).short
    }

    pub(crate) fn style(&self, strategy: usize) -> Style {
        let entrant = &self.strategies[strategy];
        let mut style = Style::numbered(entrant.look);
        if let Some(colour) = self.results.plan().figures.colours.get(&entrant.plan.label) {
            style = style.coloured(colour);
        }
        if entrant.plan.label == self.focus {
            style = style.emphasised();
        }
        style
    }

    pub(crate) fn runs_of(&self, strategy: usize) -> usize {
        self.problems
            .iter()
            .map(|problem| problem.entries[strategy].runs.len())
            .sum()
    }

    /// Those of its runs that are not ranked apart.
    pub(crate) fn ranked_runs_of(&self, strategy: usize) -> usize {
        self.alike()
            .map(|problem| problem.entries[strategy].runs.len())
            .sum()
    }

    /// Each entry that has runs, with its problem and its strategy's name.
    pub(crate) fn entries(
        &self,
    ) -> impl Iterator<Item = (&StudiedProblem<'a>, &Name, &StrategyRuns<'a>)> {
        itertools::iproduct!(&self.problems, 0..self.started)
            .map(|(problem, strategy)| (problem, self.name(strategy), &problem.entries[strategy]))
            .filter(|(_, _, entry)| !entry.runs.is_empty())
    }

    /// The problems whose scores measure the same.
    pub(crate) fn alike(&self) -> impl Iterator<Item = &StudiedProblem<'a>> + Clone {
        self.problems
            .iter()
            .filter(|problem| problem.has_front() == self.pools_fronts)
    }

    /// Those of them on which every started strategy has runs. Only they count across problems.
    pub(crate) fn common(&self) -> impl Iterator<Item = &StudiedProblem<'a>> + Clone {
        self.alike()
            .filter(|problem| self.started > 0 && problem.started() == self.started)
    }

    /// The common problems, by family.
    pub(crate) fn families(&self) -> Vec<Vec<&StudiedProblem<'a>>> {
        let sorted = self
            .common()
            .sorted_by_key(|problem| problem.results.plan.family());
        let families = sorted.chunk_by(|problem| problem.results.plan.family());
        families
            .into_iter()
            .map(|(_, members)| members.collect())
            .collect()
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
        let pairs = (0..self.started).tuple_combinations();
        let p_values = pairs
            .filter_map(|(first, second)| self.contrast(&[(first, 1.0), (second, -1.0)]))
            .map(Mean::p_value)
            .collect_vec();
        let mut adjusted = holm(&p_values);
        adjusted.truncate(self.started.saturating_sub(1));
        adjusted
    }

    /// A weighted sum of strategies' mean AUCs over the common problems.
    pub(crate) fn contrast(&self, terms: &[Term]) -> Option<Mean> {
        Mean::pooled(
            self.common()
                .filter_map(|problem| contrast::contrast(problem, terms)),
        )
    }

    /// By how much the first strategy is above the second over the common problems.
    pub(crate) fn difference(&self, first: usize, second: usize) -> Option<Difference> {
        let parts = self
            .common()
            .filter_map(|problem| Difference::on(problem, first, second));
        Difference::pooled(&parts.collect_vec())
    }

    /// Whether any two strategies share their seeds.
    pub(crate) fn has_pairs(&self) -> bool {
        let started = self.strategies[..self.started].iter();
        !started.map(|entrant| entrant.plan.seed_key()).all_unique()
    }

    /// For each family, the mean AUC of each started strategy.
    pub(crate) fn areas(&self) -> Vec<Vec<f64>> {
        let area = |family: &[&StudiedProblem], strategy: usize| {
            let areas = family
                .iter()
                .filter_map(|problem| problem.entries[strategy].area());
            areas.map(|mean| mean.value).sum::<f64>() / family.len() as f64
        };
        self.families()
            .iter()
            .map(|family| {
                (0..self.started)
                    .map(|strategy| area(family, strategy))
                    .collect()
            })
            .collect()
    }

    pub(crate) fn friedman(&self) -> Option<Friedman> {
        Friedman::new(&self.areas())
    }

    /// What a quality is on all problems together.
    pub(crate) fn measure(&self) -> &'static str {
        if let Ok(shared) = self.alike().map(StudiedProblem::measure).all_equal_value() {
            shared
        } else if self.alike().any(StudiedProblem::is_scaled_by_range) {
            "fraction of the best or range"
        } else {
            "fraction of the best known"
        }
    }
}
