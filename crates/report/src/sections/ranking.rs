//! Who won, and how surely.

use itertools::Itertools;

use super::caveats::TOO_FEW_RUNS;
use super::{Block, caveats};
use crate::figure::{Figure, intervals};
use crate::statistics::{LEVEL, Mean};
use crate::study::{Axis, Study, Trace};
use crate::table::{Cell, Table, row};
use crate::words::{counted, listed, p_value};

pub(super) fn blocks(study: &Study) -> Vec<Block> {
    vec![
        Block::Verdict(verdict(study)),
        Block::Table(ranking_table(study)),
        Block::Caveats(caveats(study)),
        Block::Figures(figure(study).into_iter().collect()),
    ]
}

fn figure(study: &Study) -> Option<Figure> {
    let row = |strategy| {
        let area = study.pooled(strategy, |_, entry| entry.area())?;
        Some((study.label(strategy), area.estimate()))
    };
    let rows = (0..study.started)
        .map(row)
        .collect::<Option<Vec<_>>>()
        .filter(|rows| !rows.is_empty())?;
    let baseline = study
        .averaged(|problem| problem.baseline_area())
        .map(|area| (baseline_label(study), area));
    let caption = format!(
        "AUC, the mean {} over the budget, with 95% intervals across runs.",
        study.measure()
    );
    Some(Figure::new(
        "ranking",
        caption,
        intervals("AUC", &rows, baseline),
    ))
}

pub(crate) fn verdict(study: &Study) -> String {
    let Some(area) = (study.started > 0).then(|| study.pooled(0, |_, entry| entry.area())) else {
        return "No run has begun, so there is no ranking yet.".to_owned();
    };
    let Some(area) = area else {
        return "No problem has runs of every strategy, so there is no ranking yet.".to_owned();
    };
    if area.value == 0.0 {
        return "No run found a working configuration within its budget, so there is no winner."
            .to_owned();
    }
    let (leader, lead) = (study.label(0), study.lead());
    let score = format!(
        "{:.3} on {}",
        area.value,
        counted(study.common().count(), "problem")
    );
    let close = lead
        .iter()
        .positions(|&p| p >= LEVEL)
        .map(|index| study.label(index + 1))
        .collect_vec();
    let weakest = lead.iter().copied().fold(0.0, f64::max);
    if lead.is_empty() {
        format!("{leader} has an AUC of {score}; there is no other strategy to compare it with.")
    } else if study.fewest_runs() < TOO_FEW_RUNS {
        format!(
            "{leader} has the highest AUC, {score}, but there are too few repeats to name a winner."
        )
    } else if close.is_empty() {
        format!(
            "{leader} wins with an AUC of {score}, ahead of every other strategy ({}).",
            p_value(weakest)
        )
    } else {
        format!(
            "{leader} has the highest AUC, {score}, but these runs cannot tell it from {}.",
            listed(close)
        )
    }
}

pub(crate) fn ranking_table(study: &Study) -> Table {
    let lead = if study.fewest_runs() < TOO_FEW_RUNS {
        Vec::new()
    } else {
        study.lead()
    };
    let areas =
        (0..study.strategies.len()).map(|strategy| study.pooled(strategy, |_, entry| entry.area()));
    let areas = areas.collect_vec();
    let rows = areas.iter().enumerate().map(|(strategy, area)| {
        let ahead = |own: Mean| {
            areas
                .iter()
                .flatten()
                .filter(|other| other.value > own.value)
                .count()
        };
        row![
            area.map(|area| ahead(area) + 1),
            study.label(strategy),
            area.map(Mean::estimate),
            study
                .pooled(strategy, |_, entry| entry.mean(Trace::last))
                .map(Mean::estimate),
            strategy
                .checked_sub(1)
                .and_then(|index| lead.get(index))
                .map(|&p| Cell::PValue(p)),
            study.runs_of(strategy),
        ]
    });
    let baseline = study
        .averaged(|problem| problem.baseline_area())
        .map(|area| {
            let last = study.averaged(|problem| {
                problem
                    .baseline
                    .as_ref()?
                    .at(problem.axis, problem.end(problem.axis))
            });
            row![
                Cell::Empty,
                baseline_label(study),
                Cell::score(area),
                last.map(Cell::score),
                Cell::Empty,
                Cell::Empty
            ]
        });
    let caption = format!(
        "AUC is the mean {} over each problem's budget, and Final its value at the end. Brackets hold 95% \
         intervals across runs; p is from Welch's test against the first, with Holm's correction.",
        study.measure()
    );
    Table::new(
        "ranking",
        caption,
        ["Rank", "Strategy", "AUC", "Final", "p", "Runs"],
        rows.chain(baseline),
    )
}

/// The name of the calculated random search along an axis.
pub(super) fn baseline_name(axis: Axis) -> &'static str {
    match axis {
        Axis::Evaluations => "random (exact)",
        Axis::Seconds => "random (estimate)",
    }
}

/// The name of the calculated random search on all problems together.
pub(super) fn baseline_label(study: &Study) -> &'static str {
    let is_timed = study
        .problems
        .iter()
        .any(|problem| problem.axis == Axis::Seconds);
    baseline_name(if is_timed {
        Axis::Seconds
    } else {
        Axis::Evaluations
    })
}
