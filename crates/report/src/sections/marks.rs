//! Writes on each figure and table what it cannot be read without, since it may travel alone.

use itertools::Itertools;
use tunelab_records::Provenance;

use super::block::PageBlock;
use crate::figure::Figure;
use crate::study::Study;

/// Marks what rests on synthetic or partial data or on shortened runs, and explains short names.
pub(super) fn mark(study: &Study, blocks: &mut [PageBlock]) {
    let plans = study.problems.iter().map(|problem| &problem.results.plan);
    let mut shortened = plans.clone().filter(|plan| plan.shortened_from.is_some());
    let cut = shortened.find_map(|plan| plan.budget.evaluations);
    let cut = cut.map(|count| format!("From the first {count} evaluations of longer runs."));
    visit(blocks, &mut |block| match block {
        PageBlock::Table(table) if !table.name.starts_with("space") => {
            table.notes.extend(cut.clone())
        }
        PageBlock::Figures(figures) => {
            for figure in figures.iter_mut().filter(|figure| figure.rests_on_runs) {
                let mut notes = name_keys(study, figure);
                notes.extend(cut.as_deref());
                if !notes.is_empty() {
                    figure.add_note(&notes.join(" "));
                }
            }
        }
        _ => {}
    });
    mark_origins(&plans.map(|plan| &plan.provenance).collect_vec(), blocks);
}

/// How to read the short names that a figure has.
fn name_keys<'a>(study: &'a Study, figure: &Figure) -> Vec<&'a str> {
    let mut keys = Vec::new();
    for name in (0..study.started).map(|strategy| study.name(strategy)) {
        if let Some(key) = name.key.as_deref()
            && !keys.contains(&key)
            && figure.may_show(&name.short)
        {
            keys.push(key);
        }
    }
    keys
}

/// `origins` has those of all problems, by their places.
pub(crate) fn mark_origins(origins: &[&Provenance], blocks: &mut [PageBlock]) {
    let of_all = origin_note(origins);
    visit(blocks, &mut |block| match block {
        PageBlock::Table(table) => table.notes.extend(of_all.clone()),
        PageBlock::Figures(figures) => {
            for figure in figures {
                let own = figure
                    .problem
                    .map(|place| origin_note(&origins[place..=place]));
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

/// A sentence on synthetic or partial data, if there is any.
pub(crate) fn origin_note(origins: &[&Provenance]) -> Option<String> {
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
