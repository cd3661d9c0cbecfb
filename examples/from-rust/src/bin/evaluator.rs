//! Compares strategies on an evaluator of its own, which counts the misses of a simulated cache.

use std::error::Error;
use std::path::Path;

use tunelab::eval::{self, Environment, Evaluator, Experiment, Problem, Request, RunOptions};
use tunelab::records::{Budget, Measurement, Objective, Status};
use tunelab::space::Space;

/// A direct-mapped cache, through which a padded matrix is read block by block, down each block's columns.
struct Cache {
    lines: usize,
    words_per_line: usize,
}

const EDGE: usize = 128;

impl Evaluator for Cache {
    fn evaluate(&self, request: &Request<'_>) -> Result<Measurement, eval::Error> {
        let [block, padding] =
            ["block", "padding"].map(|name| request.values[name].as_int().unwrap_or(1) as usize);
        if block > self.lines {
            // A variant that cannot work is a result, not an error.
            return Ok(Measurement::failed(
                Status::Limit,
                "a block's column does not fit into the cache",
            ));
        }
        let mut held = vec![usize::MAX; self.lines];
        let misses = (0..EDGE * EDGE).filter(|step| {
            let (row, column) = (
                step / (block * EDGE) * block + step % block,
                step / block % EDGE,
            );
            let line = (row * (EDGE + padding) + column) / self.words_per_line;
            std::mem::replace(&mut held[line % self.lines], line) != line
        });
        let mut measurement = Measurement::default();
        measurement.metrics.set("misses", misses.count() as f64);
        Ok(measurement)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let space = Space::builder()
        .parameter("block", [16, 32, 64, 128])
        .parameter("padding", 0..64)
        .build()?;
    let problem = Problem::live(
        "cache",
        space,
        Cache {
            lines: 64,
            words_per_line: 16,
        },
    )
    .with_objective(Objective::Minimise("misses".to_owned()))?
    .with_budget(Budget::of_evaluations(20));

    let environment = Environment::default();
    let mut experiment = Experiment::new("cache", 1, 10);
    experiment.add_problem(problem)?;
    for name in ["random", "auto"] {
        experiment.add_strategy(name, &environment.strategy(name)?, &Default::default())?;
    }
    let folder = Path::new("results/evaluator");
    let results = experiment
        .run(folder, &environment, &RunOptions::default(), &|_| {})?
        .results;
    println!("{}", tunelab::report::ranking(&results));
    tunelab::report::write_html(&results, folder)?;
    Ok(())
}
