//! Collects a space's description and resolves it into rules.

use std::sync::Arc;

use itertools::Itertools;

use crate::bound::Bound;
use crate::conditional::{self, Conditional};
use crate::declaration::{Condition, Declaration};
use crate::error::{Part, SpaceError};
use crate::explain::Explanation;
use crate::limits::Limits;
use crate::parameter::checks::{check_parameters, find_parameter, find_place};
use crate::parameter::{Parameter, Range};
use crate::rule::{Predicate, Rule, Test};
use crate::space::Space;
use crate::value::{Assignment, Value};
use crate::{explain, slips};

/// The most values that a space's ranges and permutations may have together, which bounds its memory.
const MOST_GENERATED: usize = 1 << 24;

/// Describes a space. Mistakes are reported by [`build`](Self::build).
#[derive(Clone, Default)]
#[must_use]
pub struct SpaceBuilder {
    declared: Declaration,
    closures: Vec<Closure>,
    /// The first parameter that could not be made.
    mistake: Option<SpaceError>,
}

impl From<Declaration> for SpaceBuilder {
    fn from(declared: Declaration) -> Self {
        Self {
            declared,
            ..Self::default()
        }
    }
}

#[derive(Clone)]
struct Closure {
    name: String,
    reads: Vec<String>,
    predicate: Predicate,
}

impl Space {
    /// Starts describing a space.
    pub fn builder() -> SpaceBuilder {
        SpaceBuilder::default()
    }
}

