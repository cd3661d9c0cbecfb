//! Collects a space's description and resolves it into rules.

use std::sync::Arc;

use itertools::Itertools;

use crate::expression::MAX_ITEMS;
use crate::rule::{Bound, Predicate, Rule, Test};
use crate::space::{find_parameter, find_position};
use crate::{Assignment, Explanation, Limits, Parameter, Part, Space, SpaceError, Value, explain};

/// The most parameters in one space.
const MAX_PARAMETERS: usize = 1000;

/// Describes a space. Mistakes are reported by [`build`](Self::build).
#[derive(Clone, Default)]
#[must_use]
pub struct SpaceBuilder {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) constants: Assignment,
    conditions: Vec<(String, String)>,
    constraints: Vec<String>,
    closures: Vec<(String, Vec<String>, Predicate)>,
    ignored: Vec<Assignment>,
    local_memory: Vec<String>,
    work_groups: Vec<Vec<String>>,
    limits: Limits,
}

impl SpaceBuilder {
    /// Adds a parameter. A repeated value counts once.
    pub fn parameter(
        mut self,
        name: &str,
        values: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Self {
        self.parameters.push(Parameter::new(name, values));
        self
    }

    /// Adds a name that expressions can read.
    pub fn constant(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.constants.insert(name.to_owned(), value.into());
        self
    }

    /// Says that `parameter` has an effect only where `condition` holds.
    ///
    /// Elsewhere it takes the first value that the other rules allow, so those variants count as one.
    pub fn only_if(mut self, parameter: &str, condition: &str) -> Self {
        self.conditions
            .push((parameter.to_owned(), condition.to_owned()));
        self
    }

    /// Keeps only configurations for which the expression is true.
    pub fn constraint(mut self, expression: &str) -> Self {
        self.constraints.push(expression.to_owned());
        self
    }

    /// Keeps only configurations for which `predicate` is true. It gets the values of `reads`, in that order.
    pub fn closure<'a>(
        mut self,
        name: &str,
        reads: impl IntoIterator<Item = &'a str>,
        predicate: impl Fn(&[Value]) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.closures.push((
            name.to_owned(),
            reads.into_iter().map(str::to_owned).collect(),
            Arc::new(predicate),
        ));
        self
    }

    /// Excludes configurations that have all of these values. A parameter left out is a wildcard.
    pub fn ignore(
        mut self,
        item: impl IntoIterator<Item = (impl Into<String>, impl Into<Value>)>,
    ) -> Self {
        self.ignored.push(
            item.into_iter()
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        );
        self
    }

    /// Declares the bytes of local memory that a launch needs, to be held against the limits.
    pub fn local_memory(mut self, expression: &str) -> Self {
        self.local_memory.push(expression.to_owned());
        self
    }

    /// Declares the work-group shape of a launch, to be held against the limits.
    pub fn work_group(mut self, dimensions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.work_groups
            .push(dimensions.into_iter().map(Into::into).collect());
        self
    }

    /// Adds limits. Where there already is one, the stricter holds.
    pub fn limits(mut self, limits: &Limits) -> Self {
        self.limits = self.limits.intersect(limits);
        self
    }

    /// Builds the space, which is never empty.
    ///
    /// An expression that fails, as by dividing by zero, is an error unless another rule excludes that
    /// configuration. So the order of constraints never matters.
    pub fn build(&self) -> Result<Space, SpaceError> {
        let rules = self.rules()?;
        Space::from_rules(self, &rules)?.ok_or_else(|| {
            let conflict = explain::conflict(self, &rules);
            let part = conflict
                .last()
                .map_or(Part::Whole, |rule| rule.part.clone());
            SpaceError::Empty(
                part,
                conflict.into_iter().map(|rule| rule.description).collect(),
            )
        })
    }

    /// Works out what each rule removes. Unlike [`build`](Self::build), this accepts an empty space.
    pub fn explain(&self) -> Result<Explanation, SpaceError> {
        explain::explain(self, &self.rules()?)
    }

