//! All that a tuner does, on the thread that calls it.

use std::collections::VecDeque;
use std::time::Instant;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use tunelab_records::Measurement;
use tunelab_records::journal::{End, Ending, Row};
use tunelab_space::Configuration;
use tunelab_strategies::{Request, Search};

use crate::error::TunerError;
use crate::ledger::{History, Ledger};
use crate::own_time::OwnTime;
use crate::resume;
use crate::run::{Asking, RunSetup};
use crate::standing::Standing;
use crate::trial::{Next, Trial, TrialId};

/// A tuner that stays on one thread, as its strategy must. [`Tuner`](crate::Tuner) gives one a thread of its own.
pub struct LocalTuner {
    run: RunSetup,
    search: Search,
    ledger: Option<Ledger>,
    /// What the strategy has proposed and no caller has.
    ready: VecDeque<Request>,
    pending: Vec<Pending>,
    last_id: TrialId,
    standing: Standing,
    /// The configurations that have had an answer.
    answered: FxHashSet<Configuration>,
    /// Without a journal, each configuration's pooled result.
    results: IndexMap<Configuration, Measurement>,
    /// The recommendation that `standing` has heard of.
    recommended: Option<Configuration>,
    clock: Clock,
}

/// A trial that a caller has.
struct Pending {
    id: TrialId,
    request: Request,
    since: Instant,
    /// Whether it was handed out before any result had come.
    is_early: bool,
}

/// A result that is journalled, and that the strategy has yet to hear of.
pub(crate) struct Recorded {
    request: Request,
    measurement: Measurement,
    elapsed_s: f64,
}

struct Clock {
    started: Instant,
    /// The seconds that the run had taken before it was resumed.
    earlier_s: f64,
    strategy: OwnTime,
    /// The seconds for which devices have had a trial.
    busy_s: f64,
    /// How long each early trial took beyond its cost, which is mostly the start of a worker.
    early_waits_s: Vec<f64>,
}

impl Clock {
    fn elapsed_s(&self) -> f64 {
        self.earlier_s + self.started.elapsed().as_secs_f64()
    }
}

impl LocalTuner {
    /// Starts a run, or goes on with the one that `ledger` holds.
    pub fn new(run: RunSetup, ledger: Option<Ledger>) -> Result<Self, TunerError> {
        let history = match &ledger {
            Some(ledger) => ledger.history(&run.setup.space)?,
            None => History::default(),
        };
        let (mut own_time, search) = match OwnTime::start(|| resume::repeat(&run, &history)) {
            (own_time, Some(search)) => (own_time, search),
            (_, None) => {
                if let Some(ledger) = &ledger {
                    ledger.note_retold()?;
                }
                OwnTime::start(|| resume::retell(&run, &history.evaluations))
            }
        };
        if !history.evaluations.is_empty() {
            own_time.note_proposal();
        }
        let clock = Clock {
            started: Instant::now(),
            earlier_s: history
                .evaluations
                .last()
                .map_or(0.0, |past| past.elapsed_s),
            strategy: own_time,
            busy_s: 0.0,
            early_waits_s: Vec::new(),
        };
        let mut tuner = Self {
            ready: search.pending().collect(),
            results: IndexMap::new(),
            answered: FxHashSet::default(),
            recommended: None,
            run,
            search,
            ledger,
            pending: Vec::new(),
            last_id: TrialId::of_new_tuner(),
            standing: Standing::default(),
            clock,
        };
        for past in &history.evaluations {
            tuner.count(&past.request, &past.measurement);
        }
        if let Some(ledger) = &tuner.ledger {
            ledger.update(&mut tuner.standing);
        }
        if !history.evaluations.is_empty() {
            tuner.follow_recommendation()?;
        }
        // A strategy that failed gets another chance.
        let end = history.ending.map(|ending| ending.end);
        tuner.standing.end = end.filter(|end| !matches!(end, End::Failed(_)));
        tuner.think(|_| {})?;
        Ok(tuner)
    }

