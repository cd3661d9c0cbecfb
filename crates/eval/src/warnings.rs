//! Carries what an evaluator has to say to whoever watches the run.

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::Arc;

use crossbeam_channel::{Sender, unbounded};
use parking_lot::Mutex;
use tunelab_device::Fault;
use tunelab_space::{Assignment, describe};

/// One problem's warnings. Each is given once, on standard error unless a run passes it on.
#[derive(Clone, Default)]
pub(crate) struct Warnings(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    given: HashSet<String>,
    /// Those of them that hold for the results, and not only for the moment.
    doubts: Vec<String>,
    listener: Option<Sender<String>>,
}

impl Warnings {
    pub(crate) fn give(&self, warning: String) {
        let mut state = self.0.lock();
        if !state.given.insert(warning.clone()) {
            return;
        }
        match &state.listener {
            Some(listener) => drop(listener.send(warning)),
            None => drop(writeln!(io::stderr(), "warning: {warning}")),
        }
    }

    /// Warns of something that is to stay with the results.
    pub(crate) fn give_doubt(&self, doubt: &str) {
        self.give(doubt.to_owned());
        let doubts = &mut self.0.lock().doubts;
        if !doubts.iter().any(|known| known == doubt) {
            doubts.push(doubt.to_owned());
        }
    }

    pub(crate) fn take_doubts(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().doubts)
    }

    /// Tells of a variant that crashed, and then worked.
    pub(crate) fn give_of_second_try(&self, values: &Assignment, crash: &Fault) {
        let cause = crash.log.lines().next().unwrap_or_default();
        self.give(format!(
            "{} worked only at the second try; at the first, {cause}",
            describe(values)
        ));
    }

    /// Passes them to `listen` while `work` is done.
    pub(crate) fn pass_on<T>(&self, listen: impl Fn(&str) + Send, work: impl FnOnce() -> T) -> T {
        let (sender, warnings) = unbounded();
        *self.0.lock() = State {
            listener: Some(sender),
            ..State::default()
        };
        std::thread::scope(|scope| {
            scope.spawn(move || {
                for warning in warnings {
                    listen(&warning);
                }
            });
            let _hang_up = HangUp(self);
            work()
        })
    }
}

/// Ends the listening thread, even if the work panics.
struct HangUp<'a>(&'a Warnings);

impl Drop for HangUp<'_> {
    fn drop(&mut self) {
        self.0.0.lock().listener = None;
    }
}
