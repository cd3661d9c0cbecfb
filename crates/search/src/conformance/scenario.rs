//! One run of a strategy on made-up results.

use rand::RngExt;
use tunelab_records::journal::End;
use tunelab_records::{Budget, Measurement, Objective, Size, Status};
use tunelab_space::{Configuration, Space};

use crate::factory::Factory;
use crate::generator::Generator;
use crate::options::OptionValues;
use crate::request::{Offers, Request};
use crate::search::Search;
use crate::setup::Setup;

const PLAIN_LAUNCHES: usize = 4;

/// The strategy under test.
pub(super) struct Subject<'a> {
    pub(super) factory: &'a Factory,
    pub(super) options: &'a OptionValues,
}

pub(super) struct Scenario {
    /// Completes "It fails …".
    pub(super) situation: String,
    pub(super) setup: Setup,
    /// Turns a configuration's height on a rough bowl, which is positive, into its loss.
    pub(super) loss: fn(f64) -> Option<f64>,
    /// Results told before the first proposal.
    pub(super) unasked: usize,
    /// The share by which a launch can be off.
    pub(super) noise: f64,
}

impl Scenario {
    pub(super) fn new(situation: impl Into<String>, space: Space, evaluations: usize) -> Self {
        let mut setup = Setup::new(space, Budget::of_evaluations(evaluations), 1);
        setup.objective = Objective::Minimise("loss".to_owned());
        setup.offers = Offers::new(true, true, PLAIN_LAUNCHES);
        setup.sizes = cheaper_sizes();
        Self {
            situation: situation.into(),
            setup,
            loss: Some,
            unasked: 0,
            noise: 0.0,
        }
    }

    /// What the strategy proposes, or what goes wrong. Each result takes a second.
    pub(super) fn play(&self, subject: &Subject<'_>) -> Result<Vec<Request>, String> {
        let mut search = Search::new(subject.factory, subject.options, &self.setup);
        let chance = &mut Generator::new(0);
        let noise = &mut Generator::new(1);
        for _ in 0..self.unasked {
            let configuration = self.setup.space.sample(chance);
            if search.context().is_new(&configuration) {
                let request = Request::new(configuration);
                search.answer(&request, &self.answer(&request, noise), 0.0);
            }
        }
        let mut proposed = Vec::new();
        loop {
            while let Some(request) = search.propose() {
                proposed.push(request);
            }
            let mut pending: Vec<_> = search.pending().collect();
            if pending.is_empty() {
                break;
            }
            let finished = pending.swap_remove(chance.random_range(0..pending.len()));
            let elapsed_s = search.context().elapsed_s() + 1.0;
            search.answer(&finished, &self.answer(&finished, noise), elapsed_s);
        }
        let fault = match search.end() {
            Some(End::Failed(cause)) => cause,
            Some(End::Stalled) => {
                "it stalled, repeating known configurations or waiting with nothing pending"
            }
            Some(End::Done) if proposed.is_empty() && self.unasked == 0 => {
                "it was done before it had begun"
            }
            _ => return Ok(proposed),
        };
        Err(format!(
            "{}, after {} evaluations, {fault}",
            self.situation,
            proposed.len()
        ))
    }

    fn answer(&self, request: &Request, noise: &mut Generator) -> Measurement {
        let Request {
            configuration,
            demand,
        } = request;
        let height = height(configuration);
        if (self.loss)(height).is_none() {
            let mut failure = Measurement::failed(Status::Compile, "made to fail");
            failure.cost.compile = 1.0;
            return failure;
        }
        let mut measurement = Measurement::default();
        if !demand.compile_only {
            let scale = demand.size.map_or(1.0, |size| (size + 1) as f64 / 8.0);
            let launches = 0..demand.launches.unwrap_or(self.setup.offers.plain_launches);
            let samples = launches
                .map(|_| scale * height * (1.0 + self.noise * noise.random_range(-1.0..1.0)));
            measurement = Measurement::timed(samples.collect::<Vec<_>>());
            let seen = measurement.time.and_then(self.loss).or((self.loss)(height));
            measurement.metrics.set("loss", seen.unwrap_or_default());
        }
        measurement.cost.measure = 1.0;
        measurement.metrics.set("registers", 16.0 + height.round());
        measurement
            .metrics
            .set("spill_bytes", (height - 12.0).max(0.0).round());
        measurement.metrics.set("shared_bytes", 0.0);
        self.setup.objective.judge_answer(&mut measurement, *demand);
        measurement
    }
}

fn cheaper_sizes() -> Vec<Size> {
    [64, 128]
        .map(|side| Size::cheaper([("N".to_owned(), side.into())].into()))
        .into()
}

/// The height on a rough bowl, which is at least 1.
fn height(configuration: &Configuration) -> f64 {
    let mut sum = 0.0;
    for (&position, number) in configuration.positions().iter().zip(1_u32..) {
        let offset = f64::from(position) - f64::from(number % 4);
        let bowl = offset * offset / f64::from(number);
        let roughness = libm::sin(f64::from(number) + 3.0 * offset).abs();
        sum += bowl + roughness;
    }
    1.0 + sum
}
