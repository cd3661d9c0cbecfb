//! Writes on each figure and table what it cannot be read without, since it may travel alone.

use itertools::Itertools;
use tunelab_records::Provenance;

use super::block::PageBlock;
use crate::study::Study;

/// Marks what rests on synthetic or partial data or on shortened runs, and explains short names.
pub(super) fn mark(study: &Study, blocks: &mut [PageBlock]) {
    let plans = study.problems.iter().map(|problem| &problem.results.plan);
    let names = (0..study.started).map(|strategy| study.name(strategy));
    let mut notes = names
        .filter_map(|name| name.key.clone())
        .unique()
        .collect_vec();
    let mut shortened = plans.clone().filter(|plan| plan.shortened_from.is_some());
    let cut = shortened.find_map(|plan| plan.budget.evaluations);
    let cut = cut.map(|count| format!("From the first {count} evaluations of longer runs."));
    notes.extend(cut.clone());
    visit(blocks, &mut |block| match block {
        PageBlock::Table(table) if !table.name.starts_with("space") => {
            table.notes.extend(cut.clone())
        }
        PageBlock::Figures(figures) if !notes.is_empty() => {
            for figure in figures.iter_mut().filter(|figure| figure.names_strategies) {
                figure.add_note(&notes.join(" "));
            }
        }
        _ => {}
    });
    mark_origins(&plans.map(|plan| &plan.provenance).collect_vec(), blocks);
}

/// `origins` has those of all problems, by their places.
pub(crate) fn mark_origins(origins: &[&Provenance], blocks: &mut [PageBlock]) {
    let of_all = note(origins);
    visit(blocks, &mut |block| match block {
        PageBlock::Table(table) => table.notes.extend(of_all.clone()),
        PageBlock::Figures(figures) => {
            for figure in figures {
                let own = figure.problem.map(|place| note(&origins[place..=place]));
                if let Some(note) = own.as_ref().unwrap_or(&of_all) {
                    figure.add_note(note);
                }
            }
        }
        _ => {}
    });
}

fn visit(blocks: &mut [PageBlock], change: &mut impl FnMut(&mut PageBlock)) {
    for block in blocks {
        match block {
            PageBlock::Folded(_, inner) => visit(inner, change),
            _ => change(block),
        }
    }
}

fn note(origins: &[&Provenance]) -> Option<String> {
    let kinds = |origin: &&Provenance| {
        [
            origin.synthetic.then_some("synthetic"),
            origin.partial.then_some("partial"),
        ]
    };
    let found = origins
        .iter()
        .flat_map(kinds)
        .flatten()
        .unique()
        .join(" and ");
    if found.is_empty() {
        return None;
    }
    let verb = if origins.iter().map(kinds).all_equal() {
        "From"
    } else {
        "Includes"
    };
    Some(format!("{verb} {found} data."))
}
