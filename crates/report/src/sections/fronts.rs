//! Problems with several objectives: a tuning's front, and what strategies attain of the true one.

use itertools::Itertools;
use tunelab_records::journal::{ProblemResults, Run};

use tunelab_records::{Objective, pareto};
use tunelab_space::describe;

use super::block::PageBlock;
use super::caveats::caveats;
use super::objective::{objective_axis, quantity};
use crate::figure::{Chart, Figure, Series, Style};
use crate::study::{StudiedProblem, Study};
use crate::table::{Cell, ReportTable};
use crate::words::counted;

/// The losses of two goals.
type Point = [f64; 2];

/// The two goals that a figure shows.
struct Plane<'a> {
    objective: &'a Objective,
    goals: [usize; 2],
}

impl<'a> Plane<'a> {
    /// The primary goal against each other one.
    fn all(objective: &'a Objective) -> impl Iterator<Item = Self> {
        (1..objective.goals().len()).map(move |other| Self {
            objective,
            goals: [0, other],
        })
    }

    fn project(&self, losses: &[f64]) -> Point {
        self.goals.map(|goal| losses[goal])
    }

    fn shown(&self, points: impl IntoIterator<Item = Point>) -> Vec<(f64, f64)> {
        let [x, y] = self.goals.map(|goal| &self.objective.goals()[goal]);
        let value = |point: Point| (x.orient(point[0]), y.orient(point[1]));
        points.into_iter().map(value).collect()
    }

    /// A figure whose frame covers the points in `framed`.
    fn figure(
        &self,
        study: &Study,
        stem: &str,
        caption: String,
        framed: Vec<Point>,
        series: Vec<Series>,
    ) -> Figure {
        let (xs, ys): (Vec<_>, Vec<_>) = self.shown(framed).into_iter().unzip();
        let [x, y] = self.goals.map(|goal| &self.objective.goals()[goal]);
        let chart = Chart::new(objective_axis(x, &xs), objective_axis(y, &ys), series);
        let name = match self.goals[1] {
            1 => stem.to_owned(),
            other => format!("{stem}-{}", other + 1),
        };
        Figure::new(name, caption, chart.draw(study.size()))
    }
}

/// What takes the winner's place in a tuning.
pub(super) fn of_tuning(study: &Study, problem: &StudiedProblem) -> Vec<PageBlock> {
    let results = problem.results;
    let objective = &results.plan.objective;
    let front = study.results.front(results);
    let evaluated = study.results.evaluated(results).collect_vec();
    let verdict = format!(
        "Of {}, {} on the front. The objective is to {objective}.",
        counted(evaluated.len(), "evaluation"),
        if front.len() == 1 {
            "1 is".to_owned()
        } else {
            format!("{} are", front.len())
        }
    );
    let all = evaluated
        .iter()
        .filter_map(|row| objective.losses(&row.measurement))
        .collect_vec();
    let members = front
        .iter()
        .map(|member| member.losses(objective))
        .collect_vec();
    let figure = |plane: Plane| {
        let members = members
            .iter()
            .map(|losses| plane.project(losses))
            .collect_vec();
        let all = all.iter().map(|losses| plane.project(losses)).collect_vec();
        let series = vec![
            Series::exact("front", Style::numbered(0), plane.shown(members.clone())).marked(),
            Series::exact("one evaluation", Style::DOTS, plane.shown(all.clone())).marked(),
        ];
        let caption =
            "The front among the evaluations. The worst of those can lie outside the frame.";
        let framed = members.into_iter().chain(middle_of(&all)).collect();
        plane.figure(study, "front", caption.to_owned(), framed, series)
    };
    let mut blocks = vec![PageBlock::Verdict(verdict)];
    if !front.is_empty() {
        blocks.push(PageBlock::Figures(
            Plane::all(objective).map(figure).collect(),
        ));
        blocks.push(PageBlock::folded_if_long(
            "The front",
            table(study, results),
        ));
    }
    blocks.push(PageBlock::Caveats(caveats(study)));
    blocks
}

/// The point of each goal's median.
fn middle_of(points: &[Point]) -> Option<Point> {
    let median = |goal: usize| tunelab_records::median(points.iter().map(|point| point[goal]));
    Some([median(0)?, median(1)?])
}

