//! Checks options that are declared while the program runs, as those of a Python class are.

use std::ops::Bound;

use serde_json::Value;

use crate::options::{OptionError, OptionInfo, OptionValues};

/// Checks the given options and adds the defaults.
pub(crate) fn resolve(
    declared: &[OptionInfo],
    given: &OptionValues,
) -> Result<OptionValues, OptionError> {
    let names: Vec<_> = declared.iter().map(|option| option.name).collect();
    OptionInfo::refuse_unknown(&names, given)?;
    let mut values = OptionValues::new();
    for option in declared {
        let value = given.get(option.name).unwrap_or(&option.default);
        let value = checked(option, value).map_err(|cause| OptionError {
            name: option.name.to_owned(),
            cause,
        })?;
        values.insert(option.name.to_owned(), value);
    }
    Ok(values)
}

/// The value with the type of the default. A null default takes anything.
fn checked(option: &OptionInfo, value: &Value) -> Result<Value, String> {
    let typed = match &option.default {
        Value::Null => Some(value.clone()),
        Value::Number(number) if number.is_f64() => value.as_f64().map(Value::from),
        Value::Number(_) => value.as_i64().map(Value::from),
        default => {
            let is_alike = std::mem::discriminant(default) == std::mem::discriminant(value);
            is_alike.then(|| value.clone())
        }
    };
    let typed = typed.ok_or_else(|| format!("is {value}, and not of type {}", option.type_name))?;
    let (low, high) = (end(&option.range.0), end(&option.range.1));
    let range = low.unwrap_or(f64::NEG_INFINITY)..=high.unwrap_or(f64::INFINITY);
    match typed.as_f64() {
        Some(number) if !range.contains(&number) => {
            Err(format!("is {value}, outside the range {range:?}"))
        }
        _ => Ok(typed),
    }
}

fn end(bound: &Bound<Value>) -> Option<f64> {
    match bound {
        Bound::Included(value) | Bound::Excluded(value) => value.as_f64(),
        Bound::Unbounded => None,
    }
}
