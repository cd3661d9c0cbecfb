//! Runs candidates for a strategy's options on the training problems, in a result folder of their own.

use std::path::Path;

use statrs::statistics::Statistics;
use tunelab_problems::arm_suffix;
use tunelab_records::journal::{Arm, End, Journal, Plan, ProblemResults, Record, Results};
use tunelab_records::score::{Gauge, ProgressAxis, Trace};
use tunelab_strategies::OptionValues;
use tunelab_tuner::{Conflict, check_resumable};

use super::job::jobs;
use super::options::{Event, RunOptions};
use super::work::Work;
use crate::environment::Environment;
use crate::error::Error;
use crate::experiment::{Contender, Experiment, OptionTuning};

/// All candidates share their seeds, so that luck favours none.
const SEED_GROUP: &str = "training";

const NOTE: &str =
    "These are the runs that options were chosen on, so the best of them looks better than it is.";

/// The runs of one search.
pub(super) struct Training<'a> {
    /// The training problems, without strategies.
    experiment: Experiment,
    tuned: &'a Contender,
    /// Whether runs of another build of the strategy count.
    reuses: bool,
    tried: Vec<Contender>,
    journal: Journal,
}

/// A candidate's mean AUC, or why one of its runs failed.
pub(super) type Score = Result<f64, String>;

impl<'a> Training<'a> {
    /// Earlier runs in `folder` are kept as far as they are the same that would be made now.
    pub(super) fn open(
        whole: &'a Experiment,
        tuning: &OptionTuning,
        folder: &Path,
        options: &RunOptions,
    ) -> Result<Self, Error> {
        let name = format!(
            "{}: the search for the options of {}",
            whole.name, tuning.label
        );
        let mut experiment = Experiment::new(&name, whole.seed, tuning.repeats);
        experiment.confirms_winners = false;
        experiment.problems = tuning.problems.clone();
        let mut training = Self {
            experiment,
            tuned: whole.tuned(&tuning.label)?,
            reuses: options.reuse.contains(&tuning.label),
            tried: Vec::new(),
            journal: Journal::open(folder)?,
        };
        let is_unwanted = options.restart || options.redo.contains(&tuning.label);
        let is_used = training.journal.results().problems().next().is_some();
        if is_used && (is_unwanted || !training.is_resumable(&training.plan()?, false)) {
            training.journal = training.journal.set_aside()?;
        }
        Ok(training)
    }

    /// Does the runs of the candidate with these settings that the folder lacks. Its score is on all families but one that is `left_out`.
    pub(super) fn run(
        mut self,
        settings: &OptionValues,
        left_out: Option<&str>,
        environment: &Environment,
        observe: &(dyn Fn(Event<'_>) + Sync),
    ) -> Result<(Self, Score), Error> {
        let candidate = self.candidate(settings)?;
        let label = candidate.plan.label.clone();
        self.experiment.strategies = vec![candidate.clone()];
        if self.tried.iter().all(|tried| tried.plan.label != label) {
            self.tried.push(candidate);
        }
        let plan = self.plan()?;
        if !self.is_resumable(&plan, self.reuses) {
            self.journal.append(Record::Discarded(label.clone()))?;
        }
        let jobs = jobs(&self.experiment, &plan);
        self.journal.append(Record::Plan(plan.into()))?;
        let options = RunOptions::default();
        let work = Work::new(
            &self.experiment,
            &jobs,
            self.journal,
            environment,
            &options,
            observe,
        );
        work.do_all()?;
        self.journal = work.into_journal()?;
        let score = score(self.journal.results(), &label, left_out);
        Ok((self, score))
    }

    /// Leaves the folder as that of an experiment with all candidates.
    pub(super) fn close(mut self) -> Result<(), Error> {
        self.experiment.strategies = std::mem::take(&mut self.tried);
        self.journal.append(Record::Plan(self.plan()?.into()))?;
        self.journal.close()?;
        Ok(())
    }

    fn candidate(&self, settings: &OptionValues) -> Result<Contender, Error> {
        let arm = Arm {
            family: self.tuned.plan.label.clone(),
            varied: settings.keys().cloned().collect(),
            base: self.tuned.plan.options.clone(),
        };
        let mut options = arm.base.clone();
        options.extend(settings.clone());
        let mut candidate = self.tuned.clone();
        let plan = &mut candidate.plan;
        plan.options = (candidate.factory.resolve(&options))
            .map_err(|error| Error::Invalid(format!("{}: {error}", arm.family)))?;
        plan.label += &arm_suffix(settings);
        plan.display.clear();
        plan.seed_group = SEED_GROUP.to_owned();
        plan.arm = Some(arm);
        Ok(candidate)
    }

    fn plan(&self) -> Result<Plan, Error> {
        let old = self.journal.results();
        let mut plan = self.experiment.plan(old, &RunOptions::default())?;
        plan.notes.push(NOTE.to_owned());
        Ok(plan)
    }

    fn is_resumable(&self, plan: &Plan, reuses: bool) -> bool {
        let counts = |conflict: &Conflict| match conflict {
            Conflict::Name(_) => false,
            Conflict::Build(_) => !reuses,
            _ => true,
        };
        let remedy = |conflict: &Conflict| counts(conflict).then(String::new);
        check_resumable(
            Path::new(""),
            self.journal.results(),
            plan,
            |_| Some(&self.tuned.factory),
            remedy,
        )
        .is_ok()
    }
}

/// The AUC that a report on these problems gives the strategy.
fn score(results: &Results, label: &str, left_out: Option<&str>) -> Score {
    let mut means = Vec::new();
    for problem in results
        .problems()
        .filter(|problem| Some(problem.plan.family()) != left_out)
    {
        let gauge = Gauge::of(problem);
        let (axis, end) = extent(problem);
        let mut areas = Vec::new();
        for run in (0..results.plan().repeats).filter_map(|repeat| problem.run(label, repeat)) {
            if let Some(End::Failed(cause)) = run.ending.as_ref().map(|ending| &ending.end) {
                return Err(cause.clone());
            }
            let trace = gauge.as_ref().map(|gauge| Trace::new(problem, run, gauge));
            areas.push(trace.unwrap_or_default().area(axis, end));
        }
        means.push(areas.mean());
    }
    Ok(means.mean())
}

/// The one axis that a training problem's budget limits, and the limit.
fn extent(problem: &ProblemResults) -> (ProgressAxis, f64) {
    let budget = problem.plan.budget;
    let evaluations = budget
        .evaluations
        .unwrap_or(usize::MAX)
        .min(problem.rows.len());
    match (budget.seconds, budget.launches) {
        (Some(seconds), _) => (ProgressAxis::Seconds, seconds),
        (None, Some(launches)) => (ProgressAxis::Launches, launches as f64),
        (None, None) => (ProgressAxis::Evaluations, evaluations as f64),
    }
}
