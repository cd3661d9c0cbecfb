//! One run's part of a journal.

use std::sync::Arc;

use parking_lot::Mutex;
use tunelab_records::journal::{Ending, Journal, Record, Row, RunKey};
use tunelab_records::{Measurement, Status};
use tunelab_space::{Configuration, Space};

use crate::error::TunerError;
use crate::standing::Standing;

/// A journal that several runs write to.
pub type SharedJournal = Arc<Mutex<Journal>>;

/// One run's part of a journal, whose plan has the run.
pub struct Ledger {
    /// Where the run is kept.
    pub journal: SharedJournal,
    /// Which run it is.
    pub key: RunKey,
    /// How many trials can be measured at once, from which the time spent waiting follows.
    pub devices: usize,
}

/// What a journal holds of a run.
#[derive(Default)]
pub(crate) struct History {
    pub(crate) evaluations: Vec<Past>,
    /// How many of the first evaluations the run's last strategy was told unasked.
    pub(crate) unasked: usize,
    pub(crate) ending: Option<Ending>,
}

/// A journalled evaluation.
pub(crate) struct Past {
    pub(crate) configuration: Configuration,
    pub(crate) measurement: Measurement,
    /// The run's seconds when it finished.
    pub(crate) elapsed_s: f64,
}

impl Ledger {
    pub(crate) fn history(&self, space: &Space) -> Result<History, TunerError> {
        let journal = self.journal.lock();
        let Some(problem) = journal.results().problem(&self.key.problem) else {
            return Ok(History::default());
        };
        let Some(run) = problem.run(&self.key.strategy, self.key.repeat) else {
            return Ok(History::default());
        };
        let mut evaluations = Vec::new();
        for step in &run.steps {
            let row = &problem.rows[step.row()];
            let configuration =
                space
                    .resolve(&problem.assignment(&row.values))
                    .map_err(|error| {
                        TunerError::Invalid(format!("the journal does not fit the space: {error}"))
                    })?;
            let measurement = row.measurement.clone();
            evaluations.push(Past {
                configuration,
                measurement,
                elapsed_s: step.elapsed_s(),
            });
        }
        Ok(History {
            evaluations,
            unasked: run.retold,
            ending: run.ending.clone(),
        })
    }

    /// Journals a result, and gives it as it now stands: a configuration that was ever wrong is `incorrect`.
    pub(crate) fn add(&self, mut row: Row, elapsed_s: f64) -> Result<Measurement, TunerError> {
        let mut journal = self.journal.lock();
        if let Some(problem) = journal.results().problem(&self.key.problem)
            && let Some(log) = problem.caught_wrong(&row.values)
        {
            row.measurement.fail(Status::Incorrect, log);
        }
        let measurement = row.measurement.clone();
        journal.append(Record::Evaluated(self.key.clone(), row, elapsed_s))?;
        Ok(measurement)
    }

    /// Gives `standing` the winner of the whole folder.
    pub(crate) fn update(&self, standing: &mut Standing) {
        let journal = self.journal.lock();
        if let Some(problem) = journal.results().problem(&self.key.problem) {
            standing.adopt(journal.results(), problem);
        }
    }

    pub(crate) fn note_retold(&self) -> Result<(), TunerError> {
        Ok(self
            .journal
            .lock()
            .append(Record::Retold(self.key.clone()))?)
    }

    pub(crate) fn end(&self, ending: Ending) -> Result<(), TunerError> {
        Ok(self
            .journal
            .lock()
            .append(Record::Ended(self.key.clone(), ending))?)
    }

    /// Closes the journal, unless others still write to it.
    pub(crate) fn close(self) -> Result<(), TunerError> {
        if let Some(journal) = Arc::into_inner(self.journal) {
            journal.into_inner().close()?;
        }
        Ok(())
    }
}