    fn rules(&self) -> Result<Vec<Rule>, SpaceError> {
        check_parameters(&self.parameters, &self.constants)?;
        let mut rules = Vec::new();
        for (number, text) in self.constraints.iter().enumerate() {
            let bound = self.bind(text, Part::Constraint(number))?;
            let description = format!("constraint `{}`", bound.expression);
            rules.push(Rule::new(
                Part::Constraint(number),
                description,
                Test::Holds(bound),
            ));
        }
        for (number, (name, reads, predicate)) in self.closures.iter().enumerate() {
            let find =
                |name: &String| find_parameter(&self.parameters, name, Part::Closure(number));
            let test = Test::Closure(reads.iter().map(find).try_collect()?, predicate.clone());
            rules.push(Rule::new(
                Part::Closure(number),
                format!("closure `{name}` of {}", reads.join(", ")),
                test,
            ));
        }
        for (number, item) in self.ignored.iter().enumerate() {
            let find = |(name, value): (&String, _)| {
                find_position(&self.parameters, name, value, Part::Ignore(number))
            };
            let test = Test::Avoids(item.iter().map(find).try_collect()?);
            let values = item
                .iter()
                .map(|(name, value)| format!("{name} = {value}"))
                .join(", ");
            rules.push(Rule::new(
                Part::Ignore(number),
                format!("ignore item {{{values}}}"),
                test,
            ));
        }
        rules.extend(self.limit_rules()?);
        let conditions: Vec<Rule> = self
            .conditions
            .iter()
            .map(|(name, text)| self.condition_rule(name, text, &rules))
            .try_collect()?;
        rules.extend(conditions);
        Ok(rules)
    }

    fn limit_rules(&self) -> Result<Vec<Rule>, SpaceError> {
        let mut rules = Vec::new();
        let mut at_most = |part: &Part, what: &str, factors: &[Bound], limit: Option<u64>| {
            let Some(limit) = limit.and_then(|limit| i64::try_from(limit).ok()) else {
                return;
            };
            let amount = factors
                .iter()
                .map(|factor| format!("`{}`", factor.expression))
                .join(" × ");
            let description = format!("the {what} limit ({amount} ≤ {limit})");
            rules.push(Rule::new(
                part.clone(),
                description,
                Test::AtMost(factors.to_vec(), limit),
            ));
        };
        for (number, text) in self.local_memory.iter().enumerate() {
            let part = Part::LocalMemory(number);
            at_most(
                &part,
                "local memory",
                &[self.bind(text, part.clone())?],
                self.limits.local_memory,
            );
        }
        for (number, dimensions) in self.work_groups.iter().enumerate() {
            let part = Part::WorkGroup(number);
            let sizes: Vec<Bound> = dimensions
                .iter()
                .map(|text| self.bind(text, part.clone()))
                .try_collect()?;
            at_most(
                &part,
                "work-group size",
                &sizes,
                self.limits.work_group_size,
            );
            for (dimension, (size, &limit)) in sizes
                .chunks(1)
                .zip(&self.limits.work_item_sizes)
                .enumerate()
            {
                at_most(
                    &part,
                    &format!("work-group dimension {dimension}"),
                    size,
                    Some(limit),
                );
            }
        }
        Ok(rules)
    }

    fn condition_rule(&self, name: &str, text: &str, others: &[Rule]) -> Result<Rule, SpaceError> {
        let part = Part::Condition(name.to_owned());
        let parameter = find_parameter(&self.parameters, name, part.clone())?;
        let condition = self.bind(text, part.clone())?;
        if condition.reads().contains(&parameter) {
            return Err(SpaceError::Invalid(
                part,
                format!("the condition of `{name}` reads `{name}` itself"),
            ));
        }
        let description = format!("`{name}` applying only if `{}`", condition.expression);
        let rules = others
            .iter()
            .filter(|rule| rule.reads.contains(&parameter))
            .cloned()
            .collect();
        Ok(Rule::new(
            part,
            description,
            Test::FirstUnless {
                condition,
                parameter,
                rules,
            },
        ))
    }

    fn bind(&self, text: &str, part: Part) -> Result<Bound, SpaceError> {
        Bound::new(text, &self.parameters, &self.constants)
            .map_err(|error| SpaceError::Expression(part, error))
    }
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
        let (name, values) = (parameter.name(), parameter.values());
        let fault = if parameters[..number]
            .iter()
            .any(|earlier| earlier.name() == name)
        {
            "is declared twice".to_owned()
        } else if constants.contains_key(name) {
            "is also a constant".to_owned()
        } else if !(1..=MAX_ITEMS).contains(&values.len()) {
            format!("needs 1 to {MAX_ITEMS} values, not {}", values.len())
        } else if values
            .iter()
            .filter_map(Value::as_float)
            .any(|number| !number.is_finite())
        {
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
