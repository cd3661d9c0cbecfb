//! What tunelab knows of results: measurements, objectives, recordings and journals.

mod budget;
mod community;
mod defaults;
mod demand;
mod error;
pub mod evaluations;
pub mod journal;
mod measurement;
mod objective;
pub mod pareto;
mod provenance;
mod recording;
pub mod score;
mod slice;
mod tally;
mod text;
mod variable;
pub mod verdict;
mod whole_file;
mod words;

pub use budget::Budget;
pub use community::{CommunityError, CommunityRange};
pub use demand::{Demand, Machine, STATIC_FACTS, Size};
pub use error::{Cause, RecordError};
pub use measurement::{Cost, Measurement, Metrics, Status, median};
pub use objective::{Compound, Objective, ObjectiveError};
pub use provenance::{Cache, DeviceIdentity, Provenance, SizeRules, Usage};
pub use recording::{Recording, TableReading};
pub use slice::{SliceError, slice};
pub use tally::Tally;
pub use text::{decode, file_stem, hash_bytes, hash_file, inert_cell, read_text};
pub use variable::path_variable;
pub use whole_file::write_whole;
pub use words::words;
