//! Tunes a Rust function, with closures for its constraint and its measurement.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use tunelab::eval::{Environment, Experiment, Problem, Request, RunOptions};
use tunelab::records::{Budget, Measurement};
use tunelab::space::{Space, Value, describe};

const EDGE: usize = 512;

fn transpose(from: &[u32], to: &mut [u32], rows: usize, columns: usize) {
    for (top, left) in (0..EDGE)
        .step_by(rows)
        .flat_map(|top| (0..EDGE).step_by(columns).map(move |left| (top, left)))
    {
        for row in top..top + rows {
            (left..left + columns)
                .for_each(|column| to[column * EDGE + row] = from[row * EDGE + column]);
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let size = |value: &Value| value.as_int().unwrap_or(1) as usize;
    let space = Space::builder()
        .parameter("rows", [1, 4, 16, 64, 256])
        .parameter("columns", [1, 4, 16, 64, 256])
        .closure(
            "a block fits into 16 KiB",
            ["rows", "columns"],
            move |block| 4 * size(&block[0]) * size(&block[1]) <= 16 << 10,
        )
        .build()?;

    let from: Vec<u32> = (0..(EDGE * EDGE) as u32).collect();
    let measure = move |request: &Request<'_>| {
        let mut to = from.clone();
        let launches = [(); 5].map(|()| {
            let start = Instant::now();
            transpose(
                &from,
                black_box(&mut to),
                size(&request.values["rows"]),
                size(&request.values["columns"]),
            );
            start.elapsed().as_secs_f64() * 1e3
        });
        Ok(Measurement::timed(launches))
    };
    let problem =
        Problem::live("transpose", space, measure).with_budget(Budget::of_evaluations(15));

    let environment = Environment::default();
    let experiment = Experiment::tuning(
        problem,
        &environment.strategy("auto")?,
        &Default::default(),
        1,
    )?;
    let results = experiment
        .run(
            Path::new("results/closures"),
            &environment,
            &RunOptions::default(),
            &|_| {},
        )?
        .results;
    for problem in results.problems() {
        let (values, time) = results.winner(problem).ok_or("nothing worked")?;
        println!(
            "best: {} in {time:.3} ms",
            describe(&problem.assignment(values))
        );
    }
    Ok(())
}
