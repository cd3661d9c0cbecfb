//! A tuner that its caller drives: it is asked for trials, and told their results.
//!
//! ```
//! use tunelab_records::Measurement;
//! use tunelab_space::Space;
//! use tunelab_tuner::Tuner;
//!
//! let space = Space::builder().parameter("size", 1..100).build()?;
//! let tuner = Tuner::builder(space).evaluations(20).seed(1).build()?;
//! while let Some(trial) = tuner.ask()? {
//!     let size = trial.configuration()["size"].as_float().unwrap_or(0.0);
//!     tuner.tell(trial.id(), Measurement::timed([1.0 + (size - 64.0).abs()]))?;
//! }
//! assert_eq!(tuner.finish()?.evaluations, 20);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builder;
mod compatibility;
mod error;
mod ledger;
mod local;
mod own_time;
mod plans;
mod resume;
mod run;
mod standing;
mod trial;
mod tuner;

pub use builder::TunerBuilder;
pub use compatibility::{Conflict, check_resumable, problem_changes};
pub use error::TunerError;
pub use ledger::{Ledger, SharedJournal};
pub use local::LocalTuner;
pub use plans::{LIBRARY, executable_hash, new_plan, problem_plan, strategy_plan};
pub use run::{Asking, MAX_IN_FLIGHT, RunSetup};
pub use standing::{Best, Standing};
pub use trial::{Next, Trial, TrialId};
pub use tuner::{Tuner, start_tuner};
