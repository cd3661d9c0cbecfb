//! What `tune`, `run`, `report` and `db` do, as functions with typed requests, results and notices.
//!
//! The command line and the Python package both call these, and only turn what they give into text or objects.

pub mod bundle;
mod caller;
mod conclusion;
pub mod database;
mod effects;
mod error;
mod forecast;
mod launch;
mod notice;
mod portfolio;
mod report;
mod run;
mod set_aside;
mod sizes;
mod spending;
pub mod suites;
mod tune;

pub use caller::Caller;
pub use effects::{check_reading, check_settings};
pub use error::Error;
pub use launch::launch;
pub use notice::{Notice, Progress};
pub use portfolio::{TimedSize, TimedWinner, time_portfolio};
pub use report::{Ranking, ReportRequest, report};
pub use run::{Finished, default_folder, run};
pub use set_aside::SetAside;
pub use sizes::{SizeWinner, SizesOutcome, Variant, Variants};
pub use spending::{Seconds, Spending};
pub use tune::{Best, Measured, Member, Summary, TuneRequest, Tuning, Winner, tune};
