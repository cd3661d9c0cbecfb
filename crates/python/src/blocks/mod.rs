//! `tunelab.blocks`: what the built-in strategies are made of.

pub(crate) mod axes;
pub(crate) mod candidates;
pub(crate) mod history;
pub(crate) mod models;
pub(crate) mod optimiser;
pub(crate) mod prediction;
pub(crate) mod trend;
