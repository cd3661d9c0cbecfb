//! Results of a tuning that differed only in its configurations, and so need not be measured again.

use std::collections::HashMap;
use std::path::PathBuf;

use itertools::Itertools;
use parking_lot::Mutex;
use tunelab::eval::{Error, Request};
use tunelab::records::journal::Results;
use tunelab::records::{Measurement, Status};
use tunelab::space::{Assignment, Value};

/// What a list of configurations has for a name that only some of them set.
const UNSET: &str = "<None>";

pub(crate) struct Earlier {
    results: HashMap<Vec<(String, Value)>, Measurement>,
    is_verified: bool,
    /// The baseline that one of the results is known to agree with, and with it all.
    agreed_baseline: Mutex<Option<Assignment>>,
}

impl Earlier {
    /// The first folder that has a configuration counts. One that cannot be read only costs time.
    pub(crate) fn read(folders: &[PathBuf], is_verified: bool) -> Self {
        let mut results = HashMap::new();
        for stored in folders
            .iter()
            .filter_map(|folder| Results::read(folder).ok())
        {
            for problem in stored.problems() {
                for row in stored.evaluated(problem) {
                    // Other failures can come from the machine, or from the baseline of that time.
                    if matches!(
                        row.measurement.status,
                        Status::Ok | Status::Compile | Status::Limit
                    ) {
                        results
                            .entry(key_of(&problem.assignment(&row.values)))
                            .or_insert_with(|| row.measurement.clone());
                    }
                }
            }
        }
        Self {
            results,
            is_verified,
            agreed_baseline: Mutex::default(),
        }
    }

    /// The earlier result if it still holds, and else what `measure` gives. Finalists and votes are always measured.
    pub(crate) fn answer(
        &self,
        request: &Request<'_>,
        measure: impl FnOnce() -> Result<Measurement, Error>,
    ) -> Result<Measurement, Error> {
        let known = self.results.get(&key_of(request.values));
        let Some(known) = known.filter(|_| !request.is_finalist && !request.only_checks) else {
            return measure();
        };
        if self.is_verified || known.status != Status::Ok {
            return Ok(known.clone());
        }
        let mut agreed = self.agreed_baseline.lock();
        let has_passed = |values| {
            self.results
                .get(&key_of(values))
                .is_some_and(|it| it.status == Status::Ok)
        };
        if request
            .baseline
            .is_some_and(|baseline| has_passed(baseline) || agreed.as_ref() == Some(baseline))
        {
            return Ok(known.clone());
        }
        let measured = measure()?;
        if measured.status == Status::Ok {
            *agreed = request.baseline.cloned();
        }
        Ok(measured)
    }
}

fn key_of(values: &Assignment) -> Vec<(String, Value)> {
    let set = values
        .iter()
        .filter(|(_, value)| value.as_str() != Some(UNSET));
    set.map(|(name, value)| (name.clone(), value.clone()))
        .sorted()
        .collect()
}
