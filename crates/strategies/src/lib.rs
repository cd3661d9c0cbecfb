//! The built-in search strategies, the [`blocks`] that they are made of, and the [`Registry`] that
//! names them. All of `tunelab-search`, which has the [`Strategy`] trait, is here too.
//!
//! ```
//! use tunelab_strategies::blocks::{Assumptions, BayesianOptimiser, GaussianProcess};
//! use tunelab_strategies::{Factory, Registry};
//!
//! let patient = Factory::new("patient", "Starts at random.", |setup, _options: ()| {
//!     let process = GaussianProcess::new(&setup.space, Assumptions::default());
//!     Ok(BayesianOptimiser::new(process).with_starts(20))
//! });
//! Registry::builtin().add(patient)?;
//! # Ok::<(), tunelab_strategies::RegistryError>(())
//! ```

pub mod blocks;
mod builtin;
mod registry;
mod solver;

/// The version of `argmin` whose solvers [`ArgminStrategy`] runs.
pub use argmin;
pub use registry::{Registry, RegistryError};
pub use solver::{ArgminStrategy, UnitCube};
pub use tunelab_search::{
    Assignment, Budget, Configuration, Context, Demand, DeviceIdentity, End, Factory, Generator,
    Limits, Measurement, Metrics, Objective, Observation, Offers, OptionError, OptionInfo,
    OptionValues, Options, Parameter, Prior, Proposal, Request, Search, Setup, Size, Space, Status,
    Strategy, StrategyError, Value, conformance, options, rand, run_seed,
};
