//! The score that the autotuning community's papers report.

use itertools::Itertools;
use rayon::prelude::*;
use statrs::statistics::Statistics;

use super::Block;
use crate::community::{Score, Scorer};
use crate::figure::{Chart, Figure, Series, Style, intervals};
use crate::statistics::Mean;
use crate::study::{Problem, Study};
use crate::table::{Cell, Table, row};
use crate::words::{counted, listed};

/// One in this many points of a curve is drawn.
const STRIDE: usize = 9;

const BASELINE: &str = "the method's baseline";

const NEEDS: &str = "The score needs one evaluation in flight, and a recording with costs on which its random \
                     baseline does not reach the optimum.";

pub(super) fn blocks(study: &Study) -> Vec<Block> {
    let replayed = study
        .common()
        .filter(|problem| problem.results.plan.replayed);
    let scorers = replayed
        .map(|problem| (problem, Scorer::new(problem, study.results.plan().seed)))
        .collect_vec();
    // A score on the problems that a budget happens to cover would be a score on the easy ones.
    let short = scorers
        .iter()
        .filter(|(_, scorer)| scorer.as_ref().is_some_and(|scorer| !scorer.is_covered()));
    let short = listed(short.map(|(problem, _)| problem.name()));
    if !short.is_empty() {
        return vec![Block::Text(format!(
            "There is no score, because the budget ends before the scored range does on {short}. \
             The budget {{ community = \"seconds\" }} covers it."
        ))];
    }
    let score = |problem: &Problem, scorer: Option<Scorer>| {
        let scorer = scorer?;
        problem.entries[..study.started]
            .par_iter()
            .map(|entry| scorer.score(&entry.runs))
            .collect::<Option<Vec<_>>>()
    };
    let (scored, left_out): (Vec<_>, Vec<_>) = scorers
        .into_iter()
        .map(|(problem, scorer)| {
            score(problem, scorer)
                .map(|scores| (problem.name(), scores))
                .ok_or(problem.name())
        })
        .partition_result();
    let mut blocks = Vec::new();
    if !left_out.is_empty() {
        blocks.push(Block::Text(format!(
            "Not scored: {}. {NEEDS}",
            listed(left_out)
        )));
    }
    if scored.is_empty() {
        return blocks;
    }
    let totals = (0..study.started)
        .filter_map(|strategy| total(scored.iter().map(|(_, scores)| &scores[strategy])));
    let totals = totals
        .enumerate()
        .sorted_by(|a, b| b.1.mean.value.total_cmp(&a.1.mean.value))
        .collect_vec();
    let rows = totals.iter().map(|(strategy, total)| {
        row![
            study.label(*strategy),
            total.mean.unbounded_estimate(),
            Cell::score(total.curve.iter().population_std_dev())
        ]
    });
    let caption = format!(
        "The score of autotuning_methodology 1.1.0 on {}: 0 is its random baseline and 1 the optimum. The 95% interval \
         is across runs. The package's \"error\" is the curve's variation over time, not an uncertainty.",
        counted(scored.len(), "problem")
    );
    blocks.push(Block::Table(Table::new(
        "community",
        caption,
        ["Strategy", "Score", "Variation"],
        rows,
    )));
    blocks.push(Block::Figures(vec![
        scores_figure(study, &totals),
        curves_figure(study, &totals),
    ]));
    let rows = scored.iter().flat_map(|(name, scores)| {
        scores.iter().enumerate().map(|(strategy, score)| {
            row![
                *name,
                study.label(strategy),
                score.mean.unbounded_estimate()
            ]
        })
    });
    let caption = "The score of autotuning_methodology 1.1.0 on each problem, with its 95% interval across runs.";
    let each = Table::new(
        "community-problems",
        caption,
        ["Problem", "Strategy", "Score"],
        rows,
    );
    blocks.push(Block::Folded(
        "Each problem".to_owned(),
        vec![Block::Table(each)],
    ));
    blocks
}

/// The unweighted mean over problems.
fn total<'a>(scores: impl Iterator<Item = &'a Score> + Clone) -> Option<Score> {
    let points = 0..scores.clone().next()?.curve.len();
    let curve = points
        .map(|point| scores.clone().map(|score| score.curve[point]).mean())
        .collect();
    Some(Score {
        mean: Mean::pooled(scores.map(|score| score.mean))?,
        curve,
    })
}

fn scores_figure(study: &Study, totals: &[(usize, Score)]) -> Figure {
    let row = |(strategy, total): &(usize, Score)| {
        (study.label(*strategy), total.mean.unbounded_estimate())
    };
    let drawing = intervals(
        "Score",
        &totals.iter().map(row).collect_vec(),
        Some((BASELINE, 0.0)),
    );
    Figure::new(
        "community-scores",
        "The community's scores, with 95% intervals across runs.",
        drawing,
    )
}

fn curves_figure(study: &Study, totals: &[(usize, Score)]) -> Figure {
    let series = totals.iter().take(study.drawn()).map(|(strategy, total)| {
        let percent = |index: usize| 100.0 * index as f64 / (total.curve.len() - 1) as f64;
        let points = total
            .curve
            .iter()
            .enumerate()
            .step_by(STRIDE)
            .map(|(index, &value)| (percent(index), value));
        Series::exact(study.label(*strategy), study.style(*strategy), points)
    });
    let baseline = Series::exact(BASELINE, Style::REFERENCE, [(0.0, 0.0), (100.0, 0.0)]);
    let lowest = totals
        .iter()
        .map(|(_, total)| total.mean.value)
        .fold(0.0, f64::min);
    let y = (
        "performance against the baseline",
        ((1.5 * lowest - 0.25).max(-2.0), 1.0),
    );
    let chart = Chart::new(
        ("percent of each problem's scored time", (0.0, 100.0)),
        y,
        series.chain([baseline]).collect(),
    );
    Figure::new(
        "community-curves",
        format!(
            "The curves whose means are the community's scores.{}",
            study.undrawn()
        ),
        chart.draw(),
    )
}
