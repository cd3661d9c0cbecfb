//! Writes results in formats that other programs read.

mod cache;
mod csv;
mod document;
mod error;
mod header;
mod json;
mod kernel_tuner;
mod recording;

pub use cache::write_cache;
pub use csv::write_csv;
pub use error::ExportError;
pub use header::{write_header, write_picked_header};
pub use json::{write_recording, write_t4};
pub use recording::to_recording;
