//! Shows how far a run has come.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use tunelab_eval::{Event, Experiment};
use tunelab_records::Objective;

use crate::output::{notify, quantity};

const STEPS: u64 = 100_000;
/// How often progress is written as a line where there is no terminal, as in a batch job's log.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

pub(crate) struct Progress {
    bar: ProgressBar,
    objectives: Vec<(String, Objective)>,
    logged: Mutex<Instant>,
}

impl Progress {
    pub(crate) fn new(experiment: &Experiment) -> Self {
        let style = ProgressStyle::with_template("{bar:24} {percent:>3}%  {eta} left  {wide_msg}");
        let bar = ProgressBar::new(STEPS)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.enable_steady_tick(Duration::from_millis(250));
        let plans = experiment.problems().iter().map(|problem| problem.plan());
        let objectives = plans
            .map(|plan| (plan.name.clone(), plan.objective.clone()))
            .collect();
        Self {
            bar,
            objectives,
            logged: Mutex::new(Instant::now()),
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
                if let Some((best, (_, objective))) =
                    best.zip(self.objectives.iter().find(|(name, _)| name == problem))
                {
                    self.bar.set_message(format!(
                        "{problem}: best so far {}",
                        quantity(best, objective)
                    ));
                }
                let mut logged = self.logged.lock();
                if self.bar.is_hidden() && logged.elapsed() > LOG_INTERVAL {
                    *logged = Instant::now();
                    notify(format!(
                        "{:.0}%, {} left; {}",
                        100.0 * share,
                        HumanDuration(self.bar.eta()),
                        self.latest()
                    ));
                }
            }
            Event::Finalists => self
                .bar
                .set_message(format!("{}; measuring the finalists again", self.latest())),
            Event::Warning(warning) => self.bar.suspend(|| notify(format!("warning: {warning}"))),
            _ => {}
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
