//! Holds random spaces against a plain list of their configurations.

use std::collections::BTreeMap;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tunelab_space::{
    Assignment, BigUint, Configuration, Expression, Limits, Parameter, Space, SpaceError, Value,
};

mod generated;

struct Case {
    built: Result<Space, SpaceError>,
    valid: Vec<Vec<u32>>,
    /// Whether a configuration that nothing excludes fails to evaluate.
    faults: bool,
    description: String,
}

fn random_parameters(random: &mut ChaCha8Rng, names: &[&str]) -> Vec<Parameter> {
    let pools: [Vec<Value>; 4] = [
        [1, 2, 3, 4, 6, 8].map(Value::from).into(),
        [-3, -1, 0, 1, 2, 5].map(Value::from).into(),
        vec![0.5.into(), 2.0.into(), (-1.5).into(), 3.into()],
        vec![false.into(), true.into()],
    ];
    let mut parameters = Vec::new();
    for &name in names {
        let pool = &pools[[0, 0, 0, 1, 1, 2, 3][random.random_range(0..7)]];
        let count = random.random_range(1..=5);
        parameters.push(Parameter::new(name, pool.sample(random, count).cloned()));
    }
    parameters
}

fn random_case(random: &mut ChaCha8Rng) -> Case {
    let names = &["a", "b", "c", "d", "e"][..random.random_range(2..=5)];
    let parameters = random_parameters(random, names);
    let constraints = (0..random.random_range(0..=3))
        .map(|_| generated::comparison(random, names, 3))
        .collect_vec();
    let mut ignored = Assignment::new();
    for parameter in parameters.sample(random, 2) {
        let value = parameter.values().choose(random).unwrap();
        ignored.insert(parameter.name().to_owned(), value.clone());
    }
    let memory = random.random_range(8..40);
    let items = random.random_range(6..40);
    let width = random.random_range(3..9);
    let limits = Limits {
        local_memory: Some(memory),
        work_group_size: Some(items),
        work_item_sizes: vec![width],
    };

    let mut builder = Space::builder().ignore(ignored.clone()).limits(&limits);
    builder = builder
        .local_memory("4 * b")
        .work_group(["a", "b"])
        .closure("differs", ["b", "a"], |v| v[0] != v[1]);
    for parameter in &parameters {
        builder = builder.parameter(parameter.name(), parameter.values().to_vec());
    }
    for text in &constraints {
        builder = builder.constraint(text);
    }

    let by_hand = format!("4 * b <= {memory} and a * b <= {items} and a <= {width} and a != b");
    let checks = constraints
        .iter()
        .chain([&by_hand])
        .map(|text| Expression::parse(text).unwrap())
        .collect_vec();
    let mut valid = Vec::new();
    let mut faults = false;
    for positions in parameters
        .iter()
        .map(|p| 0..p.values().len() as u32)
        .multi_cartesian_product()
    {
        let values: Assignment = parameters
            .iter()
            .zip(&positions)
            .map(|(p, &at)| (p.name().into(), p.values()[at as usize].clone()))
            .collect();
        let results = checks
            .iter()
            .map(|check| check.evaluate(&values).ok().map(|v| v.is_true()))
            .collect_vec();
        if results.contains(&Some(false))
            || ignored.iter().all(|(name, value)| values[name] == *value)
        {
            continue;
        }
        faults |= results.contains(&None);
        valid.push(positions);
    }
    Case {
        built: builder.build(),
        valid,
        faults,
        description: format!("{parameters:?} {constraints:?} {ignored:?}"),
    }
}

fn buildable_cases(seed: u64, count: usize) -> impl Iterator<Item = (Space, Vec<Vec<u32>>)> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    std::iter::repeat_with(move || random_case(&mut random))
        .filter_map(|case| Some((case.built.ok()?, case.valid)))
        .take(count)
}

fn sorted(configurations: impl IntoIterator<Item = Configuration>) -> Vec<Vec<u32>> {
    configurations
        .into_iter()
        .map(|configuration| configuration.positions().to_vec())
        .sorted()
        .collect()
}

#[test]
fn counts_members_and_errors_match() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut seen = [0; 3];
    for _ in 0..4000 {
        let Case {
            built,
            valid,
            faults,
            description,
        } = random_case(&mut random);
        match built {
            Ok(space) => {
                assert!(!faults, "{description}");
                assert_eq!(space.size(), Some(valid.len()), "{description}");
                assert_eq!(sorted(space.iter()), valid, "{description}");
                seen[0] += 1;
            }
            Err(SpaceError::Empty(..)) => {
                assert!(valid.is_empty(), "{description}");
                seen[1] += 1;
            }
            Err(error) => {
                assert!(faults, "{description}: {error}");
                seen[2] += 1;
            }
        }
    }
    assert!(seen.iter().all(|&cases| cases > 200), "{seen:?}");
}

