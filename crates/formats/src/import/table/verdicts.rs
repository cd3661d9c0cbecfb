//! Columns that say whether a row's variant worked.

use itertools::Itertools;
use tunelab_records::verdict::{RIGHT, WRONG, flag_means_right, telling_words};
use tunelab_records::{Status, words};
use tunelab_space::Value;

use super::columns::Column;
use super::{numbers, optuna};
use crate::statuses::{failure_named, status_named};

/// As remarks, T4's words for failures are too common to mean one.
const VAGUE: [&str; 5] = ["compile", "runtime", "correctness", "limit", "constraints"];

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
    /// Optuna's constraints, of which one above 0 is violated.
    Constraints,
    /// Free text, which can begin with the word for a failure.
    Remark,
}

impl VerdictKind {
    /// The verdict that a column holds by its name alone, wherever it stands.
    pub(super) fn anywhere(column: &Column) -> Option<Self> {
        if column.heading == "__error__" {
            return Some(Self::Error);
        }
        if optuna::holds_constraints(&column.heading) {
            return Some(Self::Constraints);
        }
        let words = words(&column.heading);
        let words = words.iter().map(String::as_str).collect_vec();
        match words[..] {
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
        if column.cells.iter().all(Option::is_none) {
            return None;
        }
        let words = telling_words(&column.heading);
        let is_yes_or_no = column.values().all(|value| truth_of(value).is_some());
        let is_count =
            words == ["errors"] && column.values().all(|value| value.as_whole().is_some());
        if is_count {
            return Some(Self::IsWrong);
        }
        if is_yes_or_no && let Some(true_is_right) = flag_means_right(&column.heading) {
            return Some(if true_is_right {
                Self::IsRight
            } else {
                Self::IsWrong
            });
        }
        let mut texts = column.values().filter_map(Value::as_str);
        if column.has_numbers() || texts.any(numbers::is_numeric) {
            return None;
        }
        Some(Self::Remark)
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

        match self {
            Self::Status => status_of(value).ok_or_else(|| {
                format!(
                    "`{value}` is not a status; known are {}",
                    Status::ALL.iter().join(", ")
                )
            }),
            Self::IsRight | Self::IsWrong => match self.is_right(value) {
                Some(true) => Ok(Status::Ok),
                Some(false) => Ok(Status::Incorrect),
                None => Err(format!(
                    "`{value}` under `{heading}` is neither true nor false; if the column is a parameter, list it in \
                     --parameters"
                )),
            },
            Self::Error => Ok(failure_named(&value.to_string())),
            Self::Constraints => match optuna::is_feasible(value) {
                Some(true) => Ok(Status::Ok),
                Some(false) => Ok(Status::Limit),
                None => Err(format!(
                    "`{value}` under `{heading}` is no list of numbers; correct it, or remove the row"
                )),
            },
            Self::Remark => Ok(status_of_remark(value)),
        }
    }

    /// Whether a cell of a yes-or-no column says that the output is right, if it is clear.
    fn is_right(self, value: &Value) -> Option<bool> {
        if let Some(status) = status_of(value) {
            return Some(status == Status::Ok);
        }
        if let Some(truth) = truth_of(value) {
            return Some(truth == (self == Self::IsRight));
        }
        let counts_errors =
            self == Self::IsWrong && value.as_whole().is_some_and(|count| count > 0);
        if counts_errors { Some(false) } else { None }
    }
}

fn status_of_remark(remark: &Value) -> Status {
    let words = words(&remark.to_string());
    let Some(first) = words.first() else {
        return Status::Ok;
    };
    if VAGUE.contains(&first.as_str()) {
        return Status::Ok;
    }
    status_named(first).unwrap_or(Status::Ok)
}

/// Whether any word of a remark is one for a failure.
pub(super) fn mentions_failure(remark: &Value) -> bool {
    let is_failure = |word: &String| {
        !VAGUE.contains(&word.as_str())
            && status_named(word).is_some_and(|status| status != Status::Ok)
    };
    words(&remark.to_string()).iter().any(is_failure)
}

pub(super) fn status_of(value: &Value) -> Option<Status> {
    status_named(value.as_str()?)
}

pub(super) fn truth_of(value: &Value) -> Option<bool> {
    if let Some(status) = status_of(value) {
        return Some(status == Status::Ok);
    }
    match value.to_string().to_lowercase().as_str() {
        "true" | "1" | "1.0" | "yes" | "y" | "t" | "✓" => Some(true),
        "false" | "0" | "0.0" | "no" | "n" | "f" | "✗" => Some(false),
        _ => None,
    }
}
