//! Problems, their evaluators, and the runner that takes strategies through them into a journal.

mod compare;
mod environment;
mod error;
mod evaluators;
mod experiment;
mod external;
mod kernel;
mod place;
mod problem;
mod problem_file;
mod run;
mod schema;
mod setback;
mod warnings;

pub use environment::Environment;
pub use error::Error;
pub use evaluators::{Evaluator, Request, Trial};
pub use experiment::{BudgetRule, Experiment};
pub use kernel::{Generated, GeneratorInput};
pub use problem::Problem;
pub use problem_file::ProblemFile;
pub use run::{Event, Outcome, RunOptions};
