//! Ranges, permutations and conditional parameters, against plain lists of their configurations.

use itertools::{Itertools, iproduct};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use tunelab_space::{Assignment, Parameter, Range, Space, SpaceBuilder, Value, describe};

fn generator() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(5)
}

fn values_of(range: Range) -> Vec<Value> {
    Parameter::ranging("x", range).unwrap().values().to_vec()
}

fn refusal(builder: SpaceBuilder) -> String {
    builder.build().unwrap_err().to_string()
}

fn described(
    space: &Space,
    all: impl IntoIterator<Item = tunelab_space::Configuration>,
) -> Vec<String> {
    let texts = all
        .into_iter()
        .map(|each| describe(&space.assignment(&each)));
    texts.sorted().collect()
}

fn assignment(values: serde_json::Value) -> Assignment {
    serde_json::from_value(values).unwrap()
}

/// Journals hold only the range, so these values may never change.
#[test]
fn a_range_has_its_ends_and_round_numbers_between() {
    let at = |range: Range, places: &[usize]| {
        let values = values_of(range);
        json!([
            values.len(),
            places.iter().map(|&at| &values[at]).collect_vec()
        ])
    };
    let cases = [
        (
            Range::new(3, 11).with_step(4),
            vec![0, 2],
            json!([3, [3, 11]]),
        ),
        (Range::new(7, 7), vec![0], json!([1, [7]])),
        (
            Range::new(0, 100_000),
            vec![100_000],
            json!([100_001, [100_000]]),
        ),
        (
            Range::new(0, 0.3).with_step(0.1),
            vec![0, 3],
            json!([4, [0.0, 0.3]]),
        ),
        (
            Range::new(-1.0, 1.0),
            vec![0, 5000, 6500],
            json!([10_001, [-1.0, 0.0, 0.3]]),
        ),
        (
            Range::new(1e-5, 0.1).with_log(true),
            vec![0, 5000, 10_000],
            json!([10_001, [1e-5, 1e-3, 0.1]]),
        ),
        (
            Range::new(0, 1_000_000_000),
            vec![1, 10_000],
            json!([10_001, [100_000, 1_000_000_000]]),
        ),
    ];
    for (range, places, expected) in cases {
        assert_eq!(at(range, &places), expected);
    }
    let thinned = values_of(Range::new(1, 1_i64 << 40).with_log(true));
    assert!((0..=40).all(|exponent| thinned.contains(&Value::Int(1 << exponent))));
}

#[test]
fn extreme_ranges_ascend_and_can_be_drawn_from() {
    let ranges = [
        Range::new(i64::MIN, i64::MAX),
        Range::new(1, i64::MAX).with_log(true),
        Range::new(i64::MAX - 3, i64::MAX).with_log(true),
        Range::new(0, i64::MAX).with_step(i64::MAX),
        Range::new(f64::MIN, f64::MAX),
        Range::new(f64::MIN_POSITIVE, f64::MAX).with_log(true),
        Range::new(1.0, 1.0 + 1e-15),
        Range::new(0.0, 0.0),
    ];
    for range in ranges {
        let values = values_of(range.clone());
        assert!(
            values.iter().tuple_windows().all(|(a, b)| a < b),
            "{range:?}"
        );
        assert_eq!([&values[0], &values[values.len() - 1]], range.ends());
        let space = Space::builder().range("x", range).build().unwrap();
        let drawn = space.sample(&mut generator());
        assert!(
            space
                .neighbours(&drawn)
                .iter()
                .all(|near| space.contains(near.positions()))
        );
    }
}

#[test]
fn mistakes_name_the_parameter_and_the_cause() {
    let ranging = |range| Space::builder().range("x", range);
    let permuting = |items: &[&str]| Space::builder().permutation("x", items.iter().copied());
    let switch = || {
        Space::builder()
            .parameter("x", [1, 2])
            .parameter("y", [0, 1])
    };
    let cases = [
        (
            ranging(Range::new(5, 4)),
            "`x` is an empty range: 5 is above 4",
        ),
        (ranging(Range::new(0, 8).with_log(true)), "cannot hold 0"),
        (ranging(Range::new(0, 8).with_step(0)), "`step` above 0"),
        (
            ranging(Range::new(0.0, 8.0).with_step(1e-9)),
            "larger `step`",
        ),
        (ranging(Range::new("a", 8)), "finite number as `from`"),
        (permuting(&["i"]), "2 to 9 items, not 1"),
        (permuting(&["i", "j", "i"]), "item i twice"),
        (permuting(&["i", "j,k"]), "without commas"),
        (switch().when("x", "y").when("y", "x"), "circle"),
        (
            switch().when("x", "y").constraint("x < 2"),
            "x = None: an inactive parameter",
        ),
    ];
    for (builder, phrase) in cases {
        let message = refusal(builder);
        assert!(message.contains(phrase), "{message}");
    }
}

