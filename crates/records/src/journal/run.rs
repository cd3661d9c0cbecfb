//! What a journal holds of one run.

use std::collections::HashSet;

use tunelab_space::Value;

use super::record::{Ending, Reply, Row, Step};
use crate::demand::Demand;

/// One strategy's search on one problem.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// The configurations that have a result at the problem's own size, in the order of their first ones.
    ///
    /// [`ProblemResults::trials`](super::ProblemResults::trials) gives every request.
    pub steps: Vec<Step>,
    /// How many of the first trials the current strategy was told unasked, when a live run was resumed.
    pub retold: usize,
    /// How it ended, unless it is unfinished.
    pub ending: Option<Ending>,
    /// The requests of a replayed run, unless its steps tell all.
    pub(super) replies: Vec<Reply>,
    /// Those of a live run.
    pub(super) answers: Vec<Answer>,
}

/// One live request.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Answer {
    /// The row that pools this run's results for the configuration, if this is one of them.
    pub(super) row: Option<usize>,
    /// What was measured, unless that is all that the row holds.
    pub(super) own: Option<Box<Row>>,
    pub(super) demand: Demand,
    pub(super) elapsed_s: f64,
    pub(super) recommended: Option<Vec<Value>>,
}

impl Run {
    pub(super) fn replayed(steps: Vec<Step>, replies: Vec<Reply>, ending: Ending) -> Self {
        Self {
            steps,
            replies,
            ending: Some(ending),
            ..Self::default()
        }
    }

    pub(super) fn simulated(replies: Vec<Reply>, ending: Ending) -> Self {
        let mut measured = HashSet::new();
        let firsts = replies
            .iter()
            .filter(|reply| reply.demand.is_scored() && measured.insert(reply.row));
        let steps = firsts.map(|reply| Step::new(reply.row, reply.elapsed_s, reply.observed));
        Self::replayed(steps.collect(), replies, ending)
    }

    /// Whether each of its trials asked for one result of a new configuration.
    pub fn is_plain(&self) -> bool {
        let replies = self.replies.iter().map(|reply| reply.demand);
        replies
            .chain(self.answers.iter().map(|answer| answer.demand))
            .all(Demand::is_plain)
    }

    /// Whether its strategy has ever said what it recommends.
    pub fn recommends(&self) -> bool {
        self.replies.iter().any(|reply| reply.recommended.is_some())
            || self
                .answers
                .iter()
                .any(|answer| answer.recommended.is_some())
    }

    /// Keeps the first `trials`, in which so many configurations have got a result.
    pub(super) fn truncate(&mut self, trials: usize, results: usize) {
        self.replies.truncate(trials);
        self.answers.truncate(trials);
        self.steps.truncate(results);
    }
}
