//! How often `tune` tells its finalists apart, under simulated noise.

use parking_lot::Mutex;
use rand_distr::{Distribution, Normal};
use tunelab_eval::{Environment, Experiment, Problem, Request, RunOptions};
use tunelab_records::Measurement;
use tunelab_records::journal::Finalist;
use tunelab_space::Space;
use tunelab_strategies::Generator;

/// The finalists among five variants with 5% noise, of which the last takes `last` times as long as the others.
fn finalists(seed: u64, last: f64) -> Vec<Finalist> {
    let (noise, generator) = (
        Normal::new(1.0, 0.05).unwrap(),
        Mutex::new(Generator::new(1000 + seed)),
    );
    let measure = move |request: &Request<'_>| {
        let truth = if request.values["variant"] == 4.into() {
            last
        } else {
            1.0
        };
        Ok(Measurement::timed([
            truth * noise.sample(&mut *generator.lock())
        ]))
    };
    let problem = Problem::live(
        "noise",
        Space::builder().parameter("variant", 0..5).build().unwrap(),
        measure,
    );
    let (environment, folder) = (Environment::default(), tempfile::tempdir().unwrap());
    let experiment = Experiment::tuning(
        problem,
        environment.registry.get("random").unwrap(),
        &Default::default(),
        seed,
    );
    let outcome = experiment
        .unwrap()
        .run(folder.path(), &environment, &RunOptions::default(), &|_| {})
        .unwrap();
    outcome.results.problem("noise").unwrap().finalists.clone()
}

#[test]
fn equal_variants_tie() {
    let ties = (0..100)
        .filter(|&seed| {
            finalists(seed, 1.0)
                .iter()
                .filter(|finalist| finalist.tied)
                .count()
                == 5
        })
        .count();
    assert!(ties >= 90, "{ties}");
}

#[test]
fn a_tenth_faster_wins_outright() {
    let wins = (0..100)
        .map(|seed| finalists(seed, 0.9))
        .filter(|ranked| ranked[0].values == [4.into()] && !ranked[1].tied);
    let wins = wins.count();
    assert!(wins >= 95, "{wins}");
}

#[test]
fn a_finalist_far_behind_sits_out_the_later_rounds() {
    let mut rounds = 0;
    for seed in 0..20 {
        let ranked = finalists(seed, 200.0);
        let (slow, close) = ranked.split_last().unwrap();
        assert!(slow.values == [4.into()] && !slow.tied);
        assert!(close.iter().all(|finalist| finalist.rounds.len() == 30));
        rounds += slow.rounds.len();
    }
    assert!(rounds <= 20 * 4, "{rounds}");
}
