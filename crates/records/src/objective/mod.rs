//! What a search is after.

mod formula;
mod sizes;
mod written;

use std::fmt;
use std::sync::Arc;

pub(crate) use formula::evaluate;
use formula::inputs_of;
use itertools::Itertools;
use tunelab_space::Expression;

use crate::demand::Demand;
use crate::measurement::{Measurement, Status};
use crate::verdict::is_marked_wrong;

/// Beyond so many goals nearly every configuration is on the front, and hypervolumes take too long.
const MAX_GOALS: usize = 5;

/// What a search optimises: `time`, a metric or an expression of these, or several at once.
///
/// Of several goals the first is the primary one, for which [`name`](Self::name), [`value`](Self::value) and
/// [`loss`](Self::loss) stand.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Objective {
    /// Lower is better.
    Minimise(String),
    /// Higher is better.
    Maximise(String),
    /// Several goals, or one with requirements. [`all`](Self::all) and [`requiring`](Self::requiring) make it.
    Compound(Arc<Compound>),
}

/// The parts of an [`Objective::Compound`].
#[derive(Debug, PartialEq, Eq)]
pub struct Compound {
    /// At least one, and none is compound.
    goals: Vec<Objective>,
    requirements: Vec<Requirement>,
}

#[derive(Clone, Debug)]
struct Requirement {
    text: String,
    expression: Expression,
}

impl PartialEq for Requirement {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Requirement {}

/// Why goals or requirements make no objective.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ObjectiveError(String);

impl Default for Objective {
    fn default() -> Self {
        Self::Minimise("time".to_owned())
    }
}

impl Objective {
    /// One to five goals together, with all their requirements.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Result<Self, ObjectiveError> {
        let parts = parts.into_iter().collect_vec();
        let goals = parts.iter().flat_map(Self::goals).cloned().collect_vec();
        if !(1..=MAX_GOALS).contains(&goals.len()) {
            let count = goals.len();
            let cause = format!("there must be 1 to {MAX_GOALS} objectives, not {count}");
            return Err(ObjectiveError(cause));
        }
        if let Some(name) = goals.iter().map(Self::name).duplicates().next() {
            return Err(ObjectiveError(format!("`{name}` is an objective twice")));
        }
        let requirements = parts.iter().flat_map(Self::parsed_requirements).cloned();
        Ok(Self::of(goals, requirements.collect()))
    }

