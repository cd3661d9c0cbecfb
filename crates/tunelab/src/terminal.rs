//! Shows a task's notices on standard error.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use tunelab_eval::Environment;
use tunelab_tasks::{Caller, Notice, Progress};

use crate::interrupt::stop_on_signal;
use crate::output::notify;

const STEPS: u64 = 100_000;
/// How often progress is written as a line where there is no terminal, as in a batch job's log.
const LOG_INTERVAL: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_millis(250);

/// The command line as a caller of tasks.
pub(crate) struct Terminal {
    pub(crate) caller: Caller,
    /// It is there while a run shows its progress.
    bar: Arc<Mutex<Option<Bar>>>,
}

struct Bar {
    shown: ProgressBar,
    logged: Instant,
}

impl Terminal {
    pub(crate) fn new(environment: Environment, command: String) -> Self {
        let bar = Arc::<Mutex<Option<Bar>>>::default();
        let shared = bar.clone();
        let show = move |notice| match (notice, &mut *shared.lock()) {
            (Notice::Progress(progress), bar) => bar.get_or_insert_with(Bar::new).show(progress),
            (notice, Some(bar)) => bar.shown.suspend(|| notify(notice)),
            (notice, None) => notify(notice),
        };
        Self {
            caller: Caller::new(environment, command, show),
            bar,
        }
    }

    /// Does a task that shows its progress, and that Ctrl-C stops in good order.
    pub(crate) fn watch<T>(&mut self, task: impl FnOnce(&mut Caller) -> T) -> io::Result<T> {
        let bar = self.bar.clone();
        stop_on_signal(self.caller.environment.stop.clone(), move || {
            let latest = bar.lock().as_ref().map(|bar| bar.shown.message());
            notify(format!("\nstopped; {}", latest.unwrap_or_default()));
        })?;
        let outcome = task(&mut self.caller);
        if let Some(bar) = self.bar.lock().take() {
            bar.shown.finish_and_clear();
        }
        Ok(outcome)
    }
}

impl Bar {
    fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:24} {percent:>3}%  {prefix}  {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let shown = ProgressBar::new(STEPS).with_style(style);
        shown.enable_steady_tick(TICK);
        Self {
            shown,
            logged: Instant::now(),
        }
    }

    fn show(&mut self, progress: Progress) {
        self.shown
            .set_position((progress.share * STEPS as f64) as u64);
        self.shown.set_prefix(progress.outlook());
        self.shown.set_message(progress.latest());
        if self.shown.is_hidden() && self.logged.elapsed() >= LOG_INTERVAL {
            self.logged = Instant::now();
            notify(Notice::Progress(progress));
        }
    }
}
