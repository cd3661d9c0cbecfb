//! The best trade-offs between several goals, and a pick among them.

use std::collections::HashMap;

use itertools::{Itertools, izip};
use tunelab_space::{Expression, Value, suggestion};

use super::problem_results::ProblemResults;
use super::record::Estimate;
use super::results::Results;
use super::winner::Entry;
use crate::measurement::Measurement;
use crate::objective::{Objective, evaluate};
use crate::pareto;

/// A configuration that no other beats in one goal without losing in another.
#[derive(Clone, Debug)]
pub struct FrontMember<'a> {
    /// The value of each parameter.
    pub values: &'a [Value],
    /// The value of each goal.
    pub goals: Vec<Estimate>,
}

/// Why nothing can be picked.
#[derive(Clone, Debug, thiserror::Error)]
#[error("`{0}` cannot pick from the front: {1}")]
pub struct PickError(String, String);

impl Results {
    /// A problem's front, from the best in its first goal on. If any results are confirmed, it is made of those.
    pub fn front<'a>(&'a self, problem: &'a ProblemResults) -> Vec<FrontMember<'a>> {
        let objective = &problem.plan.objective;
        let mut entries = self.entries(problem);
        entries.retain(|entry| objective.losses(&entry.measurement).is_some());
        let newest = entries
            .iter()
            .filter_map(|entry| entry.measurement.confirmed)
            .max();
        entries.retain(|entry| entry.measurement.confirmed == newest);
        // Of equal members a pick takes the first, which must not depend on the order of a file.
        entries.sort_by_cached_key(|entry| {
            problem
                .assignment(entry.values)
                .into_iter()
                .sorted()
                .collect_vec()
        });
        let fresh: HashMap<_, _> = problem
            .finalists
            .iter()
            .map(|it| (&it.values[..], &it.goals))
            .collect();
        let member = |entry: Entry<'a>| {
            let estimate = |(number, goal): (usize, &Objective)| {
                let in_rounds = fresh.get(entry.values).and_then(|goals| goals.get(number));
                let interval = in_rounds.and_then(|estimate| estimate.interval);
                Some(Estimate::new(goal.value(&entry.measurement)?, interval))
            };
            Some(FrontMember {
                values: entry.values,
                goals: objective
                    .goals()
                    .iter()
                    .enumerate()
                    .map(estimate)
                    .collect::<Option<_>>()?,
            })
        };
        let members = entries.into_iter().filter_map(member).collect_vec();
        let losses = members
            .iter()
            .map(|member| member.losses(objective))
            .collect_vec();
        let front = pareto::front(&losses).into_iter();
        front.map(|number| members[number].clone()).collect()
    }
}

impl FrontMember<'_> {
    /// The loss of each goal.
    pub fn losses(&self, objective: &Objective) -> Vec<f64> {
        izip!(objective.goals(), &self.goals)
            .map(|(goal, estimate)| goal.orient(estimate.mean))
            .collect()
    }

    fn as_measurement(&self, objective: &Objective) -> Measurement {
        let mut measurement = Measurement::default();
        for (goal, estimate) in izip!(objective.goals(), &self.goals) {
            measurement.set(goal.name(), estimate.mean);
        }
        measurement
    }
}

/// Chooses from a front: the best in one goal, or the least in an expression of the goals.
#[derive(Clone, Debug)]
pub struct Pick {
    objective: Objective,
    text: String,
    /// `None` for the name of a goal.
    expression: Option<Expression>,
}

impl Pick {
    /// Checks that `text` reads only goals.
    pub fn new(objective: &Objective, text: &str) -> Result<Self, PickError> {
        let refuse = |cause: String| PickError(text.to_owned(), cause);
        if !objective.has_front() {
            return Err(refuse("there is only one objective".to_owned()));
        }
        let names = || objective.goals().iter().map(Objective::name);
        let bare = |text: &str| text.split_whitespace().join("");
        if let Some(name) = names().find(|name| bare(name) == bare(text)) {
            return Ok(Self {
                objective: objective.clone(),
                text: name.to_owned(),
                expression: None,
            });
        }
        let expression = Expression::parse(text).map_err(|error| refuse(error.to_string()))?;
        if let Some(name) = expression.names().find(|name| !names().contains(name)) {
            let hint = suggestion(name, names());
            return Err(refuse(format!("`{name}` is no objective{hint}")));
        }
        Ok(Self {
            objective: objective.clone(),
            text: text.to_owned(),
            expression: Some(expression),
        })
    }

    /// The member that it chooses. Of equals, it is the first.
    pub fn among<'a>(
        &self,
        front: &[FrontMember<'a>],
    ) -> Result<Option<FrontMember<'a>>, PickError> {
        let losses: Vec<f64> = front
            .iter()
            .map(|member| self.loss_of(member))
            .try_collect()?;
        self.check_direction(front, &losses)?;
        let best = losses.into_iter().position_min_by(f64::total_cmp);
        Ok(best.map(|number| front[number].clone()))
    }

    /// Refuses an expression that falls as a goal gets worse, at every member: it would pick the worst.
    fn check_direction(&self, front: &[FrontMember<'_>], losses: &[f64]) -> Result<(), PickError> {
        for (number, goal) in self.objective.goals().iter().enumerate() {
            let gains_by_worsening = |(member, &loss): (&FrontMember<'_>, &f64)| {
                let mut worse = member.clone();
                let mean = &mut worse.goals[number].mean;
                *mean += goal.orient(1e-6 * mean.abs().max(1e-6));
                self.loss_of(&worse).is_ok_and(|changed| changed < loss)
            };
            if front.len() > 1 && izip!(front, losses).all(gains_by_worsening) {
                let cause = format!(
                    "the least wins, and it falls as `{}` gets worse; negate that or divide by it",
                    goal.name()
                );
                return Err(PickError(self.text.clone(), cause));
            }
        }
        Ok(())
    }

    fn loss_of(&self, member: &FrontMember<'_>) -> Result<f64, PickError> {
        let measurement = member.as_measurement(&self.objective);
        let refuse = |cause: String| PickError(self.text.clone(), cause);
        let loss = match &self.expression {
            // A comparison would pick where it is false.
            Some(expression) => match evaluate(expression, &measurement).map_err(refuse)? {
                Value::Bool(_) => None,
                value => value.as_float(),
            },
            None => {
                let mut goals = self.objective.goals().iter();
                goals
                    .find(|goal| goal.name() == self.text)
                    .and_then(|goal| goal.loss(&measurement))
            }
        };
        loss.ok_or_else(|| refuse("it is not a number; bounds belong in `require`".to_owned()))
    }
}
