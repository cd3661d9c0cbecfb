//! Makes problems of an experiment file's `[[problem]]` tables.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use tunelab_formats::ReadOptions;
use tunelab_problems::{ExperimentSpec, Place, ProblemEntry, distinct_names, find_files};
use tunelab_records::{Objective, RecordError, SliceError};
use tunelab_space::Assignment;
use tunelab_tuner::MAX_IN_FLIGHT;

use super::{simulation, suites};
use crate::budget::BudgetRule;
use crate::environment::Environment;
use crate::error::Error;
use crate::problem::Problem;
use crate::problem_file::ProblemFile;
use crate::recording_file::RecordingFile;

type Entry = ProblemEntry<BudgetRule>;

/// Turns entries into problems, reading each recording once.
pub(super) struct Loader<'a> {
    spec: &'a ExperimentSpec<BudgetRule>,
    root: &'a Place,
    environment: &'a Environment,
    /// By path and options.
    recordings: HashMap<(PathBuf, String), Arc<RecordingFile>>,
    /// By the hash of a file, the name that it was first given.
    families: HashMap<String, String>,
}

/// What a problem's priors are read by.
struct PriorSource {
    /// The recording that the problem replays.
    own_file: Option<PathBuf>,
    options: ReadOptions,
}

impl<'a> Loader<'a> {
    pub(super) fn new(
        spec: &'a ExperimentSpec<BudgetRule>,
        root: &'a Place,
        environment: &'a Environment,
    ) -> Self {
        Self {
            spec,
            root,
            environment,
            recordings: HashMap::new(),
            families: HashMap::new(),
        }
    }

    pub(super) fn load(&mut self, entry: &Entry, place: &Place) -> Result<Vec<Problem>, Error> {
        check_limits(entry.in_flight, entry.budget.as_ref(), place)?;
        match (&entry.file, entry.replay.is_empty(), entry.suite.is_empty()) {
            (Some(file), true, true) => self.live(entry, file, place),
            (None, false, true) => self.replayed(entry, place),
            (None, true, false) => {
                let has_budget = entry.budget.is_some() || self.spec.budget.is_some();
                let entries = suites::entries(
                    entry,
                    self.objective(entry),
                    has_budget,
                    self.environment,
                    place,
                )?;
                entries
                    .iter()
                    .map(|own| self.replayed(own, place))
                    .flatten_ok()
                    .collect()
            }
            _ => Err(place
                .error("a problem needs either `file` or `replay`, or else `suite`")
                .into()),
        }
    }

    fn objective(&self, entry: &Entry) -> Option<Objective> {
        entry.objective.clone().or(self.spec.objective.clone())
    }

