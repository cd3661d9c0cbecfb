//! What a journal's records add up to.

use indexmap::IndexMap;

use super::plan::{Plan, StrategyPlan};
use super::problem_results::ProblemResults;
use super::record::Record;
use super::run::Run;
use crate::demand::Demand;

const NO_SUCH_ROW: &str = "a run refers to a row that its recording lacks";

/// The content of a result folder.
#[derive(Clone, Debug, Default)]
pub struct Results {
    pub(super) plan: Plan,
    /// Problems and strategies stay known when a later plan leaves them out.
    pub(super) problems: IndexMap<String, ProblemResults>,
    strategies: IndexMap<String, StrategyPlan>,
}

impl Results {
    /// The experiment as it was last started.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The problems of the plan, in its order.
    pub fn problems(&self) -> impl Iterator<Item = &ProblemResults> {
        self.plan
            .problems
            .iter()
            .map(|problem| &self.problems[&problem.name])
    }

    /// The same, with each problem that has many sizes replaced by its parts. Each of these can have a winner.
    pub fn single_sizes(&self) -> impl Iterator<Item = &ProblemResults> {
        self.problems().flat_map(ProblemResults::single_sizes)
    }

    /// A problem of this or any earlier plan, or a part of one.
    pub fn problem(&self, name: &str) -> Option<&ProblemResults> {
        let mut parts = self.problems.values().flat_map(|whole| &whole.parts);
        self.problems
            .get(name)
            .or_else(|| parts.find(|part| part.plan.name == name))
    }

    /// The last strategy that had this label in any plan, if there are runs of it.
    pub fn strategy(&self, label: &str) -> Option<&StrategyPlan> {
        let has_runs =
            |problem: &ProblemResults| problem.runs.get(label).is_some_and(|runs| !runs.is_empty());
        if !self.problems.values().any(has_runs) {
            return None;
        }
        self.strategies.get(label)
    }

    /// The plan's runs on a problem that have begun, with strategy and repeat, in the plan's order.
    pub fn runs<'a>(
        &'a self,
        problem: &'a ProblemResults,
    ) -> impl Iterator<Item = (&'a StrategyPlan, usize, &'a Run)> {
        let wanted = itertools::iproduct!(&self.plan.strategies, 0..self.plan.repeats);
        wanted.filter_map(|(strategy, repeat)| {
            Some((strategy, repeat, problem.run(&strategy.label, repeat)?))
        })
    }

    /// How many of the runs that this folder is for have not ended.
    pub fn unfinished_runs(&self) -> usize {
        let mut unfinished = 0;
        for (problem, strategy, repeat) in self.plan.runs() {
            let name = &self.plan.problems[problem].name;
            let label = &self.plan.strategies[strategy].label;
            let run = self.problems[name].run(label, repeat);
            if run.is_none_or(|run| run.ending.is_none()) {
                unfinished += 1;
            }
        }
        unfinished
    }

    fn problem_mut(&mut self, name: &str) -> Result<&mut ProblemResults, String> {
        let found = if self.problems.contains_key(name) {
            self.problems.get_mut(name)
        } else {
            let mut parts = self
                .problems
                .values_mut()
                .flat_map(|whole| &mut whole.parts);
            parts.find(|part| part.plan.name == name)
        };
        found.ok_or_else(|| format!("problem `{name}` is in no plan"))
    }

    fn replan(&mut self, plan: Plan) {
        for problem in &plan.problems {
            let results = self.problems.entry(problem.name.clone()).or_default();
            results.replan(problem);
        }
        for strategy in &plan.strategies {
            self.strategies
                .insert(strategy.label.clone(), strategy.clone());
        }
        self.plan = plan;
    }

    /// Takes in one more record, or says why it does not fit those before it.
    pub(super) fn apply(&mut self, record: Record) -> Result<(), String> {
        match record {
            Record::Plan(plan) => self.replan(*plan),
            Record::Table(name, rows) => {
                let problem = self.problem_mut(&name)?;
                for row in &rows {
                    problem.check_width(&row.values)?;
                }
                problem.set_table(rows);
            }
            Record::Replayed(key, steps, ending) => {
                let problem = self.problem_mut(&key.problem)?;
                if steps.iter().any(|step| step.row() >= problem.rows.len()) {
                    return Err(NO_SUCH_ROW.to_owned());
                }
                problem.set_replayed(key, Run::replayed(steps, Vec::new(), ending));
            }
            Record::Simulated(key, replies, ending) => {
                let problem = self.problem_mut(&key.problem)?;
                let mut rows = replies
                    .iter()
                    .flat_map(|reply| reply.recommended.into_iter().chain([reply.row]));
                if rows.any(|row| row >= problem.rows.len()) {
                    return Err(NO_SUCH_ROW.to_owned());
                }
                replies
                    .iter()
                    .try_for_each(|reply| problem.check_size(reply.demand))?;
                problem.set_replayed(key, Run::simulated(replies, ending));
            }
            Record::Evaluated(key, row, elapsed_s) => {
                self.apply(Record::Answered(key, row, elapsed_s, Demand::default()))?;
            }
            Record::Answered(key, row, elapsed_s, demand) => {
                let problem = self.problem_mut(&key.problem)?;
                problem.check_width(&row.values)?;
                problem.check_size(demand)?;
                problem.add_answer(key, row, elapsed_s, demand);
            }
            Record::Recommended(key, values) => {
                let problem = self.problem_mut(&key.problem)?;
                values
                    .iter()
                    .try_for_each(|values| problem.check_width(values))?;
                problem.awaits_confirmation = true;
                if let Some(last) = problem.run_mut(key).answers.last_mut() {
                    last.recommended = values;
                }
            }
            Record::Retold(key) => {
                let run = self.problem_mut(&key.problem)?.run_mut(key);
                run.retold = run.answers.len();
            }
            Record::Ended(key, ending) => {
                let run = self.problem_mut(&key.problem)?.run_mut(key);
                run.ending = Some(ending);
            }
            Record::Finalists(name, finalists) => {
                let problem = self.problem_mut(&name)?;
                for finalist in &finalists {
                    problem.check_width(&finalist.values)?;
                }
                problem.finalists = finalists;
                problem.confirmed = Some(0);
                problem.awaits_confirmation = false;
            }
            Record::Confirmed(name, time) => {
                let problem = self.problem_mut(&name)?;
                problem.confirmed = Some(time);
                problem.awaits_confirmation = false;
            }
            Record::Baseline(name, baseline) => {
                let problem = self.problem_mut(&name)?;
                if !baseline.values.is_empty() {
                    problem.check_width(&baseline.values)?;
                }
                problem.adopt(baseline);
            }
            Record::Overruled(name, status, row) => {
                let problem = self.problem_mut(&name)?;
                problem.check_width(&row.values)?;
                problem.overrule(status, &row);
            }
            Record::Doubted(name, doubt) => {
                let doubts = &mut self.problem_mut(&name)?.doubts;
                if !doubts.contains(&doubt) {
                    doubts.push(doubt);
                }
            }
            Record::Discarded(label) => {
                for problem in self.problems.values_mut() {
                    problem.discard(&label);
                }
            }
        }
        Ok(())
    }
}
