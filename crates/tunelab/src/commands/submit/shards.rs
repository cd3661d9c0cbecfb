//! The shards of a submitted experiment, which lie in `DIR/shards/I-of-N`.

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
        let found = entries.find_map(|entry| {
            entry
                .file_name()
                .to_str()?
                .split_once("-of-")?
                .1
                .parse()
                .ok()
        });
        match (found, wanted) {
            (Some(found), Some(wanted)) if found != wanted => Err(CommandError::BadInput(format!(
                "{} was begun in {found} shards, not {wanted}; leave out --shards, or choose another folder",
                folder.display()
            ))),
            _ => Ok(Self {
                root,
                count: found.or(wanted).unwrap_or(DEFAULT_COUNT),
            }),
        }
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
        self.folders().try_for_each(|folder| {
            fs::create_dir_all(&folder).map_err(|error| Cause::Write(error).in_file(&folder))
        })
    }

    /// The folder of each shard, in order.
    pub(super) fn folders(&self) -> impl Iterator<Item = PathBuf> {
        (0..self.count).map(|index| self.root.join(self.name(index)))
    }
}
