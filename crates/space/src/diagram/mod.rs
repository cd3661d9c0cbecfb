//! A decision diagram: one layer for each parameter, and one path for each configuration.

mod by_cost;
pub(crate) mod compile;
pub(crate) mod cursor;
mod domains;
pub(crate) mod graph;
mod interval;
pub(crate) mod layer;
mod order;
mod shares;
mod states;
mod terms;
mod translate;
