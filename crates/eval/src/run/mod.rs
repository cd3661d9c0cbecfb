//! Runs, or resumes, an experiment in a result folder.

mod compatibility;
mod finalists;
mod live;
mod replay;
mod retry;
mod search_loop;

use std::path::Path;

use itertools::Itertools;
use parking_lot::Mutex;
use rayon::prelude::*;
use tunelab_device::internal::remove_abandoned_scratch;
use tunelab_records::Status;
use tunelab_records::journal::{End, Journal, Plan, Record, Results, RunKey, Shard};

use crate::experiment::executable_hash;
use crate::problem::Source;
use crate::{Environment, Error, Experiment, Problem};
use search_loop::Job;

const UNRESTORED: &str = "this folder has times from a version that did not restore buffers between launches; if \
                          the kernel reads what it writes, they are wrong, and --restart measures them anew";

/// Choices for one start of an experiment.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// Do only this part of the runs.
    pub shard: Option<Shard>,
    /// The labels of strategies whose earlier runs are discarded and made again.
    pub redo: Vec<String>,
    /// The labels of strategies whose earlier runs are kept although their build has changed.
    pub reuse: Vec<String>,
    /// Live evaluations that failed with one of these are made again. `Incorrect` cannot be among them.
    pub retry: Vec<Status>,
    /// Whether to rename the folder's journal and begin a new one.
    pub restart: bool,
    /// The command line, to be kept with live measurements.
    pub command: String,
}

/// News from a running experiment.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Work has advanced.
    #[non_exhaustive]
    Progress {
        /// The share that is done of the work that this start found left, from 0 to 1.
        share: f64,
        /// The problem being worked on.
        problem: &'a str,
        /// The best value of its objective in the latest run.
        best: Option<f64>,
    },
    /// The search is over, and its best configurations are being measured afresh.
    Finalists,
    /// Something that the user should know.
    Warning(&'a str),
}

/// How a start of an experiment ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// All that the folder now holds.
    pub results: Results,
    /// Whether a requested stop left work undone. Running again goes on from there.
    pub stopped: bool,
    /// The runs that a strategy's own fault ended, each with the cause.
    pub failed_runs: Vec<(RunKey, String)>,
}

