//! What a strategy may know about its run.

use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;
use tunelab_records::{Budget, Demand, Status};
use tunelab_space::{Configuration, Space};

use crate::generator::Generator;
use crate::observation::Observation;
use crate::request::{Offers, Request};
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
    offers: Offers,
    /// Each configuration's pooled result at the problem's own size.
    told: FxHashMap<Configuration, Observation>,
    /// What is known at other sizes, and of compiles alone.
    asides: FxHashMap<Configuration, Vec<Observation>>,
    /// No configuration is pending twice, so none is compiled twice.
    pending: Vec<Configuration>,
    /// What is asked of each of those.
    demands: Vec<Demand>,
    evaluations: usize,
    /// The launches that have been told.
    launches: usize,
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
            offers: setup.offers,
            told: FxHashMap::default(),
            asides: FxHashMap::default(),
            demands: Vec::new(),
            evaluations: 0,
            launches: 0,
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
        !self.told.contains_key(configuration)
            && !self.asides.contains_key(configuration)
            && !self.pending.contains(configuration)
    }

    /// The result of a configuration at the problem's own size, pooled over all its launches.
    pub fn observation(&self, configuration: &Configuration) -> Option<&Observation> {
        self.told.get(configuration)
    }

    /// The configurations being evaluated, oldest first.
    pub fn pending(&self) -> &[Configuration] {
        &self.pending
    }

    /// The distinct configurations evaluated or pending.
    pub fn evaluations(&self) -> usize {
        self.evaluations
    }

    /// Whether the budget and the space have room for a new configuration.
    ///
    /// A strategy that makes [`Request`]s is still asked when they have not, and can then measure known ones.
    pub fn has_evaluations_left(&self) -> bool {
        self.most_evaluations()
            .is_none_or(|most| self.evaluations < most)
    }

    /// The timed launches that have been told, and the most that pending requests can take.
    pub fn launches(&self) -> usize {
        let pending = self
            .demands
            .iter()
            .map(|&demand| self.offers.most_launches(demand));
        self.launches + pending.sum::<usize>()
    }

    fn most_evaluations(&self) -> Option<usize> {
        self.budget
            .evaluations
            .into_iter()
            .chain(self.space.size())
            .min()
    }

    /// The run's seconds when the latest result came.
    pub fn elapsed_s(&self) -> f64 {
        self.elapsed_s
    }

    /// How much of the budget is spent, from 0 to 1. Without a budget, how much of the space is.
    pub fn progress(&self) -> f64 {
        let share =
            |spent: usize, most: Option<usize>| most.map_or(0.0, |most| spent as f64 / most as f64);
        let by_launches = self
            .budget
            .launches
            .map_or(0.0, |most| share(self.launches(), Some(most)));
        let by_count = share(self.evaluations, self.most_evaluations()).max(by_launches);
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

/// The bookkeeping of a [`Search`](crate::Search).
impl Context {
    /// What is asked of a pending configuration.
    pub(crate) fn demand_on(&self, configuration: &Configuration) -> Option<Demand> {
        let place = self
            .pending
            .iter()
            .position(|pending| pending == configuration)?;
        Some(self.demands[place])
    }

    pub(crate) fn told_launches(&self) -> usize {
        self.launches
    }

    pub(crate) fn begin(&mut self, request: &Request) {
        self.evaluations += usize::from(self.is_new(&request.configuration));
        self.pending.push(request.configuration.clone());
        self.demands.push(request.demand);
    }

    /// Takes in an answer, and gives it the totals of its configuration.
    pub(crate) fn finish(&mut self, observation: &mut Observation, demand: Demand) {
        let configuration = observation.configuration.clone();
        self.evaluations += usize::from(self.is_new(&configuration));
        self.launches += observation.launches;
        if let Some(place) = self
            .pending
            .iter()
            .position(|pending| *pending == configuration)
        {
            self.pending.remove(place);
            self.demands.remove(place);
        }
        let known = match demand.is_scored() {
            true => self.told.get_mut(&configuration),
            false => {
                let mut asides = self.asides.get_mut(&configuration).into_iter().flatten();
                asides.find(|known| {
                    (known.size, known.compile_only) == (demand.size, demand.compile_only)
                })
            }
        };
        match known {
            Some(known) if demand.launches.is_some() => known.absorb(observation),
            Some(known) => known.clone_from(observation),
            None if demand.is_scored() => {
                drop(self.told.insert(configuration, observation.clone()))
            }
            None => self
                .asides
                .entry(configuration)
                .or_default()
                .push(observation.clone()),
        }
    }

    /// The answer to a request, if what has been told settles it.
    pub(crate) fn known_answer(&self, request: &Request) -> Option<Observation> {
        let Request {
            configuration,
            demand,
        } = request;
        let asides = self.asides.get(configuration).into_iter().flatten();
        let settles = |known: &&Observation| {
            let is_enough =
                demand.launches.is_none() && (demand.compile_only || !known.compile_only);
            known.size == demand.size && (is_enough || known.status != Status::Ok)
        };
        let known = self
            .told
            .get(configuration)
            .into_iter()
            .chain(asides)
            .find(settles)?;
        Some(known.repeated().answering(*demand))
    }
}
