//! What a strategy may know about its run.

use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;
use tunelab_records::Budget;
use tunelab_space::{Configuration, Space};

use crate::generator::Generator;
use crate::observation::Observation;
use crate::setup::Setup;

/// Draws that may all be old before the rest of a counted space is listed. It is then mostly
/// visited.
const DRAWS_BEFORE_LISTING: usize = 64;
/// Draws that may all be old before an uncounted space is taken to be used up.
const DRAWS_BEFORE_GIVING_UP: usize = 2000;

/// The state of a run: its space, its generator, what has been proposed, and how much budget is
/// left.
#[derive(Debug)]
pub struct Context {
    space: Space,
    budget: Budget,
    generator: Generator,
    pub(crate) told: FxHashMap<Configuration, Observation>,
    pub(crate) pending: Vec<Configuration>,
    pub(crate) elapsed_s: f64,
    /// Once few configurations are new: those, in random order.
    remaining: Option<Vec<Configuration>>,
}

impl Context {
    /// The state before a run's first proposal, as a strategy's own tests need it.
    pub fn new(setup: &Setup) -> Self {
        Self {
            space: setup.space.clone(),
            budget: setup.budget,
            generator: Generator::new(setup.seed),
            told: FxHashMap::default(),
            pending: Vec::new(),
            elapsed_s: 0.0,
            remaining: None,
        }
    }

    /// For the Python package, whose objects cannot borrow: takes the state, which must be put back.
    pub fn lend(&mut self) -> Self {
        let vacant = Self::new(&Setup::new(self.space.clone(), self.budget, 0));
        std::mem::replace(self, vacant)
    }

    /// The space being searched.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// The run's random generator.
    pub fn generator(&mut self) -> &mut Generator {
        &mut self.generator
    }

    /// Whether a configuration is neither evaluated nor pending.
    pub fn is_new(&self, configuration: &Configuration) -> bool {
        !self.told.contains_key(configuration) && !self.pending.contains(configuration)
    }

    /// The result of a configuration that has been told.
    pub fn observation(&self, configuration: &Configuration) -> Option<&Observation> {
        self.told.get(configuration)
    }

    /// The configurations being evaluated, oldest first.
    pub fn pending(&self) -> &[Configuration] {
        &self.pending
    }

    /// The distinct configurations evaluated or pending.
    pub fn evaluations(&self) -> usize {
        self.told.len() + self.pending.len()
    }

    /// The run's seconds when the latest result came.
    pub fn elapsed_s(&self) -> f64 {
        self.elapsed_s
    }

    /// How much of the budget is spent, from 0 to 1. Without a budget, how much of the space is.
    pub fn progress(&self) -> f64 {
        let most = self
            .budget
            .evaluations
            .into_iter()
            .chain(self.space.size())
            .min();
        let by_count = most.map_or(0.0, |most| self.evaluations() as f64 / most as f64);
        let by_time = self
            .budget
            .seconds
            .map_or(0.0, |seconds| self.elapsed_s / seconds);
        by_count.max(by_time).min(1.0)
    }

    /// Draws one of the new configurations, each with the same probability, if any is left.
    pub fn sample_new(&mut self) -> Option<Configuration> {
        if self.remaining.is_none() {
            let is_counted = self.space.count().is_some();
            let draws = if is_counted {
                DRAWS_BEFORE_LISTING
            } else {
                DRAWS_BEFORE_GIVING_UP
            };
            for _ in 0..draws {
                let drawn = self.space.sample(&mut self.generator);
                if self.is_new(&drawn) {
                    return Some(drawn);
                }
            }
            if is_counted {
                let remaining = self.space.iter().filter(|each| self.is_new(each));
                self.remaining = Some(remaining.collect());
            }
        }
        self.sample_remaining()
    }

    fn sample_remaining(&mut self) -> Option<Configuration> {
        loop {
            // This moves a random one to the end of the list.
            let remaining = self.remaining.as_mut()?;
            let (drawn, _) = remaining.partial_shuffle(&mut self.generator, 1);
            let drawn = drawn.first()?.clone();
            if self.is_new(&drawn) {
                return Some(drawn);
            }
            self.remaining.as_mut()?.pop();
        }
    }
}