    /// A trial, or why there is none.
    pub fn try_ask(&mut self) -> Result<Next, TunerError> {
        if self.is_over() {
            return Ok(Next::Finished);
        }
        if self.ready.is_empty() && self.run.asking == Asking::OnDemand {
            let mut proposed = None;
            self.think(|search| proposed = search.propose())?;
            self.clock.strategy.note_proposal();
            self.ready.extend(proposed);
        }
        let Some(request) = self.ready.pop_front() else {
            return Ok(if self.search.is_closed() {
                Next::Finished
            } else {
                Next::Wait
            });
        };
        let id = self.last_id.next();
        self.last_id = id;
        self.pending.push(Pending {
            id,
            request: request.clone(),
            since: Instant::now(),
            is_early: self.clock.early_waits_s.is_empty(),
        });
        Ok(Next::Trial(Trial::new(
            id,
            request,
            self.run.setup.space.clone(),
        )))
    }

    /// Tells the result of a simulated trial, which finished after `elapsed_s` seconds. It is not journalled, and has no part in [`Standing::best`].
    pub fn tell_at(
        &mut self,
        id: TrialId,
        measurement: &Measurement,
        elapsed_s: f64,
    ) -> Result<(), TunerError> {
        let place = self.place_of(id)?;
        let request = self.pending.remove(place).request;
        self.count(&request, measurement);
        self.think(|search| search.answer(&request, measurement, elapsed_s))
    }

    /// What the strategy recommended after the last result, if it said.
    pub fn recommendation(&self) -> Option<&Configuration> {
        self.search.recommendation()
    }

    /// Journals the result of a trial that has just finished. If that fails, the trial is still pending.
    pub(crate) fn record(
        &mut self,
        id: TrialId,
        mut measurement: Measurement,
    ) -> Result<Recorded, TunerError> {
        let place = self.place_of(id)?;
        let trial = &self.pending[place];
        let (demand, taken_s) = (trial.request.demand, trial.since.elapsed().as_secs_f64());
        if measurement.cost.total() == 0.0 {
            let cost = &mut measurement.cost;
            *(if demand.compile_only {
                &mut cost.compile
            } else {
                &mut cost.measure
            }) = taken_s;
        }
        measurement.count_launches_of(demand);
        self.run
            .setup
            .objective
            .judge_answer(&mut measurement, demand);
        let elapsed_s = self.clock.elapsed_s();
        if let Some(ledger) = &self.ledger {
            let values = self
                .run
                .setup
                .space
                .values(&trial.request.configuration)
                .cloned();
            measurement = ledger.add(Row::new(values, measurement), elapsed_s, demand)?;
        }
        let Pending {
            request, is_early, ..
        } = self.pending.remove(place);
        if is_early {
            self.clock
                .early_waits_s
                .push((taken_s - measurement.cost.total()).max(0.0));
        }
        self.count(&request, &measurement);
        if demand.is_scored() {
            self.rank(&request, &measurement);
        }
        Ok(Recorded {
            request,
            measurement,
            elapsed_s,
        })
    }

    /// Brings the winner up to date with a result.
    fn rank(&mut self, request: &Request, measurement: &Measurement) {
        let Request {
            configuration,
            demand,
        } = request;
        let setup = &self.run.setup;
        let values = setup.space.assignment(configuration);
        let is_known = self.search.context().observation(configuration).is_some();
        if self.ledger.is_none() {
            match self.results.get_mut(configuration) {
                Some(known) if demand.launches.is_some() => known.absorb(measurement),
                _ => drop(
                    self.results
                        .insert(configuration.clone(), measurement.clone()),
                ),
            }
        }
        // An earlier result for it, perhaps another strategy's, may no longer count.
        if is_known
            || self.standing.shows(&values)
            || self.recommended.as_ref() == Some(configuration)
        {
            self.rank_anew();
        } else {
            self.standing
                .note(&setup.objective, measurement, || values.clone());
        }
    }

    fn rank_anew(&mut self) {
        let setup = &self.run.setup;
        match &self.ledger {
            Some(ledger) => ledger.update(&mut self.standing),
            None => self
                .standing
                .adopt_own(setup, &self.results, self.recommended.as_ref()),
        }
    }

