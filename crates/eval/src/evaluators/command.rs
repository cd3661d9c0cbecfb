//! Tunes any program: builds run in parallel, runs run alone, each variant in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use parking_lot::RwLock;
use tunelab_device::Stop;
use tunelab_device::internal::{
    CommandOutput, Fault, Resource, RunCommand, Scratch, Timing, Worker, ensure_room, reserve,
};
use tunelab_records::{Cost, Measurement, Status, hash_bytes, hash_file, median};
use tunelab_space::{Assignment, Space};

use super::resources::{Builds, Pool};
use super::{Equipped, Evaluator, Request, second_try_warning};
use crate::environment::Environment;
use crate::error::Error;
use crate::place::Place;
use crate::problem_file::formula::{Timeouts, fill_in, python_text};
use crate::problem_file::spec::CommandSpec;
use crate::setback::{Setback, settle};
use crate::warnings::Warnings;

/// What the name of each variable with a constant's or a parameter's value begins with.
const VALUE_PREFIX: &str = "TUNELAB_VALUE_";

pub(crate) struct CommandEvaluator {
    spec: CommandSpec,
    /// The constants, and `problem_folder`.
    scope: Assignment,
    /// Each file to copy, with its place in a variant's folder.
    files: Vec<(PathBuf, PathBuf)>,
    timeouts: Timeouts,
    timing: Timing,
    place: Place,
    workers: Pool<Worker>,
    /// Builds hold this for reading, and a run for writing.
    cores: RwLock<()>,
    folders: Builds<Scratch>,
    stop: Stop,
    warnings: Warnings,
}

/// One try at a variant.
struct Attempt<'a> {
    request: &'a Request<'a>,
    stop: &'a Stop,
    cost: Cost,
    /// It outlives a failure, so that it can be seen to have filled the disk.
    folder: Option<Arc<Scratch>>,
}

#[derive(Clone, Copy)]
enum Step {
    Build,
    Run,
}

impl CommandEvaluator {
    pub(crate) fn equip(
        spec: &CommandSpec,
        timing: &Timing,
        space: &Space,
        example: &Assignment,
        file: &Place,
        environment: &Environment,
    ) -> Result<Equipped, Error> {
        let place = file.at("command");
        let folder = std::path::absolute(place.folder().join("."))?;
        let mut scope = space.constants().clone();
        scope.insert(
            "problem_folder".to_owned(),
            folder.display().to_string().into(),
        );
        let mut watched = IndexMap::new();
        for file in spec.files.iter() {
            watched.insert(file.display().to_string(), place.folder().join(file));
        }
        // A script that is run in place decides the results as much as a copied one.
        for word in spec.build.iter().chain(&spec.run) {
            if word.starts_with("{problem_folder}")
                && let Ok(path) = fill_in(word, &scope)
                && Path::new(&path).is_file()
            {
                watched.insert(word.clone(), path.into());
            }
        }
        let mut fingerprints = IndexMap::new();
        for (name, path) in &watched {
            let hash = hash_file(path).map_err(|error| place.at("files").error(error))?;
            fingerprints.insert(format!("file `{name}`"), hash);
        }
        let source_hash = hash_bytes(fingerprints.values().join(""));
        fingerprints.insert("the build command".to_owned(), spec.build.join(" "));
        fingerprints.insert(
            "the run command".to_owned(),
            spec.run.iter().chain(&*spec.reports).join(" "),
        );
        fingerprints.insert(
            "the environment".to_owned(),
            serde_json::json!(spec.environment).to_string(),
        );

        let warnings = Warnings::default();
        let evaluator = Self {
            spec: spec.clone(),
            scope,
            files: spec
                .files
                .iter()
                .map(|file| (folder.join(file), place_inside(file)))
                .collect(),
            timeouts: Timeouts::new(spec.timeout_s, spec.compile_timeout_s, &place)?,
            timing: timing.clone(),
            place: place.clone(),
            workers: Pool::new(
                (0..environment.jobs.max(1)).map(|_| Worker::new(&environment.worker)),
            ),
            cores: RwLock::default(),
            folders: Builds::new(),
            stop: environment.stop.clone(),
            warnings: warnings.clone(),
        };
        place
            .at("run")
            .require(!spec.run.is_empty(), "`run` needs at least a program")?;
        evaluator.task(Step::Build, example, &folder)?;
        evaluator.task(Step::Run, example, &folder)?;
        Ok(Equipped {
            evaluator: Box::new(evaluator),
            fingerprints,
            source_hash,
            reports: ["time".to_owned()]
                .iter()
                .chain(&*spec.reports)
                .unique()
                .cloned()
                .collect(),
            verified: spec.verifies,
            doubts: unread_parameters(spec, space, watched.values(), file),
            warnings,
        })
    }

