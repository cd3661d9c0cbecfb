//! Python expressions without statements, attributes or any way to run code.

mod evaluate;
mod functions;
pub(crate) mod operators;
mod parse;

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use crate::{Allowance, Assignment, Value, suggestion};
pub(crate) use evaluate::{evaluate, reading_steps};
pub(crate) use functions::Function;
use operators::{Binary, Comparison, Fault, Unary};

/// The most characters in one expression.
const MAX_LENGTH: usize = 20_000;
/// The deepest nesting of operations; a sum of n terms is n deep.
const MAX_DEPTH: usize = 200;
/// The most items in one list, and the most bytes in one string.
pub(crate) const MAX_ITEMS: usize = 1 << 20;
/// What keeping one value of a list costs, so that an allowance bounds memory too.
const KEPT_VALUE_STEPS: u64 = 25;

/// An expression that means what it means in Python, with 64-bit integers.
#[derive(Clone, Debug)]
pub struct Expression {
    text: Arc<str>,
    pub(crate) root: Arc<Node>,
    /// The free names, each with the column of its first use.
    names: Arc<[(String, usize)]>,
}

/// What an expression evaluates to, or a name stands for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Object {
    /// A single value.
    Scalar(Value),
    /// A list, tuple or range.
    List(Arc<[Object]>),
}

impl From<Value> for Object {
    fn from(value: Value) -> Self {
        Self::Scalar(value)
    }
}

impl FromIterator<Value> for Object {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        Self::List(values.into_iter().map(Self::Scalar).collect())
    }
}

/// Why an expression cannot be read or evaluated.
#[derive(Clone, Debug, thiserror::Error)]
#[error("in `{}`{place}: {cause}", abridge(.text))]
pub struct ExpressionError {
    text: Arc<str>,
    place: String,
    cause: String,
}

fn abridge(text: &str) -> String {
    match text.char_indices().nth(200) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

fn shown(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), abridge)
}

impl ExpressionError {
    fn at(text: &Arc<str>, column: usize, cause: impl Into<String>) -> Self {
        Self {
            text: text.clone(),
            place: format!(" at character {column}"),
            cause: cause.into(),
        }
    }
}

#[derive(Debug)]
pub(crate) enum Node {
    Constant(Value),
    /// A free name, by its number in the expression.
    Name(usize),
    /// A comprehension's variable, by how many are bound outside it.
    Local(usize),
    Unary(Unary, Box<Node>),
    Binary(Binary, Box<Node>, Box<Node>),
    Compare(Box<Node>, Vec<(Comparison, Node)>),
    And(Vec<Node>),
    Or(Vec<Node>),
    If {
        test: Box<Node>,
        then: Box<Node>,
        otherwise: Box<Node>,
    },
    Call(Function, Vec<Node>),
    List(Vec<Node>),
    Subscript(Box<Node>, Box<Node>),
    Comprehension {
        element: Box<Node>,
        loops: Vec<Loop>,
    },
}

#[derive(Debug)]
pub(crate) struct Loop {
    over: Node,
    filters: Vec<Node>,
}

impl Node {
    /// The operands, from left to right, with a conditional expression's test first.
    pub(crate) fn children(&self) -> Vec<&Node> {
        match self {
            Self::Name(_) | Self::Constant(_) | Self::Local(_) => Vec::new(),
            Self::Unary(_, operand) => vec![operand],
            Self::Binary(_, left, right) | Self::Subscript(left, right) => vec![left, right],
            Self::Compare(first, rest) => [&**first]
                .into_iter()
                .chain(rest.iter().map(|(_, node)| node))
                .collect(),
            Self::And(items) | Self::Or(items) | Self::Call(_, items) | Self::List(items) => {
                items.iter().collect()
            }
            Self::If {
                test,
                then,
                otherwise,
            } => vec![test, then, otherwise],
            Self::Comprehension { element, loops } => loops
                .iter()
                .flat_map(|each| [&each.over].into_iter().chain(&each.filters))
                .chain([&**element])
                .collect(),
        }
    }

    /// Calls `found` with the number of each free name.
    pub(crate) fn visit_names(&self, found: &mut impl FnMut(usize)) {
        match self {
            Self::Name(number) => found(*number),
            _ => self
                .children()
                .into_iter()
                .for_each(|child| child.visit_names(found)),
        }
    }

    /// Whether the result can be a list, when every name stands for a single value.
    pub(crate) fn may_be_list(&self) -> bool {
        match self {
            Self::List(_)
            | Self::Comprehension { .. }
            | Self::Call(Function::Range | Function::List, _) => true,
            Self::Subscript(list, _) if let Self::List(items) = &**list => {
                items.iter().any(Self::may_be_list)
            }
            Self::Subscript(..) => true,
            Self::Binary(..) | Self::And(_) | Self::Or(_) | Self::If { .. } => {
                self.children().into_iter().any(Self::may_be_list)
            }
            _ => false,
        }
    }
}

impl Expression {
    /// Reads an expression of at most 20,000 characters, nested at most 200 deep.
    pub fn parse(text: &str) -> Result<Self, ExpressionError> {
        parse::parse(text.trim().into())
    }

    /// The names that the expression reads, in the order of their first use.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|(name, _)| name.as_str())
    }

    /// Refuses the first name that is not among `known`, with its position.
    pub fn check_names<'a>(
        &self,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Result<(), ExpressionError> {
        let known: Vec<&str> = known.into_iter().collect();
        match self
            .names
            .iter()
            .find(|(name, _)| !known.contains(&name.as_str()))
        {
            None => Ok(()),
            Some((name, column)) => {
                let cause = format!("unknown name `{name}`{}", suggestion(name, known));
                Err(ExpressionError::at(&self.text, *column, cause))
            }
        }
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

    /// Evaluates to a list of at most 2²⁰ values. A single value gives a list of one.
    pub fn evaluate_list(&self, scope: &Assignment) -> Result<Vec<Value>, ExpressionError> {
        self.evaluate_list_within(scope, &Allowance::default())
    }

    /// Like [`evaluate_list`](Self::evaluate_list), as one of many expressions that share an allowance.
    pub fn evaluate_list_within(
        &self,
        scope: &Assignment,
        allowance: &Allowance,
    ) -> Result<Vec<Value>, ExpressionError> {
        let values = self.run(&self.look_up(scope)?, allowance, |result| match result {
            Object::Scalar(value) => Ok(vec![value]),
            Object::List(items) => items.iter().map(|item| item.scalar().cloned()).collect(),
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
        if let Some((name, column)) = self.names.get(objects.len()) {
            return Err(ExpressionError::at(
                &self.text,
                *column,
                format!("`{name}` has no value"),
            ));
        }
        evaluate(&self.root, &|number| objects[number].clone(), allowance)
            .and_then(finish)
            .map_err(|fault| {
                let values = (self.names().zip(objects))
                    .filter_map(|(name, object)| {
                        Some(format!("{name} = {}", shown(object.scalar().ok()?)))
                    })
                    .join(", ");
                let place = if values.is_empty() {
                    values
                } else {
                    format!(" with {values}")
                };
                ExpressionError {
                    text: self.text.clone(),
                    place,
                    cause: fault.to_string(),
                }
            })
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(formatter)
    }
}
