//! Reads TOML files, and ties each value in them to its line for error messages.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};
use tunelab_records::{Cause, RecordError, read_text};
use tunelab_space::suggestion;

const LIST_EXPECTED: &str =
    "a list is expected here; a table that can repeat has double brackets, as in [[problem]]";

/// The line of each value, by the keys and indices that lead to it.
pub(crate) type Lines = HashMap<Vec<String>, usize>;

/// Where a value stands in a file.
#[derive(Clone, Debug)]
pub struct Place {
    file: Arc<(PathBuf, Lines)>,
    keys: Vec<String>,
}

impl Place {
    pub(crate) fn root(path: &Path, lines: Lines) -> Self {
        Self {
            file: Arc::new((path.to_owned(), lines)),
            keys: Vec::new(),
        }
    }

    /// The place of a key or an index below this one.
    pub fn at(&self, key: impl Display) -> Self {
        Self {
            file: self.file.clone(),
            keys: [&self.keys[..], &[key.to_string()]].concat(),
        }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.file.0
    }

    /// The folder that the file's paths start from.
    pub fn folder(&self) -> &Path {
        self.path().parent().unwrap_or(Path::new(""))
    }

    /// An error at this value's line or, if the value is missing, at that of what should hold it.
    pub fn error(&self, cause: impl Display) -> RecordError {
        let line = (0..=self.keys.len())
            .rev()
            .find_map(|depth| self.file.1.get(&self.keys[..depth]));
        Cause::Content(cause.to_string()).at(self.path(), line.copied())
    }

    /// Fails here with `cause` unless the condition holds.
    pub fn require(&self, holds: bool, cause: impl Display) -> Result<(), RecordError> {
        if holds {
            Ok(())
        } else {
            Err(self.error(cause))
        }
    }
}

/// Reads a TOML file, and gives the place of its root.
pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<(T, Place), RecordError> {
    let text = read_text(path)?;
    let breaks: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let line_at = |offset: usize| 1 + breaks.partition_point(|&end| end < offset);
    let refuse = |error: toml::de::Error| {
        Cause::Content(reword(error.message()))
            .at(path, error.span().map(|span| line_at(span.start)))
    };
    let table = DeTable::parse(&text).map_err(refuse)?;
    let mut lines = Lines::from([(Vec::new(), 1)]);
    let mut unseen = Vec::new();
    for (key, value) in table.get_ref() {
        unseen.push((vec![key.to_string()], value));
    }
    while let Some((keys, value)) = unseen.pop() {
        let below = |key: String| [&keys[..], &[key]].concat();
        match value.get_ref() {
            DeValue::Table(table) => {
                for (key, value) in table {
                    unseen.push((below(key.to_string()), value));
                }
            }
            DeValue::Array(items) => {
                for (number, item) in items.iter().enumerate() {
                    unseen.push((below(number.to_string()), item));
                }
            }
            _ => {}
        }
        lines.insert(keys, line_at(value.span().start));
    }
    let content = T::deserialize(toml::de::Deserializer::from(table)).map_err(refuse)?;
    Ok((content, Place::root(path, lines)))
}

/// Replaces serde's list of all known names with the nearest one.
fn reword(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let beginning = message.split('`').next().unwrap_or_default();
    match (beginning, names.next()) {
        ("unknown field ", Some(key)) => format!("unknown key `{key}`{}", suggestion(key, names)),
        ("unknown variant ", Some(word)) => {
            format!("unknown word `{word}`{}", suggestion(word, names))
        }
        ("missing field ", Some(key)) => format!("the key `{key}` is missing"),
        ("invalid type: map, expected a sequence", _) => LIST_EXPECTED.to_owned(),
        _ => message.replace("a sequence", "a list in brackets"),
    }
}

/// The cause for a `name` that is not among the `known` ones of its `kind`.
pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a String>) -> String {
    format!(
        "unknown {kind} `{name}`{}",
        suggestion(name, known.into_iter().map(String::as_str))
    )
}

/// A list, for which a single item may also stand alone.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected one value or a list of values of the right kind"
)]
#[schemars(inline)]
pub enum Several<T> {
    /// A list.
    Many(Vec<T>),
    /// An item alone.
    One(T),
}

impl<T> Default for Several<T> {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl<T> std::ops::Deref for Several<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Many(items) => items,
            Self::One(item) => std::slice::from_ref(item),
        }
    }
}
