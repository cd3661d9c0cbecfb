//! A program's compiler options, in which `{NAME}` stands for a value.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use tunelab_records::RecordError;
use tunelab_space::{Assignment, Space};

use super::key_checks::is_identifier;
use crate::formula::{is_inactive_word, python_text};
use crate::place::{Place, unknown};

/// Moves the folders of `-I` options to `folders`, so that their headers are hashed like any other.
pub(super) fn take_include_options(
    options: &[String],
    base: &Path,
    folders: &mut Vec<PathBuf>,
) -> String {
    let unquoted = |text: &str| PathBuf::from(text.trim().trim_matches(['"', '\'']));
    let mut words = Vec::new();
    for option in options {
        // A folder's name can have spaces.
        let folder = option.trim().strip_prefix("-I").unwrap_or(option);
        if base.join(unquoted(folder)).is_dir() && !option.trim().is_empty() {
            words.push(option.trim());
        } else {
            words.extend(option.split_whitespace());
        }
    }
    let mut words = words.into_iter();
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        match word.strip_prefix("-I") {
            Some("") => folders.extend(words.next().map(unquoted)),
            Some(folder) => folders.push(unquoted(folder)),
            None => kept.push(word),
        }
    }
    kept.join(" ")
}

/// Refuses a misspelt placeholder, and values that no compiler can be given.
pub(super) fn check(
    options: &str,
    space: &Space,
    scope: &Assignment,
    place: &Place,
) -> Result<(), RecordError> {
    place.require(!options.contains('\0'), "an option holds a null character")?;
    for word in options.split_whitespace() {
        if let Some(name) = word
            .strip_prefix('{')
            .and_then(|rest| rest.strip_suffix('}'))
            && is_identifier(name)
        {
            place.require(
                scope.contains_key(name),
                unknown("name", name, scope.keys()),
            )?;
        }
    }
    let parameters = space.parameters().iter();
    let of_parameters = parameters.filter(|it| !it.is_long()).flat_map(|parameter| {
        parameter
            .values()
            .iter()
            .map(|value| (parameter.name(), value))
    });
    let of_constants = space
        .constants()
        .iter()
        .map(|(name, value)| (name.as_str(), value));
    for (name, value) in of_parameters.chain(of_constants) {
        if options.contains(&placeholder(name)) {
            let text = python_text(value);
            let names_folder = text.split_whitespace().any(|word| word.starts_with("-I"));
            place.require(
                !names_folder && !text.contains('\0'),
                format!("`{name}` cannot be {text:?} in an option; folders of headers belong in `include`"),
            )?;
        }
    }
    Ok(())
}

/// Replaces each `{NAME}` that `scope` has. Other braces are the compiler's, as in `-DZERO={0}`.
///
/// An option that has an inactive parameter is left out.
pub(super) fn with_values(options: &str, scope: &Assignment) -> String {
    let words = options.split_inclusive(' ');
    let active: String = words
        .filter(|word| !is_inactive_word(word.trim(), scope))
        .collect();
    let mut pieces = active.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = piece
            .split_once('}')
            .and_then(|(name, rest)| Some((scope.get(name)?, rest)));
        filled += &match known {
            Some((value, rest)) => python_text(value) + rest,
            None => format!("{{{piece}"),
        };
    }
    if filled == options {
        return filled;
    }
    filled.split_whitespace().join(" ")
}

fn placeholder(name: &str) -> String {
    format!("{{{name}}}")
}
