//! How a process and its workers talk.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::fault::Refusal;

/// The environment variable that makes a process a worker. It holds the name of an API.
pub(crate) const WORKER_VARIABLE: &str = "TUNELAB_WORKER";
/// What a worker says first.
pub(crate) const GREETING: &str = concat!(
    "tunelab worker ",
    env!("CARGO_PKG_VERSION"),
    ", protocol 4\n"
);

/// What a worker is busy with, for its cost.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Activity {
    /// Starting up, and whatever else no one variant is to be charged or blamed for.
    Preparing,
    /// No variant is charged for it either, and its failure is the baseline's.
    RunningBaseline,
    Compiling,
    Loading,
    Verifying,
    Measuring,
}

/// What a worker says during a task.
#[derive(Serialize, Deserialize)]
pub(crate) enum Message<Answer> {
    /// The worker begins something, and is to be killed if it says no more within this time.
    Begins(Activity, Duration),
    Ends(Result<Answer, Refusal>),
}

/// Tells the parent what the worker is doing.
pub(crate) struct Reporter(pub(crate) UnixStream);

impl Reporter {
    /// Begins to fill buffers or to run the reference, which is often far slower than any variant.
    pub(crate) fn begin_preparing(&self) {
        self.begin(Activity::Preparing, Duration::from_secs(600));
    }
    /// The parent kills the worker unless it reports again within `allowed`.
    pub(crate) fn begin(&self, activity: Activity, allowed: Duration) {
        // If the parent is gone, the listening thread is about to end this process.
        send(&self.0, &Message::<()>::Begins(activity, allowed)).ok();
    }

    pub(crate) fn end(&self, outcome: Result<impl Serialize, Refusal>) -> io::Result<()> {
        send(&self.0, &Message::Ends(outcome))
    }
}

pub(crate) fn send(mut channel: impl Write, content: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(content).map_err(io::Error::other)?;
    let length = (bytes.len() as u64).to_le_bytes();
    channel.write_all(&[&length, &bytes[..]].concat())
}

pub(crate) fn receive<T: DeserializeOwned>(mut channel: impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    channel.read_exact(&mut length)?;
    let mut bytes = Vec::new();
    channel
        .take(u64::from_le_bytes(length))
        .read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
