//! The situations that each check puts a strategy in.

use super::scenario::{Scenario, Subject};
use super::{Check, spaces};

const EVALUATIONS: usize = 60;

/// Fails with what went wrong, and in which situation.
pub(super) fn run(check: Check, subject: &Subject<'_>) -> Result<(), String> {
    let play_all = |scenarios: Vec<Scenario>| {
        scenarios
            .iter()
            .try_for_each(|each| each.play(subject).map(drop))
    };
    match check {
        Check::Validity => play_all(validity()),
        Check::Determinism => [1, 4]
            .into_iter()
            .try_for_each(|in_flight| repeats_itself(subject, in_flight)),
        Check::Budgets => play_all(budgets()),
        Check::Pending => play_all(pending()),
        Check::Failures => play_all(failures()),
        Check::TinySpaces => play_all(tiny_spaces()),
        Check::HugeSpaces => {
            // This one goes first because it can stop a strategy that lists it.
            let situation = "in a space too entangled to count";
            spaces::with_entangled(|space| play_all(vec![Scenario::new(situation, space, 30)]))?;
            play_all(vec![Scenario::new(
                "in a space of 10²¹ configurations",
                spaces::vast(),
                30,
            )])
        }
    }
}

fn plain(situation: impl Into<String>, evaluations: usize) -> Scenario {
    Scenario::new(situation, spaces::grid(4, 6), evaluations)
}

fn validity() -> Vec<Scenario> {
    let situation = "in a space with constraints, strings and a fixed parameter";
    let seeded = |seed| {
        let mut scenario = Scenario::new(situation, spaces::constrained(), EVALUATIONS);
        scenario.setup.seed = seed;
        scenario
    };
    (0..3).map(seeded).collect()
}

fn repeats_itself(subject: &Subject<'_>, in_flight: usize) -> Result<(), String> {
    let mut scenario = plain(format!("with {in_flight} in flight"), EVALUATIONS);
    scenario.setup.in_flight = in_flight;
    // A run that fails is left to the check whose advice fits.
    let (Ok(first), Ok(second)) = (scenario.play(subject), scenario.play(subject)) else {
        return Ok(());
    };
    let common = first
        .iter()
        .zip(&second)
        .take_while(|(a, b)| a == b)
        .count();
    if first == second {
        return Ok(());
    }
    Err(format!(
        "{}, two runs with one seed part ways at evaluation {}",
        scenario.situation,
        common + 1
    ))
}

fn budgets() -> Vec<Scenario> {
    let mut scenarios =
        Vec::from([1, 3, 7, 50].map(|most| plain(format!("with a budget of {most}"), most)));
    let mut timed = plain("with a budget in seconds only", 0);
    (timed.setup.budget.evaluations, timed.setup.budget.seconds) = (None, Some(20.0));
    let mut unlimited = Scenario::new("without a budget", spaces::grid(3, 4), 0);
    unlimited.setup.budget.evaluations = None;
    let generous = Scenario::new(
        "with a budget above the space's size",
        spaces::grid(3, 4),
        1000,
    );
    scenarios.extend([timed, unlimited, generous]);
    scenarios
}

fn pending() -> Vec<Scenario> {
    let crowded = |in_flight| {
        let mut scenario = plain(
            format!("with {in_flight} in flight, told out of order"),
            EVALUATIONS,
        );
        scenario.setup.in_flight = in_flight;
        scenario
    };
    let resumed = Scenario {
        unasked: 20,
        ..plain("when told results that it had not asked for", EVALUATIONS)
    };
    vec![crowded(2), crowded(16), crowded(100), resumed]
}

fn failures() -> Vec<Scenario> {
    let with = |situation, loss| Scenario {
        loss,
        ..plain(situation, EVALUATIONS)
    };
    vec![
        with("when half the evaluations fail", |height| {
            Some(height).filter(|height| height.fract() < 0.5)
        }),
        with("when every evaluation fails", |_| None),
        with("when all losses are equal", |_| Some(1.0)),
        with("when all losses are zero", |_| Some(0.0)),
        with("when losses are negative", |height| Some(-1.0 / height)),
    ]
}

fn tiny_spaces() -> Vec<Scenario> {
    let spaces = [
        ("in a space of one configuration", spaces::grid(2, 1)),
        ("in a space of two configurations", spaces::grid(1, 2)),
        ("where each parameter has two values", spaces::grid(4, 2)),
        ("where no configuration has a neighbour", spaces::isolated()),
    ];
    spaces
        .map(|(situation, space)| Scenario::new(situation, space, EVALUATIONS))
        .into()
}