#[test]
fn a_logarithmic_range_is_drawn_evenly_by_magnitude() {
    let space = Space::builder()
        .range("x", Range::new(10, 99_999).with_log(true))
        .constraint("x % 2 == 1")
        .build()
        .unwrap();
    let generator = &mut generator();
    let digits = (0..8000).map(|_| describe(&space.assignment(&space.sample(generator))).len());
    let counts = digits.counts();
    assert_eq!(counts.len(), 4);
    assert!(
        counts.values().all(|count| (1850..2150).contains(count)),
        "{counts:?}"
    );
}

#[test]
fn a_long_range_has_few_neighbours_and_is_repaired_exactly() {
    let space = Space::builder()
        .range("x", Range::new(0, 100_000))
        .parameter("y", [1, 7, 32])
        .constraint("x % y == 0")
        .build()
        .unwrap();
    assert_eq!(space.size(), Some(100_001 + 14_286 + 3_126));
    let generator = &mut generator();
    for _ in 0..50 {
        let centre = space.sample(generator);
        let neighbours = space.neighbours(&centre);
        assert!((10..80).contains(&neighbours.len()));
        assert!(
            neighbours
                .iter()
                .all(|near| space.contains(near.positions()))
        );

        let wanted: u32 = generator.random_range(0..99_000);
        let nearest = space.nearest(&[wanted.into(), 2.0]);
        assert_eq!(
            nearest.positions()[0].abs_diff(wanted),
            (wanted % 32).min(32 - wanted % 32)
        );
    }
}

#[test]
fn two_long_ranges_in_one_constraint_are_sampled_and_repaired() {
    let space = Space::builder()
        .range("x", Range::new(0, 100_000))
        .range("y", Range::new(0, 100_000))
        .constraint("x + y <= 100000")
        .build()
        .unwrap();
    let sum = |positions: &[u32]| positions.iter().sum::<u32>();
    assert!(sum(space.sample(&mut generator()).positions()) <= 100_000);
    assert!((70_000..=100_000).contains(&sum(space.repair(&[70_000, 60_000]).positions())));
}

#[test]
fn constraints_on_orders_agree_with_brute_force() {
    type Holds = fn(&[char]) -> bool;
    fn at(order: &[char], item: char) -> usize {
        order.iter().position(|&each| each == item).unwrap()
    }
    let cases: [(&str, Holds); 6] = [
        ("p[0] == 'a'", |order| order[0] == 'a'),
        ("p[-1] in ['b', 'c']", |order| "bc".contains(order[3])),
        ("p.index('d') < p.index('b')", |order| {
            at(order, 'd') < at(order, 'b')
        }),
        ("p.index('a') == len(p) - 1", |order| order[3] == 'a'),
        ("p != ('b', 'a', 'd', 'c')", |order| {
            order != ['b', 'a', 'd', 'c']
        }),
        ("[x for x in p if x < 'c'] == ['b', 'a']", |order| {
            at(order, 'b') < at(order, 'a')
        }),
    ];
    for (constraint, holds) in cases {
        let space = Space::builder()
            .permutation("p", ["a", "b", "c", "d"])
            .constraint(constraint)
            .build()
            .unwrap();
        let valid = "abcd"
            .chars()
            .permutations(4)
            .filter(|order| holds(order))
            .collect_vec();
        let spelt = |order: &Vec<char>| format!("p=({})", order.iter().join(", "));
        assert_eq!(
            described(&space, space.iter()),
            valid.iter().map(spelt).collect_vec()
        );

        for (centre, own) in space.iter().zip(&valid) {
            let moved = |other: &Vec<char>| {
                (0..4)
                    .filter(|&slot| own[slot] != other[slot])
                    .collect_vec()
            };
            let swaps = valid.iter().filter(|other| moved(other).len() == 2);
            let adjacent = swaps
                .clone()
                .filter(|other| moved(other)[1] == moved(other)[0] + 1);
            assert_eq!(
                described(&space, space.neighbours(&centre)),
                swaps.map(spelt).collect_vec()
            );
            assert_eq!(
                described(&space, space.adjacent(&centre)),
                adjacent.map(spelt).collect_vec()
            );
        }
    }
}

#[test]
fn the_distance_of_orders_is_the_fewest_adjacent_swaps() {
    let space = Space::builder().permutation("p", 0..5).build().unwrap();
    let orders = space.parameters()[0].orders().unwrap();
    let start = space.sample(&mut generator());
    let mut seen = vec![start.clone()];
    let mut ring = seen.clone();
    for swaps in 0..=orders.pairs() {
        for reached in &ring {
            assert_eq!(
                orders.distance(start.positions()[0], reached.positions()[0]),
                swaps
            );
        }
        let next = ring.iter().flat_map(|each| space.adjacent(each)).unique();
        ring = next.filter(|each| !seen.contains(each)).collect();
        seen.extend(ring.clone());
    }
    assert_eq!(seen.len(), 120);
}

