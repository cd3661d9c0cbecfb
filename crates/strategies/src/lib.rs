//! Search strategies: the trait that they implement, the registry that names them, and the built-in
//! ones.
//!
//! A strategy is asked for configurations and told their results. [`Search`] owns everything else:
//! the budget, duplicates and the random generator. [`blocks`] has the models and moves that the
//! built-in ones are made of.
//!
//! ```
//! use tunelab_strategies::{Context, Factory, Observation, Proposal, Registry, Strategy, StrategyError};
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
//! let mut registry = Registry::builtin();
//! registry.add(Factory::new("guess", "Tries anything.", |_setup, _options: ()| Ok(Guess)))?;
//! # Ok::<(), tunelab_strategies::RegistryError>(())
//! ```

pub mod blocks;
mod builtin;
pub mod conformance;
mod context;
mod declared;
mod factory;
mod generator;
mod observation;
mod options;
mod registry;
mod scalarisation;
mod search;
mod setup;
mod solver;
mod strategy;

/// The version of `argmin` whose solvers [`ArgminStrategy`] runs.
pub use argmin;
pub use context::Context;
pub use factory::Factory;
pub use generator::{Generator, run_seed};
pub use observation::Observation;
pub use options::{OptionError, OptionInfo, OptionValues, Options};
/// The version of `rand` whose traits [`Generator`] implements.
pub use rand;
pub use registry::{Registry, RegistryError};
pub use search::Search;
pub use setup::{Prior, Setup};
pub use solver::{ArgminStrategy, UnitCube};
pub use strategy::{Proposal, Strategy, StrategyError};
pub use tunelab_records::journal::End;
pub use tunelab_records::{Budget, Measurement, Metrics, Objective, Status};
pub use tunelab_space::{Configuration, Parameter, Space, Value};