    /// Tells the strategy what was recorded.
    pub(crate) fn learn(&mut self, recorded: &Recorded) -> Result<(), TunerError> {
        let Recorded {
            request,
            measurement,
            elapsed_s,
        } = recorded;
        if !self.is_over() {
            self.clock
                .strategy
                .count(|| self.search.answer(request, measurement, *elapsed_s));
            self.follow_recommendation()?;
        }
        self.think(|_| {})
    }

    fn follow_recommendation(&mut self) -> Result<(), TunerError> {
        let latest = self.search.recommendation();
        let mut has_changed = latest != self.recommended.as_ref();
        if let Some(ledger) = &self.ledger {
            let values = latest.map(|named| self.run.setup.space.values(named).cloned().collect());
            has_changed |= ledger.recommend(values)?;
        }
        if has_changed {
            self.recommended = latest.cloned();
            self.rank_anew();
        }
        Ok(())
    }

    /// Takes a trial back unmeasured. Its configuration is the next to be handed out, under a new id.
    pub(crate) fn give_back(&mut self, id: TrialId) -> Result<(), TunerError> {
        let place = self.place_of(id)?;
        self.ready.push_front(self.pending.remove(place).request);
        Ok(())
    }

    /// How far the run has come.
    pub fn standing(&self) -> &Standing {
        &self.standing
    }

    /// The processor seconds that the strategy has taken so far.
    pub fn strategy_s(&self) -> f64 {
        self.clock.strategy.seconds()
    }

    /// How the run has ended, if it has.
    pub fn ending(&self) -> Option<Ending> {
        let mut ending = Ending {
            end: self.standing.end.clone()?,
            budget: self.run.setup.budget,
            strategy_s: self.strategy_s(),
            ..Default::default()
        };
        if let Some(ledger) = &self.ledger {
            let busy_s = self.clock.busy_s / ledger.devices as f64;
            ending.waiting_s = (self.clock.elapsed_s() - busy_s).max(0.0);
            let waits_s = &self.clock.early_waits_s;
            ending.startup_s = waits_s.iter().sum::<f64>() / waits_s.len().max(1) as f64;
        }
        Some(ending)
    }

    /// Waits until the journal is on disk.
    pub(crate) fn close(self) -> Result<Standing, TunerError> {
        if let Some(ledger) = self.ledger {
            ledger.close()?;
        }
        Ok(self.standing)
    }

    fn is_over(&self) -> bool {
        self.standing.end.is_some() || (self.run.is_cancelled)()
    }

    fn place_of(&self, id: TrialId) -> Result<usize, TunerError> {
        self.pending
            .iter()
            .position(|trial| trial.id == id)
            .ok_or(TunerError::NotPending(id))
    }

    /// Lets the strategy do `work`, asks it ahead if the run does that, and sees whether the run has ended.
    fn think(&mut self, work: impl FnOnce(&mut Search)) -> Result<(), TunerError> {
        if !self.is_over() {
            let own_time = &mut self.clock.strategy;
            own_time.count(|| work(&mut self.search));
            while self.run.asking == Asking::Ahead
                && let Some(proposed) = own_time.count(|| self.search.propose())
            {
                own_time.note_proposal();
                self.ready.push_back(proposed);
            }
        }
        let context = self.search.context();
        self.standing.progress = context.progress();

        // A strategy in another process fails when it is cancelled, which is no way for the run to end.
        if self.is_over() {
            return Ok(());
        }
        self.standing.end = self.search.end().cloned();
        match (&self.ledger, self.ending()) {
            (Some(ledger), Some(ending)) => ledger.end(ending),
            _ => Ok(()),
        }
    }

    fn count(&mut self, request: &Request, measurement: &Measurement) {
        self.answered.insert(request.configuration.clone());
        self.standing.evaluations = self.answered.len();
        self.clock.busy_s += measurement.cost.total() - measurement.cost.compile;
    }
}
