//! A problem file's commands, and those that a configuration makes of them.

mod inputs;
mod positions;

use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use indexmap::IndexMap;
/// What the name of each variable with a constant's or a parameter's value begins with.
pub use inputs::Input;
use itertools::Itertools;
use tunelab_device::{RunCommand, Timing};
use tunelab_records::{Cause, RecordError, Status, hash_bytes, hash_file, read_text};
use tunelab_space::{Assignment, Space};

use crate::formula::{Timeouts, fill_in, is_inactive_word, python_text};
use crate::keys::CommandSpec;
use crate::place::Place;

const VALUE_PREFIX: &str = "TUNELAB_VALUE_";

/// A `[command]` table that has been checked.
#[derive(Clone)]
pub struct CommandTemplate {
    spec: CommandSpec,
    /// The constants, and `problem_folder`.
    scope: Assignment,
    /// The problem's folder.
    folder: PathBuf,
    /// The hash of each file that results are known to depend on, by how the problem names it.
    hashes: IndexMap<String, String>,
    /// The files and programs that the commands seem to read, beside the `files`.
    pub(crate) inputs: Vec<Input>,
    timeouts: Timeouts,
    place: Place,
    /// How often a variant is run.
    pub timing: Timing,
    /// The numbers to read from the JSON object that ends a run's output.
    pub reports: Vec<String>,
    /// Whether that object must have `"correct": true`.
    pub verifies: bool,
    /// Whether one run tells all that there is to know about a variant.
    pub deterministic: bool,
    /// Whether the whole run is meant to be timed, even if it prints a time.
    pub times_whole_run: bool,
    pub(crate) warnings: Vec<String>,
}

/// One of the two commands.
#[derive(Clone, Copy)]
pub enum Step {
    /// It runs beside other builds.
    Build,
    /// It runs alone, and is timed.
    Run,
}

impl CommandTemplate {
    /// `example` has the constants and some configuration, and `file` is the file's root.
    pub(crate) fn new(
        spec: &CommandSpec,
        timing: &Timing,
        space: &Space,
        example: &Assignment,
        file: &Place,
    ) -> Result<Self, RecordError> {
        let place = file.at("command");
        let folder = std::path::absolute(place.folder().join("."))
            .map_err(|error| Cause::Read(error).in_file(place.path()))?;
        let mut scope = space.constants().clone();
        scope.insert(
            "problem_folder".to_owned(),
            folder.display().to_string().into(),
        );
        let watched = watched_files(spec, &scope, place.folder());
        let mut hashes = IndexMap::new();
        for (name, path) in &watched {
            hashes.insert(
                name.clone(),
                hash_file(path).map_err(|error| place.at("files").error(error))?,
            );
        }
        for (key, step, words) in [
            ("build", Step::Build, &spec.build),
            ("run", Step::Run, &spec.run),
        ] {
            if let Some(cause) = positions::sliding_word(words, step, space) {
                return Err(place.at(key).error(cause));
            }
        }
        let reports_time = spec.reports.iter().any(|name| name == "time");
        place.at("times_whole_run").require(
            !spec.times_whole_run || !reports_time,
            "the time is either that of the whole run, or the one that it `reports`",
        )?;
        let programs = [&spec.build, &spec.run]
            .map(|words| as_patterns(words.iter().take(1), space))
            .concat();
        let words = as_patterns(
            spec.build
                .iter()
                .chain(&spec.run)
                .chain(spec.environment.values()),
            space,
        );
        let inputs = inputs::find(
            place.path(),
            &folder,
            &programs,
            &words,
            watched.values().cloned(),
        );
        let mut inputs = inputs.map_err(|cause| place.error(cause))?;
        let listed = &hashes.as_slice()[..spec.files.iter().unique().count()];
        inputs.retain(|input| !listed.values().contains(&input.hash));
        let template = Self {
            inputs,
            times_whole_run: spec.times_whole_run,
            spec: spec.clone(),
            scope,
            folder,
            hashes,
            timeouts: Timeouts::new(spec.timeout_s, spec.compile_timeout_s, &place)?,
            place: place.clone(),
            timing: timing.clone(),
            reports: spec.reports.to_vec(),
            verifies: spec.verifies,
            deterministic: spec.deterministic,
            warnings: unread_parameters(spec, space, watched.values(), file),
        };
        place
            .at("run")
            .require(!spec.run.is_empty(), "`run` needs at least a program")?;
        template.command(Step::Build, example, &template.folder)?;
        template.command(Step::Run, example, &template.folder)?;
        Ok(template)
    }

    /// Whether there is anything to build.
    pub fn has_build(&self) -> bool {
        !self.spec.build.is_empty()
    }

    /// Whether its build is the same as that of `other`, which is the same problem with other constants.
    ///
    /// A build can read a constant from its environment, so no file that it seems to read may name that variable.
    pub fn builds_like(&self, other: &Self) -> bool {
        let copied = self.spec.files.iter().map(|file| self.folder.join(file));
        let files = copied.chain(self.inputs.iter().map(|input| input.path.clone()));
        let texts = files
            .map(|path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned());
        let words = self
            .spec
            .build
            .iter()
            .chain(self.spec.environment.values())
            .join(" ");
        let all = texts.chain([words.clone()]).join("\n");
        let mut differing = self
            .scope
            .iter()
            .filter(|(name, value)| other.scope.get(*name) != Some(value));
        !differing.any(|(name, _)| {
            words.contains(&format!("{{{name}}}")) || all.contains(&format!("{VALUE_PREFIX}{name}"))
        })
    }

