//! A tuner, as its callers see it.

use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;

use rand::RngExt;
use tunelab_records::journal::{End, Results};
use tunelab_records::{Measurement, Objective, Status};
use tunelab_space::Space;
use tunelab_strategies::{
    Context, Factory, Generator, Observation, Proposal, Registry, Strategy, StrategyError,
};
use tunelab_tuner::{Next, Trial, Tuner, TunerBuilder, TunerError};

fn bowl() -> TunerBuilder {
    let space = Space::builder()
        .parameter("x", 0..12)
        .parameter("y", 0..12)
        .constraint("x != y");
    Tuner::builder(space.build().unwrap()).seed(1)
}

fn time_of(trial: &Trial) -> f64 {
    let number = |name: &str| trial.configuration()[name].as_float().unwrap();
    1.0 + (number("x") - 7.0).powi(2) + (number("y") - 3.0).powi(2)
}

fn tell(tuner: &Tuner, trial: &Trial) {
    tuner
        .tell(trial.id(), Measurement::timed([time_of(trial)]))
        .unwrap();
}

/// The positions of at most `most` trials, each told before the next is asked for.
fn one_by_one(tuner: &Tuner, most: usize) -> Vec<Vec<u32>> {
    let mut visited = Vec::new();
    while visited.len() < most
        && let Some(trial) = tuner.ask().unwrap()
    {
        tell(tuner, &trial);
        visited.push(trial.positions().positions().to_vec());
    }
    visited
}

fn journalled(folder: &Path) -> usize {
    Results::read(folder)
        .unwrap()
        .problems()
        .map(|problem| problem.rows.len())
        .sum()
}

#[test]
fn trials_told_in_any_order_or_given_back_spend_the_budget_once_each() {
    let all = Registry::builtin();
    let plain = all
        .iter()
        .filter(|factory| !["hyperband", "racing"].contains(&factory.name()));
    for (seed, factory) in plain.enumerate() {
        let tuner = bowl()
            .strategy(factory.name())
            .evaluations(40)
            .build()
            .unwrap();
        let mut dice = Generator::new(seed as u64);
        let mut held = Vec::new();
        let mut told = HashSet::new();
        let mut least = f64::INFINITY;
        loop {
            match tuner.try_ask().unwrap() {
                Next::Trial(trial) => held.push(trial),
                Next::Finished if held.is_empty() => break,
                _ => assert!(!held.is_empty(), "{} waits for nothing", factory.name()),
            }
            while !held.is_empty() && dice.random_bool(0.45) {
                let trial = held.swap_remove(dice.random_range(0..held.len()));
                if dice.random_bool(0.2) {
                    tuner.give_back(trial.id()).unwrap();
                    continue;
                }
                assert!(
                    told.insert(trial.positions().clone()),
                    "{} repeats itself",
                    factory.name()
                );
                least = least.min(time_of(&trial));
                tell(&tuner, &trial);
            }
        }
        let standing = tuner.finish().unwrap();
        assert_eq!(
            (standing.evaluations, told.len()),
            (40, 40),
            "{}",
            factory.name()
        );
        assert_eq!(standing.best.unwrap().objective, least);
        assert_eq!(standing.end, Some(End::Budget));
    }
}

#[test]
fn threads_share_a_tuner_and_its_journal() {
    let folder = tempfile::tempdir().unwrap();
    let tuner = bowl()
        .strategy("genetic")
        .in_flight(3)
        .journal(folder.path())
        .build()
        .unwrap();
    let counts = std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(|| one_by_one(&tuner, usize::MAX).len()));
        threads.map(|thread| thread.join().unwrap())
    });
    let standing = tuner.finish().unwrap();
    assert_eq!((counts.iter().sum(), journalled(folder.path())), (132, 132));
    assert_eq!(
        (standing.best.unwrap().objective, standing.end),
        (1.0, Some(End::Exhausted))
    );
    assert_eq!(Results::read(folder.path()).unwrap().unfinished_runs(), 0);
}

#[test]
fn waiting_and_finished_are_different_answers() {
    let tuner = bowl()
        .strategy("random")
        .evaluations(3)
        .in_flight(2)
        .build()
        .unwrap();
    let first = tuner.ask().unwrap().unwrap();
    let second = tuner.ask().unwrap().unwrap();
    assert!(matches!(tuner.try_ask(), Ok(Next::Wait)));
    tell(&tuner, &second);
    let third = tuner.ask().unwrap().unwrap();
    assert!(matches!(tuner.try_ask(), Ok(Next::Finished)));
    assert_eq!(tuner.standing().end, None);
    tell(&tuner, &third);
    tell(&tuner, &first);
    assert_eq!(tuner.finish().unwrap().end, Some(End::Budget));
}

#[test]
fn only_a_pending_trial_can_be_told() {
    let [tuner, other] = [(); 2].map(|()| bowl().build().unwrap());
    let told = tuner.ask().unwrap().unwrap();
    let returned = tuner.ask().unwrap().unwrap();
    tuner.ask().unwrap();
    let [_, _, foreign] = [(); 3].map(|()| other.ask().unwrap().unwrap());
    tell(&tuner, &told);
    tuner.give_back(returned.id()).unwrap();
    for trial in [&told, &returned, &foreign] {
        let outcome = tuner.tell(trial.id(), Measurement::timed([1.0]));
        assert!(matches!(outcome, Err(TunerError::NotPending(_))));
    }
    assert_eq!(
        tuner.ask().unwrap().unwrap().positions(),
        returned.positions()
    );
}

