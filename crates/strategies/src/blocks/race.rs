//! Tells which of some noisy results could still be the best.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use tunelab_search::{Context, Observation, Request};
use tunelab_space::Configuration;

/// A difference below this share of the leader's loss is not worth a launch.
const INDIFFERENCE: f64 = 0.01;
/// No configuration is asked for more launches once it has so many.
const MOST_LAUNCHES: usize = 256;

/// The mean loss of each configuration, and the noise that all share.
///
/// Noise is taken to be proportional to the loss, as it is for times. It is estimated from the samples of all
/// configurations together, so a single launch can be judged too.
#[derive(Clone, Debug)]
pub struct Race {
    entrants: IndexMap<Configuration, Entrant, FxBuildHasher>,
    /// The sum of squared relative deviations, and its degrees of freedom.
    squares: f64,
    freedom: f64,
    confidence: f64,
}

#[derive(Clone, Copy, Debug)]
struct Entrant {
    mean: f64,
    launches: usize,
    /// A model's belief about its loss, and how many launches that is worth.
    belief: (f64, f64),
}

impl Entrant {
    fn weight(self) -> f64 {
        self.launches as f64 + self.belief.1
    }

    fn estimate(self) -> f64 {
        self.mean + (self.belief.0 - self.mean) * self.belief.1 / self.weight()
    }
}

impl Race {
    /// A race in which a configuration is beaten once it is `confidence` standard errors behind the leader.
    pub fn new(confidence: f64) -> Self {
        Self {
            entrants: IndexMap::default(),
            squares: 0.0,
            freedom: 0.0,
            confidence,
        }
    }

    /// Takes in a result at the problem's own size. One that fails leaves the race.
    pub fn record(&mut self, observation: &Observation) {
        if !observation.is_first_result() && !observation.is_more_launches() {
            return;
        }
        let Some((loss, mean)) = observation.loss.zip(observation.mean_loss) else {
            self.entrants.shift_remove(&observation.configuration);
            return;
        };
        let samples = &observation.samples;
        let typical = samples.iter().sum::<f64>() / samples.len() as f64;
        let squares = samples
            .iter()
            .map(|sample| (sample / typical - 1.0).powi(2));
        self.note_noise(squares.sum(), samples.len().saturating_sub(1));
        let entrant = Entrant {
            mean,
            launches: observation.total_launches.max(1),
            belief: (0.0, 0.0),
        };
        if let Some(earlier) = self
            .entrants
            .insert(observation.configuration.clone(), entrant)
        {
            let variance = 1.0 / earlier.launches as f64 + 1.0 / observation.launches.max(1) as f64;
            self.note_noise(((loss - earlier.mean) / mean).powi(2) / variance, 1);
        }
    }

    /// Gives a model's belief about a configuration's loss the weight of so many launches, until its next result.
    pub fn believe(&mut self, configuration: &Configuration, loss: f64, launches: f64) {
        if let Some(entrant) = self.entrants.get_mut(configuration) {
            entrant.belief = (loss, launches);
        }
    }

    fn note_noise(&mut self, squares: f64, freedom: usize) {
        if squares.is_finite() {
            self.squares += squares;
            self.freedom += freedom as f64;
        }
    }

    /// The deviation of one launch as a share of the loss, once any configuration has had two.
    pub fn noise(&self) -> Option<f64> {
        (self.freedom > 0.0).then(|| (self.squares / self.freedom).sqrt())
    }

    fn error(&self, entrant: Entrant) -> f64 {
        self.noise().unwrap_or(0.0) * entrant.estimate().abs() / entrant.weight().sqrt()
    }

    fn leading(&self) -> Option<(&Configuration, Entrant)> {
        let bound = |entrant: Entrant| entrant.estimate() + self.error(entrant);
        self.listed()
            .min_by(|(_, one), (_, other)| bound(*one).total_cmp(&bound(*other)))
    }

    fn listed(&self) -> impl Iterator<Item = (&Configuration, Entrant)> {
        self.entrants
            .iter()
            .map(|(configuration, entrant)| (configuration, *entrant))
    }

    /// The best by its mean plus one standard error, since the best of many means owes part of its place to luck.
    pub fn leader(&self) -> Option<&Configuration> {
        Some(self.leading()?.0)
    }

    /// How far `entrant` could be ahead of `leader`, beyond what is worth knowing.
    fn hope(&self, entrant: Entrant, leader: Entrant) -> f64 {
        let margin = self.confidence * self.error(entrant).hypot(self.error(leader));
        leader.estimate() - entrant.estimate() + margin - INDIFFERENCE * leader.mean.abs()
    }

    /// Tells the configurations that are worth more launches: the leader, and those that it has not beaten.
    ///
    /// Until the noise is known, all are. Once the leader has beaten all others, none is.
    pub fn contenders(&self) -> impl Fn(&Configuration) -> bool {
        let leading = self.leading();
        let is_contested = self.challenger(|_| true).is_some();
        move |configuration| match self.entrants.get(configuration).zip(leading) {
            Some(_) if self.noise().is_none() => true,
            Some((_, (leader, _))) if leader == configuration => is_contested,
            Some((&entrant, (_, leader))) => self.hope(entrant, leader) > 0.0,
            None => false,
        }
    }

    fn challenger(
        &self,
        is_free: impl Fn(&Configuration) -> bool,
    ) -> Option<(&Configuration, Entrant)> {
        let (leader, lead) = self.leading()?;
        let others = self
            .listed()
            .filter(|(configuration, _)| *configuration != leader);
        let hopes = others
            .map(|(configuration, entrant)| (self.hope(entrant, lead), configuration, entrant));
        let open = hopes.filter(|&(hope, configuration, entrant)| {
            hope > 0.0 && entrant.launches < MOST_LAUNCHES && is_free(configuration)
        });
        let (_, configuration, entrant) = open.max_by(|one, other| one.0.total_cmp(&other.0))?;
        Some((configuration, entrant))
    }

    /// The launches that would best settle who leads, unless nothing is in doubt that is not pending.
    ///
    /// They are of the most hopeful challenger or of the leader, whichever has had fewer, and add half to those.
    pub fn most_in_doubt(&self, context: &Context) -> Option<Request> {
        let is_free = |configuration: &Configuration| !context.pending().contains(configuration);
        let rivals = [self.challenger(is_free)?, self.leading()?];
        let free = rivals
            .into_iter()
            .filter(|(configuration, _)| is_free(configuration));
        let (configuration, entrant) =
            free.sorted_by_key(|(_, entrant)| entrant.launches).next()?;
        Some(Request::new(configuration.clone()).launches(entrant.launches.div_ceil(2)))
    }
}
