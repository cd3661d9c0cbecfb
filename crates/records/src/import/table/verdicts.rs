//! Columns that say whether a row's variant worked.

use itertools::Itertools;
use tunelab_space::Value;

use super::columns::Column;
use super::numbers;
use crate::measurement::Status;
use crate::words::{failure_named, status_named, words};

const RIGHT: [&str; 9] = [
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
const WRONG: [&str; 6] = [
    "incorrect",
    "invalid",
    "wrong",
    "failed",
    "mismatch",
    "mismatches",
];
/// These could as well name a parameter, so they count only among the results.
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

#[derive(Clone, Copy, PartialEq)]
pub(super) enum VerdictKind {
    /// Each cell names a status.
    Status,
    /// `true` stands for a right output.
    IsRight,
    /// `true`, or a count above 0, stands for a wrong one.
    IsWrong,
    /// Kernel Tuner's `__error__`, which only failures have.
    Error,
    /// Free text, which can begin with the word for a failure.
    Remark,
}

impl VerdictKind {
    /// The verdict that a column holds by its name alone, wherever it stands.
    pub(super) fn anywhere(column: &Column) -> Option<Self> {
        let words = words(&column.heading);
        let words = words.iter().map(String::as_str).collect_vec();
        match words[..] {
            _ if column.heading == "__error__" => Some(Self::Error),
            ["status" | "invalidity"] => Some(Self::Status),
            ["state"] if column.values().all(|value| status_of(value).is_some()) => {
                Some(Self::Status)
            }
            [word] | ["is", word] if RIGHT.contains(&word) => Some(Self::IsRight),
            [word] | ["is", word] if WRONG.contains(&word) => Some(Self::IsWrong),
            _ => None,
        }
    }

    /// The verdict of a column that is no parameter.
    pub(super) fn among_results(column: &Column) -> Option<Self> {
        let mut words = words(&column.heading);
        let is_negated = words.iter().any(|word| word == "no" || word == "not");
        words.retain(|word| !FILLERS.contains(&word.as_str()));
        let has = |known: &[&str]| words.iter().any(|word| known.contains(&word.as_str()));
        let is_only = |known: &[&str]| words.len() == 1 && has(known);
        let says_right = has(&RIGHT) || is_only(&PERHAPS_RIGHT);
        let says_wrong = has(&WRONG) || is_only(&PERHAPS_WRONG);
        let is_yes_or_no = column.values().all(|value| truth_of(value).is_some());
        let is_count =
            words == ["errors"] && column.values().all(|value| value.as_whole().is_some());
        if column.values().next().is_none() {
            None
        } else if is_count {
            Some(Self::IsWrong)
        } else if is_yes_or_no && (says_right || says_wrong) {
            Some(if says_wrong == is_negated {
                Self::IsRight
            } else {
                Self::IsWrong
            })
        } else if column.has_numbers()
            || column
                .values()
                .filter_map(Value::as_str)
                .any(numbers::is_numeric)
        {
            None
        } else {
            Some(Self::Remark)
        }
    }

    pub(super) fn names_status(self) -> bool {
        !matches!(self, Self::IsRight | Self::IsWrong)
    }

    /// The status that a cell stands for. A blank one says nothing of a row that has failed anyway.
    pub(super) fn read(
        self,
        heading: &str,
        cell: Option<&Value>,
        has_failed: bool,
    ) -> Result<Status, String> {
        let Some(value) = cell else {
            if self == Self::IsRight && !has_failed {
                return Err(format!(
                    "`{heading}` is blank, so this row may be right or wrong; fill it in"
                ));
            }
            return Ok(Status::Ok);
        };
        let unclear = || {
            format!(
                "`{value}` under `{heading}` is neither true nor false; if the column is a parameter, list it in \
                 --parameters"
            )
        };
        match self {
            Self::Status => status_of(value).ok_or_else(|| {
                format!(
                    "`{value}` is not a status; known are {}",
                    Status::ALL.iter().join(", ")
                )
            }),
            Self::IsRight | Self::IsWrong => {
                let is_count =
                    self == Self::IsWrong && value.as_whole().is_some_and(|count| count > 0);
                let is_right = match (status_of(value), truth_of(value)) {
                    (Some(status), _) => status == Status::Ok,
                    (_, Some(truth)) => truth == (self == Self::IsRight),
                    _ if is_count => false,
                    _ => return Err(unclear()),
                };
                Ok(if is_right {
                    Status::Ok
                } else {
                    Status::Incorrect
                })
            }
            Self::Error => Ok(failure_named(&value.to_string())),
            Self::Remark => {
                let first_word = words(&value.to_string())
                    .into_iter()
                    .next()
                    .unwrap_or_default();
                // As remarks, T4's words for failures are too common to mean one.
                let is_vague = ["compile", "runtime", "correctness", "limit", "constraints"]
                    .contains(&&*first_word);
                Ok(status_named(&first_word)
                    .filter(|_| !is_vague)
                    .unwrap_or_default())
            }
        }
    }
}

fn status_of(value: &Value) -> Option<Status> {
    status_named(value.as_str()?)
}

fn truth_of(value: &Value) -> Option<bool> {
    if let Some(status) = status_of(value) {
        return Some(status == Status::Ok);
    }
    match value.to_string().to_lowercase().as_str() {
        "true" | "1" | "1.0" | "yes" | "y" | "t" | "✓" => Some(true),
        "false" | "0" | "0.0" | "no" | "n" | "f" | "✗" => Some(false),
        _ => None,
    }
}
