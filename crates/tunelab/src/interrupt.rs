//! Turns Ctrl-C and SIGTERM into an orderly stop.

use std::io;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tunelab_device::Stop;

/// How long work has to end by itself. The journal is safe at any moment, and workers die with this process.
const GRACE: Duration = Duration::from_millis(1500);

/// Requests `stop` at the first signal. If the process is still there soon after, calls `last_words` and exits.
pub(crate) fn stop_on_signal(
    stop: Stop,
    last_words: impl FnOnce() + Send + 'static,
) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        signals.forever().next();
        stop.request();
        std::thread::sleep(GRACE);
        last_words();
        std::process::exit(1);
    });
    Ok(())
}
