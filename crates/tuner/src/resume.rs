//! Brings a fresh strategy to where a journal left off. Strategies have no code to save or load.

use tunelab_strategies::Search;

use crate::ledger::{History, Past};
use crate::run::{Asking, RunSetup};

/// Takes a fresh strategy through the same asks and tells, unless it proposes something else on the way.
pub(crate) fn repeat(run: &RunSetup, history: &History) -> Option<Search> {
    let (unasked, asked) = history.evaluations.split_at(history.unasked);
    let mut search = retell(run, unasked);
    for past in asked {
        let is_pending = |search: &Search| search.pending().any(|pending| pending == past.request);
        let mut proposals = 0;
        while !(run.is_cancelled)() && wants_more(run, is_pending(&search), proposals) {
            if search.propose().is_none() {
                break;
            }
            proposals += 1;
        }
        if !is_pending(&search) && !(run.is_cancelled)() {
            return None;
        }
        search.answer(&past.request, &past.measurement, past.elapsed_s);
    }
    Some(search)
}

/// A fresh strategy that has been told these results unasked.
pub(crate) fn retell(run: &RunSetup, evaluations: &[Past]) -> Search {
    let mut search = run.new_search();
    for past in evaluations {
        search.answer(&past.request, &past.measurement, past.elapsed_s);
    }
    search
}

/// Whether the strategy was asked once more before the next result, for which it has made so many `proposals`.
fn wants_more(run: &RunSetup, has_proposed_it: bool, proposals: usize) -> bool {
    /// When a caller asked is not journalled. A strategy that has gone another way is not asked for long.
    const PATIENCE: usize = 16;
    match run.asking {
        Asking::Ahead => true,
        Asking::OnDemand => !has_proposed_it && proposals < PATIENCE,
    }
}
