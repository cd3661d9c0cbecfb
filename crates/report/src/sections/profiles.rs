//! Data profiles (Moré and Wild, 2009) and performance profiles (Dolan and Moré, 2002) of the cost of reaching a target.
//!
//! Each family of problems weighs the same. A run that never reaches the target counts as unsolved at any cost.

use itertools::{Itertools, iproduct};

use super::block::PageBlock;
use super::targets::{PERCENTS, waits};
use crate::figure::{Chart, ChartAxis, Figure, Series};
use crate::study::{ProgressAxis, Study};
use crate::table::{ReportTable, row};

const AXES: [ProgressAxis; 2] = [ProgressAxis::Evaluations, ProgressAxis::Seconds];
const DRAWN_PERCENT: u8 = 95;

#[derive(Clone, Copy)]
enum Kind {
    /// Over each run's own cost.
    Data,
    /// Over the ratio of a strategy's median cost to the least on the problem.
    Performance,
}

/// For each started strategy, each cost or ratio at which its share rises, with the share from there on.
fn steps(study: &Study, kind: Kind, axis: ProgressAxis, percent: u8) -> Vec<Vec<(f64, f64)>> {
    let families = study.families();
    let mut rises = vec![Vec::new(); study.started];
    for (problem, kin) in families
        .iter()
        .flat_map(|family| family.iter().map(|problem| (problem, family.len())))
    {
        let weight = 1.0 / (families.len() * kin) as f64;
        let sorted = |entry| {
            waits(entry, axis, percent)
                .map(|wait| wait.unwrap_or(f64::INFINITY))
                .sorted_by(f64::total_cmp)
                .collect_vec()
        };
        let costs = problem.entries[..study.started]
            .iter()
            .map(sorted)
            .collect_vec();
        let median = |own: &Vec<f64>| own[(own.len() - 1) / 2];
        let least = costs.iter().map(median).fold(f64::INFINITY, f64::min);
        for (rises, own) in rises.iter_mut().zip(&costs) {
            match kind {
                Kind::Data => {
                    rises.extend(own.iter().map(|&cost| (cost, weight / own.len() as f64)))
                }
                Kind::Performance => rises.push((median(own) / least, weight)),
            }
        }
    }
    rises.into_iter().map(summed).collect()
}

fn summed(mut rises: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    rises.retain(|(at, _)| at.is_finite() && *at > 0.0);
    rises.sort_by(|one, other| one.0.total_cmp(&other.0));
    let mut share = 0.0;
    let step = |equal: &[(f64, f64)]| {
        share += equal.iter().map(|(_, weight)| weight).sum::<f64>();
        (equal[0].0, f64::min(share, 1.0))
    };
    rises
        .chunk_by(|one, next| one.0 == next.0)
        .map(step)
        .collect()
}

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let figures = iproduct!([Kind::Data, Kind::Performance], AXES)
        .filter_map(|(kind, axis)| figure(study, kind, axis));
    let figures = figures.collect_vec();
    Vec::from_iter((!figures.is_empty()).then_some(PageBlock::Figures(figures)))
}

fn figure(study: &Study, kind: Kind, axis: ProgressAxis) -> Option<Figure> {
    if matches!(kind, Kind::Performance) && (study.started < 2 || study.families().len() < 2) {
        return None;
    }
    let steps = steps(study, kind, axis, DRAWN_PERCENT);
    let (low, high) = steps
        .iter()
        .flatten()
        .map(|(at, _)| *at)
        .minmax()
        .into_option()?;
    let end = (1.05 * high).max(2.0 * low);
    let series = |strategy: usize| {
        let mut corners = vec![(low, 0.0)];
        for &(at, share) in &steps[strategy] {
            corners.extend([(at, corners[corners.len() - 1].1), (at, share)]);
        }
        corners.push((end, corners[corners.len() - 1].1));
        Series::exact(study.short(strategy), study.style(strategy), corners)
    };
    let (unit, target) = (axis.name(), format!("{DRAWN_PERCENT}% of the best"));
    let (name, x, y, caption) = match kind {
        Kind::Data => (
            "data",
            unit.to_owned(),
            "share of runs",
            format!("Data profile: the share of runs that reach {target} within so many {unit}."),
        ),
        Kind::Performance => (
            "performance",
            format!("{unit} / fewest {unit}"),
            "share of problems",
            format!(
                "Performance profile: the share of problems on which a strategy's median run reaches {target} within a factor of the fewest {unit}."
            ),
        ),
    };
    let x = ChartAxis::new(&x, low, end).logarithmic(low);
    let chart = Chart::new(
        x,
        ChartAxis::new(y, -0.02, 1.0),
        study.drawn().into_iter().map(series).collect(),
    );
    Some(Figure::new(
        format!("{name}-profile-{unit}"),
        caption + &study.undrawn(),
        chart.draw(study.size()),
    ))
}

/// Every step of every profile.
pub(crate) fn profile_tables(study: &Study) -> Vec<ReportTable> {
    let table = |(kind, name, heading)| {
        let mut rows = Vec::new();
        for (axis, percent) in iproduct!(AXES, PERCENTS) {
            for (strategy, own) in steps(study, kind, axis, percent).into_iter().enumerate() {
                rows.extend(own.into_iter().map(|(at, share)| {
                    row![
                        axis.name(),
                        usize::from(percent),
                        study.name(strategy),
                        at,
                        share
                    ]
                }));
            }
        }
        ReportTable::new(
            name,
            "Each point at which a profile rises.",
            ["over", "target", "strategy", heading, "share"],
            rows,
        )
    };
    let kinds = [
        (Kind::Data, "data-profiles", "cost"),
        (Kind::Performance, "performance-profiles", "ratio"),
    ];
    kinds
        .into_iter()
        .filter(|_| !study.results.plan().is_tuning)
        .map(table)
        .collect()
}
