//! The score that the autotuning community's papers report.

use itertools::Itertools;
use rayon::prelude::*;
use statrs::statistics::Statistics;

use super::block::PageBlock;
use crate::community::{Score, Scorer};
use crate::figure::{Chart, ChartAxis, Figure, Series, Style, intervals};
use crate::statistics::Mean;
use crate::study::{StudiedProblem, Study};
use crate::table::{Cell, ReportTable, row};
use crate::words::{counted, listed};

/// One in this many points of a curve is drawn.
const STRIDE: usize = 9;

const BASELINE: &str = "the method's baseline";

const NEEDS: &str = "The score needs one evaluation in flight, and a recording with costs on which its random \
                     baseline does not reach the optimum.";

/// Each started strategy's score on one problem.
struct ScoredProblem<'a> {
    name: &'a str,
    scores: Vec<Score>,
}

/// One strategy's score on all scored problems.
struct StrategyTotal {
    strategy: usize,
    score: Score,
}

/// Each strategy's score, the best first, where the budget is in seconds and there is one.
pub(crate) fn community_scores(study: &Study) -> Vec<(usize, Mean)> {
    let is_timed = study
        .common()
        .all(|problem| problem.results.plan.budget.seconds.is_some());
    match is_timed.then(|| score_problems(study)) {
        Some(Ok((scored, _))) if !scored.is_empty() => totals(study, &scored)
            .iter()
            .map(|total| (total.strategy, total.score.mean))
            .collect(),
        _ => Vec::new(),
    }
}

/// The problems that are scored and the names of the others, or else those whose budget is too short.
fn score_problems<'a>(study: &Study<'a>) -> Result<(Vec<ScoredProblem<'a>>, Vec<&'a str>), String> {
    let scorers = study
        .common()
        .filter(|problem| {
            problem.results.plan.replayed
                && !problem.results.plan.objective.has_front()
                && !problem.results.plan.has_many_sizes()
        })
        .map(|problem| (problem, Scorer::new(problem, study.results.plan().seed)))
        .collect_vec();
    // A score on the problems that a budget happens to cover would be a score on the easy ones.
    let short = scorers
        .iter()
        .filter(|(_, scorer)| scorer.as_ref().is_some_and(|scorer| !scorer.is_covered()));
    let short = listed(short.map(|(problem, _)| problem.name()));
    if !short.is_empty() {
        return Err(short);
    }

    let mut scored = Vec::new();
    let mut left_out = Vec::new();
    for (problem, scorer) in scorers {
        let name = problem.name();
        match scorer.and_then(|scorer| score_all(study, problem, &scorer)) {
            Some(scores) => scored.push(ScoredProblem { name, scores }),
            None => left_out.push(name),
        }
    }
    Ok((scored, left_out))
}

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let (scored, left_out) = match score_problems(study) {
        Ok(outcome) => outcome,
        Err(short) => {
            return vec![PageBlock::Text(format!(
                "There is no score, because the budget ends before the scored range does on {short}. \
             The budget {{ community = \"seconds\" }} covers it."
            ))];
        }
    };
    let mut blocks = Vec::new();
    if !left_out.is_empty() {
        let names = listed(left_out);
        blocks.push(PageBlock::Text(format!("Not scored: {names}. {NEEDS}")));
    }
    if scored.is_empty() {
        return blocks;
    }
    let totals = totals(study, &scored);
    blocks.push(PageBlock::Table(totals_table(study, &totals, scored.len())));
    blocks.push(PageBlock::Figures(vec![
        scores_figure(study, &totals),
        curves_figure(study, &totals),
    ]));
    blocks.push(PageBlock::Folded(
        "Each problem".to_owned(),
        vec![PageBlock::Table(problems_table(study, &scored))],
    ));
    blocks
}

fn score_all(study: &Study, problem: &StudiedProblem, scorer: &Scorer) -> Option<Vec<Score>> {
    problem.entries[..study.started]
        .par_iter()
        .map(|entry| scorer.score(&entry.runs))
        .collect()
}

