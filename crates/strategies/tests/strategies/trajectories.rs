//! Each built-in strategy's seeded trajectories, pinned to its revision.
//!
//! A result folder has only the revision to tell two methods of one name apart.

use itertools::Itertools;
use sha2::{Digest, Sha256};
use tunelab_strategies::{Configuration, Factory, Generator, Prior, Space};

use crate::runs::{builtin, height, plain_builtins, run, setup, valley};

/// Enough for each strategy to converge and start afresh.
const EVALUATIONS: usize = 300;
const SEEDS: u64 = 8;

/// The hash of the trajectories that one revision of a strategy takes.
struct Pin {
    name: &'static str,
    revision: u32,
    options: &'static str,
    hash: &'static str,
}

impl Pin {
    const fn new(name: &'static str, revision: u32, hash: &'static str) -> Self {
        Self {
            name,
            revision,
            options: "{}",
            hash,
        }
    }

    const fn with_options(self, options: &'static str) -> Self {
        Self { options, ..self }
    }
}

const PINS: &[Pin] = &[
    Pin::new("auto", 3, "6cf738403ac66782"),
    Pin::new("annealing", 1, "9cea7ecfbf4a2935"),
    Pin::new("bayesian", 1, "a41c5cde9939a4fa"),
    Pin::new("evolution", 1, "3faaa83bb6295372"),
    Pin::new("exhaustive", 1, "e7452884dff76b28"),
    Pin::new("forest", 1, "89cf75aa02319869"),
    Pin::new("genetic", 1, "160ed94a7ad13ad9"),
    Pin::new("local", 1, "04ad904cd6a61295"),
    Pin::new("nelder-mead", 1, "e67686a8f5dffe8e"),
    Pin::new("nsga2", 1, "1ac14adc04f1d9a5"),
    Pin::new("pruning", 1, "fab27daa9cb5be88"),
    Pin::new("pruning", 1, "22582bd26a65a42d").with_options(r#"{"faithful": true}"#),
    Pin::new("random", 1, "a3e18b776ead2c10"),
    Pin::new("swarm", 1, "473394116af3c1e6"),
    Pin::new("tpe", 1, "6f64f3c39dbb3afa"),
];

/// Has constraints, strings, values out of order and a fixed parameter.
fn space() -> Space {
    Space::builder()
        .parameter("a", 1..=8)
        .parameter("b", [1, 2, 4, 8, 16, 12, 24, 32])
        .parameter("c", 0..6)
        .parameter("d", ["w", "x", "y", "z"])
        .parameter("e", [false, true])
        .parameter("f", [7])
        .constraint("a * b <= 128")
        .constraint("c != a or e")
        .build()
        .unwrap()
}

fn prior(space: &Space) -> Prior {
    let mut losses = Vec::new();
    for configuration in space.iter().step_by(7) {
        let loss = height(&configuration);
        losses.push((configuration, Some(loss)));
    }
    Prior::new(space.clone(), losses)
}

/// How many evaluations are the same on every processor.
///
/// The Gaussian process adds up dot products in an order that depends on the vector units. Only
/// its first proposals need no product of more than one term. [`choices`] covers the later ones.
fn portable_evaluations(name: &str, in_flight: usize) -> usize {
    match (name, in_flight) {
        ("auto" | "bayesian", 1) => 3,
        ("auto" | "bayesian", _) => 2,
        _ => EVALUATIONS,
    }
}

/// One and several in flight, and every other seed with a prior.
fn trajectories(factory: &Factory, options: &str) -> Vec<Vec<Configuration>> {
    let space = space();
    let mut trajectories = Vec::new();
    for in_flight in [1, 4] {
        for seed in 0..SEEDS {
            let evaluations = portable_evaluations(factory.name(), in_flight);
            let mut setup = setup(&space, evaluations, seed);
            setup.in_flight = in_flight;
            if seed % 2 == 1 {
                setup.priors.push(prior(&space).into());
            }
            trajectories.push(run(factory, options, &setup, valley).told);
        }
    }
    trajectories
}

fn hash(trajectories: &[Vec<Configuration>]) -> String {
    let mut hasher = Sha256::new();
    for trajectory in trajectories {
        for configuration in trajectory {
            hasher.update(configuration.positions().iter().join(","));
            hasher.update(";");
        }
        hasher.update("\n");
    }
    format!("{:x}", hasher.finalize())[..16].to_owned()
}

#[test]
fn a_trajectory_changes_only_with_the_revision() {
    let mut faults = Vec::new();
    for pin in PINS {
        let Pin { name, options, .. } = pin;
        let factory = builtin(name);
        let revision = factory.revision();
        let hash = hash(&trajectories(&factory, options));
        if revision != pin.revision {
            faults.push(format!(
                "`{name}` with {options} has a new revision: pin {revision} and {hash}."
            ));
        } else if hash != pin.hash {
            faults.push(format!(
                "`{name}` with {options} takes another path. If that is meant, raise its revision \
                 with `Factory::with_revision`, and pin the new revision and {hash}."
            ));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_builtin_is_pinned() {
    let pinned = PINS.iter().map(|pin| pin.name).collect_vec();
    for factory in &plain_builtins() {
        assert!(pinned.contains(&factory.name()), "{}", factory.name());
    }
}

/// What a strategy proposes next after each of many fixed histories, as ranks in the space.
///
/// Unlike in a trajectory, a choice that another processor's rounding tips leaves the others alone.
fn choices(name: &str, options: &str) -> Vec<usize> {
    let space = space();
    let all = space.iter().collect_vec();
    let choice = |seed: u64| {
        let length = 4 + 2 * seed as usize;
        let mut setup = setup(&space, length + 8, seed);
        let mut generator = Generator::new(seed);
        setup.first = std::iter::repeat_with(|| space.sample(&mut generator))
            .unique()
            .take(length)
            .collect();
        if seed % 3 == 2 {
            setup.priors.push(prior(&space).into());
        }
        let told = run(&builtin(name), options, &setup, valley).told;
        [0, 3, 7].map(|step| {
            all.iter()
                .position(|each| *each == told[length + step])
                .unwrap()
        })
    };
    (0..24).flat_map(choice).collect()
}

fn share_alike(pinned: &str, found: &[usize]) -> f64 {
    let pairs = pinned.split_whitespace().zip_eq(found);
    pairs
        .filter(|(pinned, found)| pinned.parse() == Ok(**found))
        .count() as f64
        / found.len() as f64
}

#[test]
fn a_models_choices_change_only_with_the_revision() {
    const ALIKE: f64 = 0.9;
    for line in include_str!("choices.txt").lines() {
        let (method, pinned) = line.split_once(": ").unwrap();
        let (name, _) = method.split_once(' ').unwrap();
        let found = choices(name, "{}");
        let current = format!("{name} {}", builtin(name).revision());
        assert!(
            current == method && share_alike(pinned, &found) >= ALIKE,
            "`{name}` chooses otherwise. If that is meant, raise its revision, and put this into choices.txt:\n{current}: {}",
            found.iter().join(" ")
        );
        // A small change of method must not pass for rounding.
        assert!(
            share_alike(pinned, &choices(name, r#"{"powers_of_two": false}"#)) < ALIKE,
            "{name}"
        );
    }
}