    fn read_options(&self, entry: &Entry) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.objective = self.objective(entry);
        options.require = self
            .spec
            .require
            .iter()
            .chain(&*entry.require)
            .cloned()
            .collect();
        options.parameters = entry.parameters.clone();
        options.keep_best_duplicate = entry.keep_best_duplicate;
        options.decimal = entry.decimal;
        options.time_unit = entry.time_unit;
        options
    }

    fn live(&mut self, entry: &Entry, file: &Path, place: &Place) -> Result<Vec<Problem>, Error> {
        check_live_keys(entry, place)?;
        let file = read_problem_file(&place.folder().join(file), &place.at("file"))?;
        file.0
            .space()
            .check_overrides(&entry.set)
            .map_err(|cause| place.at("set").error(cause))?;
        let mut problems = Vec::new();
        for (number, variation) in variations(entry).iter().enumerate() {
            let at_variation = place.at("each").at(number);
            file.0
                .space()
                .check_overrides(variation)
                .map_err(|cause| at_variation.error(cause))?;
            let at_setting = |error| match error {
                Error::Setting { key, cause } => place.at(key).error(cause).into(),
                other => other,
            };
            let environment = self.environment_for(entry, variation);
            let mut problem = file
                .problem_ignoring_unknown_overrides(&environment)
                .map_err(at_setting)?;
            if let Some(name) = &entry.name {
                problem.plan.name = name.clone();
            }
            let objective = self
                .read_options(entry)
                .objective_over(problem.plan.objective.clone());
            let objective = objective.map_err(|error| place.at("require").error(error))?;
            problem = problem
                .with_objective(objective)
                .map_err(|error| place.at("objective").error(error))?;
            let overrides = &self.environment.overrides;
            for name in variation
                .keys()
                .filter(|name| overrides.contains_key(*name))
            {
                problem.plan.warnings.push(format!(
                    "--set gives `{name}` one value in every item of `each`, whatever the problems' names say"
                ));
            }
            problems.push(problem);
        }
        let mut varied = entry.each.iter().flat_map(Assignment::keys);
        let has_placeholder =
            entry.name.is_none() && varied.any(|constant| file.0.is_named_by(constant));
        let is_named_apart = has_placeholder
            && problems
                .iter()
                .map(|problem| &problem.plan.name)
                .all_unique();
        if !is_named_apart {
            for (problem, variation) in problems.iter_mut().zip(&entry.each) {
                problem.plan.name += &variation_suffix(variation);
            }
        }
        problems
            .into_iter()
            .map(|problem| self.complete(problem, None, entry, place))
            .collect()
    }

    /// The command line outweighs an item of `each`, which outweighs `set`.
    fn environment_for(&self, entry: &Entry, variation: &Assignment) -> Environment {
        let mut environment = self.environment.clone();
        environment.overrides = entry.set.clone();
        environment.overrides.extend(variation.clone());
        environment
            .overrides
            .extend(self.environment.overrides.clone());
        environment.cheaper.clone_from(&entry.cheaper);
        environment.sizes.clone_from(&entry.sizes);
        let in_file = entry.device.clone().or(self.spec.device.clone());
        environment.device = environment.device.or(in_file);
        environment
    }

    fn replayed(&mut self, entry: &Entry, place: &Place) -> Result<Vec<Problem>, Error> {
        place.require(
            entry.device.is_none(),
            "`device` is for problems with `file`",
        )?;
        let options = self.read_options(entry);
        let files = find_files(&entry.replay, &place.at("replay"))?;
        let is_single = files.len() == 1 && !files[0].is_match;
        let mut problems = Vec::new();
        for (file, derived) in files.iter().zip(distinct_names(&files)) {
            let name = match &entry.name {
                Some(name) if is_single => name.clone(),
                Some(name) => format!("{name}/{derived}"),
                None => derived,
            };
            let read = self
                .recording(&file.path, &options)
                .map_err(|error| place.at("replay").error(error))?;
            let family = name.clone();
            for (number, variation) in variations(entry).iter().enumerate() {
                let name = name.clone() + &variation_suffix(variation);
                let problem = sliced(&name, &read, entry, number, place)?;
                let mut set = entry.set.clone();
                set.extend(variation.clone());
                let sized = read.with_cheaper(problem, &entry.cheaper, &set, &entry.constraints);
                let mut problem = sized.map_err(|error| place.at("cheaper").error(error))?;
                let split = problem.with_recorded_sizes(&self.environment_for(entry, variation));
                problem = split.map_err(|error| place.at("sizes").error(error))?;
                simulation::apply(
                    &mut problem,
                    &read.recording,
                    entry,
                    self.spec,
                    [place, self.root],
                )?;
                // The slices of one table are no independent evidence.
                let kin = self
                    .families
                    .entry(read.hash.clone())
                    .or_insert_with(|| family.clone());
                if problem.plan.provenance.kernel.is_empty() && *kin != problem.plan.name {
                    problem.plan.family.clone_from(kin);
                }
                problems.push(self.complete(problem, Some(&file.path), entry, place)?);
            }
        }
        Ok(problems)
    }

    /// Applies the keys that both kinds of problem can have. `own_file` is the recording that it replays.
    fn complete(
        &mut self,
        mut problem: Problem,
        own_file: Option<&Path>,
        entry: &Entry,
        place: &Place,
    ) -> Result<Problem, Error> {
        if let Some(loss) = entry.loss {
            problem = problem
                .with_loss(loss)
                .map_err(|error| place.at("loss").error(error))?;
        }
        let plan = &mut problem.plan;
        plan.tags = entry.tags.to_vec();
        if let Some(family) = &entry.family {
            plan.family.clone_from(family);
        }
        if let Some(in_flight) = entry.in_flight.or(self.spec.in_flight) {
            plan.in_flight = in_flight;
        }
        plan.provenance.synthetic |= entry.synthetic;
        plan.provenance.partial |= entry.partial;
        if let Some(credit) = &entry.credit {
            plan.provenance.credit = credit.clone();
        }
        if let Some(rule) = entry.budget.as_ref().or(self.spec.budget.as_ref()) {
            let table = if entry.budget.is_some() {
                place
            } else {
                self.root
            };
            problem.plan.budget = rule.apply(&problem).map_err(|mistake| mistake.at(table))?;
        }
        let own_file = own_file.and_then(|path| path.canonicalize().ok());
        let options = self.read_options(entry);
        let source = PriorSource { own_file, options };
        for (number, strategy) in self.spec.strategy.iter().enumerate() {
            if let Some(patterns) = &strategy.prior {
                let at_prior = self.root.at("strategy").at(number).at("prior");
                let taught = self.with_priors(problem.clone(), patterns, &source, &at_prior)?;
                problem.prior_lists.insert(number, taught.priors);
            }
        }
        self.with_priors(problem, &entry.prior, &source, &place.at("prior"))
    }

    fn with_priors(
        &mut self,
        mut problem: Problem,
        patterns: &[String],
        source: &PriorSource,
        at_prior: &Place,
    ) -> Result<Problem, Error> {
        for file in find_files(patterns, at_prior)? {
            // A pattern for a kernel's devices also matches the recording being replayed, which would give it away.
            if file.is_match && file.path.canonicalize().ok() == source.own_file {
                continue;
            }
            let read = |options: &ReadOptions| self.recording(&file.path, options);
            problem = problem
                .with_prior_from(&file.path, &source.options, read)
                .map_err(|error| at_prior.error(error))?;
        }
        Ok(problem)
    }

    fn recording(
        &mut self,
        path: &Path,
        options: &ReadOptions,
    ) -> Result<Arc<RecordingFile>, RecordError> {
        let key = |options: &ReadOptions| (path.to_owned(), format!("{options:?}"));
        if let Some(known) = self.recordings.get(&key(options)) {
            return Ok(known.clone());
        }
        let read = RecordingFile::read(path, options)?;
        // As a prior, the same file is asked for with its objective spelt out.
        let mut resolved = options.clone();
        resolved.objective = Some(read.recording.objective().clone());
        self.recordings.insert(key(options), read.clone());
        self.recordings.insert(key(&resolved), read.clone());
        Ok(read)
    }
}

