//! Answers a run's requests from recordings.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use tunelab_device::{Timing, ToBeat};
use tunelab_records::{Cost, Demand, Measurement, Recording, STATIC_FACTS, Status};
use tunelab_strategies::{Generator, Offers};
use tunelab_tuner::Trial;

use super::launches::{self, Noise, PLAIN_LAUNCHES};
use super::samples::Samples;
use crate::best_time::BestTime;
use crate::error::Error;
use crate::problem::{Problem, Source};

/// A request that has been looked up.
pub(super) struct Order<'a> {
    /// Where its configuration stands in the problem's own recording.
    pub(super) row: usize,
    pub(super) demand: Demand,
    /// 0 if the run has compiled it before.
    pub(super) compile_s: f64,
    truth: Cow<'a, Measurement>,
}

impl Order<'_> {
    /// Whether it goes on to a device once it is compiled.
    pub(super) fn needs_device(&self) -> bool {
        !self.demand.compile_only && self.truth.status != Status::Compile
    }
}

/// The recording of one size, with its noise.
struct Sheet<'a> {
    recording: &'a Recording,
    samples: Option<Samples>,
    noise: Option<Noise>,
}

pub(super) struct Bench<'a> {
    problem: &'a Problem,
    /// The problem's own size, and then the others.
    sheets: Vec<Sheet<'a>>,
    /// A generator of its own keeps the noise from changing what the strategy draws.
    generator: Generator,
    compiled: FxHashSet<usize>,
    /// That of each of many sizes.
    best_times: BestTime,
}

impl<'a> Bench<'a> {
    pub(super) fn new(problem: &'a Problem, seed: u64, may_cut_short: bool) -> Self {
        let sheet = |sized: &'a Problem| match &sized.source {
            Source::Replay(recording) => Some(Sheet {
                recording,
                samples: problem.plan.noisy.then(|| Samples::of(recording)),
                noise: problem
                    .plan
                    .noise
                    .and_then(|deviation| Noise::new(deviation, recording)),
            }),
            Source::Live(_) => None,
        };
        Self {
            problem,
            sheets: [problem]
                .into_iter()
                .chain(&problem.sizes)
                .filter_map(sheet)
                .collect(),
            generator: Generator::new(seed),
            compiled: FxHashSet::default(),
            best_times: BestTime::new(None, may_cut_short).with_sizes(problem.plan.parts.len()),
        }
    }

    /// The requests that it serves.
    pub(super) fn offers(&self) -> Offers {
        let plan = &self.problem.plan;
        let rows = || {
            self.sheets
                .iter()
                .flat_map(|sheet| sheet.recording.rows())
                .map(|(_, measured)| measured)
        };
        let knows_compiles = |measured: &Measurement| {
            measured.cost.compile > 0.0 || static_facts(measured).next().is_some()
        };
        let plain_launches = match plan.noise {
            Some(_) => PLAIN_LAUNCHES,
            None if plan.noisy => 1,
            None if plan.machine.is_some() => Timing::default().max_launches,
            None if plan.budget.launches.is_some() => {
                rows().map(Measurement::launches).max().unwrap_or(1)
            }
            None => 1,
        };
        Offers::new(true, rows().any(knows_compiles), plain_launches)
    }

    pub(super) fn order(&mut self, trial: &Trial) -> Result<Order<'a>, Error> {
        let demand = trial.demand();
        let own = self.sheets[0].recording;
        let row = own.row_of(trial.positions()).ok_or_else(unrecorded)?;
        let truth = match demand
            .size
            .map(|size| (size, self.problem.values_at(size, trial.configuration())))
        {
            None => Cow::Borrowed(&own.rows()[row].1),
            Some((size, Ok(configuration))) => {
                let other = self.sheets[size + 1].recording;
                Cow::Borrowed(&other.rows()[other.row_of(&configuration).ok_or_else(unrecorded)?].1)
            }
            Some((_, Err(refusal))) => Cow::Owned(*refusal),
        };
        let must_compile = truth.cost.compile > 0.0 && self.compiled.insert(row);
        Ok(Order {
            row,
            demand,
            compile_s: if must_compile {
                truth.cost.compile
            } else {
                0.0
            },
            truth,
        })
    }

    /// What the strategy is told. Against `best`, timing can be cut short.
    pub(super) fn answer(
        &mut self,
        order: &Order<'a>,
        best: Option<ToBeat>,
    ) -> Cow<'a, Measurement> {
        let mut answer = self
            .made_up(order, best)
            .map_or_else(|| order.truth.clone(), Cow::Owned);
        if answer.cost.compile != order.compile_s {
            answer.to_mut().cost.compile = order.compile_s;
        }
        answer
    }

    /// `None` where the recorded result is the answer.
    fn made_up(&mut self, order: &Order<'a>, best: Option<ToBeat>) -> Option<Measurement> {
        let (
            truth,
            Demand {
                launches,
                size,
                compile_only,
            },
        ) = (&*order.truth, order.demand);
        if compile_only {
            return Some(compiled(truth));
        }
        let sheet = &self.sheets[size.map_or(0, |size| size + 1)];
        if truth.status != Status::Ok {
            None
        } else if let Some(noise) = &sheet.noise {
            Some(noise.launch(truth, launches, best, &mut self.generator))
        } else if let Some(samples) = &sheet.samples {
            let drawn = samples.draw(truth, launches.unwrap_or(1), &mut self.generator);
            drawn.or_else(|| Some(launches::launch(truth, Some(launches?), None)))
        } else if launches.is_none() && self.problem.plan.machine.is_none() {
            None
        } else if truth.at_sizes.is_empty() {
            Some(launches::launch(truth, launches, best))
        } else {
            Some(self.launch_at_all(truth, launches))
        }
    }

    fn launch_at_all(&self, truth: &Measurement, launches: Option<usize>) -> Measurement {
        let launch = |(size, own): (usize, &Measurement)| {
            let Some(best) = self
                .best_times
                .at(size)
                .filter(|_| own.status == Status::Ok)
            else {
                return own.clone();
            };
            let to_beat = best
                .to_beat()
                .filter(|_| launches.is_none())
                .map(|time| ToBeat {
                    is_one_of_many: true,
                    ..ToBeat::loosely(time)
                });
            own.time.into_iter().for_each(|time| best.note(time));
            launches::launch(own, launches, to_beat)
        };
        let plan = &self.problem.plan;
        Measurement::of_sizes(
            truth.at_sizes.iter().enumerate().map(launch).collect(),
            &plan.sizes,
            &plan.objective,
        )
    }
}

fn static_facts(measured: &Measurement) -> impl Iterator<Item = (&str, f64)> {
    measured
        .metrics
        .iter()
        .filter(|(name, _)| STATIC_FACTS.contains(name))
}

/// What is known of a variant before any launch.
fn compiled(truth: &Measurement) -> Measurement {
    let mut known = Measurement {
        cost: Cost {
            compile: truth.cost.compile,
            ..Cost::default()
        },
        ..Measurement::default()
    };
    if truth.status == Status::Compile {
        known.fail(truth.status, &truth.log);
    }
    for (name, amount) in static_facts(truth) {
        known.metrics.set(name, amount);
    }
    known
}

fn unrecorded() -> Error {
    Error::Evaluator("the recording lacks a configuration of its own space".into())
}
