//! What a user can say about a file that leaves room for doubt.

use std::str::FromStr;

use serde::Deserialize;

use crate::objective::Objective;

/// Choices for reading a recording.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The objective, in place of the file's own.
    pub objective: Option<Objective>,
    /// The columns of a table that are parameters. By default, those before the first result.
    pub parameters: Vec<String>,
    /// Whether to keep the best of rows that disagree about one configuration, which is otherwise an error.
    pub keep_best_duplicate: bool,
    /// The decimal mark of a CSV table. The other mark may then separate thousands.
    pub decimal: Option<DecimalMark>,
    /// The unit of the times in a table or a T4 file that states none, or one that is not known.
    pub time_unit: Option<TimeUnit>,
}

impl ReadOptions {
    /// The name of the result that a table must have a column for.
    pub(crate) fn objective_name(&self) -> &str {
        self.objective.as_ref().map_or("time", Objective::name)
    }
}

/// What stands between a number's whole part and its fraction. It parses from `point` and `comma`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
#[non_exhaustive]
pub enum DecimalMark {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

impl FromStr for DecimalMark {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err(format!(
                "`{text}` is not a decimal mark; known are point and comma"
            )),
        }
    }
}

impl TryFrom<String> for DecimalMark {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// A unit of time. It parses from `s`, `ms`, `us`, `ns` and their long names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
#[non_exhaustive]
pub enum TimeUnit {
    /// `s`.
    Seconds,
    /// `ms`.
    Milliseconds,
    /// `us` or `µs`.
    Microseconds,
    /// `ns`.
    Nanoseconds,
}

impl TimeUnit {
    /// The milliseconds in one of this unit.
    pub(crate) fn milliseconds(self) -> f64 {
        match self {
            Self::Seconds => 1e3,
            Self::Milliseconds => 1.0,
            Self::Microseconds => 1e-3,
            Self::Nanoseconds => 1e-6,
        }
    }
}

impl FromStr for TimeUnit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_lowercase();
        let prefix = ["seconds", "second", "secs", "sec", "s"]
            .iter()
            .find_map(|end| lower.strip_suffix(end));
        match prefix {
            Some("") => Ok(Self::Seconds),
            // The benchmark hub's files have the last spelling.
            Some("m" | "milli" | "mili") => Ok(Self::Milliseconds),
            Some("u" | "µ" | "μ" | "micro") => Ok(Self::Microseconds),
            Some("n" | "nano") => Ok(Self::Nanoseconds),
            _ => Err(format!(
                "`{text}` is not a unit of time; known are s, ms, us and ns"
            )),
        }
    }
}

impl TryFrom<String> for TimeUnit {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
