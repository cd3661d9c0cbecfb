//! The checks and look-ups on a space's parameters.

use itertools::Itertools;
use num_bigint::BigUint;

use super::Parameter;
use crate::error::{Part, SpaceError};
use crate::expression::fault::MAX_ITEMS;
use crate::suggestion::suggestion;
use crate::value::{Assignment, Value};

/// The most parameters in one space.
const MAX_PARAMETERS: usize = 1000;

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
        let is_too_long = parameter.active_values().len() > MAX_ITEMS;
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
        } else if values.is_empty() || is_too_long {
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
    if let Some(nearest) = parameters[parameter].nearest(value) {
        let cause =
            format!("{value} is not among the values of `{name}`; the nearest is {nearest}");
        return Err(SpaceError::Invalid(part, cause));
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

pub(crate) fn is_in_range(parameters: &[Parameter], positions: &[u32]) -> bool {
    positions.len() == parameters.len()
        && parameters
            .iter()
            .zip(positions)
            .all(|(parameter, &position)| (position as usize) < parameter.values().len())
}
