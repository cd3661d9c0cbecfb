//! What a journal's records add up to for one problem.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use tunelab_space::{Assignment, Value};

use super::plan::ProblemPlan;
use super::record::{Baseline, Finalist, Record, Row, RunKey, Step};
use super::run::{Answer, Run};
use crate::demand::Demand;
use crate::measurement::{Measurement, Status};

/// Everything known about one problem.
#[derive(Clone, Debug, Default)]
pub struct ProblemResults {
    /// The problem as it was last planned.
    pub plan: ProblemPlan,
    /// For a replayed problem, its whole recording. For a live one, each run's pooled result for each configuration.
    pub rows: Vec<Row>,
    /// The best configurations as they were last measured afresh, best first.
    pub finalists: Vec<Finalist>,
    /// When that was, in milliseconds since 1970. It is 0 if the journal does not say.
    pub confirmed: Option<u64>,
    /// Whether results have been added or changed since.
    pub awaits_confirmation: bool,
    /// What its variants are compared with, if there is no reference.
    pub baseline: Option<Baseline>,
    /// The configurations that were set aside under another baseline, or under fewer exemptions.
    pub to_compare_again: IndexSet<Vec<Value>>,
    /// What measuring has shown to be weak about its check.
    pub doubts: Vec<String>,
    /// If it has many sizes, the results at each, which have their own winners.
    pub parts: Vec<ProblemResults>,
    pub(super) runs: IndexMap<String, IndexMap<usize, Run>>,
    /// For a live problem, where each configuration stands in `rows`.
    places: HashMap<Vec<Value>, Vec<usize>>,
    /// The log of each configuration that was ever incorrect.
    caught_wrong: HashMap<Vec<Value>, String>,
}