    fn task(&self, step: Step, values: &Assignment, folder: &Path) -> Result<RunCommand, Error> {
        let (key, words, timeout, on_error) = match step {
            Step::Build => (
                "build",
                &self.spec.build,
                self.timeouts.compile,
                Status::Compile,
            ),
            Step::Run => ("run", &self.spec.run, self.timeouts.run, Status::Runtime),
        };
        let mut scope = self.scope.clone();
        scope.extend(values.clone());
        let fill = |template: &str, key: &str| {
            fill_in(template, &scope).map_err(|cause| self.place.at(key).error(cause))
        };
        let mut arguments: Vec<String> = words.iter().map(|word| fill(word, key)).try_collect()?;
        // A word that comes out empty is left out, so that a parameter can stand for an optional flag.
        arguments.retain(|word| !word.is_empty());
        let mut environment = Vec::new();
        for (name, value) in &scope {
            environment.push((format!("{VALUE_PREFIX}{name}"), python_text(value)));
        }
        for (name, template) in &self.spec.environment {
            environment.push((name.clone(), fill(template, "environment")?));
        }
        Ok(RunCommand {
            arguments,
            environment,
            folder: folder.to_owned(),
            timeout,
            on_error,
        })
    }

    /// Builds and runs a variant. What fails while the disk is full ends the run, and is not held against it.
    fn attempt(&self, request: &Request<'_>, stop: &Stop) -> (Result<Measurement, Setback>, Cost) {
        let mut attempt = Attempt {
            request,
            stop,
            cost: Cost::default(),
            folder: None,
        };
        let outcome = self
            .build(&mut attempt)
            .and_then(|folder| self.run(folder.path(), &mut attempt));
        let log = match &outcome {
            Err(Setback::Variant(fault)) => fault.log.clone(),
            Err(Setback::Run(error)) if !error.is_stop() => error.to_string(),
            _ => return (outcome, attempt.cost),
        };
        match ensure_room(&log, &[std::env::temp_dir()]) {
            Ok(()) => (outcome, attempt.cost),
            Err(error) => (Err(error.into()), attempt.cost),
        }
    }

    fn build(&self, attempt: &mut Attempt<'_>) -> Result<Arc<Scratch>, Setback> {
        let request = attempt.request;
        if let Some(folder) = self.folders.get(request) {
            return Ok(folder);
        }
        let _sharing = self.cores.read();
        let folder = attempt
            .folder
            .insert(Arc::new(Scratch::new("variant")?))
            .clone();
        for (from, to) in &self.files {
            let to = folder.path().join(to);
            fs::create_dir_all(to.parent().unwrap_or(folder.path()))?;
            fs::copy(from, to)?;
        }
        if !self.spec.build.is_empty() {
            let task = self.task(Step::Build, request.values, folder.path())?;
            request.note("build", || format!("{:?}", task.arguments));
            self.workers.with(|worker| {
                let output = call(worker, task, attempt)?;
                request.note("compiler log", || output.text + worker.printed());
                Ok::<_, Setback>(())
            })?;
        }
        Ok(self.folders.offer(request, folder))
    }

    fn run(&self, folder: &Path, attempt: &mut Attempt<'_>) -> Result<Measurement, Setback> {
        let request = attempt.request;
        let task = self.task(Step::Run, request.values, folder)?;
        request.note("run", || format!("{:?}", task.arguments));
        let _alone = self.cores.write();
        let _reserved = reserve(&Resource::host(), attempt.stop, &|text| {
            self.warnings.give(text)
        })?;
        let mut reported = Vec::new();
        let mut launch = || {
            let output = self
                .workers
                .with(|worker| call(worker, task.clone(), attempt))?;
            let results = self.results(&output)?;
            let time = results.get("time").copied().unwrap_or(output.milliseconds);
            reported.push(results);
            Ok::<_, Setback>(time)
        };
        let (samples, cut_short) = self.timing.sample(launch()?, request.best_time, launch)?;
        let counted = &reported[reported.len() - samples.len()..];
        let mut measurement = Measurement::timed(samples);
        measurement.cut_short = cut_short;
        for name in self.spec.reports.iter().filter(|name| *name != "time") {
            let typical = median(counted.iter().map(|results| results[name]));
            measurement
                .metrics
                .set(name.as_str(), typical.unwrap_or(f64::NAN));
        }
        Ok(measurement)
    }

