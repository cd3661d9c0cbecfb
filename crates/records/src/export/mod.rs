//! Writes results in formats that other programs read.

mod cache;
mod csv;
mod document;
mod error;
pub(crate) mod evaluations;
pub(crate) mod header;
mod json;
mod kernel_tuner;
mod recording;

pub use cache::write_cache;
pub use csv::{inert_cell, write_csv};
pub use error::ExportError;
pub use evaluations::{Evaluation, evaluations, metric_columns};
pub use header::write_header;
pub use json::{write_recording, write_t4};
pub use recording::to_recording;
