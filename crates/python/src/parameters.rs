//! Reads the parameters of a `tunelab.Space`.

use itertools::Itertools;
use pyo3::prelude::*;
use pyo3::types::{PyMapping, PyString};
use tunelab::space::{Parameter, Range, Value, suggestion};

use crate::errors::invalid;
use crate::values::{entries, value_of, wrong_type};

/// One more than a parameter may have, so that an endless iterator is refused too.
const MOST_VALUES_READ: usize = (1 << 20) + 1;
const KEYS: [&str; 7] = ["values", "from", "to", "step", "log", "permutation", "when"];

/// A parameter, and the condition under which it has a value.
pub(crate) struct Declared {
    pub(crate) parameter: Parameter,
    pub(crate) when: Option<String>,
}

/// Each name has a list, or a dict with the keys of a problem file's table.
pub(crate) fn declared_in(mapping: &Bound<'_, PyAny>) -> PyResult<Vec<Declared>> {
    let mut declared = Vec::new();
    for (name, given) in entries("`parameters`", mapping)? {
        declared.push(match given.cast::<PyMapping>() {
            Ok(table) => from_table(&name, table)?,
            Err(_) => Declared {
                parameter: listed(&name, &given)?,
                when: None,
            },
        });
    }
    Ok(declared)
}

fn from_table(name: &str, table: &Bound<'_, PyMapping>) -> PyResult<Declared> {
    let given = entries(&format!("`{name}`"), table)?;
    if let Some((key, _)) = given.iter().find(|(key, _)| !KEYS.contains(&key.as_str())) {
        let hint = suggestion(key, KEYS);
        return Err(invalid(format!(
            "`{name}` has the unknown key `{key}`{hint}"
        )));
    }
    let get = |key: &str| table.get_item(key).ok();
    let has_scale = get("step").or(get("log")).is_some();
    let parameter = match (get("values"), get("permutation"), get("from"), get("to")) {
        (Some(values), None, None, None) if !has_scale => listed(name, &values)?,
        (None, Some(items), None, None) if !has_scale => {
            Parameter::permuting(name, values_in(name, &items)?).map_err(invalid)?
        }
        (None, None, Some(from), Some(to)) => {
            let mut range = Range::new(value_of(name, &from)?, value_of(name, &to)?);
            if let Some(step) = get("step") {
                range = range.with_step(value_of(name, &step)?);
            }
            if let Some(log) = get("log") {
                range = range.with_log(log.is_truthy()?);
            }
            Parameter::ranging(name, range).map_err(invalid)?
        }
        _ => {
            return Err(invalid(format!(
                "`{name}` needs either `values`, or `from` and `to`, or `permutation`"
            )));
        }
    };
    let Some(when) = get("when") else {
        return Ok(Declared {
            parameter,
            when: None,
        });
    };
    let not_text = |_| wrong_type(&format!("`when` of `{name}`"), "a string", &when);
    Ok(Declared {
        parameter: parameter.with_inactive(),
        when: Some(when.extract().map_err(not_text)?),
    })
}

fn listed(name: &str, list: &Bound<'_, PyAny>) -> PyResult<Parameter> {
    let parameter = Parameter::new(name, values_in(name, list)?);
    Ok(match parameter.position(&Value::None) {
        Some(_) => parameter.with_inactive(),
        None => parameter,
    })
}

fn values_in(name: &str, list: &Bound<'_, PyAny>) -> PyResult<Vec<Value>> {
    let items = list.try_iter().ok();
    let Some(items) = items.filter(|_| !list.is_instance_of::<PyString>()) else {
        return Err(wrong_type(
            &format!("the values of `{name}`"),
            "a list",
            list,
        ));
    };
    let values = items
        .take(MOST_VALUES_READ)
        .map(|item| value_of(name, &item?));
    let values: Vec<Value> = values.try_collect()?;
    if values.len() == MOST_VALUES_READ {
        let most = MOST_VALUES_READ - 1;
        return Err(invalid(format!("`{name}` has more than {most} values")));
    }
    Ok(values)
}
