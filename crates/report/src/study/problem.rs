//! The runs on one problem, reduced to what is compared.

use std::sync::OnceLock;

use itertools::Itertools;
use tunelab_records::journal::{ProblemResults, Results, Run, StrategyPlan};
use tunelab_records::score::{Gauge, ProgressAxis, RunPosition, Scale, Trace};
use tunelab_records::{Budget, median};

use super::baseline::Baseline;
use crate::statistics::{LEVEL, Mean, RankTest, holm};

/// One strategy's runs on one problem.
#[derive(Clone, Debug, Default)]
pub(crate) struct StrategyRuns<'a> {
    pub(crate) runs: Vec<&'a Run>,
    /// The repeat that each run is.
    pub(crate) repeats: Vec<usize>,
    /// What the runs' seeds derive from.
    pub(crate) seed_key: &'a str,
    pub(crate) traces: Vec<Trace>,
    /// The AUC of each run.
    pub(crate) areas: Vec<f64>,
    /// How many planned runs have not begun.
    pub(crate) missing: usize,
}

impl StrategyRuns<'_> {
    pub(crate) fn area(&self) -> Option<Mean> {
        if self.runs.is_empty() {
            return None;
        }
        Some(Mean::of(self.areas.iter().copied()))
    }

    /// Whether each run has the seed of the other's run in the same place.
    pub(crate) fn is_paired_with(&self, other: &Self) -> bool {
        self.seed_key == other.seed_key && self.repeats == other.repeats
    }

    /// Tests the runs' AUCs. Both must have runs.
    pub(crate) fn test_against(&self, other: &Self) -> RankTest {
        if self.is_paired_with(other) {
            RankTest::wilcoxon(&self.areas, &other.areas)
        } else {
            RankTest::mann_whitney(&self.areas, &other.areas)
        }
    }

    /// The mean over runs of something read off their traces.
    pub(crate) fn mean(&self, read: impl Fn(&Trace) -> f64) -> Option<Mean> {
        if self.runs.is_empty() {
            return None;
        }
        let values = self.traces.iter().map(read).collect_vec();
        Some(Mean::of(values.iter().copied()))
    }
}

/// The test of two strategies on one problem.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Duel {
    pub(crate) first: usize,
    pub(crate) second: usize,
    pub(crate) test: RankTest,
    /// The p-value after Holm's correction for all of the problem's pairs.
    pub(crate) adjusted: f64,
}

impl Duel {
    pub(crate) fn is_decided(self) -> bool {
        self.adjusted < LEVEL
    }
}

/// One problem of a study.
#[derive(Debug)]
pub(crate) struct StudiedProblem<'a> {
    pub(crate) results: &'a ProblemResults,
    pub(crate) gauge: Option<Gauge>,
    /// What the AUC is taken over.
    pub(crate) axis: ProgressAxis,
    ends: RunPosition,
    /// How far the median run came.
    typical_reach: RunPosition,
    pub(crate) baseline: Option<Baseline>,
    /// In the order of the study's strategies.
    pub(crate) entries: Vec<StrategyRuns<'a>>,
    started: usize,
    duels: OnceLock<Vec<Duel>>,
}

/// What limits the runs: time if it ran out for any, or else launches likewise, or else evaluations.
fn limiting_axis(results: &ProblemResults, runs: &[&Run]) -> ProgressAxis {
    let Budget {
        evaluations,
        launches,
        seconds,
        ..
    } = results.plan.budget;
    let any_reaches = |axis, limit: f64| {
        let end_of = |run: &&Run| results.trials(run).last().map(RunPosition::after);
        runs.iter()
            .filter_map(end_of)
            .any(|end| end.on(axis) >= limit)
    };
    let is_alone = evaluations.is_none() && launches.is_none();
    if seconds.is_some_and(|limit| is_alone || any_reaches(ProgressAxis::Seconds, limit)) {
        ProgressAxis::Seconds
    } else if launches.is_some_and(|limit| {
        evaluations.is_none() || any_reaches(ProgressAxis::Launches, limit as f64)
    }) {
        ProgressAxis::Launches
    } else {
        ProgressAxis::Evaluations
    }
}

impl<'a> StudiedProblem<'a> {
    /// Scale and axes come from all runs, so that a score does not depend on which strategies are shown.
    pub(super) fn new(all: &'a Results, results: &'a ProblemResults) -> Self {
        let budget = results.plan.budget;
        let runs = all.runs(results).map(|(_, _, run)| run).collect_vec();
        let axis = limiting_axis(results, &runs);
        let reached = runs
            .iter()
            .map(|run| RunPosition::reached(results, run))
            .collect_vec();
        let size = results
            .plan
            .count
            .as_ref()
            .and_then(|count| count.parse().ok())
            .unwrap_or(usize::MAX);
        let limit = match axis {
            ProgressAxis::Evaluations => budget.evaluations.map(|limit| limit.min(size) as f64),
            ProgressAxis::Launches => budget.launches.map(|limit| limit as f64),
            ProgressAxis::Seconds => budget.seconds,
        };
        let ends = RunPosition::on_each(|each| {
            let furthest = reached
                .iter()
                .map(|end| end.on(each))
                .fold(each.is_count().into(), f64::max);
            limit.filter(|_| each == axis).unwrap_or(furthest)
        });
        let gauge = Gauge::of(results);
        let baseline = match gauge {
            Some(Gauge {
                scale, front: None, ..
            }) if results.plan.replayed && results.parts.is_empty() => {
                Some(Baseline::new(results, scale, ends))
            }
            _ => None,
        };
        let typical_reach = RunPosition::on_each(|each| {
            median(reached.iter().map(|end| end.on(each))).unwrap_or(0.0)
        });
        Self {
            results,
            gauge,
            axis,
            ends,
            typical_reach,
            baseline,
            entries: Vec::new(),
            started: 0,
            duels: OnceLock::new(),
        }
    }

