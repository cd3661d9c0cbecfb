//! Lists what an experiment file reads and runs, without running any of it.

use std::path::{Path, PathBuf};

use tunelab_problems::{ExperimentSpec, SuiteSpace, find_files, read_toml};
use tunelab_strategies::Registry;

use super::suites;
use crate::budget::BudgetRule;
use crate::environment::Environment;
use crate::error::Error;

/// What a study of recordings needs beside its experiment file. Paths begin with that file's folder.
#[derive(Debug, Default)]
pub struct StudyInputs {
    /// Those that it replays or learns from.
    pub recordings: Vec<PathBuf>,
    /// Those of public suites.
    pub public: Vec<SuiteSpace>,
    /// The files that its strategies' commands and classes name.
    pub scripts: Vec<PathBuf>,
    /// Its strategies' commands and classes, as they are written.
    pub programs: Vec<String>,
    /// The names of its strategies that come from other crates.
    pub plug_ins: Vec<String>,
}

impl StudyInputs {
    /// Refuses a live problem, and a path that would not hold in another folder.
    pub fn of(path: &Path, environment: &Environment) -> Result<Self, Error> {
        let (spec, place): (ExperimentSpec<BudgetRule>, _) = read_toml(path)?;
        let mut inputs = Self::default();
        let mut patterns = Vec::new();
        for (number, entry) in spec.problem.iter().enumerate() {
            let place = place.at("problem").at(number);
            place.require(
                entry.file.is_none(),
                "a live problem does not repeat exactly; export a recording of it, and replay that",
            )?;
            patterns.extend(
                entry
                    .replay
                    .iter()
                    .cloned()
                    .chain(suites::files_among_priors(entry)),
            );
            inputs
                .public
                .extend(suites::prior_spaces(entry, environment, &place)?);
            inputs
                .public
                .extend(suites::spaces(entry, environment, &place)?);
        }
        for entry in &spec.strategy {
            patterns.extend(entry.prior.iter().flat_map(|own| own.iter().cloned()));
            for name in entry
                .name
                .iter()
                .chain(entry.tune.iter().flat_map(|tune| &tune.with))
            {
                inputs.add_named(name, place.folder());
            }
            if let Some(words) = &entry.command {
                inputs.programs.push(words.join(" "));
                let own = words.iter().filter(|word| Path::new(word).is_relative());
                inputs.scripts.extend(
                    own.map(|word| place.folder().join(word))
                        .filter(|path| path.is_file()),
                );
            }
        }
        if let Some(absolute) = patterns
            .iter()
            .find(|pattern| Path::new(pattern).is_absolute())
        {
            return Err(place
                .error(format!(
                    "`{absolute}` holds only on one computer; name it from the experiment's folder"
                ))
                .into());
        }
        inputs.recordings = find_files(&patterns, &place)?
            .into_iter()
            .map(|file| file.path)
            .collect();
        Ok(inputs)
    }

    fn add_named(&mut self, name: &str, folder: &Path) {
        match name.rsplit_once(':') {
            Some((file, _)) if file.ends_with(".py") => {
                self.programs.push(name.to_owned());
                self.scripts.push(folder.join(file));
            }
            None if Registry::builtin().get(name).is_err() => self.plug_ins.push(name.to_owned()),
            _ => {}
        }
    }
}
