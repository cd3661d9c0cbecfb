//! Checks validity, determinism, budgets, pending evaluations, failures, and spaces of every kind.

#[test]
fn the_strategy_conforms() {
    tunelab_search::conformance::assert_conforms(&hill_climb::factory());
}
