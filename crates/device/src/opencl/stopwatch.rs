//! Times many commands as a whole.

use std::cell::Cell;

use opencl3::event::{CL_COMPLETE, Event};
use opencl3::program::Program;

use super::session::{Memory, Session};
use crate::backend::{Bound, Work};
use crate::checks::CheckRunner;
use crate::fault::Fault;

const DELAY: &str = "kernel void delay(global uint* result, uint steps) {
    uint state = steps;
    for (uint step = 0; step < steps; step++) state = (state ^ step) * 1664525u + 1013904223u;
    *result = state;
}";
/// On a GPU these take about 0.1 ms.
const FEWEST_STEPS: u32 = 1 << 14;
const MOST_STEPS: u32 = 1 << 24;
/// A host that is not ahead after so many milliseconds has a driver that makes it wait.
const LONGEST_DELAY: f64 = 20.0;

/// Keeps the device busy while the host queues a batch, so that the host's pace stays out of the time.
pub(super) struct Stopwatch {
    program: Program,
    result: Memory,
}

impl Stopwatch {
    pub(super) fn new(session: &Session) -> Result<Self, Fault> {
        Ok(Self {
            program: session.build(DELAY.to_owned())?,
            result: session.allocate(4)?,
        })
    }

    /// The milliseconds from the end of one kernel before `work` to the end of one after it.
    ///
    /// `length` is that of the delay that this work has needed so far.
    pub(super) fn time(
        &self,
        session: &Session,
        work: &Work<'_>,
        length: &Cell<u32>,
    ) -> Result<f64, Fault> {
        loop {
            let steps = length.get().max(FEWEST_STEPS);
            let start = self.delay(session, steps)?;
            work()?;
            let end = self.delay(session, 0)?;
            let was_ahead = start.command_execution_status()?.0 != CL_COMPLETE;
            end.wait()?;
            let waited = milliseconds(
                start.profiling_command_start()?,
                start.profiling_command_end()?,
            );
            if was_ahead || waited > LONGEST_DELAY || steps >= MOST_STEPS {
                return Ok(milliseconds(
                    start.profiling_command_end()?,
                    end.profiling_command_end()?,
                ));
            }
            length.set(2 * steps);
        }
    }

    fn delay(&self, session: &Session, steps: u32) -> Result<Event, Fault> {
        let arguments = [
            Bound::Memory(&self.result),
            Bound::Bytes(&steps.to_ne_bytes()),
        ];
        let function = session.function(&self.program, "delay", &arguments)?;
        session.start(&function.kernel, &[1], &[])
    }
}

/// The time between two readings of the device's clock.
pub(super) fn milliseconds(start: u64, end: u64) -> f64 {
    (i128::from(end) - i128::from(start)) as f64 / 1e6
}
