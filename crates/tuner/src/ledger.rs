//! One run's part of a journal.

use std::sync::Arc;

use parking_lot::Mutex;
use tunelab_records::journal::{Ending, Journal, Record, Row, RunKey};
use tunelab_records::{Demand, Measurement, Status};
use tunelab_space::{Space, Value};
use tunelab_strategies::Request;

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

/// A journalled trial.
pub(crate) struct Past {
    pub(crate) request: Request,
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
        for trial in problem.trials(run) {
            let configuration =
                space
                    .resolve(&problem.assignment(trial.values))
                    .map_err(|error| {
                        TunerError::Invalid(format!("the journal does not fit the space: {error}"))
                    })?;
            evaluations.push(Past {
                request: Request {
                    configuration,
                    demand: trial.demand,
                },
                measurement: trial.measurement.cloned().unwrap_or_default(),
                elapsed_s: trial.elapsed_s,
            });
        }
        Ok(History {
            evaluations,
            unasked: run.retold,
            ending: run.ending.clone(),
        })
    }

    /// Journals a result, and gives it as it now stands: a configuration that was ever wrong is `incorrect`.
    pub(crate) fn add(
        &self,
        mut row: Row,
        elapsed_s: f64,
        demand: Demand,
    ) -> Result<Measurement, TunerError> {
        let mut journal = self.journal.lock();
        if let Some(problem) = journal.results().problem(&self.key.problem)
            && demand.size.is_none()
            && let Some(log) = problem.caught_wrong(&row.values)
        {
            row.measurement.fail(Status::Incorrect, log);
        }
        let measurement = row.measurement.clone();
        journal.append(Record::of_result(self.key.clone(), row, elapsed_s, demand))?;
        Ok(measurement)
    }

    /// Gives `standing` the winner of the whole folder.
    pub(crate) fn update(&self, standing: &mut Standing) {
        let journal = self.journal.lock();
        if let Some(problem) = journal.results().problem(&self.key.problem) {
            standing.adopt(journal.results(), problem);
        }
    }

    /// Journals what the strategy recommends, and gives whether that has changed.
    pub(crate) fn recommend(&self, values: Option<Vec<Value>>) -> Result<bool, TunerError> {
        let mut journal = self.journal.lock();
        let problem = journal.results().problem(&self.key.problem);
        let known = problem.and_then(|problem| {
            problem.recommended_by(problem.run(&self.key.strategy, self.key.repeat)?)
        });
        let has_changed = known != values.as_deref();
        if has_changed {
            journal.append(Record::Recommended(self.key.clone(), values))?;
        }
        Ok(has_changed)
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
