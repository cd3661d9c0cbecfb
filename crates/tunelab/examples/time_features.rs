//! Uses one feature from Rust, for `benchmarks/scaling.py` to time: `time_features FEATURE FOLDER SCALE`.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;

use tunelab::Tuner;
use tunelab::database::{Database, Query};
use tunelab::records::Measurement;
use tunelab::records::journal::Results;
use tunelab::space::{Space, SpaceBuilder};
use tunelab::strategies::Generator;

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> Outcome {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let [feature, folder, scale] = &words[..] else {
        return Err("give a feature, a folder and a scale".into());
    };
    let (folder, scale) = (Path::new(folder), scale.parse::<usize>()?);
    match feature.as_str() {
        "sample" => sample(10_000 * scale),
        "random" => tune("random", 10_000 * scale),
        "auto" => tune("auto", 200 * scale),
        "load" => Ok(Results::read(&folder.join("study")).map(drop)?),
        "queries" => query(&folder.join("sizes.jsonl")),
        _ => Err(format!("there is no feature `{feature}`").into()),
    }
}

fn digits() -> SpaceBuilder {
    let names = ["a", "b", "c", "d", "e", "f"].into_iter();
    names.fold(Space::builder(), |space, name| space.parameter(name, 0..10))
}

fn sample(count: usize) -> Outcome {
    let space = digits().constraint("a + b < c * d").build()?;
    let generator = &mut Generator::new(0);
    for _ in 0..count {
        black_box(space.sample(generator));
    }
    Ok(())
}

fn tune(strategy: &str, evaluations: usize) -> Outcome {
    let settings = Tuner::builder(digits().build()?).strategy(strategy);
    let tuner = settings.evaluations(evaluations).build()?;
    while let Some(trial) = tuner.ask()? {
        let values = trial
            .configuration()
            .values()
            .filter_map(|value| value.as_float());
        let time = 1.0 + values.map(|value| (value - 3.0).abs()).sum::<f64>();
        tuner.tell(trial.id(), Measurement::timed([time]))?;
    }
    Ok(())
}

fn query(path: &Path) -> Outcome {
    let database: Database = std::fs::read_to_string(path)?.parse()?;
    let mut query = Query::new("k", "32");
    query.device.name = "One".into();
    for size in 1..=1000 {
        query.size = vec![size];
        black_box(database.lookup(&query)?);
    }
    Ok(())
}
