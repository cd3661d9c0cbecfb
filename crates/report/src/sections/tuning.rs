//! The result of tuning one problem.

use std::collections::BTreeMap;

use itertools::Itertools;
use tunelab_records::journal::{ProblemResults, Row};
use tunelab_records::{Objective, median};
use tunelab_space::Value;

use super::{Block, caveats};
use crate::figure::{Chart, Figure, Series, Style};
use crate::statistics::Ranks;
use crate::study::{Axis, Problem, Study};
use crate::table::{Cell, Table, row};
use crate::words::{counted, file_stem, number};

/// The share of the results that a chart of all evaluations has room for; the worst lie outside.
const SHOWN: f64 = 0.9;

/// The objective with its unit, where that is known.
fn quantity(objective: &Objective) -> &str {
    if objective.name() == "time" {
        "time (ms)"
    } else {
        objective.name()
    }
}

fn shown(value: &Value) -> String {
    if value.as_str() == Some("") {
        "\"\"".to_owned()
    } else {
        value.to_string()
    }
}

pub(super) fn winner(study: &Study) -> Vec<Block> {
    let found = study
        .problems
        .first()
        .and_then(|problem| Some((problem, study.results.winner(problem.results)?)));
    let Some((problem, (values, objective))) = found else {
        return vec![
            Block::Verdict("No working configuration has been found.".to_owned()),
            Block::Caveats(caveats(study)),
        ];
    };
    let (results, plan) = (problem.results, &problem.results.plan);
    let mut verdict = format!(
        "The best of {} gives {} {}",
        counted(
            problem
                .entries
                .iter()
                .flat_map(|entry| &entry.runs)
                .map(|run| run.steps.len())
                .sum(),
            "evaluation"
        ),
        number(objective),
        if plan.objective.name() == "time" {
            "ms"
        } else {
            plan.objective.name()
        },
    );
    if !plan.provenance.device.name.is_empty() {
        verdict += &format!(" on {}", plan.provenance.device);
    }
    match results
        .finalists
        .iter()
        .find(|finalist| finalist.is_default)
    {
        Some(default) if default.tied => verdict += ", and cannot be told from the default",
        Some(default) if default.mean > 0.0 && objective > 0.0 => {
            verdict += &format!(
                ", {:.2} times as good as the default",
                (default.mean / objective).max(objective / default.mean)
            );
        }
        _ => {}
    }
    let rows = results.assignment(values).into_iter().map(|(name, value)| {
        let default = plan
            .default
            .as_ref()
            .and_then(|default| default.get(&name))
            .map(shown);
        row![name, shown(&value), default]
    });
    let table = Table::new(
        "winner",
        "The best configuration.",
        ["Parameter", "Best", "Default"],
        rows,
    );
    verdict += &format!(". The objective is to {}.", plan.objective);
    let mut blocks = vec![Block::Verdict(verdict), Block::Table(table)];
    blocks.extend((!results.finalists.is_empty()).then(|| Block::Table(finalists(results))));
    blocks.push(Block::Caveats(caveats(study)));
    blocks
}

fn finalists(results: &ProblemResults) -> Table {
    let rows = results
        .finalists
        .iter()
        .enumerate()
        .map(|(place, finalist)| {
            let values = results
                .assignment(&finalist.values)
                .iter()
                .map(|(name, value)| format!("{name}={value}"))
                .join(" ");
            let notes = [
                (place == 0, "winner"),
                (place > 0 && finalist.tied, "tied"),
                (finalist.is_default, "default"),
            ];
            let notes = notes
                .iter()
                .filter(|(applies, _)| *applies)
                .map(|(_, note)| note)
                .join(", ");
            row![
                finalist.mean,
                finalist.interval.0,
                finalist.interval.1,
                finalist.rounds.len(),
                notes,
                values
            ]
        });
    let caption = format!(
        "The best configurations, measured afresh in turn: {} with its 95% interval.",
        quantity(&results.plan.objective)
    );
    Table::new(
        "finalists",
        caption,
        ["Mean", "Low", "High", "Rounds", "Note", "Configuration"],
        rows,
    )
}

