//! The processor time that a strategy takes: on the tuner's thread, and in the processes that it has started.

use std::cell::Cell;
use std::fs;
use std::time::Instant;

use rustix::time::{ClockId, clock_gettime};

/// The clock of one strategy. It must stay on the strategy's thread.
pub(crate) struct OwnTime {
    thread_s: f64,
    /// Stands in on a system that does not list a thread's children.
    wall_s: f64,
    /// The processes that making the strategy started, if the system tells.
    children: Option<Vec<u32>>,
    /// What they had taken by the first proposal. Interpreters start and load their libraries until then.
    start_up_s: Option<f64>,
    /// The most that they were seen to have taken, since a process that is gone tells nothing.
    children_s: Cell<f64>,
}

impl OwnTime {
    /// Starts the clock with `make`, which makes the strategy.
    pub(crate) fn start<T>(make: impl FnOnce() -> T) -> (Self, T) {
        let earlier = own_children();
        let started_s = thread_seconds();
        let made = make();
        let thread_s = thread_seconds() - started_s;
        let mut children = own_children();
        if let (Some(children), Some(earlier)) = (&mut children, earlier) {
            children.retain(|child| !earlier.contains(child));
        }
        let clock = Self {
            thread_s,
            wall_s: 0.0,
            children,
            start_up_s: None,
            children_s: Cell::new(0.0),
        };
        (clock, made)
    }

    /// Counts `work`, which asks or tells the strategy.
    pub(crate) fn count<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let started_s = thread_seconds();
        let outcome = work();
        self.thread_s += thread_seconds() - started_s;
        self.wall_s += started.elapsed().as_secs_f64();
        outcome
    }

    /// Takes note that the strategy has proposed something, and so has started up.
    pub(crate) fn note_proposal(&mut self) {
        if self.start_up_s.is_none() {
            self.start_up_s = Some(self.read_children());
        }
    }

    pub(crate) fn seconds(&self) -> f64 {
        if self.children.is_none() {
            return self.wall_s;
        }
        match self.start_up_s {
            Some(start_up_s) => self.thread_s + self.read_children() - start_up_s,
            None => self.thread_s,
        }
    }

    fn read_children(&self) -> f64 {
        let children = self.children.iter().flatten();
        let now_s = children.map(|&child| family_seconds(child)).sum();
        self.children_s.set(self.children_s.get().max(now_s));
        self.children_s.get()
    }
}

fn thread_seconds() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

fn own_children() -> Option<Vec<u32>> {
    listed_processes("/proc/thread-self/children")
}

fn listed_processes(path: &str) -> Option<Vec<u32>> {
    let text = fs::read_to_string(path).ok()?;
    Some(text.split_whitespace().flat_map(str::parse).collect())
}

/// A process with all that it has started, since a program is often a wrapper around an interpreter.
fn family_seconds(process: u32) -> f64 {
    let mut seconds = process_seconds(process).unwrap_or(0.0);
    let threads = fs::read_dir(format!("/proc/{process}/task"));
    for thread in threads.into_iter().flatten().flatten() {
        let path = thread.path().join("children");
        for child in listed_processes(&path.to_string_lossy()).unwrap_or_default() {
            seconds += family_seconds(child);
        }
    }
    seconds
}

/// The time of all its threads, and of its children that have ended.
fn process_seconds(process: u32) -> Option<f64> {
    /// Where `utime`, `stime`, `cutime` and `cstime` begin among the fields after the name.
    const FIRST_TIME: usize = 11;
    let status = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let (_, fields) = status.rsplit_once(')')?;
    let times = fields.split_whitespace().skip(FIRST_TIME).take(4);
    let ticks: f64 = times.flat_map(str::parse::<f64>).sum();
    Some(ticks / rustix::param::clock_ticks_per_second() as f64)
}
