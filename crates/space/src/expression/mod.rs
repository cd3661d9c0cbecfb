//! Python expressions without statements, attributes or any way to run code.

pub(crate) mod error;
pub(crate) mod evaluate;
pub(crate) mod fault;
pub(crate) mod functions;
pub(crate) mod node;
pub(crate) mod object;
pub(crate) mod operators;
pub(crate) mod outline;
mod parse;

use std::fmt;
use std::sync::Arc;

use error::{ExpressionError, abridge};
use evaluate::evaluate;
use fault::Fault;
use node::Node;
use object::Object;
use parse::FreeName;

use crate::allowance::Allowance;
use crate::suggestion::suggestion;
use crate::value::{Assignment, Value};

/// What keeping one value of a list costs, so that an allowance bounds memory too.
const KEPT_VALUE_STEPS: u64 = 25;

/// An expression that means what it means in Python, with 64-bit integers.
#[derive(Clone, Debug)]
pub struct Expression {
    text: Arc<str>,
    pub(crate) root: Arc<Node>,
    names: Arc<[FreeName]>,
}

impl Expression {
    /// Reads an expression of at most 20,000 characters, nested at most 200 deep.
    pub fn parse(text: &str) -> Result<Self, ExpressionError> {
        let text: Arc<str> = text.trim().into();
        let parsed = parse::parse(&text)?;
        Ok(Self {
            text,
            root: parsed.root.into(),
            names: parsed.names.into(),
        })
    }

    /// The names that the expression reads, in the order of their first use.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|free| free.name.as_str())
    }

    /// Refuses the first name that is not among `known`, with its position.
    pub fn check_names<'a>(
        &self,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Result<(), ExpressionError> {
        let known: Vec<&str> = known.into_iter().collect();
        for FreeName { name, column } in self.names.iter() {
            if !known.contains(&name.as_str()) {
                let cause = format!("unknown name `{name}`{}", suggestion(name, known));
                return Err(ExpressionError::at(&self.text, *column, cause));
            }
        }
        Ok(())
    }

    /// Evaluates to one value.
    pub fn evaluate(&self, scope: &Assignment) -> Result<Value, ExpressionError> {
        self.evaluate_within(scope, &Allowance::default())
    }

    /// Like [`evaluate`](Self::evaluate), as one of many expressions that share an allowance.
    pub fn evaluate_within(
        &self,
        scope: &Assignment,
        allowance: &Allowance,
    ) -> Result<Value, ExpressionError> {
        self.value(&self.look_up(scope)?, allowance)
    }

    /// Evaluates to one value, given what each of [`names`](Self::names) stands for.
    pub fn evaluate_with(&self, objects: &[Object]) -> Result<Value, ExpressionError> {
        self.value(objects, &Allowance::default())
    }

    pub(crate) fn value(
        &self,
        objects: &[Object],
        allowance: &Allowance,
    ) -> Result<Value, ExpressionError> {
        self.run(objects, allowance, |result| result.scalar().cloned())
    }

    /// Evaluates to a list of at most 2²⁰ values. A single value gives a list of one, and a
    /// tuple among the items its [text](Value::tuple).
    pub fn evaluate_list(&self, scope: &Assignment) -> Result<Vec<Value>, ExpressionError> {
        self.evaluate_list_within(scope, &Allowance::default())
    }

    /// Like [`evaluate_list`](Self::evaluate_list), as one of many expressions that share an
    /// allowance.
    pub fn evaluate_list_within(
        &self,
        scope: &Assignment,
        allowance: &Allowance,
    ) -> Result<Vec<Value>, ExpressionError> {
        let values = self.run(&self.look_up(scope)?, allowance, |result| match result {
            Object::Scalar(value) => Ok(vec![value]),
            Object::List(items) => items.iter().map(Object::as_value).collect(),
        })?;
        allowance.spend(KEPT_VALUE_STEPS * values.len() as u64);
        Ok(values)
    }

    fn look_up(&self, scope: &Assignment) -> Result<Vec<Object>, ExpressionError> {
        let objects: Vec<Object> = self
            .names()
            .map_while(|name| scope.get(name).cloned().map(Into::into))
            .collect();
        if objects.len() < self.names.len() {
            self.check_names(scope.keys().map(String::as_str))?;
        }
        Ok(objects)
    }

    fn run<T>(
        &self,
        objects: &[Object],
        allowance: &Allowance,
        finish: impl Fn(Object) -> Result<T, Fault>,
    ) -> Result<T, ExpressionError> {
        if let Some(FreeName { name, column }) = self.names.get(objects.len()) {
            let cause = format!("`{name}` has no value");
            return Err(ExpressionError::at(&self.text, *column, cause));
        }
        evaluate(&self.root, &|number| objects[number].clone(), allowance)
            .and_then(finish)
            .map_err(|fault| self.error(objects, fault))
    }

    fn error(&self, objects: &[Object], fault: Fault) -> ExpressionError {
        let mut values = Vec::new();
        for (name, object) in self.names().zip(objects) {
            match object {
                Object::Scalar(Value::Str(text)) => {
                    values.push(format!("{name} = {}", abridge(text)))
                }
                Object::Scalar(value) => values.push(format!("{name} = {value}")),
                Object::List(_) => {}
            }
        }
        ExpressionError::with_values(&self.text, &values, fault)
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(formatter)
    }
}
