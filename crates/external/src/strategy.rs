//! The messages between a search and a strategy's process. `docs/write-a-strategy.md` describes them.

use std::time::{Duration, Instant};

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;
use tunelab_search::{
    Context, Observation, OptionValues, Prior, Proposal, Request, Setup, Strategy, StrategyError,
};
use tunelab_space::{Assignment, Configuration, Orders, Space, describe};

use crate::child::Child;
use crate::launcher::Launcher;

const PROTOCOL: u64 = 1;
const DEFAULT_TIMEOUT_S: f64 = 300.0;
const MAX_ROWS: usize = 2_000_000;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Greeting {
    Ready {
        protocol: u64,
        /// Whether it is to be asked for its recommendation after each result.
        #[serde(default)]
        recommends: bool,
    },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Advice {
    Recommendation { configuration: Option<Assignment> },
}

/// The first three answer an `ask`. The others are queries, which may come before the answer.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Reply {
    Evaluate {
        configuration: Assignment,
        launches: Option<usize>,
        size: Option<Assignment>,
        #[serde(default)]
        compile_only: bool,
    },
    Wait,
    Done,
    Sample,
    IsValid {
        configuration: Assignment,
    },
    Repair {
        configuration: Assignment,
    },
    Neighbours {
        configuration: Assignment,
    },
    Rows,
    Prior {
        number: usize,
    },
}

pub(crate) struct ChildStrategy {
    child: Child,
    space: Space,
    setup: Setup,
    recommends: bool,
}

impl ChildStrategy {
    pub(crate) fn start(
        launcher: &Launcher,
        setup: &Setup,
        mut options: OptionValues,
    ) -> Result<Self, StrategyError> {
        let timeout =
            take_timeout(&mut options).ok_or("the option `timeout_s` must be a positive number")?;
        let mut child = Child::start(launcher, timeout)?;
        let parameters = setup.space.parameters().iter().map(|each| {
            json!({
                "name": each.name(),
                "values": each.values(),
                "range": each.range(),
                "items": each.orders().map(Orders::items),
            })
        });
        child.send(&json!({
            "type": "start",
            "protocol": PROTOCOL,
            "parameters": parameters.collect_vec(),
            "count": setup.space.count().map(ToString::to_string),
            "budget": setup.budget,
            "in_flight": setup.in_flight,
            "objectives": setup.objective.goals().len(),
            // Many languages read every number as a double.
            "seed": setup.seed >> 11,
            "options": options,
            "offers": setup.offers,
            "problem": {
                "name": setup.name,
                "device": setup.device,
                "limits": setup.limits,
                "constants": setup.constants,
                "sizes": setup.sizes.iter().map(|size| &size.values).collect_vec(),
                "weights": setup.sizes.iter().filter_map(|size| size.weight).collect_vec(),
                "default": setup.default.as_ref().map(|default| setup.space.assignment(default)),
                "constraints": setup.constraints,
                "source": setup.source,
            },
            "priors": setup.priors.iter().map(|prior| origin_of(prior)).collect_vec(),
        }))?;
        match child.receive()? {
            Greeting::Ready {
                protocol: PROTOCOL,
                recommends,
            } => Ok(Self {
                child,
                recommends,
                setup: setup.clone(),
                space: setup.space.clone(),
            }),
            Greeting::Ready { protocol, .. } => Err(format!(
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
        let mut positions = Vec::new();
        for parameter in self.space.parameters() {
            let name = parameter.name();
            let Some(position) = values.get(name).and_then(|value| parameter.position(value))
            else {
                let given = describe(values);
                return Err(
                    format!("it gave {given}, without one of the values of `{name}`").into(),
                );
            };
            positions.push(position);
        }
        Ok(self.space.repair(&positions))
    }

    fn neighbours(&self, values: &Assignment) -> Result<Vec<Assignment>, StrategyError> {
        let neighbours = self.space.neighbours(&self.resolve(values)?);
        Ok(neighbours
            .iter()
            .map(|each| self.space.assignment(each))
            .collect())
    }

    /// Each configuration of a prior with its loss.
    fn prior(&self, number: usize) -> Result<serde_json::Value, StrategyError> {
        let priors = &self.setup.priors;
        let lacking = || {
            format!(
                "it asked for prior number {number}, and has {}",
                priors.len()
            )
        };
        let prior = priors.get(number).ok_or_else(lacking)?;
        Ok(prior
            .losses
            .iter()
            .map(|(at, loss)| json!([prior.space.assignment(at), loss]))
            .collect())
    }

    /// The values of every configuration.
    fn rows(&self) -> Result<serde_json::Value, StrategyError> {
        if self.space.size().is_none_or(|size| size > MAX_ROWS) {
            let cause =
                format!("it must list the space, which has more than {MAX_ROWS} configurations");
            return Err(cause.into());
        }
        let rows = self
            .space
            .iter()
            .map(|each| json!(self.space.values(&each).collect_vec()));
        Ok(rows.collect())
    }
}

fn origin_of(prior: &Prior) -> serde_json::Value {
    json!({ "name": prior.name, "device": prior.device, "size": prior.size, "constants": prior.constants })
}

/// The one option that is for tunelab, and not for the strategy.
fn take_timeout(options: &mut OptionValues) -> Option<Duration> {
    let seconds = match options.shift_remove("timeout_s") {
        Some(given) => given.as_f64()?,
        None => DEFAULT_TIMEOUT_S,
    };
    let timeout = Duration::try_from_secs_f64(seconds).ok()?;
    if timeout.is_zero() {
        None
    } else {
        Some(timeout)
    }
}

impl Strategy for ChildStrategy {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        self.child.asked = Instant::now();
        self.child.send(&json!({
            "type": "ask",
            "progress": context.progress(),
            "pending": context.pending().len(),
            "launches": context.launches(),
            "has_evaluations_left": context.has_evaluations_left(),
        }))?;
        loop {
            let space = &self.space;
            let answer = match self.child.receive()? {
                Reply::Evaluate {
                    configuration,
                    launches,
                    size,
                    compile_only,
                } => {
                    let mut request = Request::new(self.resolve(&configuration)?);
                    request.demand.launches = launches;
                    request.demand.size = size
                        .map(|values| self.setup.size_with(&values))
                        .transpose()?;
                    request.demand.compile_only = compile_only;
                    return Ok(request.into());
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
                Reply::Neighbours { configuration } => json!(self.neighbours(&configuration)?),
                Reply::Rows => self.rows()?,
                Reply::Prior { number } => self.prior(number)?,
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
            "losses": observation.losses,
            "size_losses": observation.size_losses,
            "cost_s": observation.cost_s,
            "metrics": observation.metrics,
            "is_repeat": observation.is_repeat,
            "samples": observation.samples,
            "launches": observation.launches,
            "size": observation.size.map(|size| &self.setup.sizes[size].values),
            "compile_only": observation.compile_only,
            "mean_loss": observation.mean_loss,
            "total_launches": observation.total_launches,
        }))
    }

    fn recommend(&mut self) -> Result<Option<Configuration>, StrategyError> {
        if !self.recommends {
            return Ok(None);
        }
        let Advice::Recommendation { configuration } =
            self.child.ask(&json!({ "type": "recommend" }))?;
        configuration
            .map(|values| self.resolve(&values))
            .transpose()
    }
}
