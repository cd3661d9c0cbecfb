//! Expressions that take much work. Without the work limit, each of these tests would run for
//! hours.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tunelab_space::{Allowance, Assignment, Expression, Limits, Part, Space, SpaceBuilder};

/// Quick to run, but 30 million steps for each value of `name`: a list counts whole each time that
/// it is named.
fn costly(name: &str) -> String {
    format!("sum([len(row) + {name} for row in [range(10**4)] for i in range(750)])")
}

fn wide() -> SpaceBuilder {
    Space::builder()
        .parameter("A", 0..100_000)
        .parameter("B", 0..1000)
}

#[track_caller]
fn assert_too_costly(builder: SpaceBuilder, part: Part) {
    let error = builder.build().unwrap_err();
    assert!(error.to_string().contains("takes too much work"), "{error}");
    assert_eq!(*error.part(), part);
}

#[test]
fn a_costly_part_that_reads_no_parameter_is_computed_once() {
    let builder = wide().constraint("sum([i for i in range(10**6)]) % 77_777 > A");
    let kept = (0..1_000_000usize).sum::<usize>() % 77_777;
    assert_eq!(builder.build().unwrap().size(), Some(1000 * kept));
    let faulty = wide()
        .constraint("sum(range(10**6)) // A > 0")
        .build()
        .unwrap_err();
    assert!(
        faulty.to_string().contains("with A = 0: division by zero"),
        "{faulty}"
    );
}

#[test]
fn a_costly_rule_on_one_parameter_is_refused_by_name() {
    let builder = wide()
        .constraint("B > 0")
        .constraint(&format!("{} > 0", costly("A")));
    assert_too_costly(builder, Part::Constraint(1));
}

#[test]
fn a_costly_rule_on_several_parameters_is_refused_by_name() {
    assert_too_costly(
        wide().constraint("sum(range(10**5 + A + B)) > 0"),
        Part::Constraint(0),
    );
}

#[test]
fn limits_and_conditions_count_like_constraints() {
    let limits = Limits {
        local_memory: Some(1 << 40),
        ..Default::default()
    };
    assert_too_costly(
        wide().limits(&limits).local_memory(&costly("A")),
        Part::LocalMemory(0),
    );
    let condition = "sum(range(10**5 + A)) > 0";
    assert_too_costly(
        wide().only_if("B", condition),
        Part::Condition("B".to_owned()),
    );
}

#[test]
fn long_strings_count_by_their_length() {
    let builder = wide()
        .constant("TEXT", "x".repeat(1 << 19))
        .constant("SAME", "x".repeat(1 << 19));
    for rule in [
        "min([TEXT, SAME] * (10**5 + A)) == A",
        "[[TEXT], A] * 10**5 == [[SAME], A] * 10**5",
    ] {
        assert_too_costly(builder.clone().constraint(rule), Part::Constraint(0));
    }
    let words = (0..100_000).map(|number| number.to_string());
    let joined = builder.parameter("S", words).constraint("TEXT + S != B");
    assert_too_costly(joined, Part::Constraint(0));
}

#[test]
fn a_fault_does_not_copy_long_strings_into_its_message() {
    let builder = wide()
        .constant("TEXT", "x".repeat(1 << 19))
        .constraint("A // 0 or TEXT");
    assert!(builder.build().unwrap_err().to_string().len() < 1000);
}

#[test]
fn a_rule_that_is_costly_only_here_and_there_leaves_every_search_bounded() {
    let space = wide()
        .constraint("B > 0 or sum(range(10**5 + A + B)) > 0")
        .build()
        .unwrap();
    assert_eq!(space.count(), None);
    let sample = space.sample(&mut ChaCha8Rng::seed_from_u64(0));
    assert!(space.contains(sample.positions()));
    let neighbours = space.neighbours(&space.configuration(&[0, 0]).unwrap());
    assert!(!neighbours.is_empty());
}

#[test]
fn the_counts_of_an_explanation_share_one_limit() {
    // Without the first rule, the others are evaluated for every value.
    let mut builder = wide().constraint("A < 1");
    for number in 0..300 {
        builder = builder.constraint(&format!("sum(range(10**4 + A)) > {number}"));
    }
    let explanation = builder.explain().unwrap();
    assert_eq!(explanation.valid, Some(1000u32.into()));
    assert_eq!(explanation.removals[0].in_turn, Some(99_999_000u32.into()));
    assert_eq!(explanation.removals[300].only, None);
}

#[test]
fn lists_of_values_can_share_one_limit() {
    let list = Expression::parse("range(10**6)").unwrap();
    let allowance = Allowance::default();
    let refused = (0..1000).find(|_| {
        list.evaluate_list_within(&Assignment::new(), &allowance)
            .is_err()
    });
    assert!(
        refused.is_some_and(|count| (10..100).contains(&count)),
        "{refused:?}"
    );
}