fn table(study: &Study, results: &ProblemResults) -> ReportTable {
    let mut headings = Vec::new();
    for name in results.plan.objective.goals().iter().map(quantity) {
        headings.extend([
            name.to_owned(),
            format!("{name} low"),
            format!("{name} high"),
        ]);
    }
    headings.push("Configuration".to_owned());
    let mut rows = Vec::new();
    for member in study.results.front(results) {
        let mut row: Vec<Cell> = Vec::new();
        for estimate in &member.goals {
            let (low, high) = estimate.interval.unzip();
            row.extend([estimate.mean.into(), low.into(), high.into()]);
        }
        row.push(describe(&results.assignment(member.values)).into());
        rows.push(row);
    }
    let caption = "The front. Results that were measured afresh have 95% intervals.";
    ReportTable::new("front", caption, headings, rows)
}

/// For each problem of a comparison, the true front and each strategy's median attainment surface.
pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let mut figures = Vec::new();
    for (place, problem) in study.problems.iter().enumerate() {
        for plane in Plane::all(&problem.results.plan.objective) {
            if let Some(figure) = attainment_figure(study, problem, &plane) {
                figures.push(figure.of_problem(problem.name(), place));
            }
        }
    }
    if figures.is_empty() {
        return Vec::new();
    }
    vec![PageBlock::Figures(figures)]
}

fn attainment_figure(study: &Study, problem: &StudiedProblem, plane: &Plane) -> Option<Figure> {
    let truth = problem.gauge.as_ref()?.front.as_ref()?;
    let best = truth
        .points
        .iter()
        .map(|losses| plane.project(losses))
        .collect_vec();
    let corner = plane.project(&truth.reference());
    let mut series = Vec::new();
    for strategy in study.drawn() {
        let runs = problem.entries[strategy].runs.iter();
        let found = runs
            .map(|run| found_by(problem.results, run, plane))
            .collect_vec();
        let line = plane.shown(stairs(&median_attainment(&found), corner));
        series.push(Series::exact(
            study.short(strategy),
            study.style(strategy),
            line,
        ));
    }
    let plan = &problem.results.plan;
    let is_true = plan.replayed && !plan.provenance.partial;
    let label = if is_true {
        "true front"
    } else {
        "best known front"
    };
    series.push(Series::exact(label, Style::DOTS, plane.shown(best.clone())).marked());
    let caption = format!(
        "{}: what at least half of each strategy's runs attain, up to the reference point.{}",
        problem.name(),
        study.undrawn()
    );
    let framed = best.into_iter().chain([corner]).collect();
    Some(plane.figure(study, "attainment", caption, framed, series))
}

/// A run's front in a plane, ascending.
fn found_by(results: &ProblemResults, run: &Run, plane: &Plane) -> Vec<Point> {
    let rows = results
        .paid_trials(run)
        .into_iter()
        .filter_map(|trial| Some(&results.rows[trial.row?]));
    let losses = rows.filter_map(|row| plane.objective.losses(&row.measurement));
    let points = losses.map(|losses| plane.project(&losses)).collect_vec();
    pareto::front(&points)
        .into_iter()
        .map(|number| points[number])
        .collect()
}

/// The corners of the region that at least half of the fronts dominate (Fonseca and Fleming, 1996).
fn median_attainment(fronts: &[Vec<Point>]) -> Vec<Point> {
    let mut corners: Vec<Point> = Vec::new();
    let lefts = fronts.iter().flatten().map(|point| point[0]);
    for x in lefts.sorted_by(f64::total_cmp).dedup() {
        let height = |front: &Vec<Point>| {
            let reached = &front[..front.partition_point(|point| point[0] <= x)];
            reached.last().map_or(f64::INFINITY, |point| point[1])
        };
        let mut heights = fronts.iter().map(height).collect_vec();
        let (_, &mut y, _) = heights.select_nth_unstable_by((fronts.len() - 1) / 2, f64::total_cmp);
        if y < corners.last().map_or(f64::INFINITY, |corner| corner[1]) {
            corners.push([x, y]);
        }
    }
    corners
}

/// The outline of what some corners dominate, as far as `limit`.
fn stairs(corners: &[Point], limit: Point) -> Vec<Point> {
    let mut line = Vec::new();
    let mut height = limit[1];
    for &[x, y] in corners
        .iter()
        .filter(|[x, y]| *x < limit[0] && *y < limit[1])
    {
        line.extend([[x, height], [x, y]]);
        height = y;
    }
    line.push([limit[0], height]);
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_surface_is_what_two_of_three_attain() {
        let fronts = [
            vec![[1.0, 5.0], [4.0, 1.0]],
            vec![[2.0, 4.0], [3.0, 3.0]],
            vec![[5.0, 2.0]],
        ];
        let corners = [[2.0, 5.0], [4.0, 3.0], [5.0, 2.0]];
        assert_eq!(median_attainment(&fronts), corners);
    }
}
