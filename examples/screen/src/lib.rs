//! Compiles random variants, and pays for launches only where the compiler's facts are promising.

use std::collections::VecDeque;

use tunelab_search::{
    Configuration, Context, Factory, Observation, Proposal, Request, Status, Strategy,
    StrategyError, options,
};

options! {
    struct Options {
        /// A variant with more registers for each thread is not launched.
        registers: f64 = 128.0, within 0.0..=1024.0;
        /// Nor is one that spills more bytes.
        spill_bytes: f64 = 0.0, within 0.0..=1e9;
    }
}

/// The strategy `screen`.
pub fn factory() -> Factory {
    let summary = "Launches only the variants that have few registers and do not spill.";
    Factory::new("screen", summary, |_, options: Options| {
        let passed = VecDeque::new();
        Ok(Screen { options, passed })
    })
}

struct Screen {
    options: Options,
    /// Compiled, and worth a launch.
    passed: VecDeque<Configuration>,
}

impl Strategy for Screen {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        if let Some(compiled) = self.passed.pop_front() {
            return Ok(compiled.into());
        }
        let fresh = context.has_evaluations_left().then(|| context.sample_new());
        Ok(match fresh.flatten() {
            Some(fresh) => Request::new(fresh).compile_only().into(),
            None if context.pending().is_empty() => Proposal::Done,
            None => Proposal::Wait,
        })
    }

    fn tell(&mut self, seen: &Observation) -> Result<(), StrategyError> {
        // Only CUDA's compiler tells these. A variant passes on what is not known.
        let is_within = |fact, most| seen.metrics.get(fact).is_none_or(|used| used <= most);
        let is_promising = is_within("registers", self.options.registers)
            && is_within("spill_bytes", self.options.spill_bytes);
        if seen.compile_only && seen.status == Status::Ok && is_promising {
            self.passed.push_back(seen.configuration.clone());
        }
        Ok(())
    }
}

#[test]
fn the_strategy_conforms() {
    tunelab_search::conformance::assert_conforms(&factory());
}
