//! The situations that each check puts a strategy in. A check fails with what went wrong, and
//! where.

use tunelab_records::Objective;

use super::scenario::{Scenario, Subject};
use super::spaces;
use crate::request::Offers;

const EVALUATIONS: usize = 60;

fn plain(situation: impl Into<String>, evaluations: usize) -> Scenario {
    Scenario::new(situation, spaces::grid(4, 6), evaluations)
}

pub(super) fn validity(subject: &Subject<'_>) -> Result<(), String> {
    let situation = "in a space with constraints, strings and a fixed parameter";
    for seed in 0..3 {
        let mut scenario = Scenario::new(situation, spaces::constrained(), EVALUATIONS);
        scenario.setup.seed = seed;
        scenario.play(subject)?;
    }
    Ok(())
}

pub(super) fn determinism(subject: &Subject<'_>) -> Result<(), String> {
    repeats_itself(subject, 1)?;
    repeats_itself(subject, 4)
}

fn repeats_itself(subject: &Subject<'_>, in_flight: usize) -> Result<(), String> {
    let mut scenario = plain(format!("with {in_flight} in flight"), EVALUATIONS);
    scenario.setup.in_flight = in_flight;
    // A run that fails is left to the check whose advice fits.
    let (Ok(first), Ok(second)) = (scenario.play(subject), scenario.play(subject)) else {
        return Ok(());
    };
    if first == second {
        return Ok(());
    }
    let common = first
        .iter()
        .zip(&second)
        .take_while(|(a, b)| a == b)
        .count();
    Err(format!(
        "{}, two runs with one seed part ways at evaluation {}",
        scenario.situation,
        common + 1
    ))
}

pub(super) fn budgets(subject: &Subject<'_>) -> Result<(), String> {
    for most in [1, 3, 7, 50] {
        plain(format!("with a budget of {most}"), most).play(subject)?;
    }

    let mut timed = plain("with a budget in seconds only", 0);
    timed.setup.budget.evaluations = None;
    timed.setup.budget.seconds = Some(20.0);
    timed.play(subject)?;

    let mut unlimited = Scenario::new("without a budget", spaces::grid(3, 4), 0);
    unlimited.setup.budget.evaluations = None;
    unlimited.play(subject)?;

    let situation = "with a budget above the space's size";
    Scenario::new(situation, spaces::grid(3, 4), 1000).play(subject)?;
    Ok(())
}

pub(super) fn pending(subject: &Subject<'_>) -> Result<(), String> {
    for in_flight in [2, 16, 100] {
        let situation = format!("with {in_flight} in flight, told out of order");
        let mut crowded = plain(situation, EVALUATIONS);
        crowded.setup.in_flight = in_flight;
        crowded.play(subject)?;
    }

    let mut resumed = plain("when told results that it had not asked for", EVALUATIONS);
    resumed.unasked = 20;
    resumed.play(subject)?;
    Ok(())
}

pub(super) fn failures(subject: &Subject<'_>) -> Result<(), String> {
    let play = |situation, loss| {
        let mut scenario = plain(situation, EVALUATIONS);
        scenario.loss = loss;
        scenario.play(subject)
    };
    play("when half the evaluations fail", |height| {
        (height.fract() < 0.5).then_some(height)
    })?;
    play("when every evaluation fails", |_| None)?;
    play("when all losses are equal", |_| Some(1.0))?;
    play("when all losses are zero", |_| Some(0.0))?;
    play("when losses are negative", |height| Some(-1.0 / height))?;
    Ok(())
}

pub(super) fn tiny_spaces(subject: &Subject<'_>) -> Result<(), String> {
    let spaces = [
        ("in a space of one configuration", spaces::grid(2, 1)),
        ("in a space of two configurations", spaces::grid(1, 2)),
        ("where each parameter has two values", spaces::grid(4, 2)),
        ("where no configuration has a neighbour", spaces::isolated()),
    ];
    for (situation, space) in spaces {
        Scenario::new(situation, space, EVALUATIONS).play(subject)?;
    }
    Ok(())
}

pub(super) fn huge_spaces(subject: &Subject<'_>) -> Result<(), String> {
    // This one goes first because it can stop a strategy that lists it.
    let situation = "in a space too entangled to count";
    spaces::with_entangled(|space| Scenario::new(situation, space, 30).play(subject))?;

    let situation = "in a space of 10²¹ configurations";
    Scenario::new(situation, spaces::vast(), 30).play(subject)?;
    Ok(())
}

pub(super) fn parameter_kinds(subject: &Subject<'_>) -> Result<(), String> {
    for in_flight in [1, 8] {
        let situation = "with ranges, a permutation and conditional parameters";
        let mut scenario = Scenario::new(situation, spaces::mixed(), 40);
        scenario.setup.in_flight = in_flight;
        scenario.play(subject)?;
    }
    Ok(())
}

pub(super) fn objectives(subject: &Subject<'_>) -> Result<(), String> {
    let cases: [(&str, &[&str]); 3] = [
        ("with two objectives at odds", &["loss", "1 / loss"]),
        ("with two objectives that agree", &["loss", "2 * loss"]),
        (
            "with three objectives, one of them constant",
            &["loss", "-loss", "0 * loss"],
        ),
    ];
    for (situation, goals) in cases {
        let mut scenario = plain(situation, 40);
        scenario.setup.in_flight = 3;
        let goals = goals
            .iter()
            .map(|&goal| Objective::Minimise(goal.to_owned()));
        scenario.setup.objective = Objective::all(goals).map_err(|error| error.to_string())?;
        scenario.loss = |height| (height.fract() < 0.9).then_some(height);
        scenario.play(subject)?;
    }
    Ok(())
}

pub(super) fn requests(subject: &Subject<'_>) -> Result<(), String> {
    for (launches, in_flight) in [(1, 1), (10, 4), (240, 1), (240, 16)] {
        let situation =
            format!("under noise, with a budget of {launches} launches and {in_flight} in flight");
        let mut noisy = plain(situation, EVALUATIONS);
        noisy.setup.budget.launches = Some(launches);
        noisy.setup.in_flight = in_flight;
        noisy.noise = 0.3;
        noisy.play(subject)?;
    }
    let mut noisy = plain("under noise, with a budget of evaluations only", 20);
    noisy.noise = 0.3;
    if noisy.play(subject)? != noisy.play(subject)? {
        return Err("under noise, two runs with one seed part ways".to_owned());
    }
    let mut bare = plain("on a problem that serves only plain evaluations", 20);
    bare.setup.offers = Offers::default();
    bare.setup.sizes.clear();
    // A strategy may need requests. It is then refused by a message that says what is offered.
    match bare.play(subject) {
        Err(finding) if !finding.contains("this problem offers") => Err(finding),
        _ => Ok(()),
    }
}
