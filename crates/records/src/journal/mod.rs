//! The journal: the append-only file that holds everything a result folder knows.
//!
//! It is JSON lines. The first names the format and its version, and each later one is a [`Record`].

mod agreement;
mod arm;
mod check;
mod figures;
mod file;
mod front;
mod join;
mod labels;
mod lock;
mod merge;
mod parts;
mod plan;

mod problem_results;
mod record;
mod results;
mod run;
mod shorten;
mod trials;
mod winner;

pub use arm::{Arm, Candidate, OptionSearch};
pub use check::Check;
pub use figures::FigureSettings;
pub use file::Journal;
pub use front::{FrontMember, Pick, PickError};
pub use join::{JoinError, join};
pub use labels::{labels_covered, names_matching};
pub use merge::{MergeError, ShardFault, merge};
pub use plan::{Plan, ProblemPlan, Shard, StrategyPlan};

pub use problem_results::ProblemResults;
pub use record::{Baseline, End, Ending, Estimate, Finalist, Record, Reply, Row, RunKey, Step};
pub use results::Results;
pub use run::Run;
pub use shorten::{BeyondBudget, shorten};
pub use trials::Trial;
pub use winner::{Entry, Rank, UNCONFIRMED, confirmation_time};
