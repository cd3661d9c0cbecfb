//! The public building blocks, against plain calculations of what they stand for.

use itertools::Itertools;
use tunelab_strategies::blocks::{
    Assumptions, Axes, BayesianOptimiser, Forest, GaussianProcess, History, Prediction, Trend,
    acquisition, candidates, normal_scores,
};
use tunelab_strategies::rand::RngExt;
use tunelab_strategies::{Configuration, Factory, Generator, Proposal, Space};

use crate::runs::{builtin, grid, height, run, scripted, setup, valley};

/// Distinct random configurations, with the normal scores of their heights.
fn scored(space: &Space, count: usize, seed: u64) -> Vec<(Configuration, f64)> {
    let generator = &mut Generator::new(seed);
    let drawn = std::iter::repeat_with(|| space.sample(generator));
    let drawn = drawn.unique().take(count).collect_vec();
    let scores = normal_scores(&drawn.iter().map(height).collect_vec());
    drawn.into_iter().zip(scores).collect()
}

fn differences(one: &Configuration, other: &Configuration) -> usize {
    let pairs = one.positions().iter().zip(other.positions());
    pairs.filter(|(a, b)| a != b).count()
}

#[test]
fn normal_scores_are_the_quantiles_of_mean_ranks() {
    let generator = &mut Generator::new(1);
    for count in 1..40 {
        let choices = [-3.0, 0.5, 0.5, 2.0, 1e9, f64::INFINITY];
        let losses = (0..count).map(|_| choices[generator.random_range(0..choices.len())]);
        let losses = losses.collect_vec();
        for (loss, score) in losses.iter().zip(normal_scores(&losses)) {
            let below = losses.iter().filter(|&other| other < loss).count() as f64;
            let equal = losses.iter().filter(|&other| other == loss).count() as f64;
            let share = acquisition::probability_of_improvement(Prediction::new(0.0, 1.0), score);
            assert!((share - (below + equal / 2.0) / f64::from(count)).abs() < 1e-8);
        }
    }
}

