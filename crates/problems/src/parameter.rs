//! How a problem file gives a parameter its values.

use std::fmt;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use tunelab_records::RecordError;
use tunelab_space::{Allowance, Assignment, Parameter, Range, Value};

use crate::formula::{Formula, Text, python_text};
use crate::place::{Place, Several};
use crate::schema;

/// A list or an expression stands for a table that has only `values`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub(crate) struct ParameterSpec {
    /// A list of values, or one expression that gives a list.
    #[schemars(with = "Option<Several<schema::Value>>")]
    values: Option<Several<Value>>,
    /// The lower end of a range. Its values are integers if both ends are.
    #[schemars(with = "Option<schema::Value>")]
    from: Option<Text>,
    /// The upper end, which is included.
    #[schemars(with = "Option<schema::Value>")]
    to: Option<Text>,
    /// The distance between a range's values.
    #[schemars(with = "Option<schema::Value>")]
    step: Option<Text>,
    /// Whether a range has a logarithmic scale.
    log: bool,
    /// Items, all of whose orders are values.
    #[schemars(with = "Option<Vec<schema::Value>>")]
    permutation: Option<Vec<Value>>,
    /// Where this does not hold, the parameter has no value.
    #[schemars(with = "Option<schema::Value>")]
    pub(crate) when: Option<Text>,
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[allow(dead_code, reason = "only its shape is used, by the schema")]
pub(crate) enum ParameterShape {
    Values(Several<schema::Value>),
    Table(Box<ParameterSpec>),
}

/// What a parameter's expressions are evaluated with.
pub(crate) struct Surroundings<'a> {
    pub(crate) constants: &'a Assignment,
    pub(crate) allowance: &'a Allowance,
    pub(crate) place: Place,
}

impl ParameterSpec {
    fn listing(values: Several<Value>) -> Self {
        Self {
            values: Some(values),
            ..Self::default()
        }
    }

    /// The one expression that gives the values, if that is how they are given.
    fn expression(&self) -> Option<&Value> {
        match &self.values {
            Some(Several::One(text @ Value::Str(_))) => Some(text),
            _ => None,
        }
    }

    /// All that can be an expression.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &Text> {
        let others = [&self.from, &self.to, &self.step, &self.when];
        self.expression()
            .into_iter()
            .chain(others.into_iter().flatten())
    }

    /// What other constants could turn against a value, as an expression.
    pub(crate) fn membership(&self, name: &str) -> Option<String> {
        if let Some(list) = self.expression() {
            return Some(format!("{name} in ({list})"));
        }
        let ends = [self.from.as_ref()?, self.to.as_ref()?];
        let mut numbers = ends.into_iter().chain(&self.step);
        numbers.find(|number| number.as_str().is_some())?;
        let [from, to] = ends.map(python_text);
        let within = format!("({from}) <= {name} <= ({to})");
        Some(match &self.step {
            Some(step) => format!("{within} and ({name} - ({from})) % ({step}) == 0"),
            None => within,
        })
    }

    /// The parameter, without the value that `when` adds.
    pub(crate) fn parameter(
        &self,
        name: &str,
        around: &Surroundings<'_>,
    ) -> Result<Parameter, RecordError> {
        let place = &around.place;
        let is_range = self.from.is_some() || self.to.is_some() || self.step.is_some() || self.log;
        let made = match (&self.values, &self.permutation, is_range) {
            (Some(values), None, false) => Ok(listed(name, values, around)?),
            (None, Some(items), false) => Parameter::permuting(name, items.clone()),
            (None, None, true) => Parameter::ranging(name, self.range(name, around)?),
            _ => {
                return Err(place.error(format!(
                    "parameter `{name}` needs either `values`, or `from` and `to`, or `permutation`"
                )));
            }
        };
        made.map_err(|error| place.error(error))
    }

    /// The parameter with the values that an override gives it. Orders remain orders, and a range can become another.
    pub(crate) fn replaced(
        &self,
        name: &str,
        replacement: &Value,
        around: &Surroundings<'_>,
    ) -> Result<Parameter, RecordError> {
        if let Some(table) = replacement.as_str().filter(|text| text.starts_with('{')) {
            return of_table(name, table, around);
        }
        // A range's own values could take long to list.
        let written = self
            .from
            .is_none()
            .then(|| self.parameter(name, around).ok())
            .flatten();
        let replaced = listed(name, &as_list(replacement, written.as_ref()), around)?;
        let has_numbers = |parameter: &Parameter| {
            parameter
                .active_values()
                .iter()
                .all(|value| value.as_float().is_some())
        };
        let needs_numbers = self.from.is_some() || written.as_ref().is_some_and(has_numbers);
        around.place.require(
            !needs_numbers || has_numbers(&replaced),
            format!(
                "`{name}` can be set to a number, a list such as [1,2,4] or a range such as {{from=1,to=8}}, but not \
                 to `{replacement}`"
            ),
        )?;
        let Some(written) = written.filter(|written| written.orders().is_some()) else {
            return Ok(replaced);
        };
        let mut orders = Vec::new();
        for value in replaced.values() {
            let position = written.position(value).ok_or_else(|| {
                let example = &written.values()[0];
                let cause = format!("{value} is no order of `{name}`, such as {example}");
                around.place.error(cause)
            })?;
            orders.push(written.values()[position as usize].clone());
        }
        Ok(Parameter::new(name, orders).with_orders())
    }

    fn range(&self, name: &str, around: &Surroundings<'_>) -> Result<Range, RecordError> {
        let number = |key: &str, written: &Text| {
            range_number(written, around.place.at(key), around.constants)
        };
        let (Some(from), Some(to)) = (&self.from, &self.to) else {
            let cause = format!("the range of `{name}` needs both `from` and `to`");
            return Err(around.place.error(cause));
        };
        let mut range = Range::new(number("from", from)?, number("to", to)?).with_log(self.log);
        if let Some(step) = &self.step {
            range = range.with_step(number("step", step)?);
        }
        Ok(range)
    }
}

