//! Refuses a command in which a word that is left out would let the later ones slide into its place.

use tunelab_space::{Parameter, Space, Value};

use super::Step;
use crate::formula::python_text;

/// Why one of `words` cannot be left out, although some configurations leave it out.
pub(super) fn sliding_word(words: &[String], step: Step, space: &Space) -> Option<String> {
    let (_, followed) = words.split_last()?;
    for (word, parameter) in itertools::iproduct!(followed, space.parameters()) {
        let name = parameter.name();
        let placeholder = format!("{{{name}}}");
        if !word.replace("{{", "").contains(&placeholder)
            || is_option(word, &placeholder, parameter)
        {
            continue;
        }
        // A build's words, such as more sources, seldom go by their places.
        let can_be_empty = matches!(step, Step::Run)
            && *word == placeholder
            && parameter.position(&"".into()).is_some();
        if can_be_empty || parameter.inactive_position().is_some() {
            return Some(format!(
                "where `{name}` has no value, the word `{word}` is left out and the later ones move into its place; \
                 write it as one option such as `--{}={placeholder}`, put it last, or read TUNELAB_VALUE_{name}",
                name.to_lowercase()
            ));
        }
    }
    None
}

/// Whether a word names itself, as `-O3` and `N=4` do, with any value of the parameter.
fn is_option(word: &str, placeholder: &str, parameter: &Parameter) -> bool {
    let names_itself = |word: &str| {
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_')
        };
        let is_flag = word.starts_with('-') && Value::from_text(word).as_float().is_none();
        let is_setting =
            word.split_once('=').is_some_and(|(name, _)| is_name(name)) && !word.contains(' ');
        word.is_empty() || is_flag || is_setting
    };
    let mut values = parameter.active_values().iter();
    values.all(|value| names_itself(&word.replace(placeholder, &python_text(value))))
}
