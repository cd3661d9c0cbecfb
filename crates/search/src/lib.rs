//! All that a search strategy needs: the trait, the loop that runs it, and the conformance suite.
//!
//! A strategy is asked for configurations and told their results. [`Search`] owns everything else:
//! the budget, duplicates and the random generator. `tunelab-strategies` has all this too, beside
//! the built-in strategies and their models, and takes longer to build.
//!
//! ```
//! use tunelab_search::{Context, Factory, Observation, Proposal, Strategy, StrategyError};
//!
//! struct Guess;
//!
//! impl Strategy for Guess {
//!     fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
//!         Ok(context.sample_new().into())
//!     }
//!
//!     fn tell(&mut self, _: &Observation) -> Result<(), StrategyError> {
//!         Ok(())
//!     }
//! }
//!
//! let factory = Factory::new("guess", "Tries anything.", |_setup, _options: ()| Ok(Guess));
//! assert_eq!(factory.name(), "guess");
//! ```

pub mod conformance;
mod context;
mod declared;
mod factory;
mod generator;
mod observation;
mod options;
mod request;
mod scalarisation;
mod search;
mod setup;
mod size_mean;
mod strategy;

pub use context::Context;
pub use factory::Factory;
pub use generator::{Generator, run_seed};
pub use observation::Observation;
pub use options::{OptionError, OptionInfo, OptionValues, Options};
/// The version of `rand` whose traits [`Generator`] implements.
pub use rand;
pub use request::{Offers, Request};
pub use search::Search;
pub use setup::{Prior, Setup};
pub use strategy::{Proposal, Strategy, StrategyError};
pub use tunelab_records::journal::End;
pub use tunelab_records::{
    Budget, Demand, DeviceIdentity, Measurement, Metrics, Objective, Size, Status,
};
pub use tunelab_space::{Assignment, Configuration, Limits, Parameter, Space, Value};