/// Best first.
fn totals(study: &Study, scored: &[ScoredProblem]) -> Vec<StrategyTotal> {
    let mut totals = Vec::new();
    for strategy in 0..study.started {
        if let Some(score) = total(scored.iter().map(|problem| &problem.scores[strategy])) {
            totals.push(StrategyTotal { strategy, score });
        }
    }
    totals.sort_by(|a, b| b.score.mean.value.total_cmp(&a.score.mean.value));
    totals
}

fn totals_table(study: &Study, totals: &[StrategyTotal], problems: usize) -> ReportTable {
    let rows = totals.iter().map(|total| {
        row![
            study.name(total.strategy),
            total.score.mean.unbounded_estimate(),
            Cell::score(total.score.curve.iter().population_std_dev())
        ]
    });
    let caption = format!(
        "The score of autotuning_methodology 1.1.0 on {}: 0 is its random baseline and 1 the optimum. The 95% interval \
         is across runs. The package's \"error\" is the curve's variation over time, not an uncertainty.",
        counted(problems, "problem")
    );
    let headings = ["Strategy", "Score", "Variation"];
    ReportTable::new("community", caption, headings, rows)
}

fn problems_table(study: &Study, scored: &[ScoredProblem]) -> ReportTable {
    let mut rows = Vec::new();
    for problem in scored {
        for (strategy, score) in problem.scores.iter().enumerate() {
            let estimate = score.mean.unbounded_estimate();
            rows.push(row![problem.name, study.name(strategy), estimate]);
        }
    }
    let caption = "The score of autotuning_methodology 1.1.0 on each problem, with its 95% interval across runs.";
    let headings = ["Problem", "Strategy", "Score"];
    ReportTable::new("community-problems", caption, headings, rows)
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

/// The totals of these strategies, so that all figures list them alike.
fn in_order<'a>(totals: &'a [StrategyTotal], strategies: &[usize]) -> Vec<&'a StrategyTotal> {
    let total = |&strategy: &usize| totals.iter().find(|total| total.strategy == strategy);
    strategies.iter().filter_map(total).collect()
}

fn scores_figure(study: &Study, totals: &[StrategyTotal]) -> Figure {
    let mut rows = Vec::new();
    let order = study.in_order();
    for StrategyTotal { strategy, score } in in_order(totals, &order) {
        rows.push((study.short(*strategy), score.mean.unbounded_estimate()));
    }
    let drawing = intervals(study.size(), "Score", &rows, Some((BASELINE, 0.0)));
    Figure::new(
        "community-scores",
        "The score of autotuning_methodology 1.1.0, where 1 is the optimum, with 95% intervals across runs.",
        drawing,
    )
}

fn curves_figure(study: &Study, totals: &[StrategyTotal]) -> Figure {
    let mut series = Vec::new();
    for StrategyTotal { strategy, score } in in_order(totals, &study.drawn()) {
        let percent = |index: usize| 100.0 * index as f64 / (score.curve.len() - 1) as f64;
        let points = score
            .curve
            .iter()
            .enumerate()
            .step_by(STRIDE)
            .map(|(index, &value)| (percent(index), value));
        series.push(Series::exact(
            study.short(*strategy),
            study.style(*strategy),
            points,
        ));
    }
    series.push(Series::exact(
        BASELINE,
        Style::REFERENCE,
        [(0.0, 0.0), (100.0, 0.0)],
    ));
    let lowest = totals
        .iter()
        .map(|total| total.score.mean.value)
        .fold(0.0, f64::min);
    let bottom = (1.5 * lowest - 0.25).max(-2.0);
    let x = ChartAxis::new("percent of each problem's scored time", 0.0, 100.0);
    let y = ChartAxis::new("performance against the baseline", bottom, 1.0);
    let caption = format!(
        "The curves whose means are the scores of autotuning_methodology 1.1.0. 1 is the optimum.{}",
        study.undrawn()
    );
    Figure::new(
        "community-curves",
        caption,
        Chart::new(x, y, series).draw(study.size()),
    )
}
