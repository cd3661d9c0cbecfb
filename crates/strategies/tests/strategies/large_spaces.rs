//! Spaces that no strategy can list.

use itertools::Itertools;
use tunelab_strategies::{End, Measurement, Space};

use crate::runs::{plain_builtins, run, setup};

fn assert_searched(space: &Space) {
    for factory in &plain_builtins() {
        let mut setup = setup(space, 220, 1);
        setup.in_flight = 4;
        let run = run(factory, "{}", &setup, |configuration| {
            let gaps = configuration
                .positions()
                .iter()
                .map(|&at| f64::from(at.abs_diff(7)));
            Measurement::timed([1.0 + gaps.sum::<f64>()])
        });
        assert_eq!(
            (run.told.len(), run.end),
            (220, End::Budget),
            "{}",
            factory.name()
        );
    }
}

#[test]
fn every_strategy_searches_chains_of_divisors() {
    let mut builder = Space::builder();
    for loop_name in ["a", "b", "c", "d", "e"] {
        let names = ["tile", "group", "item"].map(|level| format!("{level}_{loop_name}"));
        for (outer, inner) in ["1024"]
            .into_iter()
            .chain(names.iter().map(String::as_str))
            .tuple_windows()
        {
            builder = builder
                .parameter(inner, 1..=1024)
                .constraint(&format!("{outer} % {inner} == 0"));
        }
    }
    let space = builder
        .constraint("group_a * group_b * group_c <= 1024")
        .build()
        .unwrap();
    assert!(space.size().unwrap() > 100_000_000_000);
    assert_searched(&space);
}

#[test]
fn every_strategy_searches_a_space_that_cannot_be_counted() {
    let names = (0..12).map(|number| format!("q{number}")).collect_vec();
    let mut builder = Space::builder();
    for name in &names {
        builder = builder.parameter(name, 0..40);
    }
    let distinct = builder.closure("distinct", names.iter().map(String::as_str), |values| {
        values.iter().all_unique()
    });
    let space = distinct.build().unwrap();
    assert_eq!(space.count(), None);
    assert_searched(&space);
}
