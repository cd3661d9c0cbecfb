//! Expressions and templates of a problem file, which remember their place.

use std::fmt;
use std::time::Duration;

use tunelab_device::{Fault, Setback};
use tunelab_records::{RecordError, Status};
use tunelab_space::{Assignment, Expression, Value, suggestion};

use crate::place::Place;

/// A number, or an expression in a string.
pub(crate) type Text = Value;

/// Why a configuration gives nothing to launch.
pub type Unlaunchable = Setback<RecordError>;

#[derive(Clone, Debug)]
pub(crate) struct Formula {
    pub(crate) expression: Expression,
    pub(crate) place: Place,
}

/// The Python text of a number, a bool, or an expression in a string.
pub(crate) fn python_text(written: &Value) -> String {
    match written {
        Value::Bool(flag) => u8::from(*flag).to_string(),
        other => other.to_string(),
    }
}

impl Formula {
    /// Refuses any name that is not in `scope`.
    pub(crate) fn new(
        written: &Value,
        scope: &Assignment,
        place: Place,
    ) -> Result<Self, RecordError> {
        let expression =
            Expression::parse(&python_text(written)).map_err(|error| place.error(error))?;
        expression
            .check_names(scope.keys().map(String::as_str))
            .map_err(|error| place.error(error))?;
        Ok(Self { expression, place })
    }

    pub(crate) fn list(
        written: &[Value],
        scope: &Assignment,
        place: &Place,
    ) -> Result<Vec<Self>, RecordError> {
        written
            .iter()
            .enumerate()
            .map(|(number, text)| Self::new(text, scope, place.at(number)))
            .collect()
    }

    pub(crate) fn value(&self, scope: &Assignment) -> Result<Value, RecordError> {
        self.expression
            .evaluate(scope)
            .map_err(|error| self.place.error(error))
    }

    /// The values of several as sizes.
    pub(crate) fn sizes(formulas: &[Self], scope: &Assignment) -> Result<Vec<usize>, Unlaunchable> {
        formulas.iter().map(|formula| formula.size(scope)).collect()
    }

    /// Its value as a size. A variant for which it is none cannot be launched.
    pub(crate) fn size(&self, scope: &Assignment) -> Result<usize, Unlaunchable> {
        let value = self.value(scope)?;
        match value.as_whole().map(usize::try_from) {
            Some(Ok(size)) if size > 0 => Ok(size),
            _ => {
                let log = format!("the size `{self}` is {value}, not a positive integer");
                Err(Fault::new(Status::Runtime, log).into())
            }
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.expression.fmt(formatter)
    }
}

/// Whether `text` is one word that has the `{NAME}` of an inactive parameter, and so is left out.
pub(crate) fn is_inactive_word(text: &str, scope: &Assignment) -> bool {
    let mut inactive = scope.iter().filter(|(_, value)| value.is_none());
    !text.contains(char::is_whitespace)
        && inactive.any(|(name, _)| text.contains(&format!("{{{name}}}")))
}

/// Replaces each `{NAME}` with its value, if it has one, and each doubled brace with a single one.
pub(crate) fn fill_in(template: &str, scope: &Assignment) -> Result<String, String> {
    let mut filled = String::new();
    let mut rest = template;
    while let Some(start) = rest.find(['{', '}']) {
        filled.push_str(&rest[..start]);
        rest = &rest[start..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            filled.push_str(&rest[..1]);
            rest = &rest[2..];
            continue;
        }
        let Some((name, after)) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}'))
        else {
            return Err(format!(
                "a brace in `{template}` has no partner; double it to mean a brace"
            ));
        };
        let Some(value) = scope.get(name) else {
            let hint = suggestion(name, scope.keys().map(String::as_str));
            return Err(format!("unknown name `{name}` in `{template}`{hint}"));
        };
        if !value.is_none() {
            filled.push_str(&python_text(value));
        }
        rest = after;
    }
    Ok(filled + rest)
}

/// How long one launch and one compilation may take.
#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    /// For one launch.
    pub run: Duration,
    /// For one compilation.
    pub compile: Duration,
}

impl Timeouts {
    pub(crate) fn new(
        run_s: Option<f64>,
        compile_s: Option<f64>,
        place: &Place,
    ) -> Result<Self, RecordError> {
        let read = |seconds: f64, key: &str| match Duration::try_from_secs_f64(seconds) {
            Ok(duration) if !duration.is_zero() => Ok(duration),
            _ => Err(place
                .at(key)
                .error(format!("`{key}` must be a positive number, not {seconds}"))),
        };
        Ok(Self {
            run: read(run_s.unwrap_or(10.0), "timeout_s")?,
            compile: read(compile_s.unwrap_or(60.0), "compile_timeout_s")?,
        })
    }
}
