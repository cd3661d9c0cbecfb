//! Runs an experiment in its folder.

use std::path::{Path, PathBuf};
use std::time::Instant;

use parking_lot::Mutex;
use tunelab_database::Batch;
use tunelab_eval::{Event, Experiment, Outcome, ProblemFile, RunOptions};
use tunelab_records::file_stem;

use crate::caller::Caller;
use crate::conclusion::conclude;
use crate::database::{open_for, store};
use crate::effects::{REPLAY, check_settings, without_effect};
use crate::error::Error;
use crate::forecast::Forecast;
use crate::notice::{Notice, Progress};

/// An experiment that has ended or was stopped.
#[must_use = "only `conclude` says whether it has succeeded"]
pub struct Finished {
    /// What its folder now holds.
    pub outcome: Outcome,
    /// The result folder.
    pub folder: PathBuf,
    database: Option<PathBuf>,
}

impl Finished {
    /// Adds live results to the database if there is one, and writes the report even if that fails.
    ///
    /// It fails if the run was stopped, a strategy failed or a problem has no working variant.
    pub fn conclude(&self, caller: &Caller) -> Result<(), Error> {
        let results = &self.outcome.results;
        let is_news =
            !self.outcome.stopped && results.problems().all(|problem| !problem.plan.replayed);
        let kept = self
            .database
            .iter()
            .filter(|_| is_news)
            .try_for_each(|path| {
                store(Batch::from_results(results), path)?;
                caller.notify(Notice::Stored(path.clone()));
                Ok(())
            });
        conclude(&self.outcome, &self.folder, caller).and(kept)
    }
}

/// The result folder of an experiment or a problem for which none is named.
pub fn default_folder(file: &Path) -> PathBuf {
    Path::new("results").join(file_stem(file))
}

/// Runs or resumes an experiment file, in `out` or its [`default_folder`]. Its results are for `database`, if there is one.
pub fn run(
    file: &Path,
    out: Option<PathBuf>,
    database: Option<PathBuf>,
    options: RunOptions,
    caller: &Caller,
) -> Result<Finished, Error> {
    let experiment = Experiment::read(file, &caller.environment);
    if experiment.is_err() && ProblemFile::read(file).is_ok() {
        return Err(Error::Request(format!(
            "{} is a problem; use `tunelab tune`",
            file.display()
        )));
    }
    let experiment = experiment?;
    check_settings(&caller.environment, experiment.problems())?;
    for (path, problem) in itertools::iproduct!(&database, experiment.problems()) {
        if problem.plan().replayed {
            return Err(without_effect("--db", REPLAY));
        }
        open_for(problem, path)?;
    }
    run_in(
        &experiment,
        out.unwrap_or_else(|| default_folder(file)),
        database,
        options,
        caller,
    )
}

pub(crate) fn run_in(
    experiment: &Experiment,
    folder: PathBuf,
    database: Option<PathBuf>,
    mut options: RunOptions,
    caller: &Caller,
) -> Result<Finished, Error> {
    let plans = || experiment.problems().iter().map(|problem| problem.plan());
    if !options.retry.is_empty() && plans().all(|plan| plan.replayed) {
        return Err(without_effect("--retry", REPLAY));
    }
    caller.notify_of_tables(experiment.problems());
    caller.notify(Notice::Progress(Progress::default()));
    options.command.clone_from(&caller.command);

    let started = Instant::now();
    let state = Mutex::new((Progress::default(), Forecast::default()));
    let pass_on = |event: Event<'_>| {
        let (progress, forecast) = &mut *state.lock();
        match event {
            Event::Warning(warning) => return caller.notify(Notice::Warning(warning.to_owned())),
            Event::Progress {
                share,
                problem,
                best,
                ..
            } => {
                progress.share = share;
                progress.time_left = forecast.time_left(started.elapsed(), share);
                if let Some((plan, best)) = plans().find(|plan| plan.name == problem).zip(best) {
                    progress.best = Some((plan.name.clone(), plan.objective.clone(), best));
                    progress.is_confirming = false;
                }
            }
            Event::Finalists => progress.is_confirming = true,
            _ => {}
        }
        caller.notify(Notice::Progress(progress.clone()));
    };
    let outcome = experiment.run(&folder, &caller.environment, &options, &pass_on)?;
    Ok(Finished {
        outcome,
        folder,
        database,
    })
}
