//! A part of a recording, as a recording of its own.

use itertools::Itertools;
use tunelab_space::{Assignment, Expression, Parameter, Space, Value, suggestion};

use crate::measurement::Measurement;
use crate::recording::Recording;

/// Why a recording cannot be sliced.
#[derive(Debug, thiserror::Error)]
pub enum SliceError {
    /// The values given for the parameter with this name are wrong.
    #[error("{1}")]
    Set(String, String),
    /// The constraint with this number is wrong.
    #[error("{1}")]
    Constraint(usize, String),
    /// No row is left.
    #[error("no configuration of the recording has these values and meets these constraints")]
    Empty,
}

/// The rows whose parameters have the values in `set`, and that meet all `constraints`.
///
/// A text that starts with `[` is an expression for a list of values.
pub fn slice(
    recording: &Recording,
    set: &Assignment,
    constraints: &[String],
) -> Result<Recording, SliceError> {
    let space = recording.space();
    let mut allowed = Vec::new();
    for (name, given) in set {
        let values = allowed_values(space, name, given);
        allowed.push((
            name,
            values.map_err(|cause| SliceError::Set(name.clone(), cause))?,
        ));
    }
    let mut rules = Vec::new();
    for (number, text) in constraints.iter().enumerate() {
        rules.push(read_rule(space, text).map_err(|cause| SliceError::Constraint(number, cause))?);
    }
    let mut kept = Vec::new();
    for row in recording.rows() {
        let values = space.assignment(&row.0);
        let has_values = allowed
            .iter()
            .all(|(name, list)| list.contains(&values[*name]));
        if has_values && meets_all(&rules, &values)? {
            kept.push(row);
        }
    }
    let positions = kept.iter().map(|(at, _)| at.positions().to_vec());
    let (space, configurations) =
        Space::from_rows(space.parameters(), positions).map_err(|_| SliceError::Empty)?;
    // A part has a front of its own, which nothing has confirmed.
    let measurements = kept.iter().map(|(_, measured)| Measurement {
        confirmed: measured
            .confirmed
            .filter(|_| !recording.objective().has_front()),
        ..measured.clone()
    });
    Ok(Recording::new(
        space,
        configurations.into_iter().zip(measurements).collect(),
        recording.objective().clone(),
        recording.provenance.clone(),
    ))
}

fn names(space: &Space) -> impl Iterator<Item = &str> {
    space.parameters().iter().map(Parameter::name)
}

fn allowed_values(space: &Space, name: &str, given: &Value) -> Result<Vec<Value>, String> {
    let Some(parameter) = space.parameters().iter().find(|it| it.name() == name) else {
        let hint = suggestion(name, names(space));
        return Err(format!("the recording has no parameter `{name}`{hint}"));
    };
    let is_recorded = |value: &Value| parameter.position(value).is_some();
    let values = match given.as_str() {
        Some(text) if text.starts_with('[') && !is_recorded(given) => Expression::parse(text)
            .and_then(|list| list.evaluate_list(&Assignment::new()))
            .map_err(|error| error.to_string())?,
        Some("None") if !is_recorded(given) => vec![Value::None],
        _ => vec![given.clone()],
    };
    match values.iter().find(|value| !is_recorded(value)) {
        Some(value) => Err(format!(
            "the recording has no `{name}` of {value}; it has {:.200}",
            parameter.values().iter().join(", ")
        )),
        None => Ok(values),
    }
}

fn read_rule(space: &Space, text: &str) -> Result<Expression, String> {
    let rule = Expression::parse(text).map_err(|error| error.to_string())?;
    rule.check_names(names(space))
        .map_err(|error| error.to_string())?;
    Ok(rule)
}

/// An earlier rule can guard a later one, as against a division by zero.
fn meets_all(rules: &[Expression], values: &Assignment) -> Result<bool, SliceError> {
    for (number, rule) in rules.iter().enumerate() {
        let outcome = rule
            .evaluate(values)
            .map_err(|error| SliceError::Constraint(number, error.to_string()))?;
        if !outcome.is_true() {
            return Ok(false);
        }
    }
    Ok(true)
}