#[test]
fn acquisition_functions_equal_their_integrals() {
    const STEP: f64 = 1e-4;
    let generator = &mut Generator::new(2);
    for _ in 0..20 {
        let mean = generator.random_range(-2.0..2.0);
        let deviation = generator.random_range(0.05..2.0);
        let best = generator.random_range(-3.0..1.0);
        let mut gain = 0.0;
        let mut chance = 0.0;
        for step in -80_000..80_000 {
            let z = f64::from(step) * STEP;
            let mass = STEP * (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt();
            let lead: f64 = best - (mean + z * deviation);
            gain += mass * lead.max(0.0);
            chance += mass * f64::from(lead > 0.0);
        }
        let prediction = Prediction::new(mean, deviation);
        assert!((acquisition::expected_improvement(prediction, best) - gain).abs() < 1e-4);
        assert!((acquisition::probability_of_improvement(prediction, best) - chance).abs() < 1e-4);
    }
    let certain = Prediction::new(-1.0, 0.0);
    assert_eq!(acquisition::expected_improvement(certain, 0.5), 1.5);
    assert_eq!(acquisition::expected_improvement(certain, -1.0), 0.0);
    assert_eq!(acquisition::expected_improvement(certain, -2.0), 0.0);
}

#[test]
fn distances_follow_the_order_of_numbers_and_not_of_labels() {
    let space = Space::builder()
        .parameter("size", [16, 1, 4])
        .parameter("mode", ["a", "b", "c"])
        .parameter("fixed", [7])
        .build()
        .unwrap();
    let axes = Axes::new(&space);
    for (one, other) in space.iter().cartesian_product(space.iter().collect_vec()) {
        let place = |of: &Configuration| [1.0_f64, 0.0, 0.5][of.positions()[0] as usize];
        let modes_differ = one.positions()[1] != other.positions()[1];
        let sum = (place(&one) - place(&other)).abs() + f64::from(modes_differ);
        assert_eq!(axes.distance(&one, &other), sum / 2.0);
        assert_eq!(axes.nearest(&axes.point_of(&one), &space), one);
    }
}

/// A model must explain most of unseen scores, and be surer of those that it has seen.
#[track_caller]
fn assert_learns(
    seen: &[(Configuration, f64)],
    unseen: &[(Configuration, f64)],
    predict: impl Fn(&Configuration) -> Prediction,
) {
    let mean = |part: &[(Configuration, f64)], of: fn(Prediction, f64) -> f64| {
        let values = part.iter().map(|(at, score)| of(predict(at), *score));
        values.sum::<f64>() / part.len() as f64
    };
    let unexplained = mean(unseen, |found, score| (found.mean - score).powi(2));
    assert!(unexplained < 0.5, "{unexplained}");
    let doubt = |part| mean(part, |found, _| found.deviation);
    assert!(doubt(seen) < doubt(unseen));
}

#[test]
fn both_models_learn_a_valley() {
    let space = grid(4, 8);
    let all = scored(&space, 300, 3);
    let (seen, unseen) = all.split_at(100);

    let mut process = GaussianProcess::new(&space, Assumptions::default());
    process.fit(seen);
    assert_learns(seen, unseen, |at| process.predict(at));

    let forest = Forest::grow(&Axes::new(&space), seen, 20, &mut Generator::new(4));
    assert_learns(seen, unseen, |at| forest.predict(at));
    for (at, score) in seen {
        assert!((forest.predict(at).mean - score).abs() < 1e-12);
    }
}

#[test]
fn a_trend_is_expected_until_results_overrule_it() {
    let space = grid(4, 8);
    let misleading = |at: &Configuration| (-height(at) / 40.0) as f32;
    let mut assumptions = Assumptions::default();
    assumptions
        .trends
        .push(Trend::new(misleading, 1.0).expecting(1.0));
    let mut process = GaussianProcess::new(&space, assumptions);
    let all = scored(&space, 200, 5);
    for (at, _) in &all {
        assert_eq!(process.predict(at).mean, f64::from(misleading(at)));
    }
    let (seen, unseen) = all.split_at(60);
    process.fit(seen);
    assert_learns(seen, unseen, |at| process.predict(at));
}

#[test]
fn the_closest_configurations_differ_in_the_fewest_parameters() {
    let space = Space::builder()
        .parameter("a", 0..3)
        .parameter("b", 0..3)
        .parameter("c", 0..3)
        .parameter("d", 0..4)
        .constraint("a + b + c == 3")
        .build()
        .unwrap();
    for centre in space.iter() {
        let apart = |other: Configuration| differences(&centre, &other);
        let least = space.iter().map(apart).sorted().skip(1).take(9);
        let found = candidates::closest(9, &centre, &space);
        assert!(found.iter().all_unique());
        assert!(found.into_iter().map(apart).eq(least));
    }
}

#[test]
fn the_best_candidate_of_a_small_space_is_its_best_new_configuration() {
    let oracle = scripted::<History>(
        |history, context| {
            let axes = Axes::new(context.space());
            let best = candidates::best(&axes, history, 64, context, |at| -height(at));
            Proposal::from(best)
        },
        History::record,
    );
    let space = grid(2, 8);
    let told = run(&oracle, "{}", &setup(&space, 64, 6), valley).told;
    let ascending = space.iter().map(|at| height(&at)).sorted_by(f64::total_cmp);
    assert!(told.iter().map(height).eq(ascending));
}

#[test]
fn the_optimiser_is_bayesian_until_its_acquisition_is_replaced() {
    type Merit = fn(Prediction, f64) -> f64;
    let setup = setup(&grid(5, 8), 30, 7);
    let told_with = |merit: Merit| {
        let factory = Factory::new("mine", "", move |setup, (): ()| {
            let process = GaussianProcess::new(&setup.space, Assumptions::default());
            Ok(BayesianOptimiser::new(process).with_acquisition(merit))
        });
        run(&factory, "{}", &setup, valley).told
    };
    let bayesian = run(&builtin("bayesian"), "{}", &setup, valley).told;
    assert_eq!(told_with(acquisition::expected_improvement), bayesian);

    let total = |told: &[Configuration]| told.iter().map(height).sum::<f64>();
    let perverse = told_with(|prediction, _| prediction.mean);
    assert!(total(&perverse) > 2.0 * total(&bayesian));
}
