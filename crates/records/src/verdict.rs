//! The names under which tables, programs and callers say whether an output was right.

use crate::words::words;

/// Names under which a yes says that an output is right.
pub const RIGHT: [&str; 9] = [
    "correct",
    "correctness",
    "valid",
    "validated",
    "verified",
    "passed",
    "ok",
    "success",
    "successful",
];
/// Names under which a yes says that it is wrong.
pub const WRONG: [&str; 6] = [
    "incorrect",
    "invalid",
    "wrong",
    "failed",
    "mismatch",
    "mismatches",
];
/// These could as well name a parameter or an amount, so they count only with a yes or a no.
const PERHAPS_RIGHT: [&str; 9] = [
    "pass",
    "check",
    "checked",
    "verify",
    "verification",
    "validation",
    "validity",
    "match",
    "matches",
];
const PERHAPS_WRONG: [&str; 4] = ["error", "errors", "fail", "failure"];
/// What can stand beside those, as in `has_error` or `matches reference`.
const FILLERS: [&str; 11] = [
    "is",
    "has",
    "no",
    "not",
    "num",
    "flag",
    "result",
    "status",
    "output",
    "ref",
    "reference",
];

/// The words of a name that carry its meaning.
pub fn telling_words(name: &str) -> Vec<String> {
    let mut words = words(name);
    words.retain(|word| !FILLERS.contains(&word.as_str()));
    words
}

/// If a flag of this name is a verdict, whether `true` stands for a right output.
pub fn flag_means_right(name: &str) -> Option<bool> {
    let is_negated = words(name).iter().any(|word| word == "no" || word == "not");
    let words = telling_words(name);
    let has = |known: &[&str]| words.iter().any(|word| known.contains(&word.as_str()));
    let is_only = |known: &[&str]| words.len() == 1 && has(known);
    let says_right = has(&RIGHT) || is_only(&PERHAPS_RIGHT);
    let says_wrong = has(&WRONG) || is_only(&PERHAPS_WRONG);
    (says_right || says_wrong).then_some(says_wrong == is_negated)
}

/// Whether a number says that an output is wrong, as `valid = 0` and `mismatches = 3` do.
pub fn is_marked_wrong(name: &str, number: f64) -> bool {
    if number < 0.0 || number.fract() != 0.0 {
        return false;
    }
    let is_verdict =
        |word: &str| RIGHT.contains(&word) || WRONG.contains(&word) || word == "errors";
    matches!(&telling_words(name)[..], [word] if is_verdict(word))
        && flag_means_right(name) == Some(number == 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verdicts_are_told_from_amounts() {
        for name in ["valid", "is_correct", "Passed", "no_errors"] {
            assert!(is_marked_wrong(name, 0.0), "{name}");
            assert!(!is_marked_wrong(name, 1.0), "{name}");
        }
        for name in ["wrong", "num_mismatches", "errors", "notValid"] {
            assert!(is_marked_wrong(name, 3.0), "{name}");
            assert!(!is_marked_wrong(name, 0.0), "{name}");
        }
        for name in ["error", "matches", "valid_bytes", "failed_loads", "area"] {
            assert!(
                !is_marked_wrong(name, 0.0) && !is_marked_wrong(name, 1.0),
                "{name}"
            );
        }
    }
}
