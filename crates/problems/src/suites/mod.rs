//! The catalogue of public recordings, and where they are kept once they are fetched.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tunelab_records::journal::names_matching;
use tunelab_records::{Cause, Objective, RecordError};
use tunelab_space::Assignment;

use crate::place::{read_toml, unknown};

/// Where one public recording is, and how to read it.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct PublicSpace {
    /// The suite that it belongs to.
    pub suite: String,
    /// The name of its problem.
    pub name: String,
    /// The kernel or program, which other spaces may share.
    pub family: String,
    /// What is tuned, in a few words.
    pub kind: String,
    /// Its owner and name on GitHub.
    pub repository: String,
    /// The commit that it is pinned to.
    pub commit: String,
    /// Its path there.
    pub path: String,
    /// The file's length.
    pub bytes: u64,
    /// The file's checksum.
    pub sha256: String,
    /// Its licence.
    pub licence: String,
    /// Whom to credit.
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
}

/// Public recordings.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    /// All of them.
    #[serde(default)]
    pub space: Vec<PublicSpace>,
}

impl Catalogue {
    /// The one that comes with tunelab. The suites in the file `more` are added to it, or replace those of their names.
    pub fn read(more: Option<&Path>) -> Result<Self, RecordError> {
        let shipped = toml::from_str(include_str!("catalogue.toml"));
        let mut catalogue: Self = shipped.map_err(|error| {
            Cause::Content(error.to_string()).in_file(Path::new("catalogue.toml"))
        })?;
        if let Some(path) = more {
            let (added, place): (Self, _) = read_toml(path)?;
            for (number, space) in added.space.iter().enumerate() {
                let is_plain =
                    |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
                let place = place.at("space").at(number);
                place.require(
                    space.name.chars().all(is_plain),
                    "a `name` can have only letters, digits, `-` and `_`",
                )?;
                place.require(
                    space.sha256.len() == 64 && space.sha256.chars().all(is_plain),
                    "`sha256` needs 64 digits",
                )?;
                catalogue.space.retain(|known| known.suite != space.suite);
            }
            catalogue.space.extend(added.space);
        }
        Ok(catalogue)
    }

    /// The spaces of a suite such as `hub`, or those of them that match, as in `hub/gemm-*`.
    pub fn select(&self, choice: &str) -> Result<Vec<&PublicSpace>, String> {
        let (suite, pattern) = choice.split_once('/').unwrap_or((choice, "*"));
        let mut spaces = self
            .space
            .iter()
            .filter(|space| space.suite == suite)
            .collect_vec();
        if spaces.is_empty() {
            return Err(unknown(
                "suite",
                suite,
                self.space.iter().map(|space| &space.suite).unique(),
            ));
        }
        let names = spaces.iter().map(|space| &*space.name).collect_vec();
        let chosen = names_matching(pattern, &names);
        spaces.retain(|space| chosen.contains(&&*space.name));
        match spaces.is_empty() {
            true => Err(format!(
                "no space of `{suite}` matches `{pattern}`; `tunelab suite list {suite}` shows them"
            )),
            false => Ok(spaces),
        }
    }

    /// As a file that [`read`](Self::read) takes.
    pub fn to_toml(&self) -> Result<String, String> {
        toml::to_string(self).map_err(|error| error.to_string())
    }
}

impl PublicSpace {
    /// Its file in the cache, which is there only if it has passed its checksum.
    pub fn cached(&self) -> PathBuf {
        let variable = |name| {
            std::env::var_os(name)
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        };
        let caches = || {
            variable("XDG_CACHE_HOME")
                .unwrap_or_else(|| variable("HOME").unwrap_or_default().join(".cache"))
        };
        let root = variable("TUNELAB_CACHE_DIR").unwrap_or_else(|| caches().join("tunelab"));
        let file = self.path.rsplit('/').next().unwrap_or_default();
        let extensions = file.find('.').map_or("", |dot| &file[dot..]);
        root.join("suites")
            .join(format!("{:.16}", self.sha256))
            .join(format!("{}{extensions}", self.name))
    }
}