    /// Adds a strategy whose `planned` repeats are expected to have run.
    pub(super) fn enter(&mut self, strategy: &'a StrategyPlan, repeats: usize, planned: &[usize]) {
        let label = &strategy.label;
        let (repeats, runs): (Vec<_>, Vec<_>) = (0..repeats)
            .filter_map(|repeat| Some((repeat, self.results.run(label, repeat)?)))
            .unzip();
        let trace = |run: &&Run| {
            self.gauge
                .as_ref()
                .map(|gauge| Trace::new(self.results, run, gauge))
                .unwrap_or_default()
        };
        let traces = runs.iter().map(trace).collect_vec();
        let areas = traces
            .iter()
            .map(|trace| trace.area(self.axis, self.end(self.axis)))
            .collect();
        let missing = planned
            .iter()
            .filter(|&&repeat| self.results.run(label, repeat).is_none())
            .count();
        self.started += usize::from(!runs.is_empty());
        self.entries.push(StrategyRuns {
            runs,
            repeats,
            seed_key: strategy.seed_key(),
            traces,
            areas,
            missing,
        });
    }

    pub(crate) fn name(&self) -> &'a str {
        &self.results.plan.name
    }

    /// How many strategies have runs on it.
    pub(crate) fn started(&self) -> usize {
        self.started
    }

    /// The best known value of the primary goal.
    pub(crate) fn optimum(&self) -> Option<f64> {
        self.gauge.as_ref()?.optimum()
    }

    pub(crate) fn has_front(&self) -> bool {
        self.results.plan.objective.has_front()
    }

    pub(crate) fn is_scaled_by_range(&self) -> bool {
        matches!(
            self.gauge,
            Some(Gauge {
                scale: Scale::Range { .. },
                front: None,
                ..
            })
        )
    }

    /// The budget on this axis; without one, how far the longest run came.
    pub(crate) fn end(&self, axis: ProgressAxis) -> f64 {
        self.ends.on(axis)
    }

    /// Where curves end. Off the budget's axis, most runs would be over before the longest is.
    pub(crate) fn shown(&self, axis: ProgressAxis) -> f64 {
        if axis == self.axis {
            return self.end(axis);
        }
        let reach = self.typical_reach.on(axis);
        if axis.is_count() {
            reach.floor()
        } else {
            reach
        }
    }

    /// For how long a run is known not to have improved: on the budget's axis, one that stalls lasts to the end.
    pub(crate) fn observed(&self, run: &Run, axis: ProgressAxis) -> f64 {
        if axis == self.axis {
            self.end(axis)
        } else {
            RunPosition::reached(self.results, run).on(axis)
        }
    }

    pub(crate) fn baseline_area(&self) -> Option<f64> {
        self.baseline.as_ref()?.area(self.axis, self.end(self.axis))
    }

    /// What a quality is, in words that fit an axis.
    pub(crate) fn measure(&self) -> &'static str {
        let plan = &self.results.plan;
        if self.has_front() {
            "fraction of the hypervolume"
        } else if self.is_scaled_by_range() {
            "fraction of the range"
        } else if plan.replayed && !plan.provenance.partial {
            "fraction of the optimum"
        } else {
            "fraction of the best known"
        }
    }

    /// The test of the AUC of each pair of strategies that have runs, in the order of their places.
    pub(crate) fn duels(&self) -> &[Duel] {
        self.duels.get_or_init(|| self.test_all_pairs())
    }

    /// The test of two strategies, as the first sees it.
    pub(crate) fn duel(&self, first: usize, second: usize) -> Option<Duel> {
        let duels = self.duels();
        let pair = (first.min(second), first.max(second));
        let place = duels.binary_search_by_key(&pair, |duel| (duel.first, duel.second));
        let duel = duels[place.ok()?];
        let test = if first < second {
            duel.test
        } else {
            duel.test.reversed()
        };
        Some(Duel {
            first,
            second,
            test,
            ..duel
        })
    }

    fn test_all_pairs(&self) -> Vec<Duel> {
        let started = self
            .entries
            .iter()
            .positions(|entry| !entry.runs.is_empty());
        let mut duels = Vec::new();
        for (first, second) in started.tuple_combinations() {
            let test = self.entries[first].test_against(&self.entries[second]);
            duels.push(Duel {
                first,
                second,
                test,
                adjusted: test.p_value,
            });
        }
        let p_values = duels.iter().map(|duel| duel.test.p_value).collect_vec();
        for (duel, adjusted) in duels.iter_mut().zip(holm(&p_values)) {
            duel.adjusted = adjusted;
        }
        duels
    }
}
