//! The runs on one problem, reduced to what is compared.

use itertools::Itertools;
use tunelab_records::journal::{ProblemResults, Results, Run, Step};
use tunelab_records::median;

use super::trace::paid_steps;
use super::{Axis, Baseline, Scale, Trace};
use crate::statistics::{MannWhitney, Mean, holm};

/// One strategy's runs on one problem.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry<'a> {
    pub(crate) runs: Vec<&'a Run>,
    pub(crate) traces: Vec<Trace>,
    /// The AUC of each run.
    pub(crate) areas: Vec<f64>,
    /// How many planned runs have not begun.
    pub(crate) missing: usize,
}

impl Entry<'_> {
    pub(crate) fn area(&self) -> Option<Mean> {
        (!self.runs.is_empty()).then(|| Mean::of(self.areas.iter().copied()))
    }

    /// The mean over runs of something read off their traces.
    pub(crate) fn mean(&self, read: impl Fn(&Trace) -> f64) -> Option<Mean> {
        (!self.runs.is_empty())
            .then(|| Mean::of(self.traces.iter().map(read).collect_vec().into_iter()))
    }
}

/// The test of two strategies on one problem.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Duel {
    pub(crate) first: usize,
    pub(crate) second: usize,
    pub(crate) test: MannWhitney,
    /// The p-value after Holm's correction for all of the problem's pairs.
    pub(crate) adjusted: f64,
}

/// One problem of a study.
#[derive(Debug)]
pub(crate) struct Problem<'a> {
    pub(crate) results: &'a ProblemResults,
    pub(crate) scale: Option<Scale>,
    /// What the AUC is taken over.
    pub(crate) axis: Axis,
    ends: [f64; 2],
    /// How far the median run came on the other axis.
    typical_reach: f64,
    pub(crate) baseline: Option<Baseline>,
    /// In the order of the study's strategies.
    pub(crate) entries: Vec<Entry<'a>>,
}

fn reach(steps: &[Step], axis: Axis) -> f64 {
    match axis {
        Axis::Evaluations => steps.len() as f64,
        Axis::Seconds => steps.last().map_or(0.0, |step| step.elapsed_s()),
    }
}

impl<'a> Problem<'a> {
    /// Scale and axes come from all runs, so that a score does not depend on which strategies are shown.
    pub(super) fn new(all: &'a Results, results: &'a ProblemResults) -> Self {
        let budget = results.plan.budget;
        let runs = || all.runs(results).map(|(_, _, run)| run);
        let ran_out_of_time = |run: &Run| {
            let elapsed = run.steps.last().map(|step| step.elapsed_s());
            budget
                .seconds
                .zip(elapsed)
                .is_some_and(|(limit, elapsed)| elapsed >= limit)
        };
        let is_timed = budget.seconds.is_some()
            && (budget.evaluations.is_none() || runs().any(ran_out_of_time));
        let paid = || runs().map(|run| paid_steps(results, run));
        let size = results
            .plan
            .count
            .as_ref()
            .and_then(|count| count.parse().ok())
            .unwrap_or(usize::MAX);
        let evaluations = match budget.evaluations {
            Some(limit) if !is_timed => limit.min(size),
            _ => paid().map(<[_]>::len).max().unwrap_or(0),
        };
        let seconds = match budget.seconds {
            Some(limit) if is_timed => limit,
            _ => paid()
                .map(|steps| reach(steps, Axis::Seconds))
                .fold(0.0, f64::max),
        };
        let ends = [evaluations.max(1) as f64, seconds];
        let scale = Scale::of(results);
        let baseline = scale
            .filter(|_| results.plan.replayed)
            .map(|scale| Baseline::new(results, scale, ends));
        let axis = if is_timed && seconds > 0.0 {
            Axis::Seconds
        } else {
            Axis::Evaluations
        };
        let other = if axis == Axis::Seconds {
            Axis::Evaluations
        } else {
            Axis::Seconds
        };
        let typical_reach = median(paid().map(|steps| reach(steps, other))).unwrap_or(0.0);
        Self {
            results,
            scale,
            axis,
            ends,
            typical_reach,
            baseline,
            entries: Vec::new(),
        }
    }

    /// Adds a strategy whose `planned` repeats are expected to have run.
    pub(super) fn enter(&mut self, label: &str, repeats: usize, planned: &[usize]) {
        let runs = (0..repeats)
            .filter_map(|repeat| self.results.run(label, repeat))
            .collect_vec();
        let trace = |run: &&Run| {
            self.scale
                .map(|scale| Trace::new(self.results, run, scale))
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
        self.entries.push(Entry {
            runs,
            traces,
            areas,
            missing,
        });
    }

    pub(crate) fn name(&self) -> &'a str {
        &self.results.plan.name
    }

    /// The budget on this axis; without one, how far the longest run came.
    pub(crate) fn end(&self, axis: Axis) -> f64 {
        self.ends[axis as usize]
    }

    /// Where curves end. Off the budget's axis, most runs would be over before the longest is.
    pub(crate) fn shown(&self, axis: Axis) -> f64 {
        match axis {
            _ if axis == self.axis => self.end(axis),
            Axis::Evaluations => self.typical_reach.floor(),
            Axis::Seconds => self.typical_reach,
        }
    }

    /// For how long a run is known not to have improved: on the budget's axis, one that stalls lasts to the end.
    pub(crate) fn observed(&self, run: &Run, axis: Axis) -> f64 {
        if axis == self.axis {
            self.end(axis)
        } else {
            reach(paid_steps(self.results, run), axis)
        }
    }

    pub(crate) fn baseline_area(&self) -> Option<f64> {
        self.baseline.as_ref()?.area(self.axis, self.end(self.axis))
    }

    /// What a quality is, in words that fit an axis.
    pub(crate) fn measure(&self) -> &'static str {
        let plan = &self.results.plan;
        match self.scale {
            Some(Scale::Range { .. }) => "fraction of the range",
            _ if plan.replayed && !plan.provenance.partial => "fraction of the optimum",
            _ => "fraction of the best known",
        }
    }

    /// Tests the AUC of each pair of strategies that have runs.
    pub(crate) fn duels(&self) -> Vec<Duel> {
        let pairs = self
            .entries
            .iter()
            .positions(|entry| !entry.runs.is_empty())
            .tuple_combinations();
        let test = |(first, second): (usize, usize)| {
            (
                first,
                second,
                MannWhitney::new(&self.entries[first].areas, &self.entries[second].areas),
            )
        };
        let tests = pairs.map(test).collect_vec();
        let adjusted = holm(&tests.iter().map(|(_, _, test)| test.p_value).collect_vec());
        let duel = |((first, second, test), adjusted)| Duel {
            first,
            second,
            test,
            adjusted,
        };
        tests.into_iter().zip(adjusted).map(duel).collect()
    }
}
