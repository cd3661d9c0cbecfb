//! Tunes a closure on four threads. A second start goes on from the journal of the first.

use tunelab::Tuner;
use tunelab::records::Measurement;
use tunelab::space::{Assignment, Space};
use tunelab::tuner::TunerError;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let time = |at: &Assignment| 1.0 + (at["size"].as_float().unwrap_or(0.0) - 64.0).abs();
    let space = Space::builder().parameter("size", 1..1000).build()?;
    let settings = Tuner::builder(space).evaluations(40).in_flight(4);
    let tuner = settings.journal("results/size").build()?;
    println!("{} results are known", tuner.standing().evaluations);
    let work = || -> Result<(), TunerError> {
        while let Some(trial) = tuner.ask()? {
            let measurement = Measurement::timed([time(trial.configuration())]);
            tuner.tell(trial.id(), measurement)?;
        }
        Ok(())
    };
    let outcomes =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(work)).map(|t| t.join()));
    for outcome in outcomes {
        outcome.map_err(|_| "a thread panicked")??;
    }
    println!("best: {:?}", tuner.finish()?.best);
    Ok(())
}
