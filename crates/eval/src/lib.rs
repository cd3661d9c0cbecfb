//! Problems, their evaluators, and the runner that takes strategies through them into a journal.

mod baseline;
mod best_time;
mod budget;
mod cheaper;
mod contest;
mod crew;
mod environment;
mod error;
mod evaluator;
mod evaluators;
mod experiment;
mod experiment_file;
mod generator;
mod pool;
mod priors;
mod problem;
mod problem_file;
mod recording_file;
mod run;
mod sensing;
mod sizes;
mod verifier;
mod warnings;

pub use budget::{BudgetRule, BudgetUnit};
pub use environment::Environment;
pub use error::Error;
pub use evaluator::{Evaluator, Inspection, Request};
pub use experiment::Experiment;
pub use experiment_file::{StudyInputs, read_suite_space};
pub use generator::{Generated, GeneratorInput};
pub use problem::Problem;
pub use problem_file::ProblemFile;
pub use run::{Event, Outcome, RunOptions};
pub use tunelab_problems::{Catalogue, SizesSpec, SuiteSpace, cache_folder};
pub use verifier::{Verdict, Verifier};
