//! Gives tuned strategies the options that a search chooses, or has chosen.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde_json::json;
use tunelab_records::hash_bytes;
use tunelab_records::journal::{OptionSearch, Results};
use tunelab_strategies::OptionValues;

use crate::error::Error;
use crate::experiment::{Contender, Experiment, OptionTuning};

impl Experiment {
    /// The experiment with the options that `old` records, whether or not a search would still choose them.
    pub(super) fn with_earlier_choices(&self, old: &Results) -> Cow<'_, Self> {
        let mut experiment = Cow::Borrowed(self);
        for tuning in &self.option_tunings {
            let mut strategies = old.plan().strategies.iter();
            let earlier = strategies.find(|strategy| strategy.label == tuning.label);
            if let Some(search) = earlier.and_then(|strategy| strategy.search.clone())
                && let Ok(adopted) = experiment.with_choice(tuning, search)
            {
                experiment = Cow::Owned(adopted);
            }
        }
        experiment
    }

    /// The experiment in which a tuned strategy, and its ablation, start from what `search` chose.
    pub(super) fn with_choice(
        &self,
        tuning: &OptionTuning,
        search: OptionSearch,
    ) -> Result<Self, Error> {
        let label = &tuning.label;
        let mut experiment = self.clone();
        if !search.folds.is_empty() {
            let tuned = experiment
                .strategies
                .iter_mut()
                .filter(|strategy| strategy.plan.label == *label);
            tuned.for_each(|strategy| strategy.plan.search = Some(search.clone()));
            return Ok(experiment);
        }
        let chosen = search.chosen().ok_or_else(|| {
            Error::Invalid(format!("`{label}` failed with all options that were tried"))
        })?;
        for Contender { plan, factory, .. } in &mut experiment.strategies {
            let adopt = |options: &OptionValues, kept: &[String]| {
                let mut options = options.clone();
                let changes = chosen.options.clone().into_iter();
                options.extend(changes.filter(|(name, _)| !kept.contains(name)));
                factory
                    .resolve(&options)
                    .map_err(|error| Error::Invalid(format!("{label}: {error}")))
            };
            if plan.label == *label {
                plan.options = adopt(&plan.options, &[])?;
                plan.search = Some(search.clone());
            } else if let Some(arm) = &mut plan.arm
                && tuning.arms.contains(&plan.label)
            {
                plan.options = adopt(&plan.options, &arm.varied)?;
                arm.base = adopt(&arm.base, &[])?;
            }
        }
        experiment.drop_idle_arms(&tuning.arms);
        Ok(experiment)
    }

    /// Of the arms of an ablation, one that changes nothing would pass for an option without an effect.
    pub(crate) fn drop_idle_arms(&mut self, labels: &[String]) {
        self.strategies.retain(|Contender { plan, .. }| {
            let is_idle = plan
                .arm
                .as_ref()
                .is_some_and(|arm| arm.base == plan.options);
            !(is_idle && labels.contains(&plan.label))
        });
    }

    pub(super) fn tuned(&self, label: &str) -> Result<&Contender, Error> {
        self.contender(label)
            .ok_or_else(|| Error::Invalid(format!("there is no strategy `{label}` to tune")))
    }

    /// The search that `old` records, if the same would be made now.
    pub(super) fn finished_search(
        &self,
        tuning: &OptionTuning,
        old: &Results,
    ) -> Option<OptionSearch> {
        let fingerprint = self.fingerprint(tuning).ok()?;
        let strategies = old.plan().strategies.iter();
        let mut searches = strategies.filter_map(|strategy| strategy.search.as_ref());
        searches
            .find(|search| search.fingerprint == fingerprint)
            .cloned()
    }

    /// A hash of all that a search depends on.
    pub(super) fn fingerprint(&self, tuning: &OptionTuning) -> Result<String, Error> {
        let tuned = &self.tuned(&tuning.label)?.plan;
        let searcher = &tuning.searcher;
        let problems: Vec<_> = tuning
            .problems
            .iter()
            .map(|problem| &problem.plan)
            .collect();
        let mut ingredients = json!([
            [&tuned.label, &tuned.name, &tuned.build],
            (tuned.revision, &tuned.options, &tuned.priors),
            (searcher.name(), searcher.revision(), searcher.build()),
            (self.seed, tuning.candidates, tuning.repeats),
            tuning.space.parameters(),
            problems,
        ]);
        if tuning.has_folds {
            ingredients = json!(["folds", ingredients]);
        }
        Ok(hash_bytes(ingredients.to_string()))
    }
}

/// Where the runs of a search are kept, inside its experiment's `folder`.
pub(super) fn search_folder(folder: &Path, label: &str) -> PathBuf {
    let is_safe = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    let mut name = format!("{:.60}", label.replace(|letter| !is_safe(letter), "_"));
    if name != label {
        name += &format!("+{:.8}", hash_bytes(label));
    }
    folder.join("searches").join(name)
}
