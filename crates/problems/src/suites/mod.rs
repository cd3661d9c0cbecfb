//! The catalogue of suites: named sets of recordings, which come with tunelab or are fetched.

mod space;

use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use space::STANDARD;
pub use space::{SuiteSpace, cache_folder};
use tunelab_records::journal::names_matching;
use tunelab_records::{Cause, RecordError};

use crate::place::{read_toml, unknown};

/// The budget that the standard suite's stored scores were made with.
const STANDARD_EVALUATIONS: usize = 100;

/// The spaces of some suites.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    /// All of them.
    #[serde(default)]
    pub space: Vec<SuiteSpace>,
}

impl Catalogue {
    /// The one that comes with tunelab. The suites in the file `more` are added to it, or replace those of their names.
    pub fn read(more: Option<&Path>) -> Result<Self, RecordError> {
        let mut catalogue = Self::standard()?;
        catalogue
            .space
            .extend(Self::parse(include_str!("catalogue.toml"))?.space);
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
                for (key, text) in [
                    ("suite", &space.suite),
                    ("path", &space.path),
                    ("licence", &space.licence),
                    ("credit", &space.credit),
                ] {
                    place.require(!text.is_empty(), format!("a space needs `{key}`"))?;
                }
                let can_be_fetched = !space.repository.is_empty() && !space.commit.is_empty();
                place.require(
                    can_be_fetched || space.shipped().is_some(),
                    "a space needs `repository` and `commit`",
                )?;
                catalogue.space.retain(|known| known.suite != space.suite);
            }
            catalogue.space.extend(added.space);
        }
        Ok(catalogue)
    }

    fn standard() -> Result<Self, RecordError> {
        let text = STANDARD
            .get_file("catalogue.toml")
            .and_then(|file| file.contents_utf8());
        let mut catalogue = Self::parse(text.unwrap_or_default())?;
        for space in &mut catalogue.space {
            space.suite = "standard".to_owned();
            space.path = format!("{}.json.gz", space.name);
            space.licence = env!("CARGO_PKG_LICENSE").to_owned();
            space.credit = "tunelab's standard suite, version 1".to_owned();
            space.evaluations = Some(STANDARD_EVALUATIONS);
        }
        Ok(catalogue)
    }

    fn parse(text: &str) -> Result<Self, RecordError> {
        toml::from_str(text)
            .map_err(|error| Cause::Content(error.to_string()).in_file(Path::new("catalogue.toml")))
    }

    /// The spaces that any of the choices names, each once.
    pub fn select(&self, choices: &[String]) -> Result<Vec<SuiteSpace>, String> {
        let chosen: Vec<_> = choices
            .iter()
            .map(|choice| self.matching(choice))
            .flatten_ok()
            .try_collect()?;
        Ok(chosen
            .into_iter()
            .unique_by(|space| (&space.suite, &space.name))
            .cloned()
            .collect())
    }

    /// A choice is a suite such as `hub`, a part such as `standard/test`, or a pattern such as `hub/gemm-*`.
    fn matching(&self, choice: &str) -> Result<Vec<&SuiteSpace>, String> {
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
        spaces.retain(|space| chosen.contains(&&*space.name) || space.part() == pattern);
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
