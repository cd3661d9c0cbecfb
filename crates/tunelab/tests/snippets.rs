//! The manual's Rust snippets, word for word. The release's stay here when the manual changes.

use std::error::Error;
use std::fs;
use std::path::Path;

use tunelab::records::Measurement;
use tunelab::space::{Assignment, Space};
use tunelab::{Environment, Invocation, Tuner};

type Outcome = Result<(), Box<dyn Error>>;

fn measure(configuration: &Assignment) -> f64 {
    1.0 + (configuration["size"].as_float().unwrap() - 300.0).abs()
}

fn ask_and_tell() -> Outcome {
    let space = Space::builder().parameter("size", 1..1000).build()?;
    let tuner = Tuner::builder(space)
        .strategy("auto")
        .evaluations(100)
        .seed(1)
        .journal("results/x")
        .build()?;
    while let Some(trial) = tuner.ask()? {
        let milliseconds = measure(trial.configuration());
        tuner.tell(trial.id(), Measurement::timed([milliseconds]))?;
    }
    let best = tuner.finish()?.best;

    assert!(measure(&best.unwrap().configuration) < 20.0);
    Ok(())
}

fn data_frames() -> Outcome {
    for command in ["new experiment", "run quickstart.toml"] {
        let invocation = Invocation {
            program: Vec::new(),
            arguments: command.split(' ').map(Into::into).collect(),
        };
        assert_eq!(tunelab::execute(&invocation, Environment::default()), 0);
    }

    let results = tunelab::records::journal::Results::read("results/quickstart".as_ref())?;
    let frames = tunelab::report::Frames::new(&results);
    println!("{}", frames.ranking()?);
    let times = frames.evaluations()?.select(["strategy", "time"])?;

    assert!(times.width() == 2 && times.height() > 1000);
    Ok(())
}

/// They share a test because they need a working folder.
#[test]
fn tune_from_rust() -> Outcome {
    let folder = tempfile::tempdir()?;
    std::env::set_current_dir(&folder)?;
    ask_and_tell()?;
    data_frames()
}

#[test]
fn database() -> Outcome {
    let database: tunelab_database::Database = include_str!("tuned.jsonl").parse()?;
    let mut query = tunelab_database::Query::new("maxpy", "32");
    query.device.name = "NVIDIA H100 80GB HBM3".into();
    query.size = vec![2000, 30];
    let width = database.lookup(&query)?.get("SIMD_WIDTH");

    assert_eq!(width.unwrap().to_string(), "4");
    Ok(())
}

#[test]
fn every_snippet_of_the_manual_is_here() {
    let squeezed = |code: &str| code.replace(char::is_whitespace, "");
    let here = squeezed(include_str!("snippets.rs"));
    let mut snippets = 0;
    for page in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs")).unwrap() {
        let text = fs::read_to_string(page.unwrap().path()).unwrap();
        for block in text
            .split("```")
            .filter_map(|block| block.strip_prefix("rust\n"))
        {
            assert!(here.contains(&squeezed(block)), "{block}");
            snippets += 1;
        }
    }
    assert!(snippets >= 3);
}
