//! Decides when each replayed request is compiled, measured and answered.

use std::borrow::Cow;

use itertools::Itertools;
use tunelab_device::ToBeat;
use tunelab_records::journal::ProblemPlan;
use tunelab_records::{Machine, Measurement};
use tunelab_tuner::TrialId;

use super::bench::{Bench, Order};

/// A request in flight.
pub(super) struct Flight<'a> {
    pub(super) id: TrialId,
    pub(super) order: Order<'a>,
    /// `None` while it waits for a device.
    pub(super) answer: Option<Cow<'a, Measurement>>,
    /// When it finishes, or while it waits, when it is compiled.
    pub(super) due_s: f64,
}

pub(super) struct Clock<'a> {
    /// In the order of their proposals.
    flights: Vec<Flight<'a>>,
    /// Without one, each request has a machine to itself.
    queues: Option<Queues>,
    /// Otherwise results return in the order of their proposals. Scores that count evaluations need that: fast kernels
    /// finish first, so by the clock the first `n` of a random sample would beat chance.
    returns_as_finished: bool,
}

/// When each compiler and each device is free.
struct Queues {
    compilers_s: Vec<f64>,
    devices_s: Vec<f64>,
}

impl Queues {
    /// Workers start one after another.
    fn new(machine: Machine) -> Self {
        let ready_s = |turn: usize| {
            machine.startup_s * (0.5 + (turn as f64 + 0.5) / machine.compilers as f64)
        };
        Self {
            compilers_s: (0..machine.compilers).map(ready_s).collect(),
            devices_s: vec![0.0; machine.devices],
        }
    }
}

/// Gives work to whichever is free first, and says when it ends.
fn enqueue(free_s: &mut [f64], from_s: f64, seconds: f64) -> f64 {
    let Some(first) = free_s.iter_mut().min_by(|one, other| one.total_cmp(other)) else {
        return from_s + seconds;
    };
    *first = first.max(from_s) + seconds;
    *first
}

impl<'a> Clock<'a> {
    pub(super) fn new(plan: &ProblemPlan) -> Self {
        Self {
            flights: Vec::new(),
            queues: plan.machine.map(Queues::new),
            returns_as_finished: plan.machine.is_some() || plan.budget.seconds.is_some(),
        }
    }

    pub(super) fn begin(
        &mut self,
        id: TrialId,
        order: Order<'a>,
        now_s: f64,
        bench: &mut Bench<'a>,
    ) {
        let (answer, due_s) = match &mut self.queues {
            None => {
                let answer = bench.answer(&order, None);
                let due_s = now_s + answer.cost.total();
                (Some(answer), due_s)
            }
            Some(queues) => {
                let compiles = order.compile_s > 0.0;
                let due_s = if compiles {
                    enqueue(&mut queues.compilers_s, now_s, order.compile_s)
                } else {
                    now_s
                };
                (
                    (!order.needs_device()).then(|| bench.answer(&order, None)),
                    due_s,
                )
            }
        };
        self.flights.push(Flight {
            id,
            order,
            answer,
            due_s,
        });
    }

    /// The next request to return. Those that reach a device before then are timed against `best`.
    pub(super) fn next(
        &mut self,
        best: Option<ToBeat>,
        bench: &mut Bench<'a>,
    ) -> Option<Flight<'a>> {
        loop {
            let first_due = |is_answered: bool| {
                let places = self
                    .flights
                    .iter()
                    .positions(|flight| flight.answer.is_some() == is_answered);
                places.min_by(|&one, &other| {
                    self.flights[one]
                        .due_s
                        .total_cmp(&self.flights[other].due_s)
                })
            };
            let finishing = if self.returns_as_finished {
                first_due(true)
            } else {
                (!self.flights.is_empty()).then_some(0)
            };
            let Some((waiting, queues)) = first_due(false).zip(self.queues.as_mut()) else {
                return finishing.map(|place| self.flights.remove(place));
            };
            let free_s = queues
                .devices_s
                .iter()
                .copied()
                .fold(f64::INFINITY, f64::min);
            let starts_s = free_s.max(self.flights[waiting].due_s);
            if let Some(place) = finishing.filter(|&place| self.flights[place].due_s <= starts_s) {
                return Some(self.flights.remove(place));
            }
            let flight = &mut self.flights[waiting];
            let answer = bench.answer(
                &flight.order,
                best.filter(|_| flight.order.demand.is_plain()),
            );
            flight.due_s = enqueue(
                &mut queues.devices_s,
                starts_s,
                answer.cost.total() - answer.cost.compile,
            );
            flight.answer = Some(answer);
        }
    }
}
