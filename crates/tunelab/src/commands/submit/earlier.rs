//! Holds what a result folder already has against the experiment as it is now.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use tunelab_eval::{Experiment, RunOptions};
use tunelab_records::journal::{Journal, Results};
use tunelab_records::{Cause, RecordError};

use crate::error::CommandError;

/// What the experiment needs of a folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// There is no journal.
    Absent,
    /// Some runs have not ended.
    Unfinished,
    /// All its runs have ended, but now more or other ones are asked for.
    Outdated,
    /// It is finished if nothing has changed, which only a node with its device can tell.
    Unchecked,
    Finished,
}

impl Standing {
    pub(super) fn has_work(self) -> bool {
        !matches!(self, Self::Finished | Self::Unchecked)
    }
}

/// What is asked for now.
pub(super) struct Submission {
    /// Nothing if this node lacks the device.
    pub(super) experiment: Option<Experiment>,
    pub(super) source_hash: String,
    pub(super) options: RunOptions,
    pub(super) is_rework: bool,
}

impl Submission {
    /// Refuses a shard that `run` would refuse.
    pub(super) fn standing_of_shard(&self, folder: &Path) -> Result<Standing, CommandError> {
        match Results::read(folder) {
            Ok(results) => self.standing(&results, folder),
            Err(error) if is_absent(&error) => Ok(Standing::Absent),
            Err(error) => Err(error.into()),
        }
    }

    /// Whether `folder` holds the whole experiment. Other results there would stand in the way of the merge.
    pub(super) fn is_merged(&self, folder: &Path) -> Result<bool, CommandError> {
        if self.options.restart {
            return Ok(false);
        }
        let results = match Results::read(folder) {
            Ok(results) => results,
            Err(error) if is_absent(&error) => return Ok(false),
            Err(error) => return Err(error.into()),
        };
        let is_whole = results.plan().shard.is_none();
        match self.standing(&results, folder)? {
            Standing::Finished if is_whole => Ok(true),
            Standing::Unchecked if is_whole => Err(cannot_tell(folder, "")),
            _ => Err(CommandError::BadInput(format!(
                "{} holds other results than those that are asked for now, and a merge never overwrites them; \
                 choose another folder, or rename its journal.jsonl",
                folder.display()
            ))),
        }
    }

    fn standing(&self, results: &Results, folder: &Path) -> Result<Standing, CommandError> {
        let mut is_current = results.plan().source_hash == self.source_hash && !self.is_rework;
        let mut is_checked = false;
        if let Some(experiment) = &self.experiment
            && !self.options.restart
        {
            is_current &= experiment.is_finished_in(results, folder, &self.options)?;
            is_checked = has_same_devices(experiment, results);
        }
        if results.unfinished_runs() > 0 {
            Ok(Standing::Unfinished)
        } else if !is_current {
            Ok(Standing::Outdated)
        } else if is_checked {
            Ok(Standing::Finished)
        } else {
            Ok(Standing::Unchecked)
        }
    }
}

/// Renames the folder's own journal, if it has one, to make way for a new merge.
pub(super) fn set_aside(folder: &Path) -> Result<(), RecordError> {
    let path = folder.join("journal.jsonl");
    if path.exists() {
        // This also begins an empty journal, which the merge would not replace.
        Journal::open(folder)?.set_aside()?.close()?;
        fs::remove_file(&path).map_err(|error| Cause::Write(error).in_file(&path))?;
    }
    Ok(())
}

/// The failure for a folder that is [`Standing::Unchecked`]. `more` ends the message.
pub(super) fn cannot_tell(folder: &Path, more: &str) -> CommandError {
    CommandError::Other(format!(
        "the runs in {} have ended, but on a device that is not the one in use here, so it is unknown whether \
         they fit the present files and flags; repeat this command on a node that has that device{more}",
        folder.display()
    ))
}

fn has_same_devices(experiment: &Experiment, results: &Results) -> bool {
    experiment
        .problems()
        .iter()
        .map(|problem| problem.plan())
        .all(|new| {
            results
                .problem(&new.name)
                .is_none_or(|old| old.plan.provenance.device.name == new.provenance.device.name)
        })
}

fn is_absent(error: &RecordError) -> bool {
    matches!(&error.cause, Cause::Read(cause) if cause.kind() == ErrorKind::NotFound)
}
