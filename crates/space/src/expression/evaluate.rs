//! Evaluates an expression's tree, within a fixed number of steps.

use std::sync::Arc;

use super::fault::{Fault, INACTIVE, MAX_ITEMS, NOT_AN_INTEGER};
use super::node::{Loop, Node};
use super::object::Object;
use super::operators::{Binary, Comparison, Unary};
use crate::allowance::Allowance;
use crate::value::Value;

/// Operations plus the items and bytes they handle: enough to compute the longest list.
const MAX_STEPS: usize = 32 * MAX_ITEMS;

/// The bytes of a string that take one step to compare.
const BYTES_A_STEP: usize = 16;

const NOT_A_LIST: Fault = Fault::Undefined("a single value stands where a list is needed");

/// Evaluates `node`, asking `name` what each numbered free name stands for.
pub(crate) fn evaluate(
    node: &Node,
    name: &dyn Fn(usize) -> Object,
    allowance: &Allowance,
) -> Result<Object, Fault> {
    if allowance.is_spent() {
        return Err(Fault::AllowanceSpent);
    }
    let steps = allowance.left().min(MAX_STEPS as u64) as usize;
    let mut evaluation = Evaluation {
        name,
        locals: Vec::new(),
        steps_left: steps,
    };
    let result = evaluation.run(node);
    allowance.spend((steps - evaluation.steps_left) as u64);
    if allowance.is_spent() {
        Err(Fault::AllowanceSpent)
    } else {
        result
    }
}

/// What reading a string adds to the one step that any value takes.
pub(crate) fn reading_steps(text: &str) -> usize {
    text.len() / BYTES_A_STEP
}

/// What comparing an object adds to the one step that any takes. A list's items are counted as they
/// are read.
fn object_steps(object: &Object) -> usize {
    match object {
        Object::Scalar(Value::Str(text)) => reading_steps(text),
        _ => 0,
    }
}

struct Evaluation<'a> {
    name: &'a dyn Fn(usize) -> Object,
    locals: Vec<Object>,
    steps_left: usize,
}

