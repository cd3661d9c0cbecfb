//! A named list of values, and the checks and look-ups on a space's parameters.

use indexmap::IndexSet;
use itertools::Itertools;
use num_bigint::BigUint;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::error::{Part, SpaceError};
use crate::expression::fault::MAX_ITEMS;
use crate::suggestion::suggestion;
use crate::value::{Assignment, Value};

/// The most parameters in one space.
const MAX_PARAMETERS: usize = 1000;

/// A tunable parameter: a name and its distinct values, in the order given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Listed", into = "Listed")]
pub struct Parameter {
    name: String,
    values: Vec<Value>,
    positions: IndexSet<Value, FxBuildHasher>,
}

impl Parameter {
    /// Makes a parameter. A repeated value counts once.
    pub fn new(
        name: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Self {
        let positions: IndexSet<Value, _> = values.into_iter().map(Into::into).collect();
        Self {
            name: name.into(),
            values: positions.iter().cloned().collect(),
            positions,
        }
    }

    /// The parameter's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The values that a configuration's positions refer to.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// Where `value` stands in [`values`](Self::values).
    pub fn position(&self, value: &Value) -> Option<u32> {
        self.positions
            .get_index_of(value)
            .map(|position| position as u32)
    }
}

#[derive(Serialize, Deserialize)]
struct Listed {
    name: String,
    values: Vec<Value>,
}

impl From<Listed> for Parameter {
    fn from(listed: Listed) -> Self {
        Self::new(listed.name, listed.values)
    }
}

impl From<Parameter> for Listed {
    fn from(parameter: Parameter) -> Self {
        Self {
            name: parameter.name,
            values: parameter.values,
        }
    }
}

/// One value of one parameter, by their numbers.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) parameter: usize,
    pub(crate) position: u32,
}

pub(crate) fn check_parameters(
    parameters: &[Parameter],
    constants: &Assignment,
) -> Result<(), SpaceError> {
    if !(1..=MAX_PARAMETERS).contains(&parameters.len()) {
        let cause = format!(
            "a space needs 1 to {MAX_PARAMETERS} parameters, not {}",
            parameters.len()
        );
        return Err(SpaceError::Invalid(Part::Whole, cause));
    }
    for (number, parameter) in parameters.iter().enumerate() {
        let name = parameter.name();
        let values = parameter.values();
        let is_repeated = parameters[..number]
            .iter()
            .any(|earlier| earlier.name() == name);
        let are_finite = values
            .iter()
            .filter_map(Value::as_float)
            .all(f64::is_finite);
        let fault = if is_repeated {
            "is declared twice".to_owned()
        } else if constants.contains_key(name) {
            "is also a constant".to_owned()
        } else if !(1..=MAX_ITEMS).contains(&values.len()) {
            format!("needs 1 to {MAX_ITEMS} values, not {}", values.len())
        } else if !are_finite {
            "has a value that is not a finite number".to_owned()
        } else {
            continue;
        };
        return Err(SpaceError::Invalid(
            Part::Parameter(name.to_owned()),
            format!("parameter `{name}` {fault}"),
        ));
    }
    Ok(())
}

pub(crate) fn combinations(parameters: &[Parameter]) -> BigUint {
    parameters
        .iter()
        .map(|parameter| parameter.values().len())
        .product()
}

pub(crate) fn find_parameter(
    parameters: &[Parameter],
    name: &str,
    part: Part,
) -> Result<usize, SpaceError> {
    parameters
        .iter()
        .position(|parameter| parameter.name() == name)
        .ok_or_else(|| {
            let hint = suggestion(name, parameters.iter().map(Parameter::name));
            SpaceError::Invalid(part, format!("unknown parameter `{name}`{hint}"))
        })
}

pub(crate) fn find_place(
    parameters: &[Parameter],
    name: &str,
    value: &Value,
    part: Part,
) -> Result<Place, SpaceError> {
    const MOST_LISTED: usize = 20;
    let parameter = find_parameter(parameters, name, part.clone())?;
    if let Some(position) = parameters[parameter].position(value) {
        return Ok(Place {
            parameter,
            position,
        });
    }
    let values = parameters[parameter].values();
    let listed = values.iter().take(MOST_LISTED).join(", ");
    let more = if values.len() > MOST_LISTED {
        ", …"
    } else {
        ""
    };
    let shown = match value.as_str() {
        Some(text) => format!("the string {text:?}"),
        None => value.to_string(),
    };
    let cause = format!("{shown} is not among the values of `{name}`: {listed}{more}");
    Err(SpaceError::Invalid(part, cause))
}
