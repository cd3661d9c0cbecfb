//! Makes a problem of a recording's file, or of a slice of it.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use tunelab_formats::ReadOptions;
use tunelab_records::{RecordError, Recording, SliceError, hash_file, slice};
use tunelab_space::{Assignment, describe};

use crate::cheaper::check_cheaper;
use crate::error::Error;
use crate::problem::Problem;

/// A recording, with the hash of its file.
pub(crate) struct RecordingFile {
    pub(crate) recording: Arc<Recording>,
    pub(crate) hash: String,
}

impl RecordingFile {
    pub(crate) fn read(path: &Path, options: &ReadOptions) -> Result<Arc<Self>, RecordError> {
        let recording = tunelab_formats::read_recording(path, options)?.into();
        Ok(Arc::new(Self {
            recording,
            hash: hash_file(path)?,
        }))
    }

    /// The problem that replays the rows which have the values in `set` and meet the `constraints`.
    pub(crate) fn replay(
        &self,
        name: &str,
        set: &Assignment,
        constraints: &[String],
    ) -> Result<Problem, SliceError> {
        let replay = |recording| {
            let mut problem = Problem::replay(name, recording);
            problem.tables.extend(self.recording.table.clone());
            problem.with_fingerprint("the recording", &self.hash)
        };
        if set.is_empty() && constraints.is_empty() {
            return Ok(replay(self.recording.clone()));
        }
        let part = slice(&self.recording, set, constraints)?;
        let settings = set.iter().map(|(key, value)| format!("{key} = {value}"));
        let description = settings
            .sorted()
            .chain(constraints.iter().cloned())
            .join("; ");
        Ok(replay(part.into()).with_fingerprint("the slice", &description))
    }

    /// Gives the problem of such a slice the other slices, in which each of `cheaper` replaces items of `set`.
    pub(crate) fn with_cheaper(
        &self,
        mut problem: Problem,
        cheaper: &[Assignment],
        set: &Assignment,
        constraints: &[String],
    ) -> Result<Problem, Error> {
        let fixed =
            problem
                .space
                .parameters()
                .iter()
                .filter_map(|parameter| match parameter.values() {
                    [only] => Some((parameter.name().to_owned(), only.clone())),
                    _ => None,
                });
        check_cheaper(
            cheaper,
            &fixed.collect(),
            "column to which `set` gives one value",
        )?;
        for values in cheaper {
            let mut set = set.clone();
            set.extend(values.clone());
            let other = self.replay(&problem.plan.name, &set, constraints);
            let at_size = |error| {
                Error::Invalid(format!("at the cheaper size {}: {error}", describe(values)))
            };
            problem.add_cheaper(values, other.map_err(at_size)?);
        }
        Ok(problem)
    }
}
