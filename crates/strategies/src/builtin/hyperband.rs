//! Asynchronous Hyperband over a problem's cheaper sizes (Li et al., 2018 and 2020).

use std::collections::VecDeque;

use tunelab_search::{
    Configuration, Context, Factory, Observation, Proposal, Request, Status, Strategy,
    StrategyError, options,
};

use crate::blocks::Rungs;

options! {
    struct HyperbandOptions {
        /// One in so many configurations goes on from each size to the next.
        factor: usize = 3, within 2..=16;
        /// How many of the cheapest sizes new configurations begin at. 1 is successive halving, and 0 means all sizes.
        brackets: usize = 0;
    }
}

pub(super) fn factory() -> Factory {
    let summary =
        "Tries random configurations at cheaper sizes, and takes the best on to the real one.";
    Factory::new("hyperband", summary, |setup, options: HyperbandOptions| {
        let levels = setup.sizes.len();
        if setup.has_many_sizes() {
            return Err(
                "it needs `cheaper` sizes, and this problem has `sizes`, which are all scored"
                    .into(),
            );
        }
        if levels == 0 {
            return Err(setup.offers.refusal(&setup.sizes, "a cheaper size").into());
        }
        let brackets = if options.brackets == 0 {
            usize::MAX
        } else {
            options.brackets
        };
        // Each bracket would spend the same if each size cost `factor` times the one before.
        let bracket = |level: usize| Bracket {
            share: (options.factor as f64).powi((levels - level) as i32)
                / (levels - level + 1) as f64,
            begun: 0.0,
        };
        Ok(Hyperband {
            levels,
            rungs: Rungs::new(levels, options.factor),
            brackets: (0..=levels).take(brackets).map(bracket).collect(),
            unjudged: VecDeque::new(),
        })
    })
}

struct Hyperband {
    /// The cheaper sizes. The level above them is the problem's own.
    levels: usize,
    rungs: Rungs,
    brackets: Vec<Bracket>,
    /// Configurations that do not fit a size, with the next level, which has to judge them.
    unjudged: VecDeque<(Configuration, usize)>,
}

/// The new configurations that begin at one level.
struct Bracket {
    share: f64,
    begun: f64,
}

impl Hyperband {
    /// A random configuration, for the bracket that is furthest behind its share.
    fn newcomer(&mut self, context: &mut Context) -> Option<(Configuration, usize)> {
        let configuration = context
            .has_evaluations_left()
            .then(|| context.sample_new())??;
        let filled = |bracket: &Bracket| bracket.begun / bracket.share;
        let brackets = self.brackets.iter_mut().enumerate();
        let (level, bracket) =
            brackets.min_by(|(_, one), (_, other)| filled(one).total_cmp(&filled(other)))?;
        bracket.begun += 1.0;
        Some((configuration, level))
    }
}

impl Strategy for Hyperband {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        let is_idle = context.pending().is_empty();
        let next = (self.unjudged.pop_front())
            .or_else(|| self.rungs.promote(false, |_| true))
            .or_else(|| self.newcomer(context))
            .or_else(|| self.rungs.promote(is_idle, |_| true));
        Ok(match next {
            Some((configuration, level)) if level < self.levels => {
                Request::new(configuration).size(level).into()
            }
            Some((configuration, _)) => configuration.into(),
            None if is_idle => Proposal::Done,
            None => Proposal::Wait,
        })
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        let Some(level) = observation.size.filter(|_| !observation.is_repeat) else {
            return Ok(());
        };
        match observation.loss {
            Some(loss) => self.rungs.record(level, &observation.configuration, loss),
            None if observation.status == Status::Limit => self
                .unjudged
                .push_back((observation.configuration.clone(), level + 1)),
            None => {}
        }
        Ok(())
    }
}
