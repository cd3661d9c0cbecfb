//! Makes strategies of an experiment file's `[[strategy]]` tables.

use itertools::Itertools;
use tunelab_problems::{Place, StrategyEntry, arm_suffix, find_files};
use tunelab_records::journal::Arm;
use tunelab_records::{RecordError, hash_file};
use tunelab_strategies::{Factory, OptionValues};

use crate::environment::Environment;
use crate::experiment::{Contender, DEFAULTS_SUFFIX, Experiment};

/// A table whose strategy has been found.
pub(super) struct Family<'a> {
    pub(super) entry: &'a StrategyEntry,
    pub(super) place: Place,
    pub(super) factory: Factory,
    /// What the labels of all its strategies begin with.
    pub(super) label: &'a str,
    /// What the file calls the method.
    name: &'a str,
    /// Its number among the tables.
    number: usize,
}

impl<'a> Family<'a> {
    pub(super) fn new(
        entry: &'a StrategyEntry,
        number: usize,
        file: &Place,
        environment: &Environment,
    ) -> Result<Self, RecordError> {
        let place = file.at("strategy").at(number);
        let (factory, name) = match (&entry.name, &entry.command) {
            (Some(name), None) => {
                let factory = environment
                    .strategy_from(place.folder(), name)
                    .map_err(|error| place.at("use").error(error))?;
                (factory, name)
            }
            (None, Some(words)) => {
                let factory = tunelab_external::program(words, place.folder(), environment.host())
                    .map_err(|error| place.at("command").error(error))?;
                (factory, &words[words.len() - 1])
            }
            _ => return Err(place.error("a strategy needs either `use` or `command`")),
        };
        for (key, text) in [
            ("display", &entry.display),
            ("seed_group", &entry.seed_group),
        ] {
            let is_blank = text.as_ref().is_some_and(|text| text.trim().is_empty());
            place
                .at(key)
                .require(!is_blank, format!("`{key}` cannot be empty"))?;
        }
        Ok(Self {
            entry,
            place,
            factory,
            label: entry.label.as_ref().unwrap_or(name),
            name,
            number,
        })
    }

    /// Adds the strategy, each arm of its sweep or ablation, and if it is tuned, the same with its defaults.
    pub(super) fn add_to(&self, experiment: &mut Experiment) -> Result<(), RecordError> {
        let priors = self.prior_hashes()?;
        let base = self.resolve(&OptionValues::new())?;
        let first = experiment.strategies.len();
        for settings in self.entry.arms(&self.place)? {
            let options = self.resolve(&settings)?;

            let added = self.add(experiment, &arm_suffix(&settings), &options)?;
            if !settings.is_empty() {
                let arm = Arm {
                    family: self.label.to_owned(),
                    varied: settings.keys().cloned().collect(),
                    base: base.clone(),
                };
                added.plan.arm = Some(arm);
            }
        }
        if self.entry.tune.is_some() {
            self.add(experiment, DEFAULTS_SUFFIX, &base)?;
        }
        for added in &mut experiment.strategies[first..] {
            added.plan.seed_group = self.seed_group().to_owned();
            added.plan.priors = priors.clone();
            added.prior_list = priors.is_some().then_some(self.number);
        }
        // Those of a tuned strategy are known only once its options are chosen.
        if !self.entry.ablate.is_empty() && self.entry.tune.is_none() {
            experiment.drop_idle_arms(&self.arm_labels()?);
        }
        Ok(())
    }

    /// Those of its sweep or ablation.
    pub(super) fn arm_labels(&self) -> Result<Vec<String>, RecordError> {
        let mut arms = self.entry.arms(&self.place)?;
        arms.retain(|settings| !settings.is_empty());
        let label = |settings| format!("{}{}", self.label, arm_suffix(settings));
        Ok(arms.iter().map(label).collect())
    }

    fn add<'e>(
        &self,
        experiment: &'e mut Experiment,
        suffix: &str,
        options: &OptionValues,
    ) -> Result<&'e mut Contender, RecordError> {
        let at_label = self.place.at(self.varying_key().unwrap_or("label"));
        let place = experiment.strategies.len();
        experiment
            .add_strategy(&format!("{}{suffix}", self.label), &self.factory, options)
            .map_err(|error| at_label.error(error))?;
        let (earlier, later) = experiment.strategies.split_at_mut(place);
        let added = &mut later[0];
        if let Some(display) = &self.entry.display {
            added.plan.display = format!("{display} {suffix}").trim().to_owned();
        }
        let shown = added.plan.shown();
        if earlier.iter().any(|other| other.plan.shown() == shown) {
            let cause = format!("two strategies would be shown as `{shown}`");
            return Err(self.place.at("display").error(cause));
        }
        Ok(added)
    }

    /// Every option of the arm with these settings.
    fn resolve(&self, settings: &OptionValues) -> Result<OptionValues, RecordError> {
        let mut options = self.entry.options.clone();
        options.extend(settings.clone());
        self.factory.resolve(&options).map_err(|error| {
            let key = match self.varying_key() {
                Some(key) if settings.contains_key(&error.name) => key,
                _ => "options",
            };
            let place = self.place.at(key).at(&error.name);
            place.error(format!("{}: {error}", self.name))
        })
    }

    fn varying_key(&self) -> Option<&'static str> {
        if !self.entry.sweep.is_empty() {
            Some("sweep")
        } else if !self.entry.ablate.is_empty() {
            Some("ablate")
        } else {
            None
        }
    }

    /// A sweep's arms share no seeds unasked, since files from before there were groups keep their results.
    fn seed_group(&self) -> &str {
        let is_paired = !self.entry.ablate.is_empty() || self.entry.tune.is_some();
        match &self.entry.seed_group {
            Some(group) => group,
            None if is_paired => self.label,
            None => "",
        }
    }

    fn prior_hashes(&self) -> Result<Option<Vec<String>>, RecordError> {
        let Some(patterns) = &self.entry.prior else {
            return Ok(None);
        };
        let place = self.place.at("prior");
        let files = find_files(patterns, &place)?;
        let hashes = files.iter().map(|file| hash_file(&file.path));
        Ok(Some(
            hashes.try_collect().map_err(|error| place.error(error))?,
        ))
    }
}