/// A chart whose vertical axis is the objective, and covers these values.
fn objective_chart(
    objective: &Objective,
    x: (&str, (f64, f64)),
    shown: impl Iterator<Item = f64>,
    series: Vec<Series>,
) -> Chart {
    let (low, high) = shown.minmax().into_option().unwrap_or_default();
    let margin = 0.04 * (high - low);
    let chart = Chart::new(x, ("", (low - margin, high + margin)), series);
    Chart {
        y_label: quantity(objective).to_owned(),
        ..chart
    }
}

pub(super) fn convergence(study: &Study) -> Vec<Block> {
    let Some((problem, run)) = study
        .entries()
        .next()
        .map(|(problem, _, entry)| (problem, entry.runs[0]))
    else {
        return Vec::new();
    };
    let (results, objective) = (problem.results, &problem.results.plan.objective);
    let values = run.steps.iter().filter_map(|&step| results.value(step));
    let best_first = values
        .sorted_by(|a, b| objective.orient(*a).total_cmp(&objective.orient(*b)))
        .collect_vec();
    let shown = &best_first[..(best_first.len() as f64 * SHOWN).ceil() as usize];
    let figure = |axis: Axis| {
        let positions = run
            .steps
            .iter()
            .zip(1_u32..)
            .map(|(step, count)| match axis {
                Axis::Evaluations => f64::from(count),
                Axis::Seconds => step.elapsed_s(),
            });
        let end = positions
            .clone()
            .last()
            .filter(|&end| end > 0.0 && !shown.is_empty())?;
        let each = positions
            .clone()
            .zip(&run.steps)
            .filter_map(|(x, &step)| Some((x, results.value(step)?)));
        let bests = positions
            .zip(results.incumbents(run))
            .filter_map(|(x, step)| Some((x, results.value(step?)?)));
        let corners = bests
            .dedup_by(|a, b| a.1 == b.1)
            .chain([(end, 0.0)])
            .tuple_windows();
        let stairs = corners.flat_map(|(from, to)| [from, (to.0, from.1)]);
        let series = vec![
            Series::exact("best so far", Style::numbered(0).without_marker(), stairs),
            Series::exact("one evaluation", Style::DOTS, each).marked(),
        ];
        let chart = objective_chart(
            objective,
            (axis.name(), (0.0, end)),
            shown.iter().copied(),
            series,
        );
        let caption = "The search. Failures are left out, and the worst tenth of the results lies outside the frame.";
        Some(Figure::new(
            format!("search-{}", axis.name()),
            caption,
            chart.draw(),
        ))
    };
    let figures = Axis::BOTH.into_iter().filter_map(figure).collect_vec();
    if figures.is_empty() {
        Vec::new()
    } else {
        vec![Block::Figures(figures)]
    }
}

/// The working configurations that have one value of a parameter.
#[derive(Default)]
struct Level {
    results: Vec<f64>,
    rank_sum: f64,
}

/// How the objective goes with one parameter.
struct Effect<'a> {
    place: usize,
    name: &'a str,
    levels: BTreeMap<&'a Value, Level>,
    /// The share of the variance of the ranks that the parameter explains, less what chance would.
    strength: f64,
}