#[test]
fn only_a_column_of_orders_is_a_permutation() {
    let is_permutation = |texts: &[&str]| {
        let column = [Parameter::new("p", texts.iter().copied())];
        let rows = (0..texts.len() as u32).map(|position| vec![position]);
        let (space, _) = Space::from_rows(&column, rows).unwrap();
        space.parameters()[0].orders().is_some()
    };
    assert!(is_permutation(&["(0, 2, 1)", "(1, 2, 0)"]));
    assert!(is_permutation(&["[0,2,1]", "[1,2,0]"]));
    assert!(is_permutation(&["('i', 'j', 'k')", "('k', 'j', 'i')"]));
    assert!(!is_permutation(&["(1, 2, 4)", "(1, 2, 8)"]));
    assert!(!is_permutation(&["(1, 1, 2)", "(1, 2, 1)"]));
    assert!(!is_permutation(&["(16, 8)", "(8, 16)"]));
    assert!(!is_permutation(&["(0, 2, 1)", "(0,2,1)"]));
}

/// `depth` is declared before what it depends on, which is conditional itself.
fn nested() -> Space {
    Space::builder()
        .parameter("depth", [1, 2, 3])
        .parameter("local", [0, 1])
        .parameter("pad", [0, 1, 2])
        .when("depth", "pad > 0")
        .when("pad", "local")
        .constraint("(depth or 0) + (pad or 0) < 5")
        .build()
        .unwrap()
}

#[test]
fn an_inactive_parameter_has_no_value_and_makes_no_duplicates() {
    let space = nested();
    let mut expected = vec!["local=0".to_owned(), "local=1 pad=0".to_owned()];
    for (depth, pad) in iproduct!(1..=3, 1..=2).filter(|(depth, pad)| depth + pad < 5) {
        expected.push(format!("depth={depth} local=1 pad={pad}"));
    }
    expected.sort();
    assert_eq!(described(&space, space.iter()), expected);
    assert_eq!(space.size(), Some(expected.len()));

    let off = space.resolve(&assignment(json!({ "local": 0 }))).unwrap();
    assert_eq!(
        json!(space.assignment(&off)),
        json!({ "depth": null, "local": 0, "pad": null })
    );
    let refused = space.resolve(&assignment(json!({ "local": 0, "pad": 1 })));
    assert!(refused.unwrap_err().to_string().contains("exactly when"));
}

#[test]
fn a_switch_takes_its_conditional_parameters_along() {
    let space = nested();
    let mut reached = vec![space.resolve(&assignment(json!({ "local": 0 }))).unwrap()];
    assert_eq!(
        described(&space, space.neighbours(&reached[0])),
        ["depth=2 local=1 pad=1"]
    );
    for _ in 0..4 {
        let next = reached
            .iter()
            .flat_map(|each| space.neighbours(each))
            .collect_vec();
        reached = reached.into_iter().chain(next).unique().collect();
    }
    assert_eq!(described(&space, reached), described(&space, space.iter()));
    assert_eq!(described(&space, [space.repair(&[2, 0, 1])]), ["local=0"]);
}

#[test]
fn a_long_conditional_range_leaves_the_other_branch_its_share() {
    let space = Space::builder()
        .parameter("on", [0, 1])
        .range("x", Range::new(0.0, 1.0))
        .when("x", "on")
        .build()
        .unwrap();
    let generator = &mut generator();
    let on: u32 = (0..2000)
        .map(|_| space.sample(generator).positions()[0])
        .sum();
    assert!((900..1100).contains(&on), "{on}");
}

#[test]
fn a_list_keeps_its_order_wherever_none_stands() {
    for values in [Value::None, 1.into(), 2.into()]
        .into_iter()
        .permutations(3)
    {
        let parameter = Parameter::new("x", values.clone());
        assert_eq!(parameter.values(), values);
        for (value, position) in values.iter().zip(0..) {
            assert_eq!(parameter.position(value), Some(position));
        }
        assert_eq!(parameter.with_inactive().inactive_position(), Some(2));
    }
}

#[test]
fn each_kind_is_stored_briefly_and_read_back() {
    let parameters = [
        Parameter::new("list", [2, 1]),
        Parameter::ranging("range", Range::new(1e-3, 7.5).with_log(true)).unwrap(),
        Parameter::permuting("all", ["k", "j", "i"]).unwrap(),
        Parameter::new("some", ["(0, 2, 1)", "(2, 1, 0)"]).with_orders(),
    ];
    for parameter in parameters {
        for parameter in [parameter.clone(), parameter.with_inactive()] {
            let text = serde_json::to_string(&parameter).unwrap();
            assert!(text.len() < 100, "{text}");
            assert_eq!(serde_json::from_str::<Parameter>(&text).unwrap(), parameter);
        }
    }
}
