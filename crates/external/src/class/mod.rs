//! A Python class as a strategy of a program that has no interpreter, such as a crate's own command line.
//!
//! The class runs in the Python package, inside a [`Search`](tunelab_search::Search) that mirrors the real one. So it
//! gets the same context, and with one seed proposes the same as in the package's own command.

mod card;
mod guest;
mod messages;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use card::Card;
pub use guest::Guest;
use messages::{Answer, Order, PortableSetup, positions};
use serde_json::json;
use tunelab_search::{
    Configuration, Context, Factory, Observation, OptionValues, Proposal, Request, Setup, Space,
    Strategy, StrategyError,
};

use crate::child::Child;
use crate::error::ExternalError;
use crate::launcher::{Host, Launcher, python};

/// A class has no limit in the package's own command either.
const PATIENCE: Duration = Duration::from_secs(1 << 30);

/// The strategy that the class `name` in `file` is.
pub fn class(file: &Path, name: &str, host: Host) -> Result<Factory, ExternalError> {
    let (python, file) = (python(), std::path::absolute(file)?.display().to_string());
    let words = [&python, "-P", "-m", "tunelab._guest", &file, name].map(String::from);
    let launcher = Arc::new(Launcher::new(words.into(), Path::new(""), host)?);
    let card: Result<Card, _> =
        Child::start(&launcher, PATIENCE).and_then(|mut child| child.ask(&json!(Order::Describe)));
    let card = card.map_err(|error| {
        ExternalError::Unusable(format!(
            "a Python class runs in `{python}`, or in TUNELAB_PYTHON, which needs the `tunelab` package: {error}"
        ))
    })?;
    if card.version != env!("CARGO_PKG_VERSION") {
        return Err(ExternalError::Unusable(format!(
            "the package in `{python}` is tunelab {}, and this program has {}",
            card.version,
            env!("CARGO_PKG_VERSION")
        )));
    }
    card.factory(move |setup, options| Proxy::start(&launcher, setup, options))
        .map_err(ExternalError::Unusable)
}

struct Proxy {
    child: Child,
    space: Space,
    objective: tunelab_search::Objective,
    recommendation: Option<Vec<u32>>,
}

impl Proxy {
    fn start(
        launcher: &Launcher,
        setup: &Setup,
        options: OptionValues,
    ) -> Result<Self, StrategyError> {
        let child = Child::start(launcher, PATIENCE)?;
        let mut proxy = Self {
            child,
            space: setup.space.clone(),
            objective: setup.objective.clone(),
            recommendation: None,
        };
        proxy.order(&Order::Start(PortableSetup::of(setup)?.into(), options))?;
        Ok(proxy)
    }

    fn order(&mut self, order: &Order) -> Result<Answer, StrategyError> {
        match self.child.ask(&json!(order))? {
            Answer::Failed(cause) => Err(cause.into()),
            answer => Ok(answer),
        }
    }

    fn configuration(&self, positions: &[u32]) -> Result<Configuration, StrategyError> {
        Ok(self
            .space
            .configuration(positions)
            .ok_or("its copy of the space differs")?)
    }
}

impl Strategy for Proxy {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        let pending = context.pending().iter().map(positions).collect();
        Ok(match self.order(&Order::Ask(pending))? {
            Answer::Request(positions, demand) => Request {
                configuration: self.configuration(&positions)?,
                demand,
            }
            .into(),
            Answer::Wait => Proposal::Wait,
            _ => Proposal::Done,
        })
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        if !observation.is_repeat
            && let Answer::Noted(recommendation) =
                self.order(&Order::tell(observation, &self.objective))?
        {
            self.recommendation = recommendation;
        }
        Ok(())
    }

    fn recommend(&mut self) -> Result<Option<Configuration>, StrategyError> {
        self.recommendation
            .as_deref()
            .map(|positions| self.configuration(positions))
            .transpose()
    }
}
