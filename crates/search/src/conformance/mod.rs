//! Checks that a strategy copes with everything that a run can bring.
//!
//! Call [`assert_conforms`] from a test. The checks say nothing about how well a strategy searches.
//!
//! ```no_run
//! # fn factory() -> tunelab_search::Factory { unreachable!() }
//! tunelab_search::conformance::assert_conforms(&factory());
//! ```

mod checks;
mod scenario;
mod spaces;

use std::fmt;

use crate::factory::Factory;
use crate::options::OptionValues;

/// One thing that every strategy must cope with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// It proposes only valid configurations, whatever the constraints and the types of the values.
    Validity,
    /// One seed gives one run.
    Determinism,
    /// It goes on under any kind and size of budget, until that is spent or it is done.
    Budgets,
    /// It takes results late, out of order and unasked.
    Pending,
    /// It takes failures, and losses that are equal, zero or negative.
    Failures,
    /// It searches a single point, two-valued parameters and isolated points.
    TinySpaces,
    /// It searches spaces too large to list, and too entangled to count.
    HugeSpaces,
    /// It searches ranges, permutations and conditional parameters.
    ParameterKinds,
    /// It searches for several objectives, itself or through their scalarisation.
    Objectives,
    /// Its requests and recommendations are valid and come to an end, under noise and under a budget of launches.
    Requests,
}

impl Check {
    /// Every check. Each takes those before it for granted.
    pub const ALL: &[Self] = &[
        Self::Validity,
        Self::Determinism,
        Self::Budgets,
        Self::Pending,
        Self::Failures,
        Self::TinySpaces,
        Self::HugeSpaces,
        Self::ParameterKinds,
        Self::Objectives,
        Self::Requests,
    ];

    /// Runs this check on a strategy with some options.
    pub fn run(self, factory: &Factory, options: &OptionValues) -> Result<(), Violation> {
        let subject = scenario::Subject { factory, options };
        let outcome = match self {
            Self::Validity => checks::validity(&subject),
            Self::Determinism => checks::determinism(&subject),
            Self::Budgets => checks::budgets(&subject),
            Self::Pending => checks::pending(&subject),
            Self::Failures => checks::failures(&subject),
            Self::TinySpaces => checks::tiny_spaces(&subject),
            Self::HugeSpaces => checks::huge_spaces(&subject),
            Self::ParameterKinds => checks::parameter_kinds(&subject),
            Self::Objectives => checks::objectives(&subject),
            Self::Requests => checks::requests(&subject),
        };
        outcome.map_err(|finding| Violation {
            strategy: factory.name().to_owned(),
            check: self,
            finding,
        })
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Validity => {
                "Take configurations from this run's space, which `Context::space` gives. Positions that you \
                 change can break a constraint: `Space::configuration` then gives `None`, and `Space::repair` \
                 the nearest valid ones. Values can be strings, and a parameter can have just one."
            }
            Self::Determinism => {
                "Draw every random number from `Context::generator`. Do not read the clock, keep state between \
                 runs, or iterate over a `HashMap` or `HashSet`."
            }
            Self::Budgets => {
                "A budget can be one evaluation, a time, or more than the space holds; `Context::progress` \
                 covers them all. When you have nothing new to try, propose `Context::sample_new` or \
                 `Proposal::Done`."
            }
            Self::Pending => {
                "`ask` can be called again before `tell`, and results can come in any order or unasked. Go by \
                 `Observation::configuration`, and answer `Proposal::Wait` if you need a pending result first."
            }
            Self::Failures => {
                "`Observation::loss` is `None` for a failure, and every evaluation can fail. Losses can be \
                 equal, zero or negative, so do not divide by them or by their spread."
            }
            Self::TinySpaces => {
                "A space can be smaller than your population, and a configuration can have no neighbour. Fall \
                 back on `Context::sample_new`."
            }
            Self::HugeSpaces => {
                "Do not list the space: `Space::size` and `Space::count` can be `None`, and `Space::iter` may \
                 never end. Use `Space::sample`, `Space::neighbours` and `Context::sample_new`."
            }
            Self::ParameterKinds => {
                "A range can have thousands of values, an order is a string, and an inactive parameter has \
                 `Value::None`. `Space::neighbours`, `Space::settled` and `Space::repair` know all three."
            }
            Self::Objectives => {
                "`Observation::losses` has one loss for each objective, and none for a failure. They can be \
                 equal, and one configuration can be the best in all."
            }
            Self::Requests => {
                "`Setup::offers` and `Setup::sizes` say what a problem serves. The budget can cut the last request short, \
                 so go by `Observation::launches`. A strategy that makes requests is still asked once \
                 `Context::has_evaluations_left` is false, and should be done when it has nothing more to settle."
            }
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Validity => "validity",
            Self::Determinism => "determinism",
            Self::Budgets => "budgets",
            Self::Pending => "pending evaluations",
            Self::Failures => "failures",
            Self::TinySpaces => "tiny spaces",
            Self::HugeSpaces => "huge spaces",
            Self::ParameterKinds => "kinds of parameter",
            Self::Objectives => "several objectives",
            Self::Requests => "requests",
        })
    }
}

/// A check that a strategy has failed. Its text says what happened and what to fix.
#[derive(Clone, Debug, thiserror::Error)]
#[error("`{strategy}` fails the check of {check}: {finding}.\nTo fix it: {}", check.advice())]
#[non_exhaustive]
pub struct Violation {
    /// The strategy's name.
    pub strategy: String,
    /// The check that it has failed.
    pub check: Check,
    /// The situation, and what the strategy did in it.
    pub finding: String,
}

/// Runs the checks on a strategy with some options, up to the first that it fails.
pub fn check(factory: &Factory, options: &OptionValues) -> Result<(), Violation> {
    for check in Check::ALL {
        check.run(factory, options)?;
    }
    Ok(())
}

/// Runs the checks on a strategy with its default options.
///
/// # Panics
///
/// With the text of the [`Violation`], if there is one.
#[track_caller]
pub fn assert_conforms(factory: &Factory) {
    if let Err(violation) = check(factory, &OptionValues::new()) {
        panic!("{violation}");
    }
}
