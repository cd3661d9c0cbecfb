//! Reads the result folder that its argument names as data frames, and prints the ranking and the fastest evaluations.

use std::error::Error;
use std::path::PathBuf;

use tunelab::records::journal::Results;
use tunelab::report::Frames;
use tunelab::report::polars::prelude::SortMultipleOptions;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os().nth(1).ok_or("name a result folder")?;
    let results = Results::read(&PathBuf::from(folder))?;
    let frames = Frames::new(&results);
    println!("{}", frames.ranking()?);
    println!("{} runs", frames.runs()?.height());

    let evaluations = frames
        .evaluations()?
        .select(["strategy", "evaluation", "time"])?;
    let failures_last = SortMultipleOptions::new().with_nulls_last(true);
    println!(
        "{}",
        evaluations.sort(["time"], failures_last)?.head(Some(3))
    );
    Ok(())
}
