//! A trajectory does not depend on the objective's direction or unit.

use tunelab_strategies::{Configuration, Factory, Objective};

use crate::runs::{builtin, grid, plain_builtins, run, setup, valley};

/// The trajectories, at one and many in flight and under both kinds of budget, for `factor` times
/// the height.
fn trajectories(factory: &Factory, options: &str, factor: f64) -> Vec<Vec<Configuration>> {
    let mut trajectories = Vec::new();
    for (in_flight, seconds) in [(1, None), (6, Some(300.0))] {
        let mut setup = setup(&grid(4, 8), 80, 3);
        setup.in_flight = in_flight;
        setup.budget.seconds = seconds;
        setup.objective = if factor < 0.0 {
            Objective::Maximise("f".to_owned())
        } else {
            Objective::Minimise("f".to_owned())
        };
        let run = run(factory, options, &setup, |configuration| {
            let mut measured = valley(configuration);
            measured
                .metrics
                .set("f", factor * measured.time.unwrap_or(0.0));
            measured.cost.compile = f64::from(configuration.positions()[2] + 1);
            measured
        });
        assert!(
            run.told.len() > 20,
            "{} ended early: {}",
            factory.name(),
            run.end
        );
        trajectories.push(run.told);
    }
    trajectories
}

#[test]
fn direction_and_powers_of_two_change_no_trajectory() {
    for factory in &plain_builtins() {
        let plain = trajectories(factory, "{}", 1.0);
        for factor in [-1.0, 2.0_f64.powi(-40), -(2.0_f64.powi(40))] {
            assert!(
                trajectories(factory, "{}", factor) == plain,
                "{} at {factor}",
                factory.name()
            );
        }
    }
}

#[test]
fn direction_does_not_change_faithful_pruning() {
    let faithful = r#"{"faithful": true}"#;
    let plain = trajectories(&builtin("pruning"), faithful, 1.0);
    let negated = trajectories(&builtin("pruning"), faithful, -1.0);
    assert_eq!(plain, negated);
}
