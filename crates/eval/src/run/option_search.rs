//! Lets one strategy search the options of another.

use std::borrow::Cow;
use std::path::Path;

use itertools::Itertools;
use serde_json::json;
use tunelab_records::journal::{Candidate, End, OptionSearch, Results};
use tunelab_records::{Budget, Measurement, Status};
use tunelab_space::{Assignment, Configuration, Space};
use tunelab_strategies::{OptionValues, Request, Search, Setup, run_seed};

use super::choices::search_folder;
use super::options::{Event, RunOptions};
use super::training::{Score, Training};
use crate::environment::Environment;
use crate::error::Error;
use crate::experiment::{DEFAULTS_SUFFIX, Experiment, OptionTuning};

/// The searcher minimises 1 - AUC as a time, which must be positive.
const LEAST_SHORTFALL: f64 = 1e-12;

/// One start of the searches of an experiment.
pub(super) struct OptionSearches<'a> {
    pub(super) experiment: &'a Experiment,
    pub(super) folder: &'a Path,
    pub(super) environment: &'a Environment,
    /// With labels in place of patterns.
    pub(super) options: &'a RunOptions,
    pub(super) observe: &'a (dyn Fn(Event<'_>) + Sync),
}

impl<'a> OptionSearches<'a> {
    /// The experiment with the chosen options. A search that `old` records is not made again.
    pub(super) fn choose(&self, old: &Results) -> Result<Cow<'a, Experiment>, Error> {
        let mut chosen = Cow::Borrowed(self.experiment);
        for tuning in &self.experiment.option_tunings {
            let search = match self.experiment.finished_search(tuning, old) {
                Some(search) if !self.options.redo.contains(&tuning.label) => search,
                _ => self.search(tuning)?,
            };
            chosen = Cow::Owned(chosen.with_choice(tuning, search)?);
        }
        Ok(chosen)
    }

    fn search(&self, tuning: &OptionTuning) -> Result<OptionSearch, Error> {
        let folder = search_folder(self.folder, &tuning.label);
        let mut training = Training::open(self.experiment, tuning, &folder, self.options)?;
        let mut record = self.empty_record(tuning, None)?;
        if tuning.has_folds {
            for (family, fold) in families(tuning).into_iter().zip(0..) {
                let own;
                (training, own) = self.search_without(Some((family, fold)), tuning, training)?;
                record.folds.insert(family.to_owned(), own);
            }
        } else {
            (training, record) = self.search_without(None, tuning, training)?;
        }
        training.close()?;
        Ok(record)
    }

    /// A search that sees no score of the family that is left out, which is that of the fold with this number.
    fn search_without(
        &self,
        fold: Option<(&str, usize)>,
        tuning: &OptionTuning,
        mut training: Training<'a>,
    ) -> Result<(Training<'a>, OptionSearch), Error> {
        let (label, left_out) = (&tuning.label, fold.map(|(family, _)| family));
        let (earlier, folds) = fold.map_or((0, 1), |(_, number)| (number, families(tuning).len()));
        let mut searcher =
            Search::new(&tuning.searcher, &OptionValues::new(), &self.setup(tuning)?);
        let mut record = self.empty_record(tuning, left_out)?;
        let mut first_failure = None;
        while let Some(Request { configuration, .. }) = searcher.propose() {
            let done = earlier * tuning.candidates + record.candidates.len();
            let observe =
                |event: Event<'_>| (self.observe)(as_part(event, done, folds * tuning.candidates));
            let mut candidate = Candidate {
                options: settings(&tuning.space, &configuration),
                ..Default::default()
            };
            let score;
            (training, score) =
                training.run(&candidate.options, left_out, self.environment, &observe)?;
            searcher.tell(&configuration, &measurement(&score), 0.0);
            match score {
                Ok(area) => candidate.area = Some(area),
                Err(cause) => first_failure = first_failure.or(Some(cause)),
            }
            record.candidates.push(candidate);
        }
        let fault = match (searcher.end(), first_failure) {
            (Some(End::Failed(cause)), _) => format!("`{}` failed: {cause}", record.searcher),
            (_, Some(cause)) if record.chosen().is_none() => {
                format!("every candidate had a run that failed, the first with: {cause}")
            }
            _ => return Ok((training, record)),
        };
        training.close()?;
        let cause = format!("no options were chosen for `{label}`, because {fault}");
        Err(Error::Evaluator(cause.into()))
    }

    /// The defaults are tried first if they are in the space, so that the choice has beaten them.
    fn setup(&self, tuning: &OptionTuning) -> Result<Setup, Error> {
        let seed = run_seed(self.experiment.seed, "options", &tuning.label, 0);
        let budget = Budget::of_evaluations(tuning.candidates);
        let mut setup = Setup::new(tuning.space.clone(), budget, seed);
        let given = &self.experiment.tuned(&tuning.label)?.plan.options;
        let mut defaults = Assignment::new();
        for parameter in tuning.space.parameters() {
            if let Some(default) = given.get(parameter.name())
                && let Ok(value) = serde_json::from_value(default.clone())
            {
                defaults.insert(parameter.name().to_owned(), value);
            }
        }
        setup.first.extend(tuning.space.resolve(&defaults));
        Ok(setup)
    }

    fn empty_record(
        &self,
        tuning: &OptionTuning,
        left_out: Option<&str>,
    ) -> Result<OptionSearch, Error> {
        let mut record = OptionSearch {
            searcher: tuning.searcher.name().to_owned(),
            repeats: tuning.repeats,
            defaults: format!("{}{DEFAULTS_SUFFIX}", tuning.label),
            fingerprint: self.experiment.fingerprint(tuning)?,
            ..Default::default()
        };
        for problem in tuning
            .problems
            .iter()
            .filter(|problem| Some(problem.plan.family()) != left_out)
        {
            record.problems.push(problem.plan.name.clone());
        }
        for parameter in tuning.space.parameters() {
            let values = parameter.values().iter().map(|value| json!(value));
            record
                .values
                .insert(parameter.name().to_owned(), values.collect_vec());
        }
        Ok(record)
    }
}

fn families(tuning: &OptionTuning) -> Vec<&str> {
    tuning
        .problems
        .iter()
        .map(|problem| problem.plan.family())
        .unique()
        .collect()
}

fn settings(space: &Space, configuration: &Configuration) -> OptionValues {
    let values = space.assignment(configuration).into_iter();
    values.map(|(name, value)| (name, json!(value))).collect()
}

fn measurement(score: &Score) -> Measurement {
    match score {
        Ok(area) => Measurement::timed([(1.0 - area).max(LEAST_SHORTFALL)]),
        Err(cause) => Measurement::failed(Status::Runtime, cause),
    }
}

/// One candidate's progress as that of the whole search.
fn as_part(mut event: Event<'_>, done: usize, candidates: usize) -> Event<'_> {
    if let Event::Progress { share, .. } = &mut event {
        *share = (done as f64 + *share) / candidates as f64;
    }
    event
}
