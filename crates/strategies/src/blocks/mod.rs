//! What the built-in strategies are made of, for yours to use as well.
//!
//! | To | Use |
//! |---|---|
//! | Keep and rank results | [`History`], [`normal_scores`] |
//! | Place configurations, measure between them, and move | [`Axes`] |
//! | Predict results | [`GaussianProcess`], [`Forest`] |
//! | Judge a prediction | [`acquisition`] |
//! | Find configurations to judge | [`candidates`] |
//! | Find fronts and hypervolumes | [`pareto`] |
//! | Judge noisy results, and promote the best | [`Race`], [`Rungs`] |
//! | Vary `bayesian` or `auto` | [`BayesianOptimiser`] |
//!
//! ```
//! use tunelab_strategies::blocks::{Axes, Forest, History, acquisition, candidates};
//! use tunelab_strategies::{Context, Observation, Proposal, Strategy, StrategyError};
//!
//! struct Optimist {
//!     axes: Axes,
//!     history: History,
//! }
//!
//! impl Strategy for Optimist {
//!     fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
//!         let scored = self.history.scored(200, context.generator());
//!         let forest = Forest::grow(&self.axes, &scored, 10, context.generator());
//!         let best = candidates::best(&self.axes, &self.history, 100, context, |candidate| {
//!             acquisition::confidence_bound(forest.predict(candidate), 2.0)
//!         });
//!         Ok(best.into())
//!     }
//!
//!     fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
//!         self.history.record(observation);
//!         Ok(())
//!     }
//! }
//! ```

pub mod acquisition;
mod axes;
pub mod candidates;
mod cube;
mod forest;
mod gaussian;
mod history;
mod moves;
mod places;
mod prediction;
mod race;
mod refinement;
mod rungs;

pub use axes::{Axes, Axis};
pub use forest::Forest;
pub use gaussian::{Assumptions, BayesianOptimiser, GaussianProcess, SizeOptimiser, Trend};
pub use history::{History, Visit, normal_scores};
pub use prediction::Prediction;
pub use race::Race;
pub use rungs::Rungs;
pub use tunelab_records::pareto;
