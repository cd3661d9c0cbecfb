//! The `[[problem]]` tables of an experiment file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use tunelab_records::{
    DecimalMark, Objective, ReadOptions, Recording, Status, TimeUnit, file_stem, hash_file,
};
use tunelab_space::Assignment;

use super::BudgetRule;
use super::file::{ExperimentSpec, check_limits};
use crate::place::{Place, Several};
use crate::problem::Source;
use crate::{Environment, Error, Problem, ProblemFile, schema};

#[derive(Deserialize, Default, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ProblemEntry {
    name: Option<String>,
    /// Recordings or glob patterns; each file is a problem.
    replay: Several<String>,
    /// A problem file or T1 file, to run live.
    file: Option<PathBuf>,
    /// Recordings or patterns for strategies to learn from.
    prior: Several<String>,
    /// Words that a report can select by.
    tags: Several<String>,
    /// What is optimised.
    #[schemars(with = "Option<schema::Objective>")]
    objective: Option<Objective>,
    budget: Option<BudgetRule>,
    in_flight: Option<usize>,
    noisy: Option<bool>,
    /// The columns of a table that are parameters.
    parameters: Vec<String>,
    keep_best_duplicate: bool,
    /// The decimal mark of a CSV table: `point` or `comma`.
    #[schemars(with = "Option<String>")]
    decimal: Option<DecimalMark>,
    /// The unit of times that state no known one: `s`, `ms`, `us` or `ns`.
    #[schemars(with = "Option<String>")]
    time_unit: Option<TimeUnit>,
    credit: Option<String>,
    synthetic: bool,
    partial: bool,
    device: Option<String>,
    /// Replaces constants, or a parameter's values.
    #[schemars(with = "indexmap::IndexMap<String, schema::Value>")]
    set: Assignment,
    /// More such replacements, each of which makes one problem.
    #[schemars(with = "Vec<indexmap::IndexMap<String, schema::Value>>")]
    each: Vec<Assignment>,
}

/// Turns entries into problems, reading each recording once.
pub(super) struct Loader<'a> {
    spec: &'a ExperimentSpec,
    root: &'a Place,
    environment: &'a Environment,
    /// By path and options, each with the hash of its file.
    recordings: HashMap<(PathBuf, String), (Arc<Recording>, String)>,
}

impl<'a> Loader<'a> {
    pub(super) fn new(
        spec: &'a ExperimentSpec,
        root: &'a Place,
        environment: &'a Environment,
    ) -> Self {
        Self {
            spec,
            root,
            environment,
            recordings: HashMap::new(),
        }
    }

    pub(super) fn load(
        &mut self,
        entry: &ProblemEntry,
        place: &Place,
    ) -> Result<Vec<Problem>, Error> {
        check_limits(entry.in_flight, entry.budget.as_ref(), place)?;
        let loaded = match (&entry.file, entry.replay.is_empty()) {
            (Some(file), true) => self
                .live(entry, file, place)?
                .into_iter()
                .map(|problem| (problem, None))
                .collect(),
            (None, false) => self.replayed(entry, place)?,
            _ => return Err(place.error("a problem needs either `file` or `replay`")),
        };
        loaded
            .into_iter()
            .map(|(problem, own_file)| self.complete(problem, own_file, entry, place))
            .collect()
    }

    fn objective(&self, entry: &ProblemEntry) -> Option<Objective> {
        entry.objective.clone().or(self.spec.objective.clone())
    }

