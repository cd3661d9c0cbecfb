//! CUDA without a GPU: the command line and the real NVRTC, above a stand-in for the driver.
//! `scripts/gpu_test.py` covers the driver.
//!
//! This executable is also tunelab and its workers, so it has a `main` in place of the test harness.

mod cases;
mod folder;
mod stand_in;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use tunelab_device::{Nvrtc, serve_if_worker_with};

fn main() -> ExitCode {
    serve_if_worker_with::<stand_in::StandIn>();
    if std::env::var_os(folder::BE_TUNELAB).is_some() {
        return tunelab::main(tunelab::Registry::builtin());
    }
    if let Err(error) = Nvrtc::load() {
        assert!(
            std::env::var_os("TUNELAB_REQUIRE_TOOLS").is_none(),
            "{error}"
        );
        eprintln!("skipped: {error}");
        return ExitCode::SUCCESS;
    }
    let trial = |&(name, case): &(&str, fn())| {
        Trial::test(name, move || {
            case();
            Ok(())
        })
    };
    let trials = cases::ALL.iter().map(trial).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
