//! Expressions of a measurement's results.

use itertools::Itertools;
use tunelab_space::{Assignment, Expression, Value};

use crate::measurement::Measurement;

/// The expression that a goal spells. A name such as `GB/s` is none, since it reads no result.
fn expression_in(goal: &str, is_result: impl Fn(&str) -> bool) -> Option<Expression> {
    if is_result(goal) {
        return None;
    }
    let expression = Expression::parse(goal).ok()?;
    let reads_a_result = expression.names().any(is_result);
    reads_a_result.then_some(expression)
}

/// The results that a goal needs.
pub(super) fn inputs_of(goal: &str, is_result: impl Fn(&str) -> bool) -> Vec<String> {
    match expression_in(goal, is_result).filter(|expression| !is_list(expression)) {
        Some(expression) => expression.names().map(str::to_owned).collect(),
        None => vec![goal.to_owned()],
    }
}

/// Such as `time, energy`, which parses but can have no value.
fn is_list(expression: &Expression) -> bool {
    let scope = ones_for(expression);
    expression.evaluate(&scope).is_err() && expression.evaluate_list(&scope).is_ok()
}

/// Results on which to try what kind of value an expression has.
fn ones_for(expression: &Expression) -> Assignment {
    let names = expression.names();
    names
        .map(|name| (name.to_owned(), Value::Float(1.0)))
        .collect()
}

/// Refuses a requirement that is not true or false by the results, whatever those are.
pub(super) fn check_condition(text: &str, expression: &Expression) -> Result<(), String> {
    // Results that are far apart take both sides of `and` and `or`.
    let outcome = |&scale: &f64| {
        let results = expression.names().zip(2..);
        let results =
            results.map(|(name, step)| (name.to_owned(), Value::Float(scale * f64::from(step))));
        expression.evaluate(&results.collect())
    };
    let outcomes = [1.0, 1e-30, 1e30].iter().map(outcome).collect_vec();
    let other = outcomes
        .iter()
        .flatten()
        .find(|value| !matches!(value, Value::Bool(_)));
    let cause = match (other, &outcomes[0]) {
        (Some(Value::Str(_)), _) => {
            "is a text, which is always true; leave out its quotes".to_owned()
        }
        (Some(_), _) => "is a number, and no condition; write one such as `time < 10`".to_owned(),
        _ if is_list(expression) => "is a list; join its conditions with `and`".to_owned(),
        _ if expression.names().next().is_none() => "reads no result".to_owned(),
        (_, Err(error)) if outcomes.iter().all(Result::is_err) => format!("has no value: {error}"),
        _ => return Ok(()),
    };
    Err(format!("the requirement `{text}` {cause}"))
}

/// The value of a goal that is none of a measurement's results.
pub(super) fn compute(goal: &str, measurement: &Measurement) -> Result<f64, String> {
    let expression = expression_in(goal, |name| measurement.get(name).is_some());
    let value = evaluate(&expression.ok_or_else(|| missing(goal))?, measurement)?;
    value
        .as_float()
        .ok_or_else(|| format!("`{goal}` is not a number"))
}

pub(crate) fn evaluate(
    expression: &Expression,
    measurement: &Measurement,
) -> Result<Value, String> {
    let mut scope = Assignment::new();
    for name in expression.names() {
        let value = measurement.get(name).ok_or_else(|| missing(name))?;
        scope.insert(name.to_owned(), value.into());
    }
    expression
        .evaluate(&scope)
        .map_err(|error| error.to_string())
}

fn missing(name: &str) -> String {
    format!("there is no result named `{name}`")
}
