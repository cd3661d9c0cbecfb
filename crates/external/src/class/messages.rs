//! What passes between a program and the process of its Python class. Both are of one release.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tunelab_search::{
    Assignment, Budget, Configuration, Demand, DeviceIdentity, Limits, Measurement, Objective,
    Observation, Offers, OptionValues, Prior, Setup, Size, Status,
};
use tunelab_space::{Blueprint, SpaceError};

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    Describe,
    Start(Box<PortableSetup>, OptionValues),
    /// With the configurations that are pending.
    Ask(Vec<Vec<u32>>),
    /// With the run's seconds. The demand is for a result that the class has not asked for.
    Tell(Vec<u32>, Demand, Box<Measurement>, f64),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    Request(Vec<u32>, Demand),
    Wait,
    Done,
    /// With what it recommends.
    Noted(Option<Vec<u32>>),
    Failed(String),
}

pub(super) fn positions(configuration: &Configuration) -> Vec<u32> {
    configuration.positions().to_vec()
}

impl Order {
    pub(super) fn tell(seen: &Observation, objective: &Objective) -> Self {
        let mut measurement = Measurement::failed(seen.status, "");
        measurement.metrics = seen.metrics.clone();
        measurement.time = measurement.metrics.remove("time");
        measurement.samples.clone_from(&seen.samples);
        measurement.unsampled_launches = seen.launches.saturating_sub(seen.samples.len());
        measurement.cost.other = seen.cost_s;
        for loss in &seen.size_losses {
            let mut own = Measurement::failed(loss.map_or(Status::Limit, |_| Status::Ok), "");
            own.set(objective.name(), objective.orient(loss.unwrap_or_default()));
            own.unsampled_launches = seen.launches;
            measurement.at_sizes.push(own);
        }
        let launches = (seen.total_launches > seen.launches).then_some(seen.launches);
        let demand = Demand {
            launches,
            size: seen.size,
            compile_only: seen.compile_only,
        };
        Self::Tell(
            positions(&seen.configuration),
            demand,
            measurement.into(),
            seen.elapsed_s,
        )
    }
}

/// A [`Setup`] without its first configurations, which the program hands out itself.
#[derive(Serialize, Deserialize)]
pub(super) struct PortableSetup {
    space: Blueprint,
    budget: Budget,
    objective: Objective,
    in_flight: usize,
    seed: u64,
    priors: Vec<PortablePrior>,
    offers: Offers,
    sizes: Vec<Size>,
    settles_noise: bool,
    name: String,
    device: DeviceIdentity,
    limits: Limits,
    constants: Assignment,
    default: Option<Vec<u32>>,
    constraints: Vec<String>,
    source: String,
}

#[derive(Serialize, Deserialize)]
struct PortablePrior {
    space: Blueprint,
    losses: Vec<(Vec<u32>, Option<f64>)>,
    name: String,
    device: DeviceIdentity,
    size: Vec<u64>,
    constants: Assignment,
}

impl PortableSetup {
    pub(super) fn of(setup: &Setup) -> Result<Self, SpaceError> {
        let setup = setup.clone();
        Ok(Self {
            space: setup.space.blueprint()?,
            budget: setup.budget,
            objective: setup.objective,
            in_flight: setup.in_flight,
            seed: setup.seed,
            priors: setup
                .priors
                .iter()
                .map(|prior| PortablePrior::of(prior))
                .collect::<Result<_, _>>()?,
            offers: setup.offers,
            sizes: setup.sizes,
            settles_noise: setup.settles_noise,
            name: setup.name,
            device: setup.device,
            limits: setup.limits,
            constants: setup.constants,
            default: setup.default.as_ref().map(positions),
            constraints: setup.constraints,
            source: setup.source,
        })
    }

    pub(super) fn build(self) -> Result<Setup, SpaceError> {
        let mut setup = Setup::new(self.space.build()?, self.budget, self.seed);
        setup.objective = self.objective;
        setup.in_flight = self.in_flight;
        setup.priors = self
            .priors
            .into_iter()
            .map(PortablePrior::build)
            .collect::<Result<_, _>>()?;
        setup.offers = self.offers;
        setup.sizes = self.sizes;
        setup.settles_noise = self.settles_noise;
        setup.name = self.name;
        setup.device = self.device;
        setup.limits = self.limits;
        setup.constants = self.constants;
        setup.default = self
            .default
            .and_then(|default| setup.space.configuration(&default));
        setup.constraints = self.constraints;
        setup.source = self.source;
        Ok(setup)
    }
}

impl PortablePrior {
    fn of(prior: &Prior) -> Result<Self, SpaceError> {
        Ok(Self {
            space: prior.space.blueprint()?,
            losses: prior
                .losses
                .iter()
                .map(|(at, loss)| (positions(at), *loss))
                .collect(),
            name: prior.name.clone(),
            device: prior.device.clone(),
            size: prior.size.clone(),
            constants: prior.constants.clone(),
        })
    }

    fn build(self) -> Result<Arc<Prior>, SpaceError> {
        let space = self.space.build()?;
        let losses = self
            .losses
            .iter()
            .filter_map(|(at, loss)| Some((space.configuration(at)?, *loss)));
        let mut prior = Prior::new(space.clone(), losses.collect()).named(self.name);
        (prior.device, prior.size, prior.constants) = (self.device, self.size, self.constants);
        Ok(prior.into())
    }
}
