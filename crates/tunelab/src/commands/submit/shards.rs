//! The shards of a submitted experiment, which lie in `DIR/shards/I-of-N`.

use std::ffi::OsStr;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use tunelab_records::{Cause, RecordError};

use crate::error::CommandError;

const DEFAULT_COUNT: usize = 8;

pub(super) struct Shards {
    root: PathBuf,
    count: usize,
}

impl Shards {
    /// The shards that `folder` has, or else as many as are `wanted`.
    pub(super) fn find(folder: &Path, wanted: Option<usize>) -> Result<Self, CommandError> {
        let root = folder.join("shards");
        let mut entries = fs::read_dir(&root).into_iter().flatten().flatten();
        let found = entries.find_map(|entry| count_in_name(&entry.file_name()));
        if let Some(found) = found
            && let Some(wanted) = wanted
            && found != wanted
        {
            return Err(CommandError::BadInput(format!(
                "{} was begun in {found} shards, not {wanted}; leave out --shards, or choose another folder",
                folder.display()
            )));
        }
        let count = found.or(wanted).unwrap_or(DEFAULT_COUNT);
        Ok(Self { root, count })
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// The name of a shard's folder.
    pub(super) fn name(&self, index: impl Display) -> String {
        format!("{index}-of-{}", self.count)
    }

    pub(super) fn were_submitted(&self) -> bool {
        self.root.exists()
    }

    pub(super) fn create(&self) -> Result<(), RecordError> {
        for folder in self.folders() {
            fs::create_dir_all(&folder).map_err(|error| Cause::Write(error).in_file(&folder))?;
        }
        Ok(())
    }

    /// The folder of each shard, in order.
    pub(super) fn folders(&self) -> impl Iterator<Item = PathBuf> {
        (0..self.count).map(|index| self.root.join(self.name(index)))
    }
}

/// The N of a folder named `I-of-N`.
fn count_in_name(name: &OsStr) -> Option<usize> {
    let (_, count) = name.to_str()?.split_once("-of-")?;
    count.parse().ok()
}
