//! One reason to exclude configurations, with its names resolved.

use std::sync::Arc;

use itertools::Itertools;

use crate::allowance::Allowance;
use crate::bound::{Bound, value_at};
use crate::conditional::Conditional;
use crate::error::{Part, SpaceError};
use crate::expression::error::abridge;
use crate::expression::fault::Fault;
use crate::expression::operators::{Binary, Comparison};
use crate::parameter::Parameter;
use crate::parameter::checks::Place;
use crate::value::Value;

/// What a check costs besides its expressions.
const CHECK_STEPS: u64 = 4;

pub(crate) type Predicate = Arc<dyn Fn(&[Value]) -> bool + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Rule {
    pub(crate) part: Part,
    pub(crate) description: String,
    pub(crate) test: Test,
    /// The parameters that the test reads, in ascending order.
    pub(crate) reads: Vec<usize>,
}

#[derive(Clone)]
pub(crate) enum Test {
    Holds(Bound),
    /// The product of some expressions stays within a limit.
    AtMost(Vec<Bound>, i64),
    /// Not every one of these parameters is at its position.
    Avoids(Vec<Place>),
    Closure(Vec<usize>, Predicate),
    /// The parameter has a value if, and only if, the condition holds.
    ActiveIf(Conditional),
    /// Unless the condition holds, the parameter has the first value that the rules on it allow.
    FirstUnless {
        condition: Bound,
        parameter: usize,
        rules: Vec<Rule>,
    },
}

impl Rule {
    pub(crate) fn new(part: Part, description: String, test: Test) -> Self {
        let reads: Vec<usize> = match &test {
            Test::Holds(bound) => bound.reads().collect(),
            Test::AtMost(factors, _) => factors.iter().flat_map(Bound::reads).collect(),
            Test::Avoids(places) => places.iter().map(|place| place.parameter).collect(),
            Test::Closure(reads, _) => reads.clone(),
            Test::ActiveIf(conditional) => {
                let reads = conditional.condition.reads();
                reads.chain([conditional.parameter]).collect()
            }
            Test::FirstUnless {
                condition,
                parameter,
                rules,
            } => rules
                .iter()
                .flat_map(|rule| rule.reads.clone())
                .chain(condition.reads())
                .chain([*parameter])
                .collect(),
        };
        Self {
            part,
            description,
            test,
            reads: reads.into_iter().sorted().dedup().collect(),
        }
    }

    /// Whether the rule lets these positions pass. It looks only at those of
    /// [`reads`](Self::reads).
    pub(crate) fn allows(
        &self,
        parameters: &[Parameter],
        positions: &[u32],
        allowance: &Allowance,
    ) -> Result<bool, SpaceError> {
        allowance.spend(CHECK_STEPS + self.reads.len() as u64);
        let verdict = self.verdict(parameters, positions, allowance);
        if allowance.is_spent() {
            Err(self.too_costly())
        } else {
            verdict
        }
    }

    /// Whether another rule has the same text, and the constants in it have the same values.
    pub(crate) fn means_the_same(&self, other: &Self) -> bool {
        self.description == other.description && self.constants() == other.constants()
    }

    fn constants(&self) -> Vec<&Value> {
        match &self.test {
            Test::Holds(bound) => bound.constants().collect(),
            Test::AtMost(factors, _) => factors.iter().flat_map(Bound::constants).collect(),
            Test::Avoids(_) | Test::Closure(..) => Vec::new(),
            Test::ActiveIf(conditional) => conditional.condition.constants().collect(),
            Test::FirstUnless {
                condition, rules, ..
            } => rules
                .iter()
                .flat_map(Self::constants)
                .chain(condition.constants())
                .collect(),
        }
    }

    pub(crate) fn too_costly(&self) -> SpaceError {
        let cause = format!(
            "{} takes too much work to evaluate over this space; simplify it, or give its parameters fewer values",
            abridge(&self.description)
        );
        SpaceError::Invalid(self.part.clone(), cause)
    }

    fn verdict(
        &self,
        parameters: &[Parameter],
        positions: &[u32],
        allowance: &Allowance,
    ) -> Result<bool, SpaceError> {
        let evaluate = |bound: &Bound| {
            bound
                .evaluate(parameters, positions, allowance)
                .map_err(|error| SpaceError::Expression(self.part.clone(), error))
        };
        match &self.test {
            Test::Holds(bound) => Ok(evaluate(bound)?.is_true()),
            Test::AtMost(factors, limit) => {
                let factors: Vec<Value> = factors.iter().map(evaluate).try_collect()?;
                is_product_at_most(&factors, *limit).map_err(|fault| {
                    let factors = factors.iter().join(" × ");
                    let cause = format!("in {} with {factors}: {fault}", self.description);
                    SpaceError::Invalid(self.part.clone(), cause)
                })
            }
            Test::Avoids(places) => Ok(places
                .iter()
                .any(|place| positions[place.parameter] != place.position)),
            Test::Closure(reads, predicate) => {
                let values = reads
                    .iter()
                    .map(|&parameter| value_at(parameters, positions, parameter))
                    .collect_vec();
                Ok(predicate(&values))
            }
            Test::ActiveIf(conditional) => {
                let is_active = conditional
                    .is_active(parameters, positions, allowance)
                    .map_err(|error| SpaceError::Expression(self.part.clone(), error))?;
                let own = conditional.parameter;
                Ok(is_active != parameters[own].is_inactive_at(positions[own]))
            }
            Test::FirstUnless {
                condition,
                parameter,
                rules,
            } => {
                let applies = evaluate(condition)?.is_true();
                Ok(
                    applies
                        || is_first_allowed(*parameter, rules, parameters, positions, allowance),
                )
            }
        }
    }

    /// Like [`allows`](Self::allows), where an expression that fails excludes the configuration.
    pub(crate) fn passes(
        &self,
        parameters: &[Parameter],
        positions: &[u32],
        allowance: &Allowance,
    ) -> bool {
        !allowance.is_spent()
            && self
                .allows(parameters, positions, allowance)
                .unwrap_or(false)
    }
}

fn is_product_at_most(factors: &[Value], limit: i64) -> Result<bool, Fault> {
    let mut product = Value::Int(1);
    for factor in factors {
        product = Binary::Multiply.apply(&product, factor)?;
    }
    Comparison::LessOrEqual.apply(&product, &Value::Int(limit))
}

/// Whether `rules` allow no earlier value of `parameter`. The answer is no once the allowance is
/// spent.
pub(crate) fn is_first_allowed(
    parameter: usize,
    rules: &[Rule],
    parameters: &[Parameter],
    positions: &[u32],
    allowance: &Allowance,
) -> bool {
    let mut earlier = positions.to_vec();
    for position in 0..positions[parameter] {
        earlier[parameter] = position;
        let passes = |rule: &Rule| rule.passes(parameters, &earlier, allowance);
        if allowance.is_spent() || rules.iter().all(passes) {
            return false;
        }
    }
    true
}
