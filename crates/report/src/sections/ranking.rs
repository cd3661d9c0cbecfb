//! Who won, and how surely.

use itertools::Itertools;

use super::block::PageBlock;
use super::caveats::{TOO_FEW_RUNS, caveats};
use super::focus;
use crate::figure::{Figure, intervals};
use crate::name::Name;
use crate::statistics::{IntervalEstimate, LEVEL, Mean};
use crate::study::{ProgressAxis, Study, Trace};
use crate::table::{Cell, ReportTable, row};
use crate::words::{counted, listed, p_value};

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let mut blocks = vec![
        PageBlock::Verdict(verdict(study)),
        PageBlock::Table(ranking_table(study)),
    ];
    if !focus::leads(study) {
        blocks.push(PageBlock::Caveats(caveats(study)));
    }
    blocks.push(PageBlock::Figures(figure(study).into_iter().collect()));
    if let Some(fronts) = &study.fronts_apart {
        let mut table = ranking_table(fronts);
        table.name = "ranking-fronts".to_owned();
        blocks.extend([
            PageBlock::Verdict(fronts_verdict(fronts)),
            PageBlock::Table(table),
        ]);
    }
    blocks
}

pub(crate) fn fronts_verdict(fronts: &Study) -> String {
    format!("With several objectives, {}", verdict(fronts))
}

fn figure(study: &Study) -> Option<Figure> {
    if study.started == 0 {
        return None;
    }
    let mut rows = Vec::new();
    for strategy in study.in_order() {
        rows.push((study.short(strategy), study.area(strategy)?.estimate()));
    }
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
        intervals(study.size(), "AUC", &rows, baseline),
    ))
}

/// The strategy that is significantly ahead of every other one, if there is one.
pub(crate) fn winner<'a>(study: &'a Study) -> Option<&'a Name> {
    let lead = study.lead();
    let is_clear = !lead.is_empty() && lead.iter().all(|&p| p < LEVEL);
    (is_clear && study.fewest_runs() >= TOO_FEW_RUNS).then(|| study.name(0))
}

pub(crate) fn verdict(study: &Study) -> String {
    if study.started == 0 {
        return "No run has begun, so there is no ranking yet.".to_owned();
    }
    let Some(area) = study.area(0) else {
        return "No problem has runs of every strategy, so there is no ranking yet.".to_owned();
    };
    if area.value == 0.0 {
        return "No run found a working configuration within its budget, so there is no winner."
            .to_owned();
    }
    let leader = study.name(0);
    let lead = study.lead();
    let score = format!(
        "{:.3} on {}",
        area.value,
        counted(study.common().count(), "problem")
    );
    let close = lead
        .iter()
        .positions(|&p| p >= LEVEL)
        .map(|index| study.name(index + 1))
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

/// One strategy's line of the ranking.
pub(crate) struct RankedStrategy {
    pub(crate) rank: Option<usize>,
    pub(crate) area: Option<IntervalEstimate>,
    pub(crate) last: Option<IntervalEstimate>,
    pub(crate) against_leader: Option<f64>,
}

/// In the order of the study's strategies.
pub(crate) fn ranked(study: &Study) -> Vec<RankedStrategy> {
    let lead = if study.fewest_runs() < TOO_FEW_RUNS {
        Vec::new()
    } else {
        study.lead()
    };
    let areas = (0..study.strategies.len()).map(|strategy| study.area(strategy));
    let areas = areas.collect_vec();
    let rank = |own: Mean| {
        let others = areas.iter().flatten();
        1 + others.filter(|other| other.value > own.value).count()
    };
    let mut lines = Vec::new();
    for (strategy, area) in areas.iter().enumerate() {
        let last = study.pooled(strategy, |_, entry| entry.mean(Trace::last));
        let against_leader = match strategy {
            0 => None,
            _ => lead.get(strategy - 1).copied(),
        };
        lines.push(RankedStrategy {
            rank: area.map(rank),
            area: area.map(Mean::estimate),
            last: last.map(Mean::estimate),
            against_leader,
        });
    }
    lines
}

pub(crate) fn ranking_table(study: &Study) -> ReportTable {
    let mut rows = Vec::new();
    for (strategy, line) in ranked(study).into_iter().enumerate() {
        rows.push(row![
            line.rank,
            study.name(strategy),
            line.area,
            line.last,
            line.against_leader.map(Cell::PValue),
            study.ranked_runs_of(strategy)
        ]);
    }
    if let Some(baseline) = baseline_row(study) {
        rows.push(baseline);
    }
    let test = if study.has_pairs() {
        "a t-test, paired where seeds are shared,"
    } else {
        "Welch's test"
    };
    let caption = format!(
        "AUC is the mean {} over each problem's budget, and Final its value at the end, with 95% intervals across \
         runs; p is from {test} against the first, with Holm's correction.",
        study.measure()
    );
    let headings = ["Rank", "Strategy", "AUC", "Final", "p", "Runs"];
    let mut table = ReportTable::new("ranking", caption, headings, rows);
    // Without its last column it fits a paper's in one piece.
    let mut runs = (0..study.strategies.len()).map(|strategy| study.ranked_runs_of(strategy));
    if let Ok(runs) = runs.all_equal_value() {
        table.unprinted = 1;
        table
            .notes
            .push(format!("Each strategy has {}.", counted(runs, "run")));
    }
    table
}

fn baseline_row(study: &Study) -> Option<Vec<Cell>> {
    let area = study.averaged(|problem| problem.baseline_area())?;
    let last = study.averaged(|problem| {
        let end = problem.end(problem.axis);
        problem.baseline.as_ref()?.at(problem.axis, end)
    });
    Some(row![
        Cell::Empty,
        baseline_label(study),
        Cell::score(area),
        last.map(Cell::score),
        Cell::Empty,
        Cell::Empty
    ])
}

/// The name of the calculated random search along an axis.
pub(super) fn baseline_name(axis: ProgressAxis) -> &'static str {
    match axis {
        ProgressAxis::Evaluations => "random (exact)",
        ProgressAxis::Launches | ProgressAxis::Seconds => "random (estimate)",
    }
}

/// The name of the calculated random search on all problems together.
pub(super) fn baseline_label(study: &Study) -> &'static str {
    let is_timed = study
        .problems
        .iter()
        .any(|problem| problem.axis == ProgressAxis::Seconds);
    baseline_name(if is_timed {
        ProgressAxis::Seconds
    } else {
        ProgressAxis::Evaluations
    })
}