#[test]
fn a_resumed_tuning_goes_on_as_an_unbroken_one() {
    for in_flight in [None, Some(3)] {
        let settings = || {
            let settings = bowl().strategy("annealing").evaluations(30);
            in_flight
                .into_iter()
                .fold(settings, TunerBuilder::in_flight)
        };
        let unbroken = one_by_one(&settings().build().unwrap(), 30);
        let folder = tempfile::tempdir().unwrap();
        let mut pieces = Vec::new();
        for length in [0, 1, 11, 100, 100] {
            pieces.extend(one_by_one(
                &settings().journal(folder.path()).build().unwrap(),
                length,
            ));
        }
        assert_eq!(pieces, unbroken);

        let extended = settings()
            .evaluations(35)
            .journal(folder.path())
            .build()
            .unwrap();
        assert_eq!(one_by_one(&extended, 100).len(), 5);
        assert_eq!(extended.finish().unwrap().evaluations, 35);
    }
}

#[test]
fn a_journal_of_something_else_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let settings = || {
        bowl()
            .strategy("annealing")
            .fingerprint("the input", "a")
            .journal(folder.path())
    };
    one_by_one(&settings().build().unwrap(), 2);
    let changes = [
        (settings().seed(2), "the seed"),
        (settings().name("other"), "results of `tuning`"),
        (settings().fingerprint("the input", "b"), "the input"),
        (
            settings().option("start_temperature", 7.0),
            "option `start_temperature`",
        ),
        (
            settings().objective(Objective::Maximise("rate".into())),
            "the objective",
        ),
    ];
    for (changed, name) in changes {
        let message = changed.build().err().unwrap().to_string();
        assert!(message.contains(name), "{message}");
    }
    assert_eq!(settings().build().unwrap().standing().evaluations, 2);
}

#[test]
fn an_option_that_a_later_release_adds_is_no_change_at_its_default() {
    let folder = tempfile::tempdir().unwrap();
    let settings = || bowl().strategy("annealing").journal(folder.path());
    one_by_one(&settings().build().unwrap(), 2);
    let path = folder.path().join("journal.jsonl");
    let journal = std::fs::read_to_string(&path).unwrap();
    let mut lines: Vec<serde_json::Value> =
        journal.lines().map(|line| line.parse().unwrap()).collect();
    let options = lines[1]["plan"]["strategies"][0]["options"]
        .as_object_mut()
        .unwrap();
    options.remove("start_temperature").unwrap();
    std::fs::write(
        &path,
        lines
            .iter()
            .map(|line| format!("{line}\n"))
            .collect::<String>(),
    )
    .unwrap();
    assert!(settings().option("start_temperature", 7.0).build().is_err());
    assert_eq!(settings().build().unwrap().standing().evaluations, 2);
}

#[test]
fn cancelling_wakes_those_who_wait_and_keeps_late_results() {
    let folder = tempfile::tempdir().unwrap();
    let tuner = bowl().in_flight(1).journal(folder.path()).build().unwrap();
    let pending = tuner.ask().unwrap().unwrap();
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| tuner.ask().unwrap());
        tuner.cancel();
        assert!(waiter.join().unwrap().is_none());
    });
    tell(&tuner, &pending);
    assert_eq!(tuner.finish().unwrap().end, None);
    assert_eq!(journalled(folder.path()), 1);
}

#[test]
fn a_result_that_cannot_be_one_is_a_failure_and_never_the_best() {
    let tuner = bowl().evaluations(4).build().unwrap();
    let results = [
        Measurement::timed([f64::NAN]),
        Measurement::timed([-1.0]),
        Measurement::default(),
        Measurement::failed(Status::Compile, ""),
    ];
    for result in results {
        tuner
            .tell(tuner.ask().unwrap().unwrap().id(), result)
            .unwrap();
    }
    assert!(tuner.finish().unwrap().best.is_none());
}

/// It cannot move between threads, and fails at its second proposal.
struct Fragile(Rc<()>);

impl Strategy for Fragile {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        assert!(context.evaluations() < Rc::strong_count(&self.0), "broken");
        Ok(context.sample_new().unwrap().into())
    }

    fn tell(&mut self, _: &Observation) -> Result<(), StrategyError> {
        Ok(())
    }
}

#[test]
fn a_strategy_that_fails_is_an_error_and_bad_settings_are_refused() {
    let mut registry = Registry::builtin();
    registry
        .add(Factory::new("fragile", "Fails.", |_, (): ()| {
            Ok(Fragile(Rc::new(())))
        }))
        .unwrap();
    let tuner = bowl()
        .registry(registry)
        .strategy("fragile")
        .build()
        .unwrap();
    one_by_one(&tuner, 1);
    assert!(matches!(tuner.ask(), Err(TunerError::Strategy(cause)) if cause.contains("broken")));
    assert!(tuner.finish().is_err());

    let mistakes = [
        bowl().strategy("anealing"),
        bowl().option("nonsense", 1),
        bowl().evaluations(0),
        bowl().seconds(f64::NAN),
        bowl().in_flight(0),
    ];
    for settings in mistakes {
        assert!(matches!(settings.build(), Err(TunerError::Invalid(_))));
    }
}
