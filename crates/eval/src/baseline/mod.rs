//! Checks variants against each other, where a problem has no reference.
//!
//! An evaluator only compares a variant with the baseline that its request names. Which that is, is decided here.

mod poll;

use parking_lot::Mutex;
pub(crate) use poll::Variants;
use poll::Verdict;
use tunelab_records::journal::{self, Journal, ProblemResults, Record, Row};
use tunelab_records::{Measurement, Status};
use tunelab_space::{Assignment, describe};

use crate::error::Error;
use crate::evaluator::Request;

/// The variant that all others of a problem are compared with.
pub(crate) struct Baseline {
    /// The default configuration, or what stands in for it.
    first: Assignment,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Without any, the next variant that runs is the baseline.
    values: Option<Assignment>,
    /// A variant that has agreed with it, and takes its place if it fails later.
    heir: Option<Assignment>,
    is_polled: bool,
    outvoted: Option<Row>,
}

impl Baseline {
    pub(crate) fn new(first: Assignment) -> Self {
        let state = State {
            values: Some(first.clone()),
            ..State::default()
        };
        Self {
            first,
            state: state.into(),
        }
    }

    /// Goes on with the baseline that a folder's results were compared with.
    pub(crate) fn resume(&self, known: &ProblemResults) {
        let stored = known.baseline.as_ref();
        *self.state.lock() = State {
            values: Some(stored.map_or(self.first.clone(), |stored| {
                known.assignment(&stored.values)
            }))
            .filter(|values| !values.is_empty()),
            heir: None,
            is_polled: stored.is_some_and(|stored| stored.is_polled),
            outvoted: stored.and_then(|stored| stored.outvoted.clone()),
        };
    }

    /// Journals a change of the baseline. Gives whether it voids the earlier results.
    pub(crate) fn note(&self, name: &str, journal: &mut Journal) -> Result<bool, Error> {
        let state = self.state.lock();
        let current = journal::Baseline {
            values: state
                .values
                .iter()
                .flat_map(Assignment::values)
                .cloned()
                .collect(),
            is_polled: state.is_polled,
            outvoted: state.outvoted.clone(),
        };
        let known = journal
            .results()
            .problem(name)
            .and_then(|known| known.baseline.as_ref());
        let is_outvoted =
            current.outvoted.as_ref() != known.and_then(|known| known.outvoted.as_ref());
        if known != Some(&current) {
            journal.append(Record::Baseline(name.to_owned(), current))?;
        }
        Ok(is_outvoted)
    }

    /// Measures a variant. The first that disagrees with the baseline makes the others vote on it.
    pub(crate) fn evaluate(
        &self,
        variants: &Variants<'_>,
        request: &Request<'_>,
    ) -> Result<Measurement, Error> {
        loop {
            let held = self.state.lock().values.clone();
            let outcome = (variants.measure)(&Request {
                baseline: held.as_ref(),
                ..*request
            });
            let mut state = self.state.lock();
            let mut measured = match outcome {
                Err(Error::Baseline) if held.is_some() => {
                    if state.values == held {
                        state.values = state.heir.take();
                        state.is_polled &= state.values.is_some();
                    }
                    continue;
                }
                outcome => outcome?,
            };
            if !matches!(measured.status, Status::Ok | Status::Differs) {
                return Ok(measured);
            }
            if state.values != held {
                continue;
            }
            let baseline = state
                .values
                .get_or_insert_with(|| request.values.clone())
                .clone();
            if baseline == *request.values {
                excuse(&mut measured, variants);
                return Ok(measured);
            }
            if measured.status == Status::Differs && !state.is_polled {
                let verdict = poll::hold(variants, &baseline, request)?;
                state.is_polled = true;
                let baseline_text = describe(&baseline);
                match verdict {
Verdict::Upheld => {}
Verdict::Undecided => variants.warnings.give_doubt(&format!(
"the variants differ in `{}`, and no majority agrees, so the baseline stands: {baseline_text}; a reference \
                         would show which are right, and `exempt` lets all compete", measured.differs_in.join("`, `"))),
Verdict::Outvoted(rival, outvoted) => {
variants.warnings.give_doubt(&format!("most variants agree with each other and not with the baseline, {baseline_text}, so it is \
                             taken to be the wrong one; a reference would settle that"));
(state.values, state.heir) = (Some(rival), None);
state.outvoted = Some(Row::new(baseline.into_values(), *outvoted));
continue; } }
            }
            if measured.agrees {
                state.heir = Some(request.values.clone());
            }
            return Ok(measured);
        }
    }
}

/// That the baseline agrees with itself proves nothing, and if it does not, nothing better is known.
fn excuse(measured: &mut Measurement, variants: &Variants<'_>) {
    if let Some(buffer) = measured.differs_in.first() {
        variants.warnings.give_doubt(&format!(
            "the baseline leaves other numbers in `{buffer}` at each launch, so no variant can be expected to agree \
             with it; if that is no race, list `{buffer}` in `exempt`"
        ));
    }
    measured.status = Status::Ok;
    measured.agrees = false;
    measured.differs_in.clear();
    measured.log.clear();
}
