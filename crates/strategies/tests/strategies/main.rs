//! The search loop, the conformance suite and the built-in strategies, through the public
//! interface.

mod blocks;
mod budgets;
mod conformance;
mod invariance;
mod kinds;
mod large_spaces;
mod quality;
mod requests;
mod runs;
mod trajectories;
