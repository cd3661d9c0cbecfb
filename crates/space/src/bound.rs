//! Expressions that read a space's parameters and constants.

use itertools::Itertools;

use crate::allowance::Allowance;
use crate::expression::Expression;
use crate::expression::error::ExpressionError;
use crate::expression::object::Object;
use crate::parameter::Parameter;
use crate::value::{Assignment, Value};

/// What describing a failure costs.
const FAILURE_STEPS: u64 = 100;

/// An expression whose names are tied to parameters and constants.
#[derive(Clone)]
pub(crate) struct Bound {
    pub(crate) expression: Expression,
    pub(crate) bindings: Vec<Binding>,
}

#[derive(Clone)]
pub(crate) enum Binding {
    Parameter(usize),
    Constant(Value),
}

impl Bound {
    pub(crate) fn new(
        text: &str,
        parameters: &[Parameter],
        constants: &Assignment,
    ) -> Result<Self, ExpressionError> {
        let expression = Expression::parse(text)?;
        expression.check_names(
            parameters
                .iter()
                .map(Parameter::name)
                .chain(constants.keys().map(String::as_str)),
        )?;
        let bind = |name: &str| {
            let parameter = parameters.iter().position(|each| each.name() == name);
            match parameter {
                Some(parameter) => Binding::Parameter(parameter),
                None => Binding::Constant(constants[name].clone()),
            }
        };
        Ok(Self {
            bindings: expression.names().map(bind).collect(),
            expression,
        })
    }

    pub(crate) fn reads(&self) -> impl Iterator<Item = usize> {
        self.bindings.iter().filter_map(Binding::parameter)
    }

    pub(crate) fn constants(&self) -> impl Iterator<Item = &Value> {
        self.bindings.iter().filter_map(|binding| match binding {
            Binding::Constant(value) => Some(value),
            Binding::Parameter(_) => None,
        })
    }

    pub(crate) fn evaluate(
        &self,
        parameters: &[Parameter],
        positions: &[u32],
        allowance: &Allowance,
    ) -> Result<Value, ExpressionError> {
        let objects = self
            .bindings
            .iter()
            .map(|binding| binding.object(parameters, positions))
            .collect_vec();
        self.expression
            .value(&objects, allowance)
            .inspect_err(|_| allowance.spend(FAILURE_STEPS))
    }
}

impl Binding {
    pub(crate) fn parameter(&self) -> Option<usize> {
        match self {
            Self::Parameter(parameter) => Some(*parameter),
            Self::Constant(_) => None,
        }
    }

    pub(crate) fn object(&self, parameters: &[Parameter], positions: &[u32]) -> Object {
        match self {
            Self::Parameter(parameter) => value_at(parameters, positions, *parameter).into(),
            Self::Constant(value) => value.clone().into(),
        }
    }
}

pub(crate) fn value_at(parameters: &[Parameter], positions: &[u32], parameter: usize) -> Value {
    parameters[parameter].values()[positions[parameter] as usize].clone()
}