impl SpaceBuilder {
    /// Adds a parameter. A repeated value counts once.
    pub fn parameter(
        mut self,
        name: &str,
        values: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Self {
        self.declared.parameters.push(Parameter::new(name, values));
        self
    }

    /// Adds a parameter with the numbers of a range.
    pub fn range(self, name: &str, range: Range) -> Self {
        self.with_generated(|| Parameter::ranging(name, range))
    }

    /// Adds a parameter with all orders of 2 to 9 items, as texts such as `(j, i, k)`.
    ///
    /// Expressions read it as a tuple: `ORDER[0] == "j"`, or `ORDER.index("k") < 2`.
    pub fn permutation(
        self,
        name: &str,
        items: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Self {
        self.with_generated(|| Parameter::permuting(name, items))
    }

    /// Adds a parameter of any kind.
    pub fn with_parameter(self, parameter: Parameter) -> Self {
        self.with_generated(|| Ok(parameter))
    }

    fn with_generated(mut self, make: impl FnOnce() -> Result<Parameter, SpaceError>) -> Self {
        if self.mistake.is_some() {
            return self;
        }
        match make() {
            Ok(parameter) => self.declared.parameters.push(parameter),
            Err(mistake) => self.mistake = Some(mistake),
        }
        let long = self
            .declared
            .parameters
            .iter()
            .filter(|each| each.is_long());
        if long.map(|each| each.values().len()).sum::<usize>() > MOST_GENERATED {
            let cause = format!(
                "the ranges and permutations have more than {MOST_GENERATED} values together; give the ranges a `step`"
            );
            self.mistake = Some(SpaceError::Invalid(Part::Whole, cause));
        }
        self
    }

    /// Says that a parameter, which has been added, has a value only where `condition` holds.
    ///
    /// Elsewhere it is inactive, and has [`Value::None`].
    pub fn when(mut self, parameter: &str, condition: &str) -> Self {
        if let Some(known) = self
            .declared
            .parameters
            .iter_mut()
            .find(|it| it.name() == parameter)
        {
            *known = known.clone().with_inactive();
        }
        self.declared.activations.push(Condition {
            parameter: parameter.to_owned(),
            expression: condition.to_owned(),
        });
        self
    }

    /// Adds a name that expressions can read.
    pub fn constant(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.declared
            .constants
            .insert(name.to_owned(), value.into());
        self
    }

    /// Says that `parameter` has an effect only where `condition` holds.
    ///
    /// Elsewhere it takes the first value that the other rules allow, so those variants count as
    /// one.
    pub fn only_if(mut self, parameter: &str, condition: &str) -> Self {
        self.declared.conditions.push(Condition {
            parameter: parameter.to_owned(),
            expression: condition.to_owned(),
        });
        self
    }

    /// Keeps only configurations for which the expression is true.
    pub fn constraint(mut self, expression: &str) -> Self {
        self.declared.constraints.push(expression.to_owned());
        self
    }

    /// Keeps only configurations for which `predicate` is true. It gets the values of `reads`, in
    /// that order.
    pub fn closure<'a>(
        mut self,
        name: &str,
        reads: impl IntoIterator<Item = &'a str>,
        predicate: impl Fn(&[Value]) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.closures.push(Closure {
            name: name.to_owned(),
            reads: reads.into_iter().map(str::to_owned).collect(),
            predicate: Arc::new(predicate),
        });
        self
    }

    /// Excludes configurations that have all of these values. A parameter left out is a wildcard.
    pub fn ignore(
        mut self,
        item: impl IntoIterator<Item = (impl Into<String>, impl Into<Value>)>,
    ) -> Self {
        self.declared.ignored.push(
            item.into_iter()
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        );
        self
    }

    /// Declares the bytes of local memory that a launch needs, to be held against the limits.
    pub fn local_memory(mut self, expression: &str) -> Self {
        self.declared.local_memory.push(expression.to_owned());
        self
    }

    /// Declares the work-group shape of a launch, to be held against the limits.
    pub fn work_group(mut self, dimensions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.declared
            .work_groups
            .push(dimensions.into_iter().map(Into::into).collect());
        self
    }

    /// Adds limits. Where there already is one, the stricter holds.
    pub fn limits(mut self, limits: &Limits) -> Self {
        self.declared.limits = self.declared.limits.intersect(limits);
        self
    }

    /// Says that some parameters have been given fewer values on purpose, so that a condition may never hold.
    pub fn narrowed(mut self) -> Self {
        self.declared.is_narrowed = true;
        self
    }

    /// Builds the space, which is never empty.
    ///
    /// An expression that fails, as by dividing by zero, is an error unless another rule excludes
    /// that configuration. So the order of constraints never matters.
    pub fn build(&self) -> Result<Space, SpaceError> {
        let rules = self.rules()?;
        slips::check_thinned_ranges(&self.declared.parameters, &rules)?;
        if let Some(mut space) =
            Space::from_rules(&self.declared.parameters, &self.declared.constants, &rules)?
        {
            if let Some(contents) = Arc::get_mut(&mut space.0) {
                contents.declaration = self.closures.is_empty().then(|| self.declared.clone());
            }
            if !self.declared.is_narrowed {
                slips::check_conditions(&self.declared.parameters, &rules)?;
            }
            return Ok(space);
        }
        let conflict = explain::conflict(&self.declared.parameters, &rules);
        let part = conflict
            .last()
            .map_or(Part::Whole, |rule| rule.part.clone());
        let descriptions = conflict.into_iter().map(|rule| rule.description).collect();
        Err(SpaceError::Empty(part, descriptions))
    }

    /// Works out what each rule removes. Unlike [`build`](Self::build), this accepts an empty
    /// space.
    pub fn explain(&self) -> Result<Explanation, SpaceError> {
        let rules = self.rules()?;
        let space = Space::from_rules(&self.declared.parameters, &self.declared.constants, &rules)?;
        Ok(explain::explain(
            &self.declared.parameters,
            &rules,
            space.as_ref(),
        ))
    }

    fn rules(&self) -> Result<Vec<Rule>, SpaceError> {
        if let Some(mistake) = &self.mistake {
            return Err(mistake.clone());
        }
        check_parameters(&self.declared.parameters, &self.declared.constants)?;
        let mut rules = self.activation_rules()?;
        for (number, text) in self.declared.constraints.iter().enumerate() {
            rules.push(self.constraint_rule(text, Part::Constraint(number))?);
        }
        for (number, closure) in self.closures.iter().enumerate() {
            rules.push(self.closure_rule(closure, Part::Closure(number))?);
        }
        for (number, item) in self.declared.ignored.iter().enumerate() {
            rules.push(self.ignore_rule(item, Part::Ignore(number))?);
        }
        for (number, text) in self.declared.local_memory.iter().enumerate() {
            let part = Part::LocalMemory(number);
            let bytes = self.bind(text, &part)?;
            rules.extend(limit_rule(
                &part,
                "local memory",
                &[bytes],
                self.declared.limits.local_memory,
            ));
        }
        for (number, dimensions) in self.declared.work_groups.iter().enumerate() {
            rules.extend(self.work_group_rules(dimensions, Part::WorkGroup(number))?);
        }
        // Conditions go by the rules above, and not by each other.
        let conditions: Vec<Rule> = self
            .declared
            .conditions
            .iter()
            .map(|condition| self.condition_rule(condition, &rules))
            .try_collect()?;
        rules.extend(conditions);
        Ok(rules)
    }

    /// Each comes after those of the parameters that it reads.
    fn activation_rules(&self) -> Result<Vec<Rule>, SpaceError> {
        let mut conditionals: Vec<Conditional> = Vec::new();
        for activation in &self.declared.activations {
            let name = &activation.parameter;
            let part = Part::Parameter(name.clone());
            let parameter = find_parameter(&self.declared.parameters, name, part.clone())?;
            let own = &self.declared.parameters[parameter];
            let is_repeated = conditionals.iter().any(|it| it.parameter == parameter);
            if is_repeated || own.inactive_position().is_none() || own.active_values().is_empty() {
                let cause =
                    format!("parameter `{name}` needs its values first, and then one `when`");
                return Err(SpaceError::Invalid(part, cause));
            }
            conditionals.push(Conditional {
                parameter,
                condition: self.bind(&activation.expression, &part)?,
            });
        }
        let rule = |conditional: Conditional| {
            let name = self.declared.parameters[conditional.parameter].name();
            let condition = &conditional.condition.expression;
            let description = format!("`{name}` having a value exactly when `{condition}`");
            let part = Part::Parameter(name.to_owned());
            Rule::new(part, description, Test::ActiveIf(conditional))
        };
        let ordered = conditional::in_order(conditionals, &self.declared.parameters)?;
        Ok(ordered.into_iter().map(rule).collect())
    }

    fn constraint_rule(&self, text: &str, part: Part) -> Result<Rule, SpaceError> {
        let bound = self.bind(text, &part)?;
        let description = format!("constraint `{}`", bound.expression);
        Ok(Rule::new(part, description, Test::Holds(bound)))
    }

    fn closure_rule(&self, closure: &Closure, part: Part) -> Result<Rule, SpaceError> {
        let mut reads = Vec::new();
        for name in &closure.reads {
            reads.push(find_parameter(
                &self.declared.parameters,
                name,
                part.clone(),
            )?);
        }
        let description = format!("closure `{}` of {}", closure.name, closure.reads.join(", "));
        let test = Test::Closure(reads, closure.predicate.clone());
        Ok(Rule::new(part, description, test))
    }

    fn ignore_rule(&self, item: &Assignment, part: Part) -> Result<Rule, SpaceError> {
        let mut places = Vec::new();
        for (name, value) in item {
            places.push(find_place(
                &self.declared.parameters,
                name,
                value,
                part.clone(),
            )?);
        }
        let values = item
            .iter()
            .map(|(name, value)| format!("{name} = {value}"))
            .join(", ");
        let description = format!("ignore item {{{values}}}");
        Ok(Rule::new(part, description, Test::Avoids(places)))
    }

    fn work_group_rules(&self, dimensions: &[String], part: Part) -> Result<Vec<Rule>, SpaceError> {
        let sizes: Vec<Bound> = dimensions
            .iter()
            .map(|text| self.bind(text, &part))
            .try_collect()?;
        let mut rules = Vec::new();
        rules.extend(limit_rule(
            &part,
            "work-group size",
            &sizes,
            self.declared.limits.work_group_size,
        ));
        for (dimension, size) in sizes.into_iter().enumerate() {
            let what = format!("work-group dimension {dimension}");
            let limit = self.declared.limits.work_item_sizes.get(dimension).copied();
            rules.extend(limit_rule(&part, &what, &[size], limit));
        }
        Ok(rules)
    }

    fn condition_rule(&self, condition: &Condition, others: &[Rule]) -> Result<Rule, SpaceError> {
        let name = &condition.parameter;
        let part = Part::Condition(name.to_owned());
        let parameter = find_parameter(&self.declared.parameters, name, part.clone())?;
        let condition = self.bind(&condition.expression, &part)?;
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
        let test = Test::FirstUnless {
            condition,
            parameter,
            rules,
        };
        Ok(Rule::new(part, description, test))
    }

    fn bind(&self, text: &str, part: &Part) -> Result<Bound, SpaceError> {
        Bound::new(text, &self.declared.parameters, &self.declared.constants)
            .map_err(|error| SpaceError::Expression(part.clone(), error))
    }
}

/// The rule that the product of `factors` is at most `limit`, if there is one that a product can
/// exceed.
fn limit_rule(part: &Part, what: &str, factors: &[Bound], limit: Option<u64>) -> Option<Rule> {
    let limit = i64::try_from(limit?).ok()?;
    let amount = factors
        .iter()
        .map(|factor| format!("`{}`", factor.expression))
        .join(" × ");
    let description = format!("the {what} limit ({amount} ≤ {limit})");
    let test = Test::AtMost(factors.to_vec(), limit);
    Some(Rule::new(part.clone(), description, test))
}
