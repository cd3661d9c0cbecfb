//! The spaces that the checks search.

use std::cell::Cell;
use std::sync::LazyLock;

use itertools::Itertools;
use tunelab_space::{Range, Space, SpaceBuilder, Value};

/// The configurations of the entangled space that one run may look at before it is taken to be
/// listing them.
const MOST_EXAMINED: u32 = 4_000_000;

thread_local! {
    /// How many more this thread's run may look at, if one is under way.
    static ALLOWANCE: Cell<Option<u32>> = const { Cell::new(None) };
}

fn build(builder: SpaceBuilder) -> Space {
    builder.build().expect("the checks' own spaces are valid")
}

/// Equal parameters without constraints.
pub(super) fn grid(parameters: usize, values: i64) -> Space {
    build(with_parameters(parameters, values))
}

fn with_parameters(parameters: usize, values: i64) -> SpaceBuilder {
    let mut builder = Space::builder();
    for number in 0..parameters {
        builder = builder.parameter(&format!("p{number}"), 1..=values);
    }
    builder
}

/// Some hundred configurations, with every type of value, values out of order and values that never
/// occur.
pub(super) fn constrained() -> Space {
    let builder = Space::builder()
        .parameter("tile", [64, 8, 3, 16, 32, 128])
        .parameter("width", 1..=8)
        .parameter("layout", ["rows", "columns", "blocks"])
        .parameter("fixed", [7])
        .parameter("cached", [false, true])
        .parameter("bias", [-1.5, 0.0, 2.5])
        .constraint("tile % (2 * width) == 0")
        .constraint("tile < 128 or not cached")
        .ignore([("layout", Value::from("blocks")), ("width", Value::from(1))]);
    build(builder)
}

/// Ranges, a permutation and conditional parameters, with constraints on each.
pub(super) fn mixed() -> Space {
    let builder = Space::builder()
        .range("tile", Range::new(1, 2000).with_log(true))
        .range("share", Range::new(-1.0, 1.0).with_step(0.005))
        .permutation("order", ["i", "j", "k", "l", "m"])
        .parameter("cached", [false, true])
        .parameter("padding", [0, 1, 2, 4])
        .when("padding", "cached")
        .range("stride", Range::new(1, 100))
        .when("stride", "padding > 0")
        .constraint("tile % (padding or 1) == 0")
        .constraint("order.index('i') < order.index('m')");
    build(builder)
}

/// No configuration is one change away from another.
pub(super) fn isolated() -> Space {
    build(
        with_parameters(3, 9)
            .constraint("p0 == p1")
            .constraint("p1 + p2 == 10"),
    )
}

/// More configurations than 64 bits can count.
pub(super) fn vast() -> Space {
    build(
        with_parameters(24, 8)
            .constraint("p0 <= p1")
            .constraint("p2 * p3 <= 32"),
    )
}

/// Runs `search` on a vast space that cannot be counted, and that panics if it is listed.
pub(super) fn with_entangled<T>(search: impl FnOnce(Space) -> T) -> T {
    // Finding that a space cannot be counted takes seconds.
    static SPACE: LazyLock<Space> = LazyLock::new(|| {
        let names = (0..10).map(|number| format!("p{number}")).collect_vec();
        let reads = names.iter().map(String::as_str);
        build(with_parameters(names.len(), 16).closure("sum", reads, entangling_rule))
    });
    let space = SPACE.clone();
    ALLOWANCE.set(Some(MOST_EXAMINED));
    let outcome = search(space);
    ALLOWANCE.set(None);
    outcome
}

fn entangling_rule(values: &[Value]) -> bool {
    assert!(
        ALLOWANCE.get() != Some(0),
        "it looked at {MOST_EXAMINED} configurations"
    );
    ALLOWANCE.set(ALLOWANCE.get().map(|left| left - 1));
    values.iter().filter_map(Value::as_whole).sum::<i64>() % 3 != 0
}
