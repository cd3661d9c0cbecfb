//! Reads and writes recordings: tunelab's own, other tuners' files, and tables.

mod collector;
mod direction;
pub mod export;
mod import;
mod keys;
mod place;
mod python;
mod read_options;
mod statuses;

pub use import::read_recording;
pub use read_options::{DecimalMark, ReadOptions, TimeUnit};
