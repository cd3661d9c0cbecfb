//! One run of a strategy on made-up results.

use rand::RngExt;
use tunelab_records::journal::End;
use tunelab_records::{Budget, Measurement, Objective, Status};
use tunelab_space::{Configuration, Space};

use crate::factory::Factory;
use crate::generator::Generator;
use crate::options::OptionValues;
use crate::search::Search;
use crate::setup::Setup;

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
}

impl Scenario {
    pub(super) fn new(situation: impl Into<String>, space: Space, evaluations: usize) -> Self {
        let mut setup = Setup::new(space, Budget::of_evaluations(evaluations), 1);
        setup.objective = Objective::Minimise("loss".to_owned());
        Self {
            situation: situation.into(),
            setup,
            loss: Some,
            unasked: 0,
        }
    }

    /// What the strategy proposes, or what goes wrong. Each result takes a second.
    pub(super) fn play(&self, subject: &Subject<'_>) -> Result<Vec<Configuration>, String> {
        let mut search = Search::new(subject.factory, subject.options, &self.setup);
        let chance = &mut Generator::new(0);
        for _ in 0..self.unasked {
            let configuration = self.setup.space.sample(chance);
            if search.context().is_new(&configuration) {
                search.tell(&configuration, &self.measure(&configuration), 0.0);
            }
        }
        let mut proposed = Vec::new();
        loop {
            while let Some(configuration) = search.propose() {
                proposed.push(configuration);
            }
            let pending = search.context().pending();
            if pending.is_empty() {
                break;
            }
            let finished = pending[chance.random_range(0..pending.len())].clone();
            let elapsed_s = search.context().elapsed_s() + 1.0;
            search.tell(&finished, &self.measure(&finished), elapsed_s);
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

    fn measure(&self, configuration: &Configuration) -> Measurement {
        let height = height(configuration);
        let mut measurement = Measurement::timed([height]);
        measurement.cost.measure = 1.0;
        match (self.loss)(height) {
            Some(loss) => measurement.metrics.set("loss", loss),
            None => measurement.fail(Status::Compile, "made to fail"),
        }
        measurement
    }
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
