//! Shows how far a run has come.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;
use tunelab_eval::{Event, Experiment};
use tunelab_records::Objective;

use crate::embedding::{Listener, Notice, listener};
use crate::forecast::Forecast;
use crate::output::{notify, notify_to, quantity};

const STEPS: u64 = 100_000;
/// How often progress is written as a line where there is no terminal, as in a batch job's log.
const LOG_INTERVAL: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_millis(250);

pub(crate) struct Progress {
    bar: ProgressBar,
    /// By the problem's name.
    objectives: HashMap<String, Objective>,
    logged: Mutex<Instant>,
    forecast: Mutex<Forecast>,
    started: Instant,
    listener: Option<Listener>,
}

impl Progress {
    pub(crate) fn new(experiment: &Experiment) -> Self {
        let style = ProgressStyle::with_template("{bar:24} {percent:>3}%  {prefix}  {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(STEPS).with_style(style);
        let listener = listener();
        match listener {
            Some(_) => bar.set_draw_target(ProgressDrawTarget::hidden()),
            None => bar.enable_steady_tick(TICK),
        }
        let plans = experiment.problems().iter().map(|problem| problem.plan());
        let objectives = plans
            .map(|plan| (plan.name.clone(), plan.objective.clone()))
            .collect();
        Self {
            bar,
            objectives,
            logged: Mutex::new(Instant::now()),
            forecast: Mutex::default(),
            started: Instant::now(),
            listener,
        }
    }

    pub(crate) fn show(&self, event: Event<'_>) {
        match event {
            Event::Progress {
                share,
                problem,
                best,
                ..
            } => {
                self.bar.set_position((share * STEPS as f64) as u64);
                self.show_time_left(share);
                if let Some(best) = best {
                    self.show_best(problem, best);
                }
                self.log_when_due(share);
            }
            Event::Finalists => {
                let message = format!("{}; measuring the finalists again", self.latest());
                self.bar.set_message(message);
            }
            Event::Warning(warning) => {
                let line = format!("warning: {warning}");
                self.bar.suspend(|| notify_to(self.listener.as_ref(), line));
            }
            _ => {}
        }
    }

    fn show_time_left(&self, share: f64) {
        let left = self
            .forecast
            .lock()
            .time_left(self.started.elapsed(), share);
        self.bar.set_prefix(match left {
            Some(left) => format!("{} left", HumanDuration(left)),
            None => "starting".to_owned(),
        });
    }

    fn show_best(&self, problem: &str, best: f64) {
        if let Some(objective) = self.objectives.get(problem) {
            let best = quantity(best, objective);
            self.bar
                .set_message(format!("{problem}: best so far {best}"));
        }
    }

    fn log_when_due(&self, share: f64) {
        let mut logged = self.logged.lock();
        let interval = self.listener.as_ref().map_or(LOG_INTERVAL, |_| TICK);
        if !self.bar.is_hidden() || logged.elapsed() < interval {
            return;
        }
        *logged = Instant::now();
        let percent = 100.0 * share;
        let left = self.bar.prefix();
        let line = format!("{percent:.0}%, {left}; {}", self.latest());
        match &self.listener {
            Some(listen) => listen(Notice::Progress(line)),
            None => notify(line),
        }
    }

    /// The best result so far, in words.
    pub(crate) fn latest(&self) -> String {
        self.bar.message()
    }

    pub(crate) fn clear(&self) {
        self.bar.finish_and_clear();
    }
}
