//! All that a tuner does, on the thread that calls it.

use std::collections::VecDeque;
use std::time::Instant;

use tunelab_records::Measurement;
use tunelab_records::journal::{End, Ending, Row};
use tunelab_space::Configuration;
use tunelab_strategies::Search;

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
    ready: VecDeque<Configuration>,
    pending: Vec<Pending>,
    last_id: TrialId,
    standing: Standing,
    clock: Clock,
}

/// A trial that a caller has.
struct Pending {
    id: TrialId,
    configuration: Configuration,
    since: Instant,
}

/// A result that is journalled, and that the strategy has yet to hear of.
pub(crate) struct Recorded {
    configuration: Configuration,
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
        };
        let mut tuner = Self {
            ready: search.context().pending().iter().cloned().collect(),
            run,
            search,
            ledger,
            pending: Vec::new(),
            last_id: TrialId::of_new_tuner(),
            standing: Standing::default(),
            clock,
        };
        for past in &history.evaluations {
            tuner.count(&past.configuration, &past.measurement);
        }
        if let Some(ledger) = &tuner.ledger {
            ledger.update(&mut tuner.standing);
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
        let Some(configuration) = self.ready.pop_front() else {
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
            configuration: configuration.clone(),
            since: Instant::now(),
        });
        Ok(Next::Trial(Trial::new(
            id,
            configuration,
            self.run.setup.space.clone(),
        )))
    }

    /// Tells the result of a simulated trial, which finished after `elapsed_s` seconds. It is not journalled.
    pub fn tell_at(
        &mut self,
        id: TrialId,
        measurement: &Measurement,
        elapsed_s: f64,
    ) -> Result<(), TunerError> {
        let place = self.place_of(id)?;
        let configuration = self.pending.remove(place).configuration;
        self.count(&configuration, measurement);
        self.think(|search| search.tell(&configuration, measurement, elapsed_s))
    }

    /// Journals the result of a trial that has just finished. If that fails, the trial is still pending.
    pub(crate) fn record(
        &mut self,
        id: TrialId,
        mut measurement: Measurement,
    ) -> Result<Recorded, TunerError> {
        let place = self.place_of(id)?;
        let trial = &self.pending[place];
        if measurement.cost.total() == 0.0 {
            measurement.cost.measure = trial.since.elapsed().as_secs_f64();
        }
        self.run.setup.objective.judge(&mut measurement);
        let elapsed_s = self.clock.elapsed_s();
        if let Some(ledger) = &self.ledger {
            let values = self.run.setup.space.values(&trial.configuration).cloned();
            measurement = ledger.add(Row::new(values, measurement), elapsed_s)?;
        }
        let configuration = self.pending.remove(place).configuration;
        let values = self.run.setup.space.assignment(&configuration);
        let was_shown = self.standing.shows(&values);
        self.count(&configuration, &measurement);
        // Another strategy's result for it may no longer count.
        if let Some(ledger) = self.ledger.as_ref().filter(|_| was_shown) {
            ledger.update(&mut self.standing);
        }
        Ok(Recorded {
            configuration,
            measurement,
            elapsed_s,
        })
    }

    /// Tells the strategy what was recorded.
    pub(crate) fn learn(&mut self, recorded: &Recorded) -> Result<(), TunerError> {
        let Recorded {
            configuration,
            measurement,
            elapsed_s,
        } = recorded;
        self.think(|search| search.tell(configuration, measurement, *elapsed_s))
    }

    /// Takes a trial back unmeasured. Its configuration is the next to be handed out, under a new id.
    pub(crate) fn give_back(&mut self, id: TrialId) -> Result<(), TunerError> {
        let place = self.place_of(id)?;
        self.ready
            .push_front(self.pending.remove(place).configuration);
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
        self.standing.progress = self.search.context().progress();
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

    fn count(&mut self, configuration: &Configuration, measurement: &Measurement) {
        self.standing.evaluations += 1;
        self.clock.busy_s += measurement.cost.total() - measurement.cost.compile;
        let setup = &self.run.setup;
        let values = || setup.space.assignment(configuration);
        self.standing.note(&setup.objective, measurement, values);
    }
}