impl Evaluation<'_> {
    fn spend(&mut self, steps: usize) -> Result<(), Fault> {
        if steps > self.steps_left {
            self.steps_left = 0;
            return Err(Fault::TooLong);
        }
        self.steps_left -= steps;
        Ok(())
    }

    fn run(&mut self, node: &Node) -> Result<Object, Fault> {
        let result = self.run_kind(node)?;
        let size = match &result {
            Object::List(items) => items.iter().map(|item| 4 + object_steps(item)).sum(),
            Object::Scalar(value) => value.as_str().map_or(0, str::len),
        };
        self.spend(1 + size)?;
        Ok(result)
    }

    fn all(&mut self, nodes: &[Node]) -> Result<Vec<Object>, Fault> {
        nodes.iter().map(|node| self.run(node)).collect()
    }

    fn run_kind(&mut self, node: &Node) -> Result<Object, Fault> {
        match node {
            Node::Constant(value) => Ok(value.clone().into()),
            Node::Name(number) => Ok((self.name)(*number)),
            Node::Local(depth) => Ok(self.locals[*depth].clone()),
            Node::Unary(Unary::Not, operand) => {
                Ok(Value::Bool(!self.run(operand)?.is_true()).into())
            }
            Node::Unary(operator, operand) => {
                operator.apply(self.run(operand)?.scalar()?).map(Into::into)
            }
            Node::Binary(operator, left, right) => {
                binary(*operator, self.run(left)?, self.run(right)?)
            }
            Node::Compare(first, rest) => self
                .chain(first, rest)
                .map(|holds| Value::Bool(holds).into()),
            Node::And(operands) => self.first_that_is(false, operands),
            Node::Or(operands) => self.first_that_is(true, operands),
            Node::If {
                test,
                then,
                otherwise,
            } => {
                let branch = if self.run(test)?.is_true() {
                    then
                } else {
                    otherwise
                };
                self.run(branch)
            }
            Node::Call(function, arguments) => function.apply(&self.all(arguments)?),
            Node::List(items) => Ok(Object::List(self.all(items)?.into())),
            Node::Subscript(list, index) => subscript(&self.run(list)?, self.run(index)?.scalar()?),
            Node::Comprehension { element, loops } => {
                let mut items = Vec::new();
                self.collect(element, loops, &mut items)?;
                Ok(Object::List(items.into()))
            }
        }
    }

    /// The first operand with this truth value, or else the last.
    fn first_that_is(&mut self, truth: bool, operands: &[Node]) -> Result<Object, Fault> {
        let mut result = Value::Bool(!truth).into();
        for operand in operands {
            result = self.run(operand)?;
            if result.is_true() == truth {
                break;
            }
        }
        Ok(result)
    }

    fn chain(&mut self, first: &Node, rest: &[(Comparison, Node)]) -> Result<bool, Fault> {
        let mut left = self.run(first)?;
        for (comparison, right) in rest {
            let right = self.run(right)?;
            if !self.compare(*comparison, &left, &right)? {
                return Ok(false);
            }
            left = right;
        }
        Ok(true)
    }

    fn compare(
        &mut self,
        comparison: Comparison,
        left: &Object,
        right: &Object,
    ) -> Result<bool, Fault> {
        match (comparison, right) {
            (Comparison::In | Comparison::NotIn, Object::List(items)) => {
                let found = self.contains(items, left)?;
                Ok(found == (comparison == Comparison::In))
            }
            (Comparison::Equal | Comparison::NotEqual, _) => {
                Ok(self.equal(left, right)? == (comparison == Comparison::Equal))
            }
            _ => comparison.apply(left.scalar()?, right.scalar()?),
        }
    }

    fn contains(&mut self, items: &[Object], wanted: &Object) -> Result<bool, Fault> {
        for item in items {
            if self.equal(wanted, item)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn equal(&mut self, left: &Object, right: &Object) -> Result<bool, Fault> {
        self.spend(1 + object_steps(left))?;
        match (left, right) {
            (Object::Scalar(left), Object::Scalar(right)) => Comparison::Equal.apply(left, right),
            (Object::List(left), Object::List(right)) if left.len() == right.len() => {
                for (left, right) in left.iter().zip(right.iter()) {
                    if !self.equal(left, right)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            (text, list @ Object::List(_)) | (list @ Object::List(_), text) => {
                match text.spelt_list() {
                    Some(spelt) => self.equal(&spelt, list),
                    None => Ok(false),
                }
            }
        }
    }

    fn collect(
        &mut self,
        element: &Node,
        loops: &[Loop],
        items: &mut Vec<Object>,
    ) -> Result<(), Fault> {
        let Some((outer, inner)) = loops.split_first() else {
            items.push(self.run(element)?);
            if items.len() > MAX_ITEMS {
                return Err(Fault::TooLarge);
            }
            return Ok(());
        };
        let sources = items_of(&self.run(&outer.over)?)?;
        for source in sources.iter() {
            self.locals.push(source.clone());
            if self.first_that_is(false, &outer.filters)?.is_true() {
                self.collect(element, inner, items)?;
            }
            self.locals.pop();
        }
        Ok(())
    }
}

fn binary(operator: Binary, left: Object, right: Object) -> Result<Object, Fault> {
    match (operator, &left, &right) {
        (Binary::Add, Object::List(left), Object::List(right)) => {
            list_of(left.len() + right.len(), left.iter().chain(right.iter()))
        }
        (Binary::Multiply, Object::List(items), Object::Scalar(times))
        | (Binary::Multiply, Object::Scalar(times), Object::List(items)) => {
            let times = usize::try_from(times.as_int().ok_or(NOT_AN_INTEGER)?).unwrap_or(0);
            list_of(items.len().saturating_mul(times), items.iter().cycle())
        }
        _ => operator
            .apply(left.scalar()?, right.scalar()?)
            .map(Into::into),
    }
}

/// A list of the first `length` items, unless that is too long.
fn list_of<'a>(length: usize, items: impl Iterator<Item = &'a Object>) -> Result<Object, Fault> {
    if length > MAX_ITEMS {
        return Err(Fault::TooLarge);
    }
    Ok(Object::List(items.take(length).cloned().collect()))
}

fn items_of(list: &Object) -> Result<Arc<[Object]>, Fault> {
    match list.spelt_list().as_ref().unwrap_or(list) {
        Object::List(items) => Ok(items.clone()),
        Object::Scalar(Value::None) => Err(INACTIVE),
        Object::Scalar(_) => Err(NOT_A_LIST),
    }
}

fn subscript(list: &Object, index: &Value) -> Result<Object, Fault> {
    let items = items_of(list)?;
    let index = index.as_int().ok_or(NOT_AN_INTEGER)?;
    let from_start = if index < 0 {
        index + items.len() as i64
    } else {
        index
    };
    let item = usize::try_from(from_start)
        .ok()
        .and_then(|index| items.get(index));
    item.cloned()
        .ok_or(Fault::Undefined("the index is outside the list"))
}