/// The parameter of a table such as `{from = 1, to = 8}`.
fn of_table(name: &str, table: &str, around: &Surroundings<'_>) -> Result<Parameter, RecordError> {
    let spec = toml::de::ValueDeserializer::parse(table)
        .and_then(<ParameterSpec as Deserialize>::deserialize);
    let spec = spec.map_err(|error| {
        around
            .place
            .error(format!("in `{table}`: {}", error.message()))
    })?;
    around.place.require(
        spec.when.is_none(),
        format!("in `{table}`: only the file can give a `when`"),
    )?;
    spec.parameter(name, around)
}

/// An end or a step of a range. `N / 2` of an even `N` means an integer, though Python makes it a float.
fn range_number(
    written: &Text,
    place: Place,
    constants: &Assignment,
) -> Result<Value, RecordError> {
    let Some(text) = written.as_str() else {
        return Ok(written.clone());
    };
    let formula = Formula::new(written, constants, place)?;
    let value = formula.value(constants)?;
    let reads_integers = formula
        .expression
        .names()
        .all(|name| constants[name].as_int().is_some());
    let is_quotient = text.contains('/') && !text.contains('.') && reads_integers;
    Ok(value
        .as_whole()
        .filter(|_| is_quotient)
        .map_or(value, Value::Int))
}

/// The values that are listed, or those of one expression, whose tuples can be orders.
fn listed(
    name: &str,
    written: &Several<Value>,
    around: &Surroundings<'_>,
) -> Result<Parameter, RecordError> {
    let Several::One(text @ Value::Str(_)) = written else {
        return Ok(Parameter::new(name, written.to_vec()));
    };
    let Formula { expression, place } = Formula::new(text, around.constants, around.place.clone())?;
    let values = expression
        .evaluate_list_within(around.constants, around.allowance)
        .map_err(|error| place.error(error))?;
    let mut parameter = Parameter::new(name, values);
    if parameter.position(&Value::None).is_some() {
        parameter = parameter.with_inactive();
    }
    Ok(parameter.with_orders())
}

/// What an override makes of a parameter: a list in brackets, numbers or `written` values with commas between them,
/// or else its only value.
fn as_list(value: &Value, written: Option<&Parameter>) -> Several<Value> {
    let is_written =
        |value: &Value| written.is_some_and(|written| written.position(value).is_some());
    let items = |text: &str| {
        text.split(',')
            .map(|item| Value::from_text(item.trim()))
            .collect::<Vec<_>>()
    };
    let is_number = |text: &str| Value::from_text(text.trim()).as_float().is_some();
    match value.as_str() {
        _ if is_written(value) => Several::Many(vec![value.clone()]),
        Some(text)
            if text.contains(',')
                && items(text)
                    .iter()
                    .any(|item| item.as_str().is_some() && is_written(item))
                && !text.starts_with('[') =>
        {
            Several::Many(items(text))
        }
        Some(text) if text.starts_with('[') => Several::One(value.clone()),
        Some(text) if text.contains(',') && text.split(',').all(is_number) => {
            Several::One(format!("[{text}]").into())
        }
        _ => Several::Many(vec![value.clone()]),
    }
}

impl<'de> Deserialize<'de> for ParameterSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SpecVisitor)
    }
}

/// Unlike an untagged enum, this keeps the message that names a table's misspelt key.
struct SpecVisitor;

impl SpecVisitor {
    fn values<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ParameterSpec, D::Error> {
        Several::deserialize(deserializer).map(ParameterSpec::listing)
    }
}

impl<'de> de::Visitor<'de> for SpecVisitor {
    type Value = ParameterSpec;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of values, an expression or a table")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<ParameterSpec, A::Error> {
        ParameterSpec::deserialize(MapAccessDeserializer::new(table))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<ParameterSpec, A::Error> {
        Self::values(SeqAccessDeserializer::new(list))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<ParameterSpec, E> {
        Self::values(text.into_deserializer())
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<ParameterSpec, E> {
        Self::values(flag.into_deserializer())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<ParameterSpec, E> {
        Self::values(number.into_deserializer())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<ParameterSpec, E> {
        Self::values(number.into_deserializer())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<ParameterSpec, E> {
        Self::values(number.into_deserializer())
    }
}
