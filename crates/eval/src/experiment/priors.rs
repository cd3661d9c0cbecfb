//! Gives a problem recordings to learn from.

use std::path::Path;

use tunelab_records::{ReadOptions, Recording, file_stem, hash_file};
use tunelab_strategies::Prior;

use super::copies::find_copy;
use crate::problem::Source;
use crate::{Error, Problem};

impl Problem {
    /// Offers strategies the recording in a file, unless it holds this problem's own measurements.
    ///
    /// It is read with the problem's objective. `options` count only if it cannot be read without them.
    pub fn with_prior_file(self, path: &Path, options: &ReadOptions) -> Result<Self, Error> {
        let recording = self.read_prior(options, |options| Ok(Recording::read(path, options)?))?;
        self.with_recorded_prior(path, &recording, &hash_file(path)?)
    }

    /// Fails if a prior holds the measurements that this problem replays, which would give its optimum away.
    pub fn check_prior(&self, name: &str, prior: &Prior) -> Result<(), Error> {
        let Source::Replay(recording) = &self.source else {
            return Ok(());
        };
        let Some(copy) = find_copy(recording, prior) else {
            return Ok(());
        };
        Err(Error::Invalid(format!(
            "{name} holds the problem's own measurements, so it cannot be a prior: it has the results of `{}` \
             for {} of the {} configurations that they share",
            self.plan.name, copy.agreeing, copy.compared
        )))
    }

    /// What a user says about the problem's own file need not hold for a prior, so it is a last resort.
    pub(super) fn read_prior<T>(
        &self,
        given: &ReadOptions,
        mut read: impl FnMut(&ReadOptions) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut plain = ReadOptions::default();
        plain.objective = Some(self.plan.objective.clone());
        let first_error = match read(&plain) {
            Ok(prior) => return Ok(prior),
            Err(error) => error,
        };
        let mut settled = given.clone();
        settled.objective = plain.objective;
        if settled.parameters.is_empty() {
            if let Ok(prior) = read(&settled) {
                return Ok(prior);
            }
            settled.parameters = self
                .space
                .parameters()
                .iter()
                .map(|known| known.name().to_owned())
                .collect();
        }
        read(&settled).map_err(|_| first_error)
    }

    pub(super) fn with_recorded_prior(
        self,
        path: &Path,
        recording: &Recording,
        hash: &str,
    ) -> Result<Self, Error> {
        let prior = Prior::from(recording);
        self.check_prior(&path.display().to_string(), &prior)?;
        let name = format!("prior {} (`{}`)", self.priors.len() + 1, file_stem(path));
        Ok(self.with_prior(prior.into()).with_fingerprint(&name, hash))
    }
}