    /// Reads the last line that a run printed as a JSON object, if the problem expects results there.
    fn results(&self, printed: &CommandOutput) -> Result<IndexMap<String, f64>, Fault> {
        let output = printed.text.trim_end();
        let mut starts = output.rmatch_indices('{').map(|(start, _)| start);
        let object = starts
            .find_map(|start| serde_json::from_str(&output[start..]).ok())
            .unwrap_or(serde_json::Value::Null);
        if object["correct"] == false || (self.spec.verifies && object["correct"] != true) {
            return Err(Fault::new(Status::Incorrect, output));
        }
        let result = |name: &String| {
            let number = object[name]
                .as_f64()
                .filter(|&number| name != "time" || number > 0.0);
            let log = || {
                format!(
                    "the output does not end in a JSON object with a usable number for `{name}`:\n{output}"
                )
            };
            Ok((
                name.clone(),
                number.ok_or_else(|| Fault::new(Status::Runtime, log()))?,
            ))
        };
        self.spec.reports.iter().map(result).collect()
    }
}

fn call(
    worker: &mut Worker,
    task: RunCommand,
    attempt: &mut Attempt<'_>,
) -> Result<CommandOutput, Setback> {
    let outcome = worker.call_once(task, attempt.stop);
    attempt.cost += worker.cost();
    Ok(outcome?)
}

/// A warning for each parameter that no command, and none of the `files` that they are known to use, names.
fn unread_parameters<'a>(
    spec: &CommandSpec,
    space: &Space,
    files: impl Iterator<Item = &'a PathBuf>,
    place: &Place,
) -> Vec<String> {
    let commands = spec
        .build
        .iter()
        .chain(&spec.run)
        .chain(spec.environment.values())
        .join(" ");
    let mut unread = space
        .parameters()
        .iter()
        .filter(|parameter| parameter.values().len() > 1)
        .collect_vec();
    let mut strike_off_variables = |text: &str| {
        // A program can also put the name of a variable together.
        let mut after_prefixes = text.split(VALUE_PREFIX).skip(1);
        if after_prefixes.any(|rest| !rest.starts_with(char::is_alphanumeric)) {
            unread.clear();
        }
        unread.retain(|parameter| !text.contains(&format!("{VALUE_PREFIX}{}", parameter.name())));
    };
    strike_off_variables(&commands);
    for text in files.filter_map(|file| tunelab_records::read_text(file).ok()) {
        strike_off_variables(&text);
    }
    let names = unread.iter().map(|parameter| parameter.name());
    let warning = |name: &str| {
        let cause = format!(
            "nothing seems to read parameter `{name}`: no command has `{{{name}}}`, and none of the `files` \
             names {VALUE_PREFIX}{name}"
        );
        place
            .at("space")
            .at("parameters")
            .at(name)
            .error(cause)
            .to_string()
    };
    names
        .filter(|name| !commands.contains(&format!("{{{name}}}")))
        .map(warning)
        .collect()
}

/// A file below the problem's folder keeps its path. Any other goes by its name alone.
fn place_inside(file: &Path) -> PathBuf {
    let is_below = file
        .components()
        .all(|part| matches!(part, std::path::Component::Normal(_)));
    if is_below {
        file.to_owned()
    } else {
        file.file_name().unwrap_or_default().into()
    }
}

impl Evaluator for CommandEvaluator {
    fn evaluate(&self, request: &Request<'_>) -> Result<Measurement, Error> {
        let stop = request.stop_or(&self.stop);
        let (outcome, cost) = self.attempt(request, &stop);
        let crash = match outcome {
            Err(Setback::Variant(fault)) if fault.deserves_second_try() => fault,
            other => return settle(other, cost),
        };
        // What was killed can have left half a file, so the second try begins in a new folder.
        self.folders.forget(request);
        let (outcome, cost) = self.attempt(request, &stop);
        if outcome.is_ok() {
            self.warnings.give(second_try_warning(request, &crash));
        }
        settle(outcome, cost)
    }

    fn release(&self) {
        self.workers.for_each_idle(Worker::dismiss);
        self.folders.clear();
    }
}
