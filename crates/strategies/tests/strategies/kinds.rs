//! What the built-ins make of ranges, permutations, several objectives and scattered failures.

use itertools::Itertools;
use tunelab_records::Objective;
use tunelab_records::pareto::Hypervolume;
use tunelab_space::Range;
use tunelab_strategies::blocks::Axes;
use tunelab_strategies::{Configuration, Generator, Measurement, Space, Status};

use crate::runs::{builtin, grid, height, plain_builtins, run, setup};

const SEEDS: u64 = 6;

/// The mean, over seeds, of the least loss found.
fn reach(
    name: &str,
    options: &str,
    space: &Space,
    evaluations: usize,
    loss: impl Fn(&Configuration) -> Option<f64>,
) -> f64 {
    let measure = |configuration: &Configuration| match loss(configuration) {
        Some(loss) => Measurement::timed([1.0 + loss]),
        None => Measurement::failed(Status::Runtime, ""),
    };
    let least = |seed| {
        let told = run(
            &builtin(name),
            options,
            &setup(space, evaluations, seed),
            measure,
        )
        .told;
        told.iter().filter_map(&loss).fold(f64::INFINITY, f64::min)
    };
    (0..SEEDS).map(least).sum::<f64>() / SEEDS as f64
}

#[test]
fn learning_strategies_beat_random_search_on_all_kinds_at_once() {
    let space = Space::builder()
        .range("tile", Range::new(1, 20_000).with_log(true))
        .range("share", Range::new(0.0, 1.0))
        .permutation("order", 0..5)
        .parameter("cached", [0, 1])
        .range("pad", Range::new(0, 200))
        .when("pad", "cached")
        .build()
        .unwrap();
    let orders = space.parameters()[2].orders().unwrap();
    let loss = |configuration: &Configuration| {
        let numbers = space
            .values(configuration)
            .map(|value| value.as_float())
            .collect_vec();
        let tile = (numbers[0]? / 90.0).ln().abs();
        let share = 5.0 * (numbers[1]? - 0.3).abs();
        let order = 0.4 * orders.distance(configuration.positions()[2], 77) as f64;
        let pad = numbers[4].map_or(2.0, |pad| (pad - 150.0).abs() / 50.0);
        Some(tile + share + order + pad)
    };
    let random = reach("random", "{}", &space, 200, loss);
    for factory in &plain_builtins() {
        let name = factory.name();
        // `pruning` goes by values that come again, and these hardly do.
        if !["random", "exhaustive", "pruning"].contains(&name) {
            let evaluations = if ["auto", "bayesian"].contains(&name) {
                60
            } else {
                200
            };
            let own = reach(name, "{}", &space, evaluations, loss);
            assert!(
                own < random,
                "{name} reaches {own}, and random search {random}"
            );
        }
    }
}

#[test]
fn models_find_an_order_sooner_than_a_label() {
    let permutation = Space::builder().permutation("p", 0..6).build().unwrap();
    let parameter = &permutation.parameters()[0];
    let labels = Space::builder()
        .parameter("p", parameter.values().to_vec())
        .build()
        .unwrap();
    let orders = parameter.orders().unwrap();
    let loss = |at: &Configuration| Some(orders.distance(at.positions()[0], 500) as f64);
    for name in ["auto", "forest", "tpe"] {
        let [knowing, blind] =
            [&permutation, &labels].map(|space| reach(name, "{}", space, 40, loss));
        assert!(knowing < 0.5 * blind, "{name}: {knowing} against {blind}");
    }
}

#[test]
fn a_logarithmic_axis_gives_each_magnitude_an_equal_stretch() {
    let range = Range::new(10, 99_999).with_log(true);
    let space = Space::builder().range("x", range).build().unwrap();
    let axes = Axes::new(&space);
    for (coordinate, expected) in [(0.0, 10.0), (0.25, 100.0), (0.5, 1e3), (1.0, 1e5)] {
        let found = axes.nearest(&[coordinate], &space);
        let number = space.values(&found).next().unwrap().as_float().unwrap();
        assert!(
            (number / expected - 1.0).abs() < 0.05,
            "{number} at {coordinate}"
        );
        assert!((axes.point_of(&found)[0] - coordinate).abs() < 0.01);
    }
    let generator = &mut Generator::new(0);
    for position in [0, 1, 500, 99_989] {
        assert!((0..200).all(|_| axes[0].other_position(position, generator) != position));
    }
}

#[test]
fn auto_sees_through_failures_that_strike_anywhere() {
    let loss = |configuration: &Configuration| {
        let mix = |sum: u64, &at: &u32| {
            (sum ^ u64::from(at))
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(29)
        };
        let hash = configuration.positions().iter().fold(1, mix);
        (hash % 10 < 4).then(|| height(configuration))
    };
    let space = grid(6, 8);
    let sifting = reach("auto", "{}", &space, 100, loss);
    let trusting = reach(
        "auto",
        r#"{"scattered_failures": false}"#,
        &space,
        100,
        loss,
    );
    assert!(sifting < trusting, "{sifting} against {trusting}");
}

#[test]
fn strategies_for_several_objectives_cover_more_of_a_front() {
    let space = grid(5, 8);
    let losses = |configuration: &Configuration| {
        let at = configuration.positions().iter().map(|&at| f64::from(at));
        let distance = |from: f64| at.clone().map(|at| (at - from).powi(2)).sum::<f64>();
        [1.0 + distance(1.0), 1.0 + distance(6.0)]
    };
    let measure = |configuration: &Configuration| {
        let [time, area] = losses(configuration);
        let mut measurement = Measurement::timed([time]);
        measurement.metrics.set("area", area);
        measurement
    };
    let volume = |name: &str, evaluations: usize| {
        let of_seed = |seed| {
            let mut setup = setup(&space, evaluations, seed);
            let goals = ["time", "area"].map(|goal| Objective::Minimise(goal.to_owned()));
            setup.objective = Objective::all(goals).unwrap();
            let mut region = Hypervolume::new(vec![140.0; 2]);
            for configuration in run(&builtin(name), "{}", &setup, measure).told {
                region.add(&losses(&configuration));
            }
            region.volume()
        };
        (0..SEEDS).map(of_seed).sum::<f64>()
    };
    let random = volume("random", 200);
    assert!(volume("nsga2", 200) > random);
    assert!(volume("auto", 60) > random);
}
