//! Each strategy learns from its results, and `auto` from priors and costs.

use itertools::Itertools;
use tunelab_strategies::rand::seq::SliceRandom;
use tunelab_strategies::{Configuration, Generator, Measurement, Prior, Setup, Space};

use crate::runs::{builtin, grid, height, plain_builtins, run, setup, valley};

const SEEDS: u64 = 8;

/// The mean, over seeds, of the least height found.
fn reach(name: &str, evaluations: usize, adjust: impl Fn(&mut Setup)) -> f64 {
    let least = |seed| {
        let mut setup = setup(&grid(6, 8), evaluations, seed);
        adjust(&mut setup);
        run(&builtin(name), "{}", &setup, valley)
            .told
            .iter()
            .map(height)
            .fold(f64::INFINITY, f64::min)
    };
    (0..SEEDS).map(least).sum::<f64>() / SEEDS as f64
}

#[test]
fn every_learning_strategy_beats_random_search() {
    let random = reach("random", 300, |_| ());
    for factory in &plain_builtins() {
        let name = factory.name();
        if ["random", "exhaustive"].contains(&name) {
            continue;
        }
        let evaluations = if ["auto", "bayesian"].contains(&name) {
            60
        } else {
            300
        };
        let own = reach(name, evaluations, |_| ());
        assert!(
            own < 0.6 * random,
            "{name} reaches {own}, and random search {random}"
        );
    }
}

#[test]
fn auto_learns_with_many_in_flight() {
    let auto = reach("auto", 120, |setup| setup.in_flight = 16);
    let random = reach("random", 120, |setup| setup.in_flight = 16);
    assert!(auto < 0.25 * random, "{auto} against {random}");
}

/// Three switches each cost time, unless all have their one right setting, which halves it.
fn deceptive(configuration: &Configuration) -> f64 {
    let switches = &configuration.positions()[4..7];
    let right = switches.iter().zip([1, 0, 1]).filter(|(a, b)| *a == b);
    let factor = [1.0, 1.3, 1.6, 0.5][right.count()];
    let sizes = configuration.positions()[..4].iter();
    let misfit: u32 = sizes.map(|size| size.abs_diff(3).pow(2)).sum();
    factor * f64::from(100 + misfit)
}

#[test]
fn auto_leaves_a_basin_that_each_switch_alone_would_keep_it_in() {
    let mut builder = Space::builder();
    for (number, values) in [8, 8, 8, 8, 2, 2, 2].into_iter().enumerate() {
        builder = builder.parameter(&format!("p{number}"), 1..=values);
    }
    let space = builder.build().unwrap();
    let runs_stuck = |options| {
        let is_stuck = |seed: &u64| {
            let measure = |at: &Configuration| Measurement::timed([deceptive(at)]);
            let told = run(
                &builtin("auto"),
                options,
                &setup(&space, 80, *seed),
                measure,
            )
            .told;
            told.iter().all(|at| deceptive(at) >= 100.0)
        };
        (0..4 * SEEDS).filter(is_stuck).count()
    };
    let stuck = runs_stuck("{}");
    let stuck_without_gaps = runs_stuck(r#"{"patience": 0}"#);
    assert!(
        2 * stuck < stuck_without_gaps,
        "{stuck} against {stuck_without_gaps}"
    );
}

#[test]
fn results_decide_whether_powers_of_two_are_good() {
    let mut builder = Space::builder();
    for number in 0..5 {
        builder = builder.parameter(&format!("p{number}"), [16, 24, 32, 48, 64, 96]);
    }
    let space = builder.build().unwrap();
    let unround = |at: &Configuration| at.positions().iter().map(|at| at % 2).sum::<u32>();
    for (sign, best) in [(1.0, 0), (-1.0, 5)] {
        let measure = |at: &Configuration| {
            Measurement::timed([1000.0 + sign * 100.0 * f64::from(unround(at)) + height(at)])
        };
        for seed in 0..SEEDS {
            let mut setup = setup(&space, 24, seed);
            setup.in_flight = 4;
            let told = run(&builtin("auto"), "{}", &setup, measure).told;
            assert_eq!(unround(&told[1]), 0, "the first probe");
            assert!(told[4..].iter().any(|at| unround(at) == best), "{sign}");
        }
    }
}

/// A sample of a wider space, with these losses.
fn prior(loss: impl Fn(&Configuration) -> f64) -> Prior {
    let space = grid(7, 9);
    let generator = &mut Generator::new(0);
    let rows = (0..3000)
        .map(|_| space.sample(generator))
        .unique()
        .map(|row| (row.clone(), Some(loss(&row))));
    Prior::new(space.clone(), rows.collect())
}

#[test]
fn a_good_prior_helps_and_a_reversed_one_is_overcome() {
    let with = |prior: Prior, evaluations| {
        reach("auto", evaluations, |setup| {
            setup.priors = vec![prior.clone().into()]
        })
    };
    let helped = with(prior(height), 12);
    let alone = reach("auto", 12, |_| ());
    assert!(helped < 0.7 * alone, "{helped} against {alone}");
    let misled = with(prior(|row| -height(row)), 80);
    let random = reach("random", 80, |_| ());
    assert!(misled < 0.25 * random, "{misled} against {random}");
}

#[test]
fn a_shuffled_or_unrelated_prior_changes_nothing() {
    let mut shuffled = prior(height);
    let mut losses = shuffled.losses.iter().map(|(_, loss)| *loss).collect_vec();
    losses.shuffle(&mut Generator::new(1));
    for ((_, loss), other) in shuffled.losses.iter_mut().zip(losses) {
        *loss = other;
    }
    let other = Space::builder().parameter("other", 1..=9).build().unwrap();
    let unrelated = Prior::new(
        other.clone(),
        other
            .iter()
            .zip(1..)
            .map(|(row, n)| (row, Some(n.into())))
            .collect(),
    );
    let empty = Prior::new(grid(6, 8), Vec::new());
    let told_with = |priors| {
        let mut setup = setup(&grid(6, 8), 30, 1);
        setup.priors = priors;
        run(&builtin("auto"), "{}", &setup, valley).told
    };
    let plain = told_with(vec![]);
    let told = told_with(vec![shuffled.into(), unrelated.into(), empty.into()]);
    assert_eq!(plain, told);
}

/// Twelve of 120 switches matter, each less than the one before.
#[test]
fn auto_finds_the_few_switches_that_matter_among_many() {
    let space = grid(120, 2);
    let excess = |configuration: &Configuration| -> f64 {
        let switches = configuration.positions().iter().step_by(10).zip(1..);
        switches
            .map(|(&at, rank)| f64::from(at == rank % 2) / f64::from(rank))
            .sum()
    };
    let mean_best = |name: &str| -> f64 {
        let best = |seed| {
            let measure = |at: &Configuration| Measurement::timed([1.0 + excess(at)]);
            let told = run(&builtin(name), "{}", &setup(&space, 70, seed), measure).told;
            told.iter().map(excess).fold(f64::INFINITY, f64::min)
        };
        (0..4).map(best).sum::<f64>() / 4.0
    };
    let [auto, random] = ["auto", "random"].map(mean_best);
    assert!(auto < random / 3.0, "{auto} against {random}");
}
