//! Gives a problem recordings to learn from.

mod copies;

use std::path::Path;
use std::sync::Arc;

use copies::find_copy;
use tunelab_formats::ReadOptions;
use tunelab_records::{RecordError, file_stem};
use tunelab_strategies::Prior;

use crate::error::Error;
use crate::problem::{Problem, Source};
use crate::recording_file::RecordingFile;

impl Problem {
    /// Offers strategies the recording in a file, unless it holds this problem's own measurements.
    ///
    /// It is read with the problem's objective. `options` count only if it cannot be read without them.
    pub fn with_prior_file(self, path: &Path, options: &ReadOptions) -> Result<Self, Error> {
        self.with_prior_from(path, options, |options| RecordingFile::read(path, options))
    }

    /// The same, for a caller that has its own way to `read` the file.
    pub(crate) fn with_prior_from(
        mut self,
        path: &Path,
        options: &ReadOptions,
        read: impl FnMut(&ReadOptions) -> Result<Arc<RecordingFile>, RecordError>,
    ) -> Result<Self, Error> {
        let file = self.read_prior(options, read)?;
        self.tables.extend(file.recording.table.clone());
        let prior = Prior::from(&*file.recording).named(file_stem(path));
        self.check_prior(&path.display().to_string(), &prior)?;
        let name = format!("prior {} (`{}`)", self.priors.len() + 1, file_stem(path));
        Ok(self
            .with_prior(prior.into())
            .with_fingerprint(&name, &file.hash))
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
    fn read_prior<T>(
        &self,
        given: &ReadOptions,
        mut read: impl FnMut(&ReadOptions) -> Result<T, RecordError>,
    ) -> Result<T, RecordError> {
        let mut plain = ReadOptions::default();
        plain.objective = self.plan.objective.goals().first().cloned();
        let first_error = match read(&plain) {
            Ok(prior) => return Ok(prior),
            Err(error) => error,
        };
        let mut settled = given.clone();
        settled.objective = plain.objective;
        settled.require.clear();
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
}