impl ProblemResults {
    /// All that casts doubt on its results.
    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.plan.warnings.iter().chain(&self.doubts)
    }

    /// A run that has begun.
    pub fn run(&self, label: &str, repeat: usize) -> Option<&Run> {
        self.runs.get(label)?.get(&repeat)
    }

    /// Each parameter's name with its value among `values`.
    pub fn assignment(&self, values: &[Value]) -> Assignment {
        self.plan
            .parameters
            .iter()
            .map(|parameter| parameter.name().to_owned())
            .zip(values.iter().cloned())
            .collect()
    }

    /// The objective's true value at a step, unless the evaluation failed.
    pub fn value(&self, step: Step) -> Option<f64> {
        self.value_at(step.row())
    }

    /// What was wrong with a live configuration, if it was ever `incorrect`. All its evaluations then are.
    pub fn caught_wrong(&self, values: &[Value]) -> Option<&str> {
        self.caught_wrong.get(values).map(String::as_str)
    }

    /// What a live run's strategy last recommended, if it has said.
    pub fn recommended_by<'a>(&self, run: &'a Run) -> Option<&'a [Value]> {
        run.answers.last()?.recommended.as_deref()
    }

    /// The records that make up one of its runs.
    pub(super) fn records_of(&self, key: RunKey) -> Vec<Record> {
        let Some(run) = self.run(&key.strategy, key.repeat) else {
            return Vec::new();
        };
        if self.plan.replayed {
            let ending = run.ending.clone().unwrap_or_default();
            return vec![match run.replies.is_empty() {
                true => Record::Replayed(key, run.steps.clone(), ending),
                false => Record::Simulated(key, run.replies.clone(), ending),
            }];
        }
        let mut records = Vec::new();
        let mut recommended = &None;
        for (answer, count) in run.answers.iter().zip(1..) {
            let mut row = self.measured_in(answer).clone();
            // A later verdict on the configuration stands for all its launches.
            if let Some(pooled) = answer
                .row
                .map(|place| &self.rows[place])
                .filter(|pooled| pooled.measurement.status != Status::Ok)
            {
                row.measurement = Measurement {
                    cost: row.measurement.cost,
                    ..pooled.measurement.clone()
                };
            }
            records.push(Record::of_result(
                key.clone(),
                row,
                answer.elapsed_s,
                answer.demand,
            ));
            if answer.recommended != *recommended {
                recommended = &answer.recommended;
                records.push(Record::Recommended(key.clone(), recommended.clone()));
            }
            if count == run.retold {
                records.push(Record::Retold(key.clone()));
            }
        }
        if let Some(ending) = &run.ending {
            records.push(Record::Ended(key, ending.clone()));
        }
        records
    }

    pub(super) fn measured_in<'a>(&'a self, answer: &'a Answer) -> &'a Row {
        answer
            .own
            .as_deref()
            .unwrap_or_else(|| &self.rows[answer.row.unwrap_or_default()])
    }

    /// What live runs have measured at other sizes, or only compiled.
    pub fn unscored(&self) -> impl Iterator<Item = &Row> {
        let answers = self
            .runs
            .values()
            .flat_map(IndexMap::values)
            .flat_map(|run| &run.answers);
        answers
            .filter(|answer| answer.row.is_none())
            .filter_map(|answer| answer.own.as_deref())
    }

    /// The row that knows a live configuration best, of all runs.
    pub(super) fn most_launched(&self, values: &[Value]) -> Option<usize> {
        let places = self.places.get(values)?.iter().copied();
        places.max_by_key(|&place| self.rows[place].measurement.launches())
    }

    pub(super) fn add_answer(&mut self, key: RunKey, row: Row, elapsed_s: f64, demand: Demand) {
        self.pass_on_answer(&key, &row, elapsed_s, demand);
        let mut run = std::mem::take(self.run_mut(key.clone()));
        let recommended = run.answers.last().and_then(|last| last.recommended.clone());
        let mut answer = Answer {
            row: None,
            own: None,
            demand,
            elapsed_s,
            recommended,
        };
        let places = self.places.get(&row.values).into_iter().flatten();
        let earlier = places.copied().find(|place| {
            run.steps
                .binary_search_by_key(place, |step| step.row())
                .is_ok()
        });
        match earlier {
            _ if !demand.is_scored() => answer.own = Some(row.into()),
            Some(place) if demand.launches.is_some() => {
                if let Some(first) = run
                    .answers
                    .iter_mut()
                    .rfind(|earlier| earlier.row == Some(place))
                {
                    first
                        .own
                        .get_or_insert_with(|| self.rows[place].clone().into());
                }
                self.pool(place, &row);
                (answer.row, answer.own) = (Some(place), Some(row.into()));
            }
            _ => {
                answer.row = Some(self.rows.len());
                run.steps.push(Step::new(self.rows.len(), elapsed_s, None));
                self.add_live_row(row);
            }
        }
        run.answers.push(answer);
        *self.run_mut(key) = run;
    }

    fn pool(&mut self, place: usize, more: &Row) {
        if more.measurement.status == Status::Incorrect {
            self.condemn(more);
        }
        self.rows[place].measurement.absorb(&more.measurement);
        self.awaits_confirmation = true;
    }

    fn add_live_row(&mut self, mut row: Row) {
        if row.measurement.status == Status::Incorrect {
            self.condemn(&row);
        } else if let Some(log) = self.caught_wrong(&row.values) {
            row.measurement.fail(Status::Incorrect, log);
        }
        self.places
            .entry(row.values.clone())
            .or_default()
            .push(self.rows.len());
        self.awaits_confirmation = true;
        self.rows.push(row);
    }

    /// A race shows only now and then, so no other result outweighs one that was wrong.
    fn condemn(&mut self, wrong: &Row) {
        if self.caught_wrong.contains_key(&wrong.values) {
            return;
        }
        self.caught_wrong
            .insert(wrong.values.clone(), wrong.measurement.log.clone());
        self.dismiss_finalist(&wrong.values);
        for &place in self.places.get(&wrong.values).into_iter().flatten() {
            self.rows[place]
                .measurement
                .fail(Status::Incorrect, &wrong.measurement.log);
        }
    }

    /// Those behind a winner were never held against the rest, so a winner's fall voids the whole confirmation.
    fn dismiss_finalist(&mut self, values: &[Value]) {
        match self
            .finalists
            .iter()
            .position(|finalist| finalist.values == values)
        {
            Some(0) => self.forget_confirmation(),
            Some(place) => drop(self.finalists.remove(place)),
            None => {}
        }
    }

    pub(super) fn forget_confirmation(&mut self) {
        self.finalists.clear();
        self.confirmed = None;
        self.awaits_confirmation = true;
    }

    fn doubt_those_set_aside(&mut self) {
        let rows = self.rows.iter();
        let set_aside = rows.filter(|row| row.measurement.status == Status::Differs);
        self.to_compare_again = set_aside.map(|row| row.values.clone()).collect();
    }

    /// All that agreed with an outvoted baseline differ from the new one as that does.
    pub(super) fn adopt(&mut self, baseline: Baseline) {
        let known = self
            .baseline
            .as_ref()
            .and_then(|known| known.outvoted.as_ref());
        if let Some(outvoted) = baseline
            .outvoted
            .as_ref()
            .filter(|&outvoted| Some(outvoted) != known)
        {
            self.doubt_those_set_aside();
            self.forget_confirmation();
            let Measurement {
                differs_in, log, ..
            } = &outvoted.measurement;
            for row in &mut self.rows {
                if row.measurement.status == Status::Ok {
                    row.measurement.set_aside(differs_in.clone(), log);
                }
            }
        }
        self.baseline = Some(baseline);
    }

    pub(super) fn overrule(&mut self, status: Status, new: &Row) {
        self.awaits_confirmation = true;
        self.to_compare_again.swap_remove(&new.values);
        if status == Status::Ok {
            self.dismiss_finalist(&new.values);
        }
        if new.measurement.status == Status::Incorrect {
            self.condemn(new);
        }
        if self.caught_wrong.contains_key(&new.values) {
            return;
        }
        for &place in self.places.get(&new.values).into_iter().flatten() {
            if self.rows[place].measurement.status == status {
                self.rows[place].measurement = new.measurement.clone();
            }
        }
    }

    pub(super) fn run_mut(&mut self, key: RunKey) -> &mut Run {
        self.runs
            .entry(key.strategy)
            .or_default()
            .entry(key.repeat)
            .or_default()
    }

    pub(super) fn check_width(&self, values: &[Value]) -> Result<(), String> {
        let found = values.len();
        let expected = self.plan.parameters.len();
        if found == expected {
            Ok(())
        } else {
            Err(format!("{found} values stand for {expected} parameters"))
        }
    }

    pub(super) fn check_size(&self, demand: Demand) -> Result<(), String> {
        match demand.size {
            Some(size) if size >= self.plan.sizes.len() => {
                Err("a run refers to a size that its problem lacks".to_owned())
            }
            _ => Ok(()),
        }
    }

    /// Under another budget a replayed run starts again, and a live one is unfinished.
    pub(super) fn replan(&mut self, plan: &ProblemPlan) {
        let is_stale = |run: &Run| {
            run.ending
                .as_ref()
                .is_some_and(|ending| ending.budget != plan.budget)
        };
        for runs in self.runs.values_mut() {
            if plan.replayed {
                runs.retain(|_, run| !is_stale(run));
            }
            for run in runs.values_mut() {
                if is_stale(run) {
                    run.ending = None;
                }
            }
        }
        if plan.exempt != self.plan.exempt {
            // Those that were set aside may now win, and what the others agreed in may no longer be compared.
            if self
                .rows
                .iter()
                .any(|row| row.measurement.status == Status::Differs)
            {
                for row in &mut self.rows {
                    row.measurement.agrees = false;
                }
            }
            self.doubt_those_set_aside();
            if let Some(baseline) = &mut self.baseline {
                baseline.is_polled = false;
                baseline.outvoted = None;
            }
            self.doubts.clear();
        }
        self.plan = plan.clone();
        self.parts.resize_with(plan.parts.len(), Self::default);
        for (part, plan) in self.parts.iter_mut().zip(&plan.parts) {
            part.replan(plan);
        }
    }

    pub(super) fn set_table(&mut self, rows: Vec<Row>) {
        for (size, part) in self.parts.iter_mut().enumerate() {
            part.set_table(rows.iter().map(|row| row.at_size(size)).collect());
        }
        self.runs.clear();
        self.places.clear();
        self.rows = rows;
    }

    pub(super) fn discard(&mut self, label: &str) {
        self.runs.shift_remove(label);
        self.forget_confirmation();
        self.parts.iter_mut().for_each(|part| part.discard(label));
    }
}
