//! The messages between a search and a strategy's process. `docs/write-a-strategy.md` describes them.

use std::time::{Duration, Instant};

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;
use tunelab_space::{Assignment, Configuration, Space, describe};
use tunelab_strategies::{
    Context, Observation, OptionValues, Proposal, Setup, Strategy, StrategyError,
};

use super::Program;
use super::child::Child;

const PROTOCOL: u64 = 1;
const DEFAULT_TIMEOUT_S: f64 = 300.0;
const MAX_ROWS: usize = 2_000_000;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Greeting {
    Ready { protocol: u64 },
}

/// The first three answer an `ask`. The others are queries, which may come before the answer.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Reply {
    Evaluate { configuration: Assignment },
    Wait,
    Done,
    Sample,
    IsValid { configuration: Assignment },
    Repair { configuration: Assignment },
    Neighbours { configuration: Assignment },
    Rows,
}

pub(super) struct ChildStrategy {
    child: Child,
    space: Space,
}

impl ChildStrategy {
    pub(super) fn start(
        program: &Program,
        setup: &Setup,
        mut options: OptionValues,
    ) -> Result<Self, StrategyError> {
        let seconds = options
            .shift_remove("timeout_s")
            .map_or(Some(DEFAULT_TIMEOUT_S), |seconds| seconds.as_f64());
        let timeout = seconds
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .filter(|time| !time.is_zero());
        let mut child = Child::start(
            program,
            timeout.ok_or("the option `timeout_s` must be a positive number")?,
        )?;
        let parameters = setup
            .space
            .parameters()
            .iter()
            .map(|each| json!({ "name": each.name(), "values": each.values() }));
        child.send(&json!({
            "type": "start",
            "protocol": PROTOCOL,
            "parameters": parameters.collect_vec(),
            "count": setup.space.count().map(ToString::to_string),
            "budget": setup.budget,
            "in_flight": setup.in_flight,
            // Many languages read every number as a double.
            "seed": setup.seed >> 11,
            "options": options,
        }))?;
        match child.receive()? {
            Greeting::Ready { protocol: PROTOCOL } => Ok(Self {
                child,
                space: setup.space.clone(),
            }),
            Greeting::Ready { protocol } => Err(format!(
                "it speaks protocol {protocol}, and this tunelab speaks {PROTOCOL}"
            )
            .into()),
        }
    }

    fn resolve(&self, values: &Assignment) -> Result<Configuration, StrategyError> {
        self.space
            .resolve(values)
            .map_err(|error| format!("it gave {}, but {error}", describe(values)).into())
    }

    fn repair(&self, values: &Assignment) -> Result<Configuration, StrategyError> {
        let positions = self.space.parameters().iter().map(|parameter| {
            let position = values
                .get(parameter.name())
                .and_then(|value| parameter.position(value));
            position.ok_or_else(|| {
                format!(
                    "it gave {}, without one of the values of `{}`",
                    describe(values),
                    parameter.name()
                )
            })
        });
        Ok(self
            .space
            .repair(&positions.collect::<Result<Vec<_>, _>>()?))
    }
}

impl Strategy for ChildStrategy {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        self.child.asked = Instant::now();
        self.child.send(
            &json!({ "type": "ask", "progress": context.progress(), "pending": context.pending().len() }),
        )?;
        loop {
            let space = &self.space;
            let answer = match self.child.receive()? {
                Reply::Evaluate { configuration } => {
                    return Ok(self.resolve(&configuration)?.into());
                }
                Reply::Wait => return Ok(Proposal::Wait),
                Reply::Done => return Ok(Proposal::Done),
                Reply::Sample => match context.sample_new() {
                    Some(new) => json!(space.assignment(&new)),
                    None => return Ok(Proposal::Done),
                },
                Reply::IsValid { configuration } => json!(space.resolve(&configuration).is_ok()),
                Reply::Repair { configuration } => {
                    json!(space.assignment(&self.repair(&configuration)?))
                }
                Reply::Neighbours { configuration } => {
                    json!(
                        space
                            .neighbours(&self.resolve(&configuration)?)
                            .iter()
                            .map(|each| space.assignment(each))
                            .collect_vec()
                    )
                }
                Reply::Rows if space.size().is_some_and(|size| size <= MAX_ROWS) => space
                    .iter()
                    .map(|each| json!(space.values(&each).collect_vec()))
                    .collect(),
                Reply::Rows => {
                    return Err(format!(
                        "it must list the space, which has more than {MAX_ROWS} configurations"
                    )
                    .into());
                }
            };
            self.child
                .send(&json!({ "type": "answer", "answer": answer }))?;
        }
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        self.child.send(&json!({
            "type": "tell",
            "configuration": self.space.assignment(&observation.configuration),
            "status": observation.status,
            "loss": observation.loss,
            "cost_s": observation.cost_s,
            "metrics": observation.metrics,
            "is_repeat": observation.is_repeat,
        }))
    }
}
