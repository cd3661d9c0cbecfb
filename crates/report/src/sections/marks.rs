//! Marks each figure and table that rests on synthetic or partial data, since it may travel alone.

use itertools::Itertools;

use super::block::PageBlock;
use crate::study::{StudiedProblem, Study};

pub(super) fn mark(study: &Study, blocks: &mut [PageBlock]) {
    for block in blocks {
        match block {
            PageBlock::Table(table) => {
                if let Some(note) = note(study, None) {
                    table.caption += &format!(" {note}.");
                }
            }
            PageBlock::Figures(figures) => {
                for figure in figures {
                    if let Some(note) = note(study, figure.problem) {
                        figure.add_note(&note);
                    }
                }
            }
            PageBlock::Folded(_, inner) => mark(study, inner),
            PageBlock::Verdict(_) | PageBlock::Text(_) | PageBlock::Caveats(_) => {}
        }
    }
}

/// What to say about the problem at a place in the study, or about all problems.
fn note(study: &Study, place: Option<usize>) -> Option<String> {
    let problems = match place {
        Some(place) => &study.problems[place..=place],
        None => &study.problems[..],
    };
    let kinds = |problem: &StudiedProblem| {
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
    if found.is_empty() {
        return None;
    }
    let verb = if problems.iter().map(kinds).all_equal() {
        "From"
    } else {
        "Includes"
    };
    Some(format!("{verb} {found} data"))
}