/// The items of `each`, or without any, one that changes nothing.
fn variations(entry: &Entry) -> Vec<Assignment> {
    if entry.each.is_empty() {
        vec![Assignment::new()]
    } else {
        entry.each.clone()
    }
}

fn variation_suffix(variation: &Assignment) -> String {
    if variation.is_empty() {
        return String::new();
    }
    format!("-{}", variation.values().join("x"))
}

/// The problem that replays as much of `file` as the entry, and the item of `each` with this number, keep.
fn sliced(
    name: &str,
    file: &RecordingFile,
    entry: &Entry,
    number: usize,
    place: &Place,
) -> Result<Problem, RecordError> {
    let variation = entry.each.get(number).cloned().unwrap_or_default();
    let mut set = entry.set.clone();
    set.extend(variation.clone());
    file.replay(name, &set, &entry.constraints)
        .map_err(|error| {
            let place = match &error {
                SliceError::Set(key, _) if variation.contains_key(key) => {
                    place.at("each").at(number)
                }
                SliceError::Set(key, _) => place.at("set").at(key),
                SliceError::Constraint(number, _) => place.at("constraints").at(number),
                SliceError::Empty => place.clone(),
            };
            place.error(format!("`{name}`: {error}"))
        })
}

/// Checks the keys that the file as a whole and each problem can have.
pub(super) fn check_limits(
    in_flight: Option<usize>,
    budget: Option<&BudgetRule>,
    place: &Place,
) -> Result<(), RecordError> {
    let is_sound = in_flight.is_none_or(|count| (1..=MAX_IN_FLIGHT).contains(&count));
    place.at("in_flight").require(
        is_sound,
        format!("`in_flight` must be from 1 to {MAX_IN_FLIGHT}"),
    )?;
    match budget {
        Some(rule) => rule.check().map_err(|mistake| mistake.at(place)),
        None => Ok(()),
    }
}

fn check_live_keys(entry: &Entry, place: &Place) -> Result<(), RecordError> {
    let is_plain =
        entry.noisy.is_none() && entry.parameters.is_empty() && !entry.keep_best_duplicate;
    place.require(
        is_plain,
        "`noisy`, `parameters` and `keep_best_duplicate` are for problems with `replay`",
    )?;
    place.at("constraints").require(
        entry.constraints.is_empty(),
        "`constraints` is for problems with `replay`; a problem file has its own",
    )?;
    place.require(
        entry.noise.is_none() && entry.machine.is_none(),
        "`noise` and `machine` are for problems with `replay`",
    )?;
    let has_no_units = entry.decimal.is_none() && entry.time_unit.is_none();
    place.require(
        has_no_units,
        "`decimal` and `time_unit` are for problems with `replay`",
    )
}

/// `place` is where the experiment names the file.
fn read_problem_file(path: &Path, place: &Place) -> Result<ProblemFile, Error> {
    let name = path.display();
    path.metadata()
        .map_err(|error| place.error(format!("{name}: {error}")))?;
    ProblemFile::read(path).map_err(|error| {
        match Problem::read_recording(path, &ReadOptions::default()) {
            Ok(Some(_)) => place
                .error(format!("{name} is a recording; name it with `replay`"))
                .into(),
            _ => error,
        }
    })
}