    fn read_options(&self, entry: &ProblemEntry) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.objective = self.objective(entry);
        options.parameters = entry.parameters.clone();
        options.keep_best_duplicate = entry.keep_best_duplicate;
        options.decimal = entry.decimal;
        options.time_unit = entry.time_unit;
        options
    }

    fn live(
        &self,
        entry: &ProblemEntry,
        file: &Path,
        place: &Place,
    ) -> Result<Vec<Problem>, Error> {
        let is_plain =
            entry.noisy.is_none() && entry.parameters.is_empty() && !entry.keep_best_duplicate;
        place.require(
            is_plain,
            "`noisy`, `parameters` and `keep_best_duplicate` are for problems with `replay`",
        )?;
        place.require(
            entry.decimal.is_none() && entry.time_unit.is_none(),
            "`decimal` and `time_unit` are for problems with `replay`",
        )?;
        let path = place.folder().join(file);
        path.metadata().map_err(|error| {
            place
                .at("file")
                .error(format!("{}: {error}", path.display()))
        })?;
        let file = ProblemFile::read(&path).map_err(|error| {
            match Problem::read_recording(&path, &ReadOptions::default()) {
                Ok(Some(_)) => place.at("file").error(format!(
                    "{} is a recording; name it with `replay`",
                    path.display()
                )),
                _ => error,
            }
        })?;
        file.check_overrides(&entry.set)
            .map_err(|cause| place.at("set").error(cause))?;
        let variations = if entry.each.is_empty() {
            &[Assignment::new()][..]
        } else {
            &entry.each
        };
        let mut problems = Vec::new();
        for (number, variation) in variations.iter().enumerate() {
            file.check_overrides(variation)
                .map_err(|cause| place.at("each").at(number).error(cause))?;
            let mut environment = self.environment.clone();
            environment.overrides = entry.set.clone();
            environment.overrides.extend(variation.clone());
            environment
                .overrides
                .extend(self.environment.overrides.clone());
            environment.device = environment
                .device
                .or(entry.device.clone())
                .or(self.spec.device.clone());
            let mut problem = file.problem_ignoring_unknown_overrides(&environment)?;
            problem.plan.name = entry.name.clone().unwrap_or(problem.plan.name);
            problems.push(match self.objective(entry) {
                Some(objective) => problem
                    .with_objective(objective)
                    .map_err(|error| place.at("objective").error(error))?,
                None => problem,
            });
        }
        let is_named_apart = entry.name.is_none()
            && file.is_named_by_any_of(variations.iter().flat_map(Assignment::keys));
        if !(entry.each.is_empty()
            || is_named_apart
                && problems
                    .iter()
                    .map(|problem| &problem.plan.name)
                    .all_unique())
        {
            for (problem, variation) in problems.iter_mut().zip(variations) {
                problem.plan.name =
                    format!("{}-{}", problem.plan.name, variation.values().join("x"));
            }
        }
        Ok(problems)
    }

    fn replayed(
        &mut self,
        entry: &ProblemEntry,
        place: &Place,
    ) -> Result<Vec<(Problem, Option<PathBuf>)>, Error> {
        let is_plain = entry.set.is_empty() && entry.each.is_empty() && entry.device.is_none();
        place.require(
            is_plain,
            "`set`, `each` and `device` are for problems with `file`",
        )?;
        let options = self.read_options(entry);
        let found = find_files(&entry.replay, &place.at("replay"))?;
        let is_single = matches!(&found[..], [(_, false)]);
        let paths = found.into_iter().map(|(path, _)| path).collect_vec();
        let mut problems = Vec::new();
        for (path, derived) in paths.iter().zip(distinct_names(&paths)) {
            let name = match &entry.name {
                Some(name) if is_single => name.clone(),
                Some(name) => format!("{name}/{derived}"),
                None => derived,
            };
            let (recording, hash) = self
                .recording(path, &options)
                .map_err(|error| place.at("replay").error(error))?;
            let mut problem =
                Problem::replay(&name, recording).with_fingerprint("the recording", &hash);
            problem.plan.noisy = entry.noisy.unwrap_or(self.spec.noisy);
            problem.plan.charges_strategy_time = self.spec.charge_strategy_time;
            check_noise(&problem).map_err(|cause| place.at("noisy").error(cause))?;
            problems.push((problem, Some(path.clone())));
        }
        Ok(problems)
    }

    fn complete(
        &mut self,
        mut problem: Problem,
        own_file: Option<PathBuf>,
        entry: &ProblemEntry,
        place: &Place,
    ) -> Result<Problem, Error> {
        let plan = &mut problem.plan;
        plan.tags = entry.tags.to_vec();
        plan.in_flight = entry
            .in_flight
            .or(self.spec.in_flight)
            .unwrap_or(plan.in_flight);
        plan.provenance.synthetic |= entry.synthetic;
        plan.provenance.partial |= entry.partial;
        plan.provenance.credit = entry
            .credit
            .clone()
            .unwrap_or(std::mem::take(&mut plan.provenance.credit));
        let stated = entry.budget.as_ref().map(|rule| (rule, place)).or(self
            .spec
            .budget
            .as_ref()
            .map(|rule| (rule, self.root)));
        if let Some((rule, place)) = stated {
            problem.plan.budget = rule
                .apply(&problem)
                .map_err(|(key, cause)| place.at("budget").at(key).error(cause))?;
        }
        let own_file = own_file.and_then(|path| path.canonicalize().ok());
        for (path, is_match) in find_files(&entry.prior, &place.at("prior"))? {
            // A pattern for a kernel's devices also matches the recording being replayed, which would give it away.
            if is_match && path.canonicalize().ok() == own_file {
                continue;
            }
            let in_prior = |error| place.at("prior").error(error);
            let given = self.read_options(entry);
            let (recording, hash) = problem
                .read_prior(&given, |options| self.recording(&path, options))
                .map_err(in_prior)?;
            problem = problem
                .with_recorded_prior(&path, &recording, &hash)
                .map_err(in_prior)?;
        }
        Ok(problem)
    }

    fn recording(
        &mut self,
        path: &Path,
        options: &ReadOptions,
    ) -> Result<(Arc<Recording>, String), Error> {
        let key = |options: &ReadOptions| (path.to_owned(), format!("{options:?}"));
        if let Some(known) = self.recordings.get(&key(options)) {
            return Ok(known.clone());
        }
        let read = (Arc::new(Recording::read(path, options)?), hash_file(path)?);
        let mut resolved = options.clone();
        resolved.objective = Some(read.0.objective().clone());
        self.recordings
            .extend([(key(options), read.clone()), (key(&resolved), read.clone())]);
        Ok(read)
    }
}

