//! The best known configuration of a kernel for a device and a problem size, also for those that nobody has tuned.
//!
//! ```
//! use tunelab_database::{Database, Layer, Query};
//!
//! // A program embeds its database with `include_str!`.
//! let database: Database = r#"
//!     {"format":"tunelab-database","version":1}
//!     {"kernel":{"name":"saxpy","precision":"32","parameters":["BS"]}}
//!     {"measured":{"device":{"type":"GPU","vendor":"NVIDIA","name":"H100"},"objective":"time"}}
//!     [[64],0.031]
//!     [[256],0.012]
//! "#.parse()?;
//!
//! let mut query = Query::new("saxpy", "32");
//! query.device.vendor = "NVIDIA Corporation".into();
//! query.device.name = "L40S".into();
//! let answer = database.lookup(&query)?;
//! assert_eq!(answer.matched, Layer::Vendor);
//! assert_eq!(answer.get("BS").and_then(|value| value.as_int()), Some(256));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Without the default feature `import`, the crate depends on no other part of tunelab.

mod answers;
mod c_header;
mod clblast;
mod condition;
mod database;
mod device;
mod diff;
mod error;
mod file;
mod format;
#[cfg(feature = "import")]
mod import;
mod limits;
mod lookup;
mod matching;
mod section;
mod table;
mod value;
#[cfg(feature = "import")]
mod warm_start;

pub use answers::Evidence;
pub use database::{Database, OnRevision, Selection};
pub use device::{Device, Layer};
pub use error::Error;
#[cfg(feature = "import")]
pub use import::{Batch, ImportNotice, Labels};
pub use limits::{Limits, Needs};
pub use lookup::{Answer, Miss, Query};
pub use value::Value;
#[cfg(feature = "import")]
pub use warm_start::{Measured, WarmStart};

/// The most dimensions of a size.
const MAX_DIMENSIONS: usize = 8;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
