//! Marks each figure and table that rests on synthetic or partial data, since it may travel alone.

use itertools::Itertools;

use super::Block;
use crate::study::{Problem, Study};

pub(super) fn mark(study: &Study, blocks: &mut [Block]) {
    for block in blocks {
        match block {
            Block::Table(table) => table
                .caption
                .extend(note(study, None).map(|note| format!(" {note}."))),
            Block::Figures(figures) => {
                for figure in figures {
                    if let Some(note) = note(study, figure.problem) {
                        figure.add_note(&note);
                    }
                }
            }
            Block::Folded(_, inner) => mark(study, inner),
            Block::Verdict(_) | Block::Text(_) | Block::Caveats(_) => {}
        }
    }
}

/// What to say about the problem at a place in the study, or about all problems.
fn note(study: &Study, place: Option<usize>) -> Option<String> {
    let problems = place.map_or(&study.problems[..], |place| &study.problems[place..=place]);
    let kinds = |problem: &Problem| {
        let origin = &problem.results.plan.provenance;
        [
            origin.synthetic.then_some("synthetic"),
            origin.partial.then_some("partial"),
        ]
    };
    let found = problems
        .iter()
        .flat_map(kinds)
        .flatten()
        .unique()
        .join(" and ");
    let verb = if problems.iter().map(kinds).all_equal() {
        "From"
    } else {
        "Includes"
    };
    (!found.is_empty()).then(|| format!("{verb} {found} data"))
}
