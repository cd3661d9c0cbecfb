//! A Gaussian process over a space, and the search that it guides.

mod failures;
mod features;
mod fit;
mod gaps;
mod kernel;
mod likelihood;
mod many;
mod model;
mod optimiser;
mod pool;
mod posterior;
mod process;
mod rival;

mod sizes;
mod transfer;
mod trends;

pub use optimiser::BayesianOptimiser;
pub use process::{Assumptions, GaussianProcess};
pub use sizes::SizeOptimiser;
pub use trends::Trend;
