//! What the search loop holds every strategy to.

use itertools::Itertools;
use tunelab_strategies::{Configuration, End, Factory, Proposal};

use crate::runs::{builtin, grid, plain_builtins, run, scripted, setup, valley};

fn with_an_outsider() -> Vec<Factory> {
    let heedless = scripted(
        |(), context| context.space().clone().sample(context.generator()).into(),
        |(), _| (),
    );
    plain_builtins().into_iter().chain([heedless]).collect()
}

#[test]
fn every_strategy_spends_exactly_its_budget() {
    for factory in with_an_outsider().iter() {
        for (budget, in_flight) in [1, 3, 7, 50].into_iter().cartesian_product([1, 16]) {
            let mut setup = setup(&grid(3, 8), budget, 1);
            setup.in_flight = in_flight;
            let run = run(factory, "{}", &setup, valley);
            let name = factory.name();
            assert_eq!(run.told.len(), budget, "{name}");
            assert!(run.told.iter().all_unique(), "{name}");
            assert_eq!(run.end, End::Budget, "{name}");
        }
    }
}

#[test]
fn a_budget_above_the_space_visits_each_point_once() {
    for factory in with_an_outsider().iter() {
        for (space, in_flight) in [grid(1, 1), grid(4, 2), grid(3, 7)]
            .into_iter()
            .cartesian_product([1, 16])
        {
            let mut setup = setup(&space, 1000, 2);
            setup.in_flight = in_flight;
            let run = run(factory, "{}", &setup, valley);
            assert_eq!(run.end, End::Exhausted, "{}", factory.name());
            assert!(
                run.told.into_iter().sorted().eq(space.iter().sorted()),
                "{}",
                factory.name()
            );
        }
    }
}

#[test]
fn a_strategy_that_only_repeats_itself_is_stopped_as_stalled() {
    let repeater = scripted(
        |first: &mut Option<Configuration>, context| {
            first
                .get_or_insert(context.sample_new().unwrap())
                .clone()
                .into()
        },
        |_, _| (),
    );
    let sleeper = scripted(|(), _| Proposal::Wait, |(), _| ());
    for ((factory, evaluations), in_flight) in [(repeater, 1), (sleeper, 0)]
        .into_iter()
        .cartesian_product([1, 4])
    {
        let mut setup = setup(&grid(3, 8), 50, 1);
        setup.in_flight = in_flight;
        let run = run(&factory, "{}", &setup, valley);
        assert_eq!((run.told.len(), run.end), (evaluations, End::Stalled));
    }
}

#[test]
fn only_a_strategy_that_says_so_is_exhaustive() {
    for factory in with_an_outsider().iter() {
        assert_eq!(factory.is_exhaustive(), factory.name() == "exhaustive");
    }
    assert!(builtin("random").exhaustive().is_exhaustive());
}

#[test]
fn stopping_early_is_an_option() {
    for name in [
        "annealing",
        "evolution",
        "genetic",
        "local",
        "pruning",
        "swarm",
    ] {
        let run = run(
            &builtin(name),
            r#"{"stop_early": true}"#,
            &setup(&grid(4, 8), 3000, 1),
            valley,
        );
        assert_eq!(run.end, End::Done, "{name}");
        assert!(
            run.told.len() > 10,
            "{name} stopped after {}",
            run.told.len()
        );
    }
}