    /// Adds expressions of results that a configuration must meet to count. All of them must be conditions.
    pub fn requiring(
        self,
        texts: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self, ObjectiveError> {
        let objective = self.requiring_as_stored(texts)?;
        for Requirement { text, expression } in objective.parsed_requirements() {
            formula::check_condition(text, expression).map_err(ObjectiveError)?;
        }
        Ok(objective)
    }

    /// The same without asking whether they make sense, so that every stored file opens.
    pub fn requiring_as_stored(
        self,
        texts: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self, ObjectiveError> {
        let mut requirements = self.parsed_requirements().to_vec();
        for text in texts {
            let text = text.as_ref().trim().to_owned();
            let expression =
                Expression::parse(&text).map_err(|error| ObjectiveError(error.to_string()))?;

            let requirement = Requirement { text, expression };
            if !requirements.contains(&requirement) {
                requirements.push(requirement);
            }
        }
        Ok(Self::of(self.goals().to_vec(), requirements))
    }

    fn of(mut goals: Vec<Self>, requirements: Vec<Requirement>) -> Self {
        if goals.len() == 1 && requirements.is_empty() {
            return goals.remove(0);
        }
        Self::Compound(Arc::new(Compound {
            goals,
            requirements,
        }))
    }

    /// Each thing to minimise or maximise, without the requirements.
    pub fn goals(&self) -> &[Self] {
        match self {
            Self::Compound(compound) => &compound.goals,
            single => std::slice::from_ref(single),
        }
    }

    /// Whether there are several goals, and so a front in place of a winner.
    pub fn has_front(&self) -> bool {
        self.goals().len() > 1
    }

    /// What a configuration must meet to count.
    pub fn requirements(&self) -> impl Iterator<Item = &str> {
        let requirements = self.parsed_requirements().iter();
        requirements.map(|requirement| requirement.text.as_str())
    }

    fn parsed_requirements(&self) -> &[Requirement] {
        match self {
            Self::Compound(compound) => &compound.requirements,
            _ => &[],
        }
    }

    /// The name of the result.
    pub fn name(&self) -> &str {
        match self {
            Self::Minimise(name) | Self::Maximise(name) => name,
            Self::Compound(compound) => compound.goals[0].name(),
        }
    }

    /// Whether a lower value is better.
    pub fn is_minimised(&self) -> bool {
        matches!(self.goals()[0], Self::Minimise(_))
    }

    /// All of these goals together, unless there are none.
    pub fn named(minimise: &[String], maximise: &[String]) -> Result<Option<Self>, ObjectiveError> {
        let lower = minimise.iter().cloned().map(Self::Minimise);
        let goals: Vec<_> = lower
            .chain(maximise.iter().cloned().map(Self::Maximise))
            .collect();
        (!goals.is_empty()).then(|| Self::all(goals)).transpose()
    }

    /// The results that it reads. An expression is known from a name by what `is_result`.
    pub fn inputs(&self, is_result: impl Fn(&str) -> bool) -> Vec<String> {
        let of_goals = self.goals().iter();
        let of_goals = of_goals.flat_map(|goal| inputs_of(goal.name(), &is_result));
        let required = self.parsed_requirements().iter();
        let required = required.flat_map(|each| each.expression.names().map(str::to_owned));
        of_goals.chain(required).unique().collect()
    }

    /// The first requirement that a measurement does not meet.
    pub fn unmet(&self, measurement: &Measurement) -> Option<&str> {
        let is_met = |requirement: &&Requirement| {
            evaluate(&requirement.expression, measurement).is_ok_and(|value| value.is_true())
        };
        let mut requirements = self.parsed_requirements().iter();
        let unmet = requirements.find(|requirement| !is_met(requirement))?;
        Some(&unmet.text)
    }

    /// The objective's value, unless the evaluation failed or does not meet a requirement.
    pub fn value(&self, measurement: &Measurement) -> Option<f64> {
        let value = measurement.get(self.name())?;
        self.unmet(measurement).is_none().then_some(value)
    }

    /// The value with the sign that makes lower better, if there is one.
    pub fn loss(&self, measurement: &Measurement) -> Option<f64> {
        self.value(measurement).map(|value| self.orient(value))
    }

    /// The loss of each goal, if there is a [`value`](Self::value).
    pub fn losses(&self, measurement: &Measurement) -> Option<Vec<f64>> {
        self.value(measurement)?;
        let goals = self.goals().iter();
        goals.map(|goal| goal.loss(measurement)).collect()
    }

    /// Turns a value into a loss, or a loss back into a value.
    pub fn orient(&self, number: f64) -> f64 {
        if self.is_minimised() {
            number
        } else {
            // Subtracting, unlike negating, never makes -0.0, which would sort apart from 0.0.
            0.0 - number
        }
    }

    /// Adds goals that are expressions to a success's metrics. It becomes a failure if it lacks a result that is
    /// needed, has an impossible one, or has a verdict against it among its metrics.
    pub fn judge(&self, measurement: &mut Measurement) {
        if measurement.status == Status::Ok
            && let Some(log) = self.verdict_against(measurement)
        {
            measurement.fail(Status::Incorrect, log);
        }
        if measurement.status == Status::Ok
            && let Err(cause) = self.complete(measurement)
        {
            measurement.reject_impossible();
            if measurement.status == Status::Ok {
                measurement.fail(Status::Runtime, cause);
            }
        }
        measurement.reject_impossible();
    }

    /// The same for the answer to a request. A compile alone needs no result.
    pub fn judge_answer(&self, measurement: &mut Measurement, demand: Demand) {
        // Results at many sizes have been judged one by one.
        match demand.compile_only || !measurement.at_sizes.is_empty() {
            true => measurement.reject_impossible(),
            false => self.judge(measurement),
        }
    }

    /// A metric that it reads, such as `errors`, is an amount to weigh and no verdict.
    fn verdict_against(&self, measurement: &Measurement) -> Option<String> {
        let is_result = |name: &str| measurement.get(name).is_some();
        let (name, value) = measurement.metrics.iter().find(|&(name, value)| {
            is_marked_wrong(name, value) && !self.inputs(is_result).iter().any(|read| read == name)
        })?;
        Some(format!("`{name}` is {value}"))
    }

    fn complete(&self, measurement: &mut Measurement) -> Result<(), String> {
        for name in self.goals().iter().map(Self::name) {
            if measurement.get(name).is_none() {
                let value = formula::compute(name, measurement)?;
                measurement.metrics.set(name, value);
            }
        }
        for requirement in self.parsed_requirements() {
            evaluate(&requirement.expression, measurement)?;
        }
        Ok(())
    }
}

impl fmt::Display for Objective {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Minimise(name) => write!(formatter, "minimise {name}"),
            Self::Maximise(name) => write!(formatter, "maximise {name}"),
            Self::Compound(compound) => {
                write!(formatter, "{}", compound.goals.iter().join(" and "))?;
                if !compound.requirements.is_empty() {
                    write!(formatter, ", with {}", self.requirements().join(" and "))?;
                }
                Ok(())
            }
        }
    }
}
