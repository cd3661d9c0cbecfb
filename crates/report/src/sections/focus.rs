//! The strategy under study against each other one.

use itertools::Itertools;

use super::against::{Against, HEADINGS, METHOD, Uncorrected, against_each, drawing};
use super::block::PageBlock;
use super::caveats::caveats;
use crate::figure::Figure;
use crate::study::{Difference, Study};
use crate::table::{ReportTable, row};
use crate::words::{counted, file_stem, listed, printable};

/// The focus with its pooled comparisons, if there are any.
fn comparisons(study: &Study) -> Option<(usize, Vec<Against>)> {
    let focus = study.focus()?;
    let lines = against_each(study, focus, &study.others_than(focus));
    (!lines.is_empty()).then_some((focus, lines))
}

pub(super) fn leads(study: &Study) -> bool {
    comparisons(study).is_some()
}

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let Some((focus, pooled)) = comparisons(study) else {
        return Vec::new();
    };
    let by_problem = by_problem(study, focus);
    let drawn = study.drawn().into_iter().filter(|&other| other != focus);
    let figures = drawn.map(|other| problems_figure(study, focus, other, &by_problem));
    vec![
        PageBlock::Verdict(verdict(study, focus, &pooled)),
        PageBlock::Table(pooled_table(study, focus, &pooled)),
        PageBlock::Caveats(caveats(study)),
        PageBlock::Figures(vec![pooled_figure(study, focus, &pooled)]),
        PageBlock::Folded(
            "Each problem".to_owned(),
            vec![
                PageBlock::Figures(figures.collect()),
                PageBlock::Table(problems_table(study, focus, &by_problem)),
            ],
        ),
    ]
}

/// The lines that a printed ranking begins with.
pub(crate) fn focus_text(study: &Study) -> Vec<String> {
    let Some((focus, pooled)) = comparisons(study) else {
        return Vec::new();
    };
    vec![
        printable(&verdict(study, focus, &pooled)),
        String::new(),
        pooled_table(study, focus, &pooled).to_plain(),
        String::new(),
    ]
}

fn verdict(study: &Study, focus: usize, lines: &[Against]) -> String {
    let name = study.name(focus);
    if lines.iter().any(|line| line.adjusted.is_none()) {
        return format!("There are too few repeats to tell {name} from any other strategy.");
    }
    let mut findings = Vec::new();
    for (side, words) in [
        (Some(true), "is ahead of"),
        (Some(false), "is behind"),
        (None, "cannot be told from"),
    ] {
        let others = lines.iter().filter(|line| line.is_above() == side);
        let names = listed(others.map(|line| study.name(line.other)));
        if !names.is_empty() {
            findings.push(format!("{words} {names}"));
        }
    }
    let problems = counted(study.common().count(), "problem");
    format!("By AUC on {problems}, {name} {}.", findings.join("; it "))
}

fn pooled_table(study: &Study, focus: usize, lines: &[Against]) -> ReportTable {
    let rows = lines.iter().map(|line| {
        [
            row![study.name(line.other)],
            line.cells(),
            row![line.difference.magnitude()],
        ]
        .concat()
    });
    let caption = format!(
        "The AUC of {} less that of each other strategy. {METHOD}",
        study.name(focus)
    );
    let headings = [&["Against"][..], &HEADINGS, &["Effect"]].concat();
    let mut table = ReportTable::new("focus", caption, headings, rows);
    table.unprinted = 1;
    table
}

fn pooled_figure(study: &Study, focus: usize, lines: &[Against]) -> Figure {
    let rows = lines.iter().map(|line| (study.short(line.other), line));
    let caption = format!(
        "The AUC of {} less that of each other strategy on {}, with 95% intervals across runs.",
        study.name(focus),
        counted(study.common().count(), "problem")
    );
    Figure::new(
        "focus",
        caption,
        drawing(study, &lead_of(study, focus), rows),
    )
}

fn lead_of(study: &Study, focus: usize) -> String {
    format!("Lead of {} in AUC", study.short(focus))
}

/// Each comparison on each problem, with the problem's name.
fn by_problem<'a>(study: &Study<'a>, focus: usize) -> Vec<(&'a str, Against)> {
    let mut names = Vec::new();
    let mut comparisons = Vec::new();
    for (problem, other) in study
        .problems
        .iter()
        .cartesian_product(study.others_than(focus))
    {
        if let Some(difference) = Difference::on(problem, focus, other) {
            let runs = |strategy: usize| problem.entries[strategy].runs.len();
            names.push(problem.name());
            comparisons.push(Uncorrected {
                other,
                difference,
                runs: runs(focus).min(runs(other)),
            });
        }
    }
    names
        .into_iter()
        .zip(Against::family(&comparisons))
        .collect()
}

fn problems_table(study: &Study, focus: usize, lines: &[(&str, Against)]) -> ReportTable {
    let rows = lines.iter().map(|(problem, line)| {
        let about = row![*problem, study.name(line.other)];
        [about, line.cells(), row![line.difference.magnitude()]].concat()
    });
    let caption = format!(
        "The AUC of {} less that of each other strategy, on each problem. {METHOD}",
        study.name(focus)
    );
    let headings = [&["Problem", "Against"][..], &HEADINGS, &["Effect"]].concat();
    let mut table = ReportTable::new("focus-problems", caption, headings, rows);
    table.unprinted = 1;
    table
}

fn problems_figure(study: &Study, focus: usize, other: usize, lines: &[(&str, Against)]) -> Figure {
    let own = lines.iter().filter(|(_, line)| line.other == other);
    let rows = own.map(|(problem, line)| (*problem, line));
    let entrant = &study.strategies[other];
    let name = format!(
        "focus-against-{}",
        file_stem(&entrant.plan.label, entrant.number)
    );
    let caption = format!(
        "The AUC of {} less that of {} on each problem, with 95% intervals across runs.",
        study.name(focus),
        study.name(other)
    );
    Figure::new(name, caption, drawing(study, &lead_of(study, focus), rows))
}
