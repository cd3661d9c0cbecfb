//! A tuner that any thread can ask and tell.
//!
//! A strategy need not be `Send`, so it lives on a thread of its own, to which the callers send their requests.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, select_biased, unbounded};
use crossbeam_utils::Backoff;
use parking_lot::Mutex;
use tunelab_records::Measurement;
use tunelab_records::journal::End;

use crate::error::TunerError;
use crate::ledger::Ledger;
use crate::local::LocalTuner;
use crate::run::RunSetup;
use crate::standing::Standing;
use crate::trial::{Next, Trial, TrialId};

/// How often callers that wait are looked after, in case the run has been cancelled.
const POLL: Duration = Duration::from_millis(25);
/// How long the thread stays awake for the next call. It is about what waking it would cost.
const AWAKE: Duration = Duration::from_micros(50);
/// Strategies are written for a main thread, whose stack is larger than that of others.
const STACK_BYTES: usize = 8 << 20;

/// Stands between a strategy and whoever measures.
///
/// It holds the strategy to its budget, answers its duplicates, and keeps a journal if it is given one. Several
/// trials can be pending at once, and are told in any order and from any thread.
pub struct Tuner {
    /// Dropping them ends the thread.
    lines: Option<Lines>,
    standing: Arc<Mutex<Standing>>,
    is_cancelled: Arc<AtomicBool>,
    thread: Option<JoinHandle<Result<Standing, TunerError>>>,
    /// The process that has that thread. A fork of it has not.
    process: u32,
}

struct Lines {
    asks: Sender<Ask>,
    answers: Sender<Answer>,
}

type Reply<T> = Sender<Result<T, TunerError>>;

struct Ask {
    may_wait: bool,
    reply: Reply<Next>,
}

/// What became of a trial.
struct Answer {
    id: TrialId,
    /// `None` if it is given back.
    measurement: Option<Measurement>,
    reply: Reply<()>,
}

/// Starts a run, or goes on with the one that `ledger` holds.
pub fn start_tuner(mut run: RunSetup, ledger: Option<Ledger>) -> Result<Tuner, TunerError> {
    let is_cancelled = Arc::new(AtomicBool::new(false));
    let own_flag = is_cancelled.clone();
    let outer = run.is_cancelled.clone();
    run.is_cancelled = Arc::new(move || own_flag.load(Ordering::Relaxed) || outer());

    let standing = Arc::<Mutex<Standing>>::default();
    let published = standing.clone();
    let (asks, asked) = unbounded();
    let (answers, answered) = unbounded();
    let (started, has_started) = bounded(1);
    let serve = move || {
        let desk = Desk::new(LocalTuner::new(run, ledger)?, published);
        started.send(()).ok();
        desk.serve(&asked, &answered)
    };
    let thread = std::thread::Builder::new()
        .name("tunelab-tuner".to_owned())
        .stack_size(STACK_BYTES)
        .spawn(serve)?;
    let mut tuner = Tuner {
        lines: Some(Lines { asks, answers }),
        standing,
        is_cancelled,
        thread: Some(thread),
        process: std::process::id(),
    };
    if has_started.recv().is_err() {
        tuner.join()?;
    }
    Ok(tuner)
}

impl Tuner {
    /// The next trial, or `None` once there will be no new one.
    ///
    /// If the strategy needs a result first, or as many trials are pending as may be, this waits until another
    /// thread tells one. A caller that holds several trials on one thread uses [`try_ask`](Self::try_ask).
    pub fn ask(&self) -> Result<Option<Trial>, TunerError> {
        match self.next(true)? {
            Next::Trial(trial) => Ok(Some(trial)),
            Next::Wait | Next::Finished => Ok(None),
        }
    }

    /// The next trial, or without waiting, why there is none.
    pub fn try_ask(&self) -> Result<Next, TunerError> {
        self.next(false)
    }

    /// Tells a trial's result, which is in the journal when this returns.
    ///
    /// A trial that failed is a measurement with that status. So is one whose objective is missing or not finite.
    /// A measurement without a cost is charged the time since the trial was handed out.
    pub fn tell(&self, id: TrialId, measurement: Measurement) -> Result<(), TunerError> {
        self.answer(id, Some(measurement))
    }

    /// Returns a trial unmeasured. Its configuration is the next to be handed out, under a new id.
    pub fn give_back(&self, id: TrialId) -> Result<(), TunerError> {
        self.answer(id, None)
    }

    /// Hands out no more trials. Pending ones can still be told, and the journal can be resumed.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// How far the tuning has come.
    pub fn standing(&self) -> Standing {
        self.standing.lock().clone()
    }

    /// Waits until the journal is on disk, and says how the tuning stands. Dropping a tuner does the first too.
    pub fn finish(mut self) -> Result<Standing, TunerError> {
        let standing = self.join()?;
        match standing.end {
            Some(End::Failed(cause)) => Err(TunerError::Strategy(cause)),
            _ => Ok(standing),
        }
    }