    /// The programs in the problem's folder that `run` names for all variants alike, with when each last changed.
    pub fn shared_programs(&self) -> Vec<(&str, SystemTime)> {
        let words = self
            .spec
            .run
            .iter()
            .filter(|word| word.starts_with("{problem_folder}"));
        let dated = words.filter_map(|word| {
            let path = PathBuf::from(fill_in(word, &self.scope).ok()?);
            inputs::is_program(&path)
                .then_some((word.as_str(), path.metadata().ok()?.modified().ok()?))
        });
        dated.collect()
    }

    /// Copies the problem's `files` into a variant's folder.
    pub fn copy_files(&self, folder: &Path) -> io::Result<()> {
        for file in self.spec.files.iter() {
            let copy = folder.join(place_inside(file));
            fs::create_dir_all(copy.parent().unwrap_or(folder))?;
            fs::copy(self.folder.join(file), copy)?;
        }
        Ok(())
    }

    /// A command for the variant with these values, which has `folder` to itself.
    pub fn command(
        &self,
        step: Step,
        values: &Assignment,
        folder: &Path,
    ) -> Result<RunCommand, RecordError> {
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
        let words = words.iter().filter(|word| !is_inactive_word(word, &scope));
        let mut arguments: Vec<String> = words.map(|word| fill(word, key)).try_collect()?;
        // A word that comes out empty is left out, so that a parameter can stand for an optional flag.
        arguments.retain(|word| !word.is_empty());
        let mut environment = Vec::new();
        for (name, value) in scope.iter().filter(|(_, value)| !value.is_none()) {
            environment.push((format!("{VALUE_PREFIX}{name}"), python_text(value)));
        }
        for (name, template) in &self.spec.environment {
            if !is_inactive_word(template, &scope) {
                environment.push((name.clone(), fill(template, "environment")?));
            }
        }
        Ok(RunCommand {
            arguments,
            environment,
            folder: folder.to_owned(),
            timeout,
            on_error,
        })
    }

    /// The text of those `files` that are source code.
    pub(crate) fn source(&self) -> String {
        let sources = self.spec.files.iter().map(|file| self.folder.join(file));
        sources
            .filter(|path| inputs::is_source(path))
            .filter_map(|path| read_text(&path).ok())
            .join("\n")
    }

    pub(crate) fn source_hash(&self) -> String {
        hash_bytes(self.hashes.values().join(""))
    }

    pub(crate) fn fingerprints(&self) -> IndexMap<String, String> {
        let mut fingerprints = IndexMap::new();
        for (name, hash) in self
            .hashes
            .iter()
            .filter(|(name, _)| !name.starts_with("{problem_folder}"))
        {
            fingerprints.insert(format!("file `{name}`"), hash.clone());
        }
        let run = self.spec.run.iter().chain(&self.reports).join(" ");
        let environment = serde_json::json!(self.spec.environment).to_string();
        fingerprints.insert("the build command".to_owned(), self.spec.build.join(" "));
        fingerprints.insert("the run command".to_owned(), run);
        fingerprints.insert("the environment".to_owned(), environment);
        fingerprints
    }
}

/// Some words with their constants, `.` for the problem's folder and `*` for each parameter.
fn as_patterns<'a>(words: impl Iterator<Item = &'a String>, space: &Space) -> Vec<String> {
    let mut scope = space.constants().clone();
    scope.insert("problem_folder".to_owned(), ".".into());
    let parameters = space.parameters().iter();
    scope.extend(parameters.map(|parameter| (parameter.name().to_owned(), "*".into())));
    words
        .filter_map(|word| fill_in(word, &scope).ok())
        .collect()
}

/// The files that results are known to depend on, by how the problem names them.
fn watched_files(
    spec: &CommandSpec,
    scope: &Assignment,
    folder: &Path,
) -> IndexMap<String, PathBuf> {
    let mut watched = IndexMap::new();
    for file in spec.files.iter() {
        watched.insert(file.display().to_string(), folder.join(file));
    }
    // A script that is run in place decides the results as much as a copied one.
    for word in spec.build.iter().chain(&spec.run) {
        if word.starts_with("{problem_folder}")
            && let Ok(path) = fill_in(word, scope)
            && Path::new(&path).is_file()
        {
            watched.insert(word.clone(), path.into());
        }
    }
    watched
}

/// A file below the problem's folder keeps its path. Any other goes by its name alone.
fn place_inside(file: &Path) -> PathBuf {
    let is_below = file
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    if is_below {
        file.to_owned()
    } else {
        file.file_name().unwrap_or_default().into()
    }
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
    let mut unread = Vec::new();
    for (number, parameter) in space.parameters().iter().enumerate() {
        if parameter.values().len() > 1 && !space.is_read_by_condition(number) {
            unread.push(parameter.name());
        }
    }
    unread.retain(|name| !commands.contains(&format!("{{{name}}}")));
    for text in files
        .filter_map(|file| read_text(file).ok())
        .chain([commands])
    {
        for after_prefix in text.split(VALUE_PREFIX).skip(1) {
            // A program can also put the name of a variable together.
            let is_spelt_out = after_prefix.starts_with(char::is_alphanumeric);
            unread.retain(|name| is_spelt_out && !after_prefix.starts_with(name));
        }
    }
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
    unread.into_iter().map(warning).collect()
}
