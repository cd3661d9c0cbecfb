//! What a task has to say while it works.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use tunelab_records::journal::RunKey;
use tunelab_records::{Objective, TableReading};
use tunelab_report::quantity;

/// News from a task. It displays as one line.
#[derive(Clone, Debug)]
pub enum Notice {
    /// Work has advanced.
    Progress(Progress),
    /// Something may be wrong.
    Warning(String),
    /// A table has been read.
    Table(TableReading),
    /// A database has been asked where to begin.
    WarmStart {
        /// Its file.
        database: PathBuf,
        /// The kernel's name there.
        kernel: String,
        /// How many configurations are measured first.
        first: usize,
        /// How many sets of measurements the strategy learns from.
        priors: usize,
    },
    /// A public recording is being fetched.
    Fetching {
        /// Its name.
        name: String,
        /// Its length.
        bytes: u64,
        /// Its place among those that are lacking, from 1.
        number: usize,
        /// How many those are.
        count: usize,
    },
    /// The results have been added to this database.
    Stored(PathBuf),
    /// A report has been written here.
    Report(PathBuf),
    /// A strategy's own fault has ended a run.
    FailedRun(RunKey, String),
}

/// How far an experiment has come.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// The share that is done of the work that was left at the start, from 0 to 1.
    pub share: f64,
    /// Unknown at first.
    pub time_left: Option<Duration>,
    /// The latest run's problem, with its objective and the best value so far.
    pub best: Option<(String, Objective, f64)>,
    /// Whether the search is over, and its finalists are being measured afresh.
    pub is_confirming: bool,
}

impl Progress {
    /// The time that is left, in words.
    pub fn outlook(&self) -> String {
        let in_words = |left| format!("{} left", indicatif::HumanDuration(left));
        self.time_left.map_or("starting".to_owned(), in_words)
    }

    /// The best result so far, in words.
    pub fn latest(&self) -> String {
        let best = self.best.as_ref().map(|(problem, objective, value)| {
            format!("{problem}: best so far {}", quantity(*value, objective))
        });
        let phase = if self.is_confirming {
            "; measuring the finalists again"
        } else {
            ""
        };
        best.unwrap_or_default() + phase
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Progress(progress) => {
                let percent = 100.0 * progress.share;
                write!(
                    formatter,
                    "{percent:.0}%, {}; {}",
                    progress.outlook(),
                    progress.latest()
                )
            }
            Self::Warning(warning) => write!(formatter, "warning: {warning}"),
            Self::Table(table) => table.fmt(formatter),
            Self::WarmStart {
                database,
                kernel,
                first: 0,
                priors: 0,
            } => write!(
                formatter,
                "{} has no earlier results of `{kernel}` to start from",
                database.display()
            ),
            Self::WarmStart {
                database,
                kernel,
                first,
                priors,
            } => write!(
                formatter,
                "{}: {first} configurations of `{kernel}` to measure first, {priors} sets of measurements to learn from",
                database.display()
            ),
            Self::Fetching {
                name,
                bytes,
                number,
                count,
            } => write!(
                formatter,
                "fetching {number} of {count}: {name}, {}",
                indicatif::HumanBytes(*bytes)
            ),
            Self::Stored(database) => write!(formatter, "results added to {}", database.display()),
            Self::Report(path) => write!(formatter, "report: {}", path.display()),
            Self::FailedRun(run, cause) => write!(
                formatter,
                "strategy `{}` failed on `{}`, repeat {}: {cause}",
                run.strategy, run.problem, run.repeat
            ),
        }
    }
}
