//! A race of random configurations over launches, after F-race (Birattari et al., 2002) and asynchronous successive
//! halving (Li et al., 2020).

use tunelab_search::{
    Configuration, Context, Factory, Observation, Proposal, Request, Strategy, StrategyError,
    options,
};

use crate::blocks::{Race, Rungs};

/// How often a configuration's launches can be multiplied before the final.
const LEVELS: usize = 4;

options! {
    struct RacingOptions {
        /// The launches that a new configuration gets.
        first_launches: usize = 1, within 1..=100;
        /// One in so many configurations goes on from each level, with so many times the launches.
        factor: usize = 2, within 2..=5;
        /// The standard errors behind the leader at which a configuration is out.
        confidence: f64 = 1.5, within 0.0..=10.0;
        /// The share of the budget, at its end, that goes to those still in the race while any is in doubt.
        final_share: f64 = 0.1, within 0.0..=1.0;
    }
}

pub(super) fn factory() -> Factory {
    let summary =
        "Launches random configurations once, and again only while they could be the best.";
    Factory::new("racing", summary, |setup, options: RacingOptions| {
        if !setup.offers.launches {
            return Err(setup.offers.refusal(&setup.sizes, "`launches`").into());
        }
        Ok(Racing {
            race: Race::new(options.confidence),
            rungs: Rungs::new(LEVELS, options.factor),
            has_final: setup.budget.launches.is_some() || setup.budget.seconds.is_some(),

            options,
        })
    })
}

struct Racing {
    race: Race,
    rungs: Rungs,
    /// Whether the budget counts what the final takes. Otherwise that begins when no evaluation is left.
    has_final: bool,

    options: RacingOptions,
}

impl Racing {
    /// The launches that a configuration has had at a level.
    fn launches_at(&self, level: usize) -> usize {
        self.options.first_launches * self.options.factor.pow(level as u32)
    }

    fn promotion(&mut self) -> Option<Request> {
        let (configuration, level) = self.rungs.promote(false, self.race.contenders())?;
        Some(
            Request::new(configuration)
                .launches(self.launches_at(level) - self.launches_at(level - 1)),
        )
    }

    fn newcomer(&self, context: &mut Context) -> Option<Request> {
        let configuration = context
            .has_evaluations_left()
            .then(|| context.sample_new())??;
        Some(Request::new(configuration).launches(self.options.first_launches))
    }
}

impl Strategy for Racing {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        let is_final = !context.has_evaluations_left()
            || (self.has_final && context.progress() >= 1.0 - self.options.final_share);
        let known = match is_final && self.race.noise().is_some() {
            true => self.race.most_in_doubt(context),
            false => self.promotion(),
        };
        Ok(match known.or_else(|| self.newcomer(context)) {
            Some(request) => request.into(),
            None if context.pending().is_empty() => Proposal::Done,
            None => Proposal::Wait,
        })
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        self.race.record(observation);
        let reached =
            (0..=LEVELS).rfind(|&level| self.launches_at(level) <= observation.total_launches);
        if let Some((level, loss)) = reached.zip(observation.mean_loss)
            && self.launches_at(level) > observation.total_launches - observation.launches
            && !observation.is_repeat
        {
            self.rungs.record(level, &observation.configuration, loss);
        }
        Ok(())
    }

    fn recommend(&mut self) -> Result<Option<Configuration>, StrategyError> {
        Ok(self.race.leader().cloned())
    }
}