fn check_noise(problem: &Problem) -> Result<(), String> {
    let (Source::Replay(recording), true) = (&problem.source, problem.plan.noisy) else {
        return Ok(());
    };
    let mut successes = recording
        .rows()
        .iter()
        .filter(|(_, measured)| measured.status == Status::Ok);
    match problem.plan.objective.name() {
        "time" if successes.any(|(_, measured)| measured.samples.len() > 1) => Ok(()),
        "time" => Err(format!(
            "noisy replay draws from recorded samples, and `{}` has none",
            problem.plan.name
        )),
        other => Err(format!(
            "noisy replay draws from samples of `time`, so `{other}` cannot be its objective"
        )),
    }
}

/// The files that names and patterns stand for, each with whether it came from a pattern.
fn find_files(patterns: &[String], place: &Place) -> Result<Vec<(PathBuf, bool)>, Error> {
    let mut files = Vec::new();
    for (number, pattern) in patterns.iter().enumerate() {
        let literal = place.folder().join(pattern);
        if literal.exists() || !pattern.contains(['*', '?', '[']) {
            files.push((literal, false));
            continue;
        }
        let full =
            Path::new(&glob::Pattern::escape(&place.folder().to_string_lossy())).join(pattern);
        let matches = glob::glob(&full.to_string_lossy()).map_err(|error| {
            place
                .at(number)
                .error(format!("`{pattern}`: {}", error.msg))
        })?;
        let matches: Vec<PathBuf> = matches
            .try_collect()
            .map_err(|error| place.at(number).error(error))?;
        place.at(number).require(
            matches.iter().any(|path| path.is_file()),
            format!("no file matches `{pattern}`"),
        )?;
        files.extend(
            matches
                .into_iter()
                .filter(|path| path.is_file())
                .map(|path| (path, true)),
        );
    }
    Ok(files
        .into_iter()
        .unique_by(|(path, _)| path.clone())
        .collect())
}

/// Each file's stem, after as many of its folders as tell all apart; failing that, with its extensions.
fn distinct_names(paths: &[PathBuf]) -> Vec<String> {
    let name = |path: &PathBuf, folders: usize, whole: bool| {
        let parts = path
            .iter()
            .rev()
            .take(folders + 1)
            .map(|part| part.to_string_lossy().into_owned());
        parts
            .enumerate()
            .map(|(up, part)| {
                if up == 0 && !whole {
                    file_stem(path)
                } else {
                    part
                }
            })
            .collect_vec()
            .iter()
            .rev()
            .join("/")
    };
    let deepest = paths
        .iter()
        .map(|path| path.iter().count())
        .max()
        .unwrap_or(0);
    let choices = [false, true].into_iter().cartesian_product(0..=deepest);
    let mut namings = choices.map(|(whole, folders)| {
        paths
            .iter()
            .map(|path| name(path, folders, whole))
            .collect_vec()
    });
    namings
        .find(|names| names.iter().all_unique())
        .unwrap_or_default()
}
