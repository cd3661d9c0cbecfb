//! Finds the labels and names that a user's word stands for.

use glob::Pattern;
use itertools::Itertools;

/// The name that equals `word`. If there is none, those of the sweep `word`, or those that it matches as a pattern.
pub fn names_matching<'a>(word: &str, names: &[&'a str]) -> Vec<&'a str> {
    if let Some(&exact) = names.iter().find(|name| **name == word) {
        return vec![exact];
    }
    let pattern = pattern(word);
    let is_match = |name: &str| pattern.as_ref().is_some_and(|it| it.matches(name));
    let found = names
        .iter()
        .filter(|name| is_arm_of(word, name) || is_match(name));
    found.copied().collect()
}

/// Like [`names_matching`], but a label stands for its arms even if it is a strategy's own.
pub fn labels_covered<'a>(word: &str, labels: &[&'a str]) -> Vec<&'a str> {
    let mut covered = names_matching(word, labels);
    covered.extend(labels.iter().filter(|label| is_arm_of(word, label)));
    covered.into_iter().unique().collect()
}

fn is_arm_of(family: &str, label: &str) -> bool {
    label
        .strip_prefix(family)
        .is_some_and(|rest| rest.starts_with('[') && rest.ends_with(']'))
}

/// Only `*` and `?` are special, since a sweep's labels have brackets.
fn pattern(word: &str) -> Option<Pattern> {
    let mut text = String::new();
    for letter in word.chars() {
        match letter {
            '*' if text.ends_with('*') => {}
            '*' | '?' => text.push(letter),
            _ => text += &Pattern::escape(&letter.to_string()),
        }
    }
    Pattern::new(&text).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LABELS: [&str; 6] = ["a", "a[x=1]", "a[x=10]", "b[x=1,y=2]", "A*", "Ab"];

    #[test]
    fn a_label_outweighs_a_sweep_and_a_pattern() {
        assert_eq!(names_matching("a", &LABELS), ["a"]);
        assert_eq!(names_matching("A*", &LABELS), ["A*"]);
        assert_eq!(names_matching("b", &LABELS), ["b[x=1,y=2]"]);
        assert_eq!(names_matching("a[x=?]", &LABELS), ["a[x=1]"]);
        assert_eq!(names_matching("**x=1,*", &LABELS), ["b[x=1,y=2]"]);
        assert!(names_matching("[ab]", &LABELS).is_empty());
        assert_eq!(labels_covered("a", &LABELS), LABELS[..3]);
    }
}
