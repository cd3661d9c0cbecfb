//! What the two ways of ordering variants have in common.

use tunelab_search::{Context, Observation, Proposal};

use super::groups::Groups;

/// How the groups' results order the variants.
pub(super) trait Rule {
    fn record(&mut self, observation: &Observation);

    fn choose(&mut self, groups: &mut Groups, context: &mut Context) -> Proposal;
}

/// The answer when no variant is worth trying: a pending result could still change that.
pub(super) fn done_unless_pending(context: &Context) -> Proposal {
    if context.pending().is_empty() {
        Proposal::Done
    } else {
        Proposal::Wait
    }
}
