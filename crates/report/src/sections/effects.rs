//! How the results of a tuning go with each parameter.

use std::collections::BTreeMap;

use itertools::Itertools;
use tunelab_records::{Objective, median};
use tunelab_space::Value;

use super::block::PageBlock;
use super::objective::{objective_axis, shown};
use crate::figure::{Chart, ChartAxis, Figure, Series, Style};
use crate::statistics::Ranks;
use crate::study::{StudiedProblem, Study};
use crate::table::{Cell, ReportTable, row};
use crate::words::file_stem;

/// The working configurations that have one value of a parameter.
#[derive(Default)]
struct Level {
    results: Vec<f64>,
    /// The sum of how far their ranks lie above the middle one.
    rank_sum: f64,
}

impl Level {
    fn best(&self, objective: &Objective) -> f64 {
        let losses = self.results.iter().map(|&value| objective.orient(value));
        objective.orient(losses.fold(f64::MAX, f64::min))
    }

    fn median(&self) -> f64 {
        median(self.results.iter().copied()).unwrap_or_default()
    }
}

/// How the objective goes with one parameter.
struct Effect<'a> {
    place: usize,
    name: &'a str,
    /// Whether each level is a stretch of a range, and goes by its first value.
    has_stretches: bool,
    levels: BTreeMap<&'a Value, Level>,
    /// The share of the variance of the ranks that the parameter explains, less what chance would.
    strength: f64,
}

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let Some(problem) = study.problems.first() else {
        return Vec::new();
    };
    let effects = measure_effects(problem);
    if effects.is_empty() {
        return Vec::new();
    }
    let objective = &problem.results.plan.objective;
    // One scale for all parameters lets their effects be compared.
    let drawn_results = effects
        .iter()
        .flat_map(|effect| effect.levels.values())
        .flat_map(|level| [level.best(objective), level.median()])
        .collect_vec();
    let y = objective_axis(objective, &drawn_results);
    let figures = effects
        .iter()
        .map(|effect| figure(study, effect, objective, y.clone()));
    vec![
        PageBlock::Table(table(&effects, objective)),
        PageBlock::Figures(figures.collect()),
    ]
}

/// Of the parameters that took several values, strongest first.
fn measure_effects<'a>(problem: &StudiedProblem<'a>) -> Vec<Effect<'a>> {
    let results = problem.results;
    let mut rows = Vec::new();
    let mut values = Vec::new();
    for run in problem.entries.iter().flat_map(|entry| &entry.runs) {
        for &step in &run.steps {
            if let Some(value) = results.value(step) {
                rows.push(&results.rows[step.row()]);
                values.push(value);
            }
        }
    }
    let ranks = Ranks::of(&values).ranks;
    let count = ranks.len() as f64;
    let middle = (count + 1.0) / 2.0;
    let total: f64 = ranks.iter().map(|rank| (rank - middle).powi(2)).sum();

    let mut effects = Vec::new();
    for (place, parameter) in results.plan.parameters.iter().enumerate() {
        let tried = rows.iter().map(|row| &row.values[place]);
        let starts = parameter.range().and_then(|_| stretch_starts(tried));
        let mut levels = BTreeMap::<_, Level>::new();
        for ((row, value), rank) in rows.iter().zip(&values).zip(&ranks) {
            let own = &row.values[place];
            let start = starts.iter().flatten().rfind(|start| **start <= own);
            let level = levels.entry(start.copied().unwrap_or(own)).or_default();
            level.results.push(*value);
            level.rank_sum += rank - middle;
        }
        if levels.len() > 1 {
            effects.push(Effect {
                place,
                name: parameter.name(),
                has_stretches: starts.is_some(),
                strength: strength(&levels, count, total),
                levels,
            });
        }
    }
    effects.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    effects
}

/// The first values of stretches with equally many results, if there are too many values to show each.
fn stretch_starts<'a>(tried: impl Iterator<Item = &'a Value>) -> Option<Vec<&'a Value>> {
    const STRETCHES: usize = 8;
    let (inactive, numbers): (Vec<_>, Vec<_>) = tried.sorted().partition(|value| value.is_none());
    if numbers.iter().dedup().count() <= 2 * STRETCHES {
        return None;
    }
    let starts = numbers.iter().step_by(numbers.len().div_ceil(STRETCHES));
    Some(starts.chain(inactive.first()).copied().collect())
}

impl Effect<'_> {
    fn label(&self, level: &Value) -> String {
        if self.has_stretches && !level.is_none() {
            format!("≥ {}", shown(level))
        } else {
            shown(level)
        }
    }
}

/// `total` is the sum of squares of all `count` ranks around their middle.
fn strength(levels: &BTreeMap<&Value, Level>, count: f64, total: f64) -> f64 {
    let between: f64 = levels
        .values()
        .map(|level| level.rank_sum.powi(2) / level.results.len() as f64)
        .sum();
    let unexplained = (1.0 - between / total) * (count - 1.0) / (count - levels.len() as f64);
    if unexplained.is_finite() {
        (1.0 - unexplained).clamp(0.0, 1.0)
    } else {
        0.0
    }
}

fn figure(study: &Study, effect: &Effect, objective: &Objective, y: ChartAxis) -> Figure {
    let mut bests = Vec::new();
    let mut medians = Vec::new();
    for (position, level) in effect.levels.values().enumerate() {
        bests.push((position as f64, level.best(objective)));
        medians.push((position as f64, level.median()));
    }
    let series = vec![
        Series::exact("best", Style::numbered(0), bests).marked(),
        Series::exact("median", Style::numbered(1), medians).marked(),
    ];
    let x = ChartAxis::verbatim(effect.name, -0.5, effect.levels.len() as f64 - 0.5);
    let mut chart = Chart::new(x, y, series);
    chart.categories = effect
        .levels
        .keys()
        .map(|value| effect.label(value))
        .collect();
    let name = format!("parameter-{}", file_stem(effect.name, effect.place));
    let caption = format!("The results at each value of {}.", effect.name);
    Figure::new(name, caption, chart.draw(study.size()))
}

fn table(effects: &[Effect], objective: &Objective) -> ReportTable {
    let rows = effects.iter().map(|effect| {
        let ends = effect
            .levels
            .iter()
            .map(|(value, level)| (value, level.best(objective)))
            .minmax_by_key(|(_, result)| objective.orient(*result))
            .into_option();
        let best_value = ends.map(|((value, _), _)| effect.label(value));
        let result_at_worst = ends.map(|(_, (_, result))| result);
        row![
            effect.name,
            Cell::score(effect.strength),
            effect.levels.len(),
            best_value,
            result_at_worst
        ]
    });
    let caption = "Strength is the share of the variance in the results' ranks that a parameter explains alone. \
                   The search chose the sample, so this describes the search and is no controlled experiment. \
                   A range's values count in stretches.";
    let headings = [
        "Parameter",
        "Strength",
        "Values tried",
        "Best value",
        "Best result at its worst value",
    ];
    ReportTable::new("parameters", caption, headings, rows)
}
