//! What a user can say about a file that leaves room for doubt.

use std::str::FromStr;

use serde::Deserialize;
use tunelab_records::{Objective, ObjectiveError};

/// Choices for reading a recording.
#[derive(Clone, Debug, Default)]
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
    /// Requirements on top of the objective, whether that is this one or the file's own.
    pub require: Vec<String>,
    /// The results that a table must have beside the objective's first.
    further_results: Vec<String>,
    /// Those of them that only requirements read.
    pub(crate) only_required: Vec<String>,
}

impl ReadOptions {
    /// The objective that these options make of a file's `own`. Its requirements stay in either case.
    pub fn objective_over(&self, own: Objective) -> Result<Objective, ObjectiveError> {
        let chosen = self.objective.clone().unwrap_or(own.clone());
        let objective = chosen.requiring_as_stored(own.requirements())?;
        if self.require.is_empty() {
            return Ok(objective);
        }
        objective.requiring(&self.require)
    }

    /// The same for reading a table, whose objective is then one column, whatever expressions it is part of.
    pub(crate) fn for_table(&self, has_column: impl Fn(&str) -> bool) -> Self {
        let mut options = self.clone();
        let objective = self
            .objective_over(Objective::default())
            .unwrap_or_default();
        let is_result = |name: &str| name == "time" || has_column(name);
        let mut results = objective.inputs(is_result);
        let first = results.remove(0);
        if self.objective.is_some() {
            let is_goal = first == objective.name();
            options.objective = Some(match is_goal {
                true => objective.goals()[0].clone(),
                false => Objective::Minimise(first),
            });
        }
        let goals = objective.goals().iter();
        let of_goals: Vec<_> = goals.flat_map(|goal| goal.inputs(is_result)).collect();
        options.only_required = results.clone();
        options
            .only_required
            .retain(|name| !of_goals.contains(name));
        options.further_results = results;
        options
    }

    /// The names of all results that a table must have columns for.
    pub(crate) fn result_names(&self) -> impl Iterator<Item = &str> {
        let further = self.further_results.iter().map(String::as_str);
        std::iter::once(self.objective_name()).chain(further)
    }

    /// The name of the result that a table must have a column for.
    pub(crate) fn objective_name(&self) -> &str {
        self.objective.as_ref().map_or("time", Objective::name)
    }
}

/// What stands between a number's whole part and its fraction. It parses from `point` and `comma`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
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
