//! Strategies that make requests, through a tuner and its journal.

use std::path::Path;

use tunelab_records::journal::Results;
use tunelab_records::{Demand, Measurement};
use tunelab_space::{Configuration, Space};
use tunelab_tuner::{Tuner, TunerBuilder};

fn builder(strategy: &str) -> TunerBuilder {
    let space = Space::builder().parameter("x", 0..200).build().unwrap();
    let cheaper = [[("N".to_owned(), 8.into())].into()];
    Tuner::builder(space)
        .strategy(strategy)
        .launches(120)
        .cheaper(cheaper)
        .in_flight(1)
}

/// Answers trials up to the one with the number `end`. Noise follows from a trial's number alone.
fn answer(tuner: &Tuner, asked: &mut Vec<(Configuration, Demand)>, end: usize) {
    while asked.len() < end
        && let Some(trial) = tuner.ask().unwrap()
    {
        let truth = 1.0 + f64::from(trial.positions().positions()[0]) / 200.0;
        let launches = 0..trial.demand().launches.unwrap_or(2);
        let samples = launches
            .map(|launch| truth * (1.0 + 0.3 * ((7 * asked.len() + 3 * launch) as f64).sin()));
        tuner
            .tell(trial.id(), Measurement::timed(samples.collect::<Vec<_>>()))
            .unwrap();
        asked.push((trial.positions().clone(), trial.demand()));
    }
}

fn winner_of(folder: &Path) -> f64 {
    let results = Results::read(folder).unwrap();
    results
        .winner(results.problems().next().unwrap())
        .unwrap()
        .1
}

#[test]
fn a_tuning_that_is_resumed_anywhere_makes_the_same_requests_and_has_the_same_winner() {
    for strategy in ["racing", "hyperband", "auto"] {
        let (whole, mut expected) = (builder(strategy).build().unwrap(), Vec::new());
        answer(&whole, &mut expected, usize::MAX);
        let best = whole.finish().unwrap().best.unwrap();
        assert!(
            expected.iter().any(|(_, demand)| !demand.is_plain()),
            "{strategy}"
        );

        let (folder, mut asked) = (tempfile::tempdir().unwrap(), Vec::new());
        for end in [1, 9, 10, 33, usize::MAX] {
            let tuner = builder(strategy).journal(folder.path()).build().unwrap();
            answer(&tuner, &mut asked, end);
            let standing = tuner.finish().unwrap();
            if end == usize::MAX {
                assert_eq!(
                    standing.best.unwrap().configuration,
                    best.configuration,
                    "{strategy}"
                );
            }
        }
        assert_eq!(asked, expected, "{strategy}");
        assert_eq!(winner_of(folder.path()), best.objective, "{strategy}");
    }
}

#[test]
fn a_caller_that_counts_no_launches_gets_each_configuration_once_from_auto() {
    let space = Space::builder().parameter("x", 0..200).build().unwrap();
    let (tuner, mut asked) = (
        Tuner::builder(space).evaluations(30).build().unwrap(),
        Vec::new(),
    );
    answer(&tuner, &mut asked, usize::MAX);
    assert_eq!(asked.len(), 30);
}
