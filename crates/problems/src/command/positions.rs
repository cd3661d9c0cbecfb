//! Refuses a command in which a word that is left out would let the later ones slide into its place.

use tunelab_space::{Parameter, Space, Value};

use super::Step;
use crate::formula::python_text;

/// Why one of `words` cannot be left out, although some configurations leave it out.
pub(super) fn sliding_word(words: &[String], step: Step, space: &Space) -> Option<String> {
    for ((place, word), parameter) in
        itertools::iproduct!(words.iter().enumerate(), space.parameters())
    {
        let name = parameter.name();
        let placeholder = format!("{{{name}}}");
        // An option such as `--pad` or `-D` would be left without its value.
        let follows_option = words[..place].last().is_some_and(|before| {
            before == "-D" || (before.starts_with("--") && !before.contains(['=', '{']))
        });
        let is_flag = |value| {
            word.replace(&placeholder, &python_text(value))
                .starts_with('-')
        };
        let is_value = follows_option && !parameter.active_values().iter().any(is_flag);
        let stands_alone = place + 1 == words.len() || is_option(word, &placeholder, parameter);
        if !word.replace("{{", "").contains(&placeholder) || (stands_alone && !is_value) {
            continue;
        }
        // A build's words, such as more sources, seldom go by their places.
        let can_be_empty = matches!(step, Step::Run)
            && *word == placeholder
            && parameter.position(&"".into()).is_some();
        if can_be_empty || parameter.inactive_position().is_some() {
            return Some(format!(
                "where `{name}` has no value, the word `{word}` is left out and the later ones move into its place, or an option loses its value; \
                 write it as one option such as `--{}={placeholder}`, or read TUNELAB_VALUE_{name}",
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_word_that_stands_alone_may_be_left_out() {
        let space = Space::builder()
            .parameter("ON", [0, 1])
            .parameter("PAD", [1, 2])
            .when("PAD", "ON")
            .parameter("FLAG", ["", "-g"])
            .build()
            .unwrap();
        let slides = |words: &str| {
            let words: Vec<_> = words.split(' ').map(str::to_owned).collect();
            sliding_word(&words, Step::Run, &space).is_some()
        };
        for words in [
            "a {PAD} 7",
            "a x{PAD}.bin 7",
            "a --pad {PAD}",
            "a -D PAD={PAD} b",
        ] {
            assert!(slides(words), "{words}");
        }
        for words in [
            "a 7 {PAD}",
            "a --pad={PAD} 7",
            "a -DPAD={PAD} 7",
            "a PAD={PAD} 7",
            "a --fast {FLAG} 7",
            "a {{PAD}} 7",
        ] {
            assert!(!slides(words), "{words}");
        }
    }
}
