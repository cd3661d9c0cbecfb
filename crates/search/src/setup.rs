//! What a run is given before it starts.

use std::sync::Arc;

use tunelab_records::journal::ProblemPlan;
use tunelab_records::{Budget, DeviceIdentity, Objective, Provenance, Recording, Size};
use tunelab_space::{Assignment, Configuration, Limits, Space, describe};

use crate::request::Offers;

/// What one run is given before it starts. What is not known of the problem is empty.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// The space to search.
    pub space: Space,
    /// When the run ends.
    pub budget: Budget,
    /// What is optimised. Strategies see it as a loss, which they always minimise.
    pub objective: Objective,
    /// The most evaluations pending at once.
    pub in_flight: usize,
    /// The seed of the run's generator.
    pub seed: u64,
    /// Measurements from elsewhere, such as the same kernel on other devices.
    pub priors: Vec<Arc<Prior>>,
    /// Configurations that are evaluated first, within the budget. The strategy is told their
    /// results unasked.
    pub first: Vec<Configuration>,
    /// The requests that the problem serves.
    pub offers: Offers,
    /// The sizes that a request can name. Without weights they are cheaper than the problem's own, and are not scored.
    /// With weights they are all that the problem has, and a plain request is measured at each.
    pub sizes: Vec<Size>,
    /// Whether the caller settles which of the best results wins, so that noise among them is not the strategy's concern.
    pub settles_noise: bool,
    /// The problem's name.
    pub name: String,
    /// The device that it runs on, or was recorded on.
    pub device: DeviceIdentity,
    /// What that device can launch.
    pub limits: Limits,
    /// The kernel's constants, among which is its own size.
    pub constants: Assignment,
    /// The configuration that the kernel has without tuning.
    pub default: Option<Configuration>,
    /// The space's constraints, as expressions of parameters and constants.
    pub constraints: Vec<String>,
    /// The kernel's source, without the files that it includes.
    pub source: String,
}

impl Setup {
    /// A run that minimises time, one evaluation at a time, without priors.
    pub fn new(space: Space, budget: Budget, seed: u64) -> Self {
        Self {
            budget,
            objective: Objective::default(),
            in_flight: 1,
            seed,
            priors: Vec::new(),
            first: Vec::new(),
            offers: Offers::default(),
            sizes: Vec::new(),
            settles_noise: false,
            name: String::new(),
            device: DeviceIdentity::default(),
            limits: space.limits(),
            constants: space.constants().clone(),
            default: None,
            constraints: space.constraints().to_vec(),
            source: String::new(),
            space,
        }
    }

    /// Whether its [`sizes`](Self::sizes) have weights, and each gets a winner.
    pub fn has_many_sizes(&self) -> bool {
        Size::are_many(&self.sizes)
    }

    /// The place among [`sizes`](Self::sizes) of the one with these values. The error says what is offered.
    pub fn size_with(&self, values: &Assignment) -> Result<usize, String> {
        let place = self.sizes.iter().position(|size| size.values == *values);
        place.ok_or_else(|| {
            self.offers
                .refusal(&self.sizes, &format!("the size ({})", describe(values)))
        })
    }

    /// A run on the problem that `plan` describes.
    pub fn for_problem(space: Space, plan: &ProblemPlan, seed: u64) -> Self {
        let origin = &plan.provenance;
        let default = plan.default.as_ref().or(origin.default.as_ref());
        Self {
            objective: plan.objective.clone(),
            in_flight: plan.in_flight,
            sizes: plan.sizes.clone(),
            name: plan.name.clone(),
            device: origin.device.clone(),
            limits: origin.limits.clone(),
            constants: origin.constants.clone(),
            default: default.and_then(|values| space.resolve(values).ok()),
            constraints: origin.constraints.clone(),
            source: origin.source.clone(),
            ..Self::new(space, plan.budget, seed)
        }
    }
}

/// Measurements from elsewhere. Their space can have other parameters and values than the
/// problem's.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prior {
    /// The space that the configurations belong to.
    pub space: Space,
    /// Each configuration with its loss, or `None` where it failed.
    pub losses: Vec<(Configuration, Option<f64>)>,
    /// The file or folder that it was read from, if any.
    pub name: String,
    /// The device that it was measured on, as far as that is known.
    pub device: DeviceIdentity,
    /// The size that it was measured at, along each dimension, if that is known.
    pub size: Vec<u64>,
    /// The constants that its kernel had.
    pub constants: Assignment,
}

impl Prior {
    /// A prior of these configurations of `space`.
    pub fn new(space: Space, losses: Vec<(Configuration, Option<f64>)>) -> Self {
        Self {
            space,
            losses,
            name: String::new(),
            device: DeviceIdentity::default(),
            size: Vec::new(),
            constants: Assignment::new(),
        }
    }

    /// Says where it was measured.
    #[must_use]
    pub fn measured_at(mut self, provenance: &Provenance) -> Self {
        self.device = provenance.device.clone();
        self.size.clone_from(&provenance.size);
        self.constants = provenance.constants.clone();
        self
    }

    /// Says what it was read from.
    #[must_use]
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }
}

impl From<&Recording> for Prior {
    fn from(recording: &Recording) -> Self {
        let losses = recording
            .rows()
            .iter()
            .map(|(at, measured)| (at.clone(), recording.objective().loss(measured)));
        Self::new(recording.space().clone(), losses.collect()).measured_at(&recording.provenance)
    }
}