#[test]
fn indices_go_both_ways() {
    for (space, valid) in buildable_cases(2, 200) {
        for (index, configuration) in space.iter().enumerate() {
            assert_eq!(space.index_of(&configuration), Some(BigUint::from(index)));
            assert_eq!(space.configuration_at(&index.into()), Some(configuration));
        }
        assert_eq!(space.configuration_at(&valid.len().into()), None);
    }
}

#[test]
fn samples_are_uniform() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let mut statistic = 0.0;
    let mut freedom = 0.0;
    for (space, valid) in buildable_cases(3, 100) {
        let mut hits: BTreeMap<_, f64> = valid
            .iter()
            .map(|positions| (&positions[..], 0.0))
            .collect();
        for _ in 0..100 * valid.len() {
            *hits
                .get_mut(space.sample(&mut random).positions())
                .expect("samples are valid") += 1.0;
        }
        statistic += hits
            .values()
            .map(|hits| (hits - 100.0).powi(2) / 100.0)
            .sum::<f64>();
        freedom += valid.len() as f64 - 1.0;
    }
    assert!(
        (statistic - freedom).abs() < 4.0 * (2.0 * freedom).sqrt(),
        "chi-square {statistic} on {freedom}"
    );
}

#[test]
fn neighbourhoods_and_repair_match() {
    let mut random = ChaCha8Rng::seed_from_u64(4);
    let changes = |a: &[u32], b: &[u32]| a.iter().zip(b).filter(|(a, b)| a != b).count();
    for (space, valid) in buildable_cases(4, 300) {
        let centre = space.sample(&mut random);
        let steps = |other: &[u32]| {
            other
                .iter()
                .zip(centre.positions())
                .map(|(a, b)| a.abs_diff(*b))
                .sum::<u32>()
        };
        let matching = |keep: &dyn Fn(&[u32]) -> bool| {
            valid
                .iter()
                .filter(|other| keep(other))
                .cloned()
                .collect_vec()
        };
        assert_eq!(
            sorted(space.neighbours(&centre)),
            matching(&|other| changes(other, centre.positions()) == 1)
        );
        assert_eq!(
            sorted(space.adjacent(&centre)),
            matching(&|other| steps(other) == 1)
        );

        let lengths = space
            .parameters()
            .iter()
            .map(|p| p.values().len() as u32)
            .collect_vec();
        let broken = lengths
            .iter()
            .map(|&length| random.random_range(0..length))
            .collect_vec();
        let repaired = space.repair(&broken);
        assert!(space.contains(repaired.positions()));
        assert_eq!(
            Some(changes(repaired.positions(), &broken)),
            valid.iter().map(|v| changes(v, &broken)).min()
        );

        let point = lengths
            .iter()
            .map(|&length| random.random_range(-1.0..f64::from(length)))
            .collect_vec();
        let gap = |p: usize, at: u32| {
            ((f64::from(at) - point[p]) / f64::from((lengths[p] - 1).max(1))).powi(2)
        };
        let distance = |positions: &[u32]| {
            positions
                .iter()
                .enumerate()
                .map(|(p, &at)| gap(p, at))
                .sum::<f64>()
        };
        let listed = space.by_cost(gap).collect_vec();
        assert!(
            listed
                .windows(2)
                .all(|pair| distance(pair[0].positions()) <= distance(pair[1].positions()) + 1e-9)
        );
        assert_eq!(space.nearest(&point), listed[0]);
        assert_eq!(sorted(listed), valid);
    }
}

#[test]
fn explicit_rows_give_the_same_values_in_any_order() {
    for (space, valid) in buildable_cases(5, 200) {
        let (forward, rows) = Space::from_rows(space.parameters(), valid.clone()).unwrap();
        let (backward, _) = Space::from_rows(
            space.parameters(),
            valid.iter().rev().chain(&valid).cloned(),
        )
        .unwrap();
        assert_eq!(forward.iter().collect_vec(), backward.iter().collect_vec());
        assert_eq!(forward.size(), Some(valid.len()));
        for (row, positions) in rows.iter().zip(&valid) {
            assert!(forward.contains(row.positions()));
            assert_eq!(
                forward.assignment(row),
                space.assignment(&space.configuration(positions).unwrap())
            );
        }
    }
}
