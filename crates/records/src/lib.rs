//! What tunelab stores and reads: measurements, recordings, journals and other tuners' result files.

mod budget;
mod collector;
mod community;
mod defaults;
mod direction;
mod error;
pub mod export;
mod formats;
mod import;
pub mod journal;
mod measurement;
mod objective;
pub mod pareto;
mod place;
mod provenance;
mod python;
mod read_options;
mod recording;
mod score;
mod slice;
mod text;
mod verdict;
mod words;

pub use budget::Budget;
pub use community::{CommunityError, CommunityRange};
pub use error::{Cause, RecordError};
pub use measurement::{Cost, Measurement, Metrics, Status, median};
pub use objective::{Compound, Objective, ObjectiveError};
pub use provenance::{Cache, DeviceIdentity, Provenance, SizeRules, Usage};
pub use read_options::{DecimalMark, ReadOptions, TimeUnit};
pub use recording::Recording;
pub use text::{file_stem, hash_bytes, hash_file, read_text};

/// What the other crates of the same release of tunelab need. It can change with any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::export::evaluations::{ReplayColumn, score_columns};
    pub use crate::export::header::write_picked_header;
    pub use crate::journal::join::{JoinError, join};
    pub use crate::journal::labels::{labels_covered, names_matching};
    pub use crate::journal::shorten::{BeyondBudget, shorten};
    pub use crate::score::{Gauge, ProgressAxis, RunPosition, Scale, Trace, paid_steps};
    pub use crate::slice::{SliceError, slice};
    pub use crate::verdict::{flag_means_right, is_marked_wrong};
}
