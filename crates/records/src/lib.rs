//! What tunelab stores and reads: measurements, recordings, journals and other tuners' result files.

mod community;
mod error;
pub mod export;
mod import;
pub mod journal;
mod measurement;
mod objective;
mod provenance;
mod python;
mod recording;
mod text;

pub use community::{CommunityError, CommunityRange};
pub use error::{Cause, RecordError};
pub use import::{DecimalMark, ReadOptions, TimeUnit};
pub use measurement::{Cost, Measurement, Metrics, Status, median};
pub use objective::{Budget, Objective};
pub use provenance::{DeviceIdentity, Provenance, Usage};
pub use recording::Recording;
pub use text::{file_stem, hash_bytes, hash_file, read_text};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
