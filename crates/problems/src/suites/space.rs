//! One space of a suite, and where its recording is kept.

use std::fs;
use std::io;
use std::path::PathBuf;

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use tunelab_records::{Objective, hash_bytes, path_variable, write_whole};
use tunelab_space::Assignment;

/// The standard suite's catalogue and recordings.
pub(super) static STANDARD: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/suites/standard");

/// Where tunelab keeps what it can fetch or find again.
pub fn cache_folder() -> PathBuf {
    let caches = path_variable("XDG_CACHE_HOME")
        .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".cache"));
    path_variable("TUNELAB_CACHE_DIR").unwrap_or_else(|| caches.join("tunelab"))
}

/// Where one recording is, and how to read it.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SuiteSpace {
    /// The suite that it belongs to.
    #[serde(default)]
    pub suite: String,
    /// The name of its problem.
    pub name: String,
    /// The kernel or program, which other spaces may share.
    pub family: String,
    /// What is tuned, in a few words.
    pub kind: String,
    /// Its owner and name on GitHub.
    #[serde(default)]
    pub repository: String,
    /// The commit that it is pinned to.
    #[serde(default)]
    pub commit: String,
    /// Its path there.
    #[serde(default)]
    pub path: String,
    /// The file's length.
    pub bytes: u64,
    /// The file's checksum.
    pub sha256: String,
    /// Its licence.
    #[serde(default)]
    pub licence: String,
    /// Whom to credit.
    #[serde(default)]
    pub credit: String,
    /// What is optimised, unless an experiment says.
    pub objective: Option<Objective>,
    /// The columns that are parameters, where that is in doubt.
    #[serde(default)]
    pub parameters: Vec<String>,
    /// Keeps the rows with these values.
    #[serde(default)]
    pub set: Assignment,
    /// Texts that make the file unreadable, each with what replaces it when it is fetched.
    #[serde(default)]
    pub repairs: Vec<(String, String)>,
    /// Whether it covers only a part of its space.
    #[serde(default)]
    pub partial: bool,
    /// Whether it is in its suite's test part, on which no strategy is to be tuned.
    #[serde(default)]
    pub held_out: bool,
    /// The budget, unless an experiment gives one.
    pub evaluations: Option<usize>,
    /// The command that measures it again.
    pub record: Option<String>,
}

impl SuiteSpace {
    /// `test` or `train`.
    pub fn part(&self) -> &'static str {
        if self.held_out { "test" } else { "train" }
    }

    /// Its recording, unless that has yet to be fetched. One that comes with tunelab is put into the cache first.
    pub fn file(&self) -> Result<Option<PathBuf>, String> {
        let path = std::path::absolute(self.cached()).map_err(|error| error.to_string())?;
        if !path.is_file()
            && let Some(bytes) = self.shipped()
        {
            self.keep(bytes)?;
        }
        Ok(path.is_file().then_some(path))
    }

    /// Puts its recording into the cache.
    pub fn keep(&self, bytes: &[u8]) -> Result<(), String> {
        let path = self.cached();
        let write = || -> io::Result<()> {
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            write_whole(&path, |file| file.write_all(bytes))
        };
        write().map_err(|error| {
            format!(
                "{} cannot be written: {error}; set TUNELAB_CACHE_DIR to another folder",
                path.display()
            )
        })
    }

    pub(super) fn shipped(&self) -> Option<&'static [u8]> {
        let bytes = STANDARD.get_file(&self.path)?.contents();
        (hash_bytes(bytes) == self.sha256).then_some(bytes)
    }

    /// A file is there only if it has passed its checksum.
    fn cached(&self) -> PathBuf {
        let file = self.path.rsplit('/').next().unwrap_or_default();
        let extensions = file.find('.').map_or("", |dot| &file[dot..]);
        cache_folder()
            .join("suites")
            .join(format!("{:.16}", self.sha256))
            .join(format!("{}{extensions}", self.name))
    }
}
