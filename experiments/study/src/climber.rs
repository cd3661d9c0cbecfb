//! The idea under study: climb from one of the best few results, not only from the best.

use tunelab::strategies::rand::RngExt;
use tunelab::strategies::rand::seq::IndexedRandom;
use tunelab::strategies::{
    Configuration, Context, Factory, Observation, Proposal, Strategy, StrategyError,
};

tunelab::strategies::options! {
    struct Options {
        /// Random configurations to begin with.
        starts: usize = 20, within 1..=80;
        /// How many of the best results a move may start from.
        elite: usize = 4, within 1..=32;
        /// The chance of trying a random configuration instead of a move.
        jump: f64 = 0.2, within 0.0..=1.0;
        /// Whether a move goes only to the next value of a parameter, and not to any.
        small_steps: bool = false;
    }
}

pub(crate) fn factory() -> Factory {
    let summary = "Tries neighbours of the best few results.";
    Factory::new("climber", summary, |_setup, options| {
        Ok(Climber {
            options,
            ranked: Vec::new(),
        })
    })
}

struct Climber {
    options: Options,
    /// Each working configuration with its loss, from the best down.
    ranked: Vec<(f64, Configuration)>,
}

impl Climber {
    /// A new neighbour of one of the elite or, if it has none left, of the next best result that has.
    fn next_move(&self, context: &mut Context) -> Option<Configuration> {
        let first = context.generator().random_range(0..self.options.elite);
        for (_, centre) in self.ranked.iter().skip(first) {
            let mut moves = if self.options.small_steps {
                context.space().adjacent(centre)
            } else {
                context.space().neighbours(centre)
            };
            moves.retain(|neighbour| context.is_new(neighbour));
            if let Some(neighbour) = moves.choose(context.generator()) {
                return Some(neighbour.clone());
            }
        }
        None
    }
}

impl Strategy for Climber {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        if context.evaluations() >= self.options.starts
            && !context.generator().random_bool(self.options.jump)
            && let Some(neighbour) = self.next_move(context)
        {
            return Ok(neighbour.into());
        }
        Ok(context.sample_new().into())
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        if let Some(loss) = observation.loss {
            let place = self.ranked.partition_point(|(known, _)| *known <= loss);
            self.ranked
                .insert(place, (loss, observation.configuration.clone()));
        }
        Ok(())
    }
}
