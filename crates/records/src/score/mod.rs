//! How good a run is, for reports, exports and the search for a strategy's options alike.

mod gauge;
mod portfolio;
mod scale;
mod trace;

pub use gauge::Gauge;
pub use portfolio::{PORTFOLIO_COUNTS, Portfolio, Standings};
pub use scale::Scale;
pub use trace::{ProgressAxis, RunPosition, Trace};