    fn next(&self, may_wait: bool) -> Result<Next, TunerError> {
        self.check_process()?;
        let (reply, replied) = bounded(1);
        if let Some(lines) = &self.lines {
            lines
                .asks
                .send(Ask { may_wait, reply })
                .map_err(|_| lost())?;
        }
        replied.recv().map_err(|_| lost())?
    }

    fn answer(&self, id: TrialId, measurement: Option<Measurement>) -> Result<(), TunerError> {
        self.check_process()?;
        let (reply, replied) = bounded(1);
        if let Some(lines) = &self.lines {
            lines
                .answers
                .send(Answer {
                    id,
                    measurement,
                    reply,
                })
                .map_err(|_| lost())?;
        }
        replied.recv().map_err(|_| lost())?
    }

    fn check_process(&self) -> Result<(), TunerError> {
        if self.process == std::process::id() {
            return Ok(());
        }
        Err(TunerError::Invalid(
            "a tuner cannot be used in a fork of the process that made it; ask and tell there, and pass only \
             configurations and results between the processes"
                .to_owned(),
        ))
    }

    fn join(&mut self) -> Result<Standing, TunerError> {
        if let Err(error) = self.check_process() {
            // Their other ends are with a thread that this process lacks.
            std::mem::forget((self.lines.take(), self.thread.take()));
            return Err(error);
        }
        self.lines = None;
        let thread = self.thread.take().ok_or_else(lost)?;
        thread.join().map_err(|_| lost())?
    }
}

impl Drop for Tuner {
    fn drop(&mut self) {
        self.join().ok();
    }
}

fn lost() -> TunerError {
    io::Error::other("the tuner's thread has ended").into()
}

/// The strategy's side of a [`Tuner`].
struct Desk {
    tuner: LocalTuner,
    published: Arc<Mutex<Standing>>,
    /// The callers that want a trial, in the order in which they came.
    waiting: VecDeque<Ask>,
    /// What went wrong after its caller had been answered.
    unreported: Option<TunerError>,
}

impl Desk {
    fn new(tuner: LocalTuner, published: Arc<Mutex<Standing>>) -> Self {
        let desk = Self {
            tuner,
            published,
            waiting: VecDeque::new(),
            unreported: None,
        };
        desk.publish();
        desk
    }

    fn serve(
        mut self,
        asks: &Receiver<Ask>,
        answers: &Receiver<Answer>,
    ) -> Result<Standing, TunerError> {
        loop {
            // An ask often follows a tell at once, and waking a thread costs more than a cheap proposal.
            let (backoff, idle_since) = (Backoff::new(), Instant::now());
            while asks.is_empty() && answers.is_empty() && idle_since.elapsed() < AWAKE {
                backoff.snooze();
            }
            // Asks come first, so that no measuring thread idles while the strategy thinks about other results.
            select_biased! {
                recv(asks) -> ask => match ask {
                    Ok(ask) => self.waiting.push_back(ask),
                    Err(_) => break,
                },
                recv(answers) -> answer => match answer {
                    Ok(answer) => self.take(answer),
                    Err(_) => break,
                },
                default(POLL) => {}
            }
            self.hand_out();
        }
        let standing = self.tuner.close()?;
        self.unreported.map_or(Ok(standing), Err)
    }

    fn take(&mut self, answer: Answer) {
        let Some(measurement) = answer.measurement else {
            answer.reply.send(self.tuner.give_back(answer.id)).ok();
            return;
        };
        match self.tuner.record(answer.id, measurement) {
            Ok(recorded) => {
                // The caller goes on while the strategy thinks.
                self.publish();
                answer.reply.send(Ok(())).ok();
                self.unreported = self.tuner.learn(&recorded).err();
                self.publish();
            }
            Err(error) => drop(answer.reply.send(Err(error))),
        }
    }

    fn hand_out(&mut self) {
        let mut must_wait = false;
        for ask in std::mem::take(&mut self.waiting) {
            let next = if must_wait {
                Ok(Next::Wait)
            } else {
                self.next()
            };
            must_wait = matches!(next, Ok(Next::Wait));
            if must_wait && ask.may_wait {
                self.waiting.push_back(ask);
            } else {
                ask.reply.send(next).ok();
            }
        }
    }

    fn next(&mut self) -> Result<Next, TunerError> {
        if let Some(error) = self.unreported.take() {
            return Err(error);
        }
        let next = self.tuner.try_ask()?;
        if matches!(next, Next::Finished) {
            self.publish();
        }
        match &self.tuner.standing().end {
            Some(End::Failed(cause)) => Err(TunerError::Strategy(cause.clone())),
            _ => Ok(next),
        }
    }

    fn publish(&self) {
        self.published.lock().clone_from(self.tuner.standing());
    }
}