type Observer<'a> = &'a (dyn Fn(Event<'_>) + Sync);

impl Experiment {
    /// Does the runs that `folder` lacks. Replayed runs share the cores; live runs follow one another.
    pub fn run(
        &self,
        folder: &Path,
        environment: &Environment,
        options: &RunOptions,
        observe: Observer<'_>,
    ) -> Result<Outcome, Error> {
        self.check_options(options)?;
        remove_abandoned_scratch();
        let mut journal = Journal::open(folder)?;
        if options.restart {
            journal = journal.set_aside()?;
        }
        let plan = self.plan(journal.results(), options)?;
        compatibility::check(journal.results(), &plan, options).map_err(|cause| {
            Error::Invalid(format!("{} cannot be resumed: {cause}", folder.display()))
        })?;
        options
            .redo
            .iter()
            .try_for_each(|label| journal.append(Record::Discarded(label.clone())))?;
        if *journal.results().plan() != plan {
            journal.append(Record::Plan(plan.clone().into()))?;
        }
        for warning in plan
            .problems
            .iter()
            .flat_map(|problem| &problem.warnings)
            .unique()
        {
            observe(Event::Warning(warning));
        }

        let jobs = plan
            .runs()
            .filter(|(_, strategy, _)| *strategy < self.strategies.len())
            .map(|(problem, strategy, repeat)| Job {
                problem: &self.problems[problem],
                strategy: &self.strategies[strategy],
                repeat,
                experiment_seed: self.seed,
                stop: &environment.stop,
            });
        let jobs = jobs.collect_vec();
        let left = jobs
            .iter()
            .filter(|job| end_of(job, journal.results()).is_none())
            .collect_vec();
        let stopped = match self.work(&left, &mut journal, environment, options, observe) {
            Err(error) if error.is_stop() => true,
            other => other.map(|()| false)?,
        };
        let results = journal.close()?;
        let failure = |job: &Job<'_>| match end_of(job, &results)? {
            End::Failed(cause) => Some((job.key(), cause.clone())),
            _ => None,
        };
        Ok(Outcome {
            failed_runs: jobs.iter().filter_map(failure).collect(),
            results,
            stopped,
        })
    }

    fn plan(&self, old: &Results, options: &RunOptions) -> Result<Plan, Error> {
        let mut plan = Plan::default();
        (plan.name, plan.is_tuning, plan.seed, plan.repeats) =
            (self.name.clone(), self.is_tuning, self.seed, self.repeats);
        plan.shard = options.shard;
        plan.mixtures = old.plan().mixtures.clone();
        plan.source_hash = self.source_hash.clone();
        plan.build = options
            .shard
            .map(|_| executable_hash())
            .transpose()?
            .unwrap_or_default();
        plan.version = env!("CARGO_PKG_VERSION").to_owned();
        plan.processor = processor();
        plan.problems = self
            .problems
            .iter()
            .map(|problem| problem.plan.clone())
            .collect();
        for problem in plan.problems.iter_mut().filter(|problem| !problem.replayed) {
            problem.provenance.command = options.command.clone();
            let earlier = old
                .problem(&problem.name)
                .filter(|earlier| !earlier.rows.is_empty());
            if problem.restores_buffers
                && earlier.is_some_and(|earlier| !earlier.plan.restores_buffers)
            {
                problem.restores_buffers = false;
                problem.warnings.push(UNRESTORED.to_owned());
            }
        }
        plan.strategies = self
            .strategies
            .iter()
            .map(|(strategy, _)| strategy.clone())
            .collect();
        // Tuning again with another strategy adds to what the earlier ones found.
        let is_new = |label: &str| {
            self.strategies
                .iter()
                .all(|(strategy, _)| strategy.label != label)
        };
        plan.strategies.extend(
            old.plan()
                .strategies
                .iter()
                .filter(|old| self.is_tuning && is_new(&old.label))
                .cloned(),
        );
        Ok(plan)
    }

    fn work(
        &self,
        jobs: &[&Job<'_>],
        journal: &mut Journal,
        environment: &Environment,
        options: &RunOptions,
        observe: Observer<'_>,
    ) -> Result<(), Error> {
        let done = Mutex::new(0.0);
        let report = |job: &Job<'_>, finished: f64, under_way: f64, best| {
            let mut done = done.lock();
            *done += finished;
            observe(Event::Progress {
                share: (*done + under_way) / jobs.len() as f64,
                problem: &job.problem.plan.name,
                best,
            });
        };
        run_replayed(jobs, journal, environment, &|job, best| {
            report(job, 1.0, 0.0, best)
        })?;
        for problem in &self.problems {
            let Source::Live(evaluator) = &problem.source else {
                continue;
            };
            let mut own = jobs
                .iter()
                .filter(|job| std::ptr::eq(job.problem, problem))
                .collect_vec();
            // Strategies take turns, so that a device that drifts is as good or bad for each.
            own.sort_by_key(|job| job.repeat);
            let search = || {
                note_caught_wrong(problem, journal)?;
                retry::run(problem, &options.retry, journal, &environment.stop)?;
                for job in own {
                    live::run(job, &**evaluator, journal, &|share, best| {
                        report(job, 0.0, share, best)
                    })?;
                    *done.lock() += 1.0;
                }
                self.crown(problem, journal, environment, observe)
            };
            let outcome = problem
                .warnings
                .pass_on(|warning| observe(Event::Warning(warning)), search);
            evaluator.release();
            outcome?;
        }
        Ok(())
    }

    fn crown(
        &self,
        problem: &Problem,
        journal: &mut Journal,
        environment: &Environment,
        observe: Observer<'_>,
    ) -> Result<(), Error> {
        let known = journal.results().problem(&problem.plan.name);
        if self.is_tuning && known.is_some_and(|known| known.finalists.is_empty()) {
            observe(Event::Finalists);
            finalists::crown(problem, journal, &environment.stop, observe)?;
        }
        Ok(())
    }
}

/// Journals what is known from elsewhere to be wrong.
fn note_caught_wrong(problem: &Problem, journal: &mut Journal) -> Result<(), Error> {
    let name = &problem.plan.name;
    for row in &problem.caught_wrong {
        let known = journal.results().problem(name);
        if known.is_some_and(|known| known.caught_wrong(&row.values).is_none()) {
            journal.append(Record::Overruled(name.clone(), Status::Ok, row.clone()))?;
        }
    }
    Ok(())
}

fn end_of<'a>(job: &Job<'_>, results: &'a Results) -> Option<&'a End> {
    let run = results
        .problem(&job.problem.plan.name)?
        .run(&job.strategy.0.label, job.repeat)?;
    Some(&run.ending.as_ref()?.end)
}

fn run_replayed(
    jobs: &[&Job<'_>],
    journal: &mut Journal,
    environment: &Environment,
    finished: &(dyn Fn(&Job<'_>, Option<f64>) + Sync),
) -> Result<(), Error> {
    let replayed = jobs.iter().filter_map(|job| match &job.problem.source {
        Source::Replay(recording) => Some((*job, &**recording)),
        Source::Live(_) => None,
    });
    let replayed = replayed.collect_vec();
    for (job, recording) in &replayed {
        let name = &job.problem.plan.name;
        if journal
            .results()
            .problem(name)
            .is_some_and(|known| known.rows.is_empty())
        {
            journal.append(Record::Table(
                name.clone(),
                replay::table(job.problem, recording),
            ))?;
        }
    }
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(environment.jobs.clamp(1, replayed.len().max(1)))
        .build();
    let journal = Mutex::new(journal);
    threads
        .map_err(|error| Error::Evaluator(error.into()))?
        .install(|| {
            replayed
                .iter()
                .par_bridge()
                .try_for_each(|(job, recording)| {
                    let (steps, ending) = replay::run(job, recording)?;
                    let objective = &job.problem.plan.objective;
                    let best = steps
                        .iter()
                        .filter_map(|step| objective.loss(&recording.rows()[step.row()].1))
                        .reduce(f64::min);
                    journal
                        .lock()
                        .append(Record::Replayed(job.key(), steps, ending))?;
                    finished(job, best.map(|loss| objective.orient(loss)));
                    Ok(())
                })
        })
}

/// The processor's model where the system tells it, and otherwise its architecture.
fn processor() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    model
        .map_or(std::env::consts::ARCH, |(_, model)| model.trim())
        .to_owned()
}