fn measure_effects<'a>(problem: &Problem<'a>) -> Vec<Effect<'a>> {
    let results = problem.results;
    let steps = problem
        .entries
        .iter()
        .flat_map(|entry| &entry.runs)
        .flat_map(|run| &run.steps);
    let (rows, values): (Vec<&Row>, Vec<f64>) = steps
        .filter_map(|&step| Some((&results.rows[step.row()], results.value(step)?)))
        .unzip();
    let Ranks { ranks, .. } = Ranks::of(&values);
    let (count, middle) = (ranks.len() as f64, (ranks.len() as f64 + 1.0) / 2.0);
    let total: f64 = ranks.iter().map(|rank| (rank - middle).powi(2)).sum();
    let effects = results
        .plan
        .parameters
        .iter()
        .enumerate()
        .map(|(place, parameter)| {
            let mut levels = BTreeMap::<_, Level>::new();
            for ((row, value), rank) in rows.iter().zip(&values).zip(&ranks) {
                let level = levels.entry(&row.values[place]).or_default();
                level.results.push(*value);
                level.rank_sum += rank - middle;
            }
            let between: f64 = levels
                .values()
                .map(|level| level.rank_sum.powi(2) / level.results.len() as f64)
                .sum();
            let unexplained =
                (1.0 - between / total) * (count - 1.0) / (count - levels.len() as f64);
            let strength = if unexplained.is_finite() {
                (1.0 - unexplained).clamp(0.0, 1.0)
            } else {
                0.0
            };
            Effect {
                place,
                name: parameter.name(),
                levels,
                strength,
            }
        });
    effects
        .filter(|effect| effect.levels.len() > 1)
        .sorted_by(|a, b| b.strength.total_cmp(&a.strength))
        .collect()
}

pub(super) fn effects(study: &Study) -> Vec<Block> {
    let Some(problem) = study.problems.first() else {
        return Vec::new();
    };
    let (effects, objective) = (measure_effects(problem), &problem.results.plan.objective);
    if effects.is_empty() {
        return Vec::new();
    }
    let best = |level: &Level| {
        objective.orient(
            level
                .results
                .iter()
                .map(|&value| objective.orient(value))
                .fold(f64::MAX, f64::min),
        )
    };
    let typical = |level: &Level| median(level.results.iter().copied()).unwrap_or_default();
    // One scale for all parameters lets their effects be compared.
    let levels = effects.iter().flat_map(|effect| effect.levels.values());
    let range = levels
        .flat_map(|level| [best(level), typical(level)])
        .collect_vec();
    let figures = effects.iter().map(|effect| {
        let line = |read: &dyn Fn(&Level) -> f64| {
            (0..)
                .map(f64::from)
                .zip(effect.levels.values().map(read))
                .collect_vec()
        };
        let (bests, medians) = (line(&best), line(&typical));
        let series = vec![
            Series::exact("best", Style::numbered(0), bests).marked(),
            Series::exact("median", Style::numbered(1), medians).marked(),
        ];
        let chart = objective_chart(
            objective,
            ("", (-0.5, effect.levels.len() as f64 - 0.5)),
            range.iter().copied(),
            series,
        );
        let categories = effect.levels.keys().map(|value| shown(value)).collect();
        let chart = Chart {
            x_label: effect.name.to_owned(),
            categories,
            ..chart
        };
        let caption = format!("The results at each value of {}.", effect.name);
        Figure::new(
            format!("parameter-{}", file_stem(effect.name, effect.place)),
            caption,
            chart.draw(),
        )
    });
    let rows = effects.iter().map(|effect| {
        let bests = effect
            .levels
            .iter()
            .map(|(value, level)| (value, best(level)));
        let ends = bests
            .minmax_by_key(|(_, result)| objective.orient(*result))
            .into_option();
        let (good, poor) = ends.map(|(good, poor)| (shown(good.0), poor.1)).unzip();
        row![
            effect.name,
            Cell::score(effect.strength),
            effect.levels.len(),
            good,
            poor
        ]
    });
    let caption = "Strength is the share of the variance in the results' ranks that a parameter explains alone. \
                   The search chose the sample, so this describes the search and is no controlled experiment.";
    let headings = [
        "Parameter",
        "Strength",
        "Values tried",
        "Best value",
        "Best result at its worst value",
    ];
    vec![
        Block::Table(Table::new("parameters", caption, headings, rows)),
        Block::Figures(figures.collect()),
    ]
}
