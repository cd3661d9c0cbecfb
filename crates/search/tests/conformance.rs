//! Each check of the conformance suite catches a strategy with its fault.

use std::sync::atomic::{AtomicU64, Ordering};

use itertools::Itertools;
use tunelab_search::conformance::{self, Check};
use tunelab_search::{
    Configuration, Context, Factory, Generator, Observation, OptionValues, Proposal, Space,
    Strategy, StrategyError,
};

struct Scripted<State> {
    state: State,
    ask: Ask<State>,
    tell: fn(&mut State, &Observation),
}

type Ask<State> = fn(&mut State, &mut Context) -> Proposal;

impl<State> Strategy for Scripted<State> {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        Ok((self.ask)(&mut self.state, context))
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        (self.tell)(&mut self.state, observation);
        Ok(())
    }
}

/// An outside strategy made of two functions.
fn scripted<State: Default + 'static>(
    ask: Ask<State>,
    tell: fn(&mut State, &Observation),
) -> Factory {
    Factory::new("scripted", "", move |_, (): ()| {
        Ok(Scripted {
            state: State::default(),
            ask,
            tell,
        })
    })
}

#[track_caller]
fn assert_caught(factory: &Factory, check: Check, finding: &str, advice: &str) {
    let violation = conformance::check(factory, &OptionValues::new()).unwrap_err();
    let text = violation.to_string();
    assert_eq!(violation.check, check, "{text}");
    assert!(
        violation.finding.contains(finding) && text.contains(advice),
        "{text}"
    );
}

fn any(context: &mut Context) -> Proposal {
    context.sample_new().into()
}

#[test]
fn ignoring_the_constraints_fails_validity() {
    let careless = scripted(
        |(), context| {
            let mut positions = context.sample_new().unwrap().positions().to_vec();
            positions[1] += 1;
            context.space().configuration(&positions).unwrap().into()
        },
        |(), _| (),
    );
    assert_caught(
        &careless,
        Check::Validity,
        "with constraints",
        "Space::repair",
    );
    let foreign = scripted(
        |(), context| {
            let names = ["a", "b", "c", "d", "e", "f"].into_iter();
            let other = names.fold(Space::builder(), |space, name| space.parameter(name, 1..=3));
            other.build().unwrap().sample(context.generator()).into()
        },
        |(), _| (),
    );
    assert_caught(
        &foreign,
        Check::Validity,
        "not in the space",
        "this run's space",
    );
}

#[test]
fn a_generator_of_its_own_fails_determinism() {
    static SEED: AtomicU64 = AtomicU64::new(0);
    let wayward = scripted(
        |(), context| {
            let mut own = Generator::new(SEED.fetch_add(1, Ordering::Relaxed));
            context.space().sample(&mut own).into()
        },
        |(), _| (),
    );
    assert_caught(
        &wayward,
        Check::Determinism,
        "part ways at evaluation 1",
        "Context::generator",
    );
}

#[test]
fn counting_on_a_number_of_evaluations_fails_budgets() {
    let planner = scripted(
        |first: &mut Option<Configuration>, context| match first {
            Some(first) if context.evaluations() > 60 => first.clone().into(),
            _ => first.insert(context.sample_new().unwrap()).clone().into(),
        },
        |_, _| (),
    );
    assert_caught(
        &planner,
        Check::Budgets,
        "without a budget, after 61 evaluations, it stalled",
        "sample_new",
    );
}

#[test]
fn expecting_the_last_proposal_fails_pending() {
    let lockstep = scripted(
        |last: &mut Option<Configuration>, context| {
            last.insert(context.sample_new().unwrap()).clone().into()
        },
        |last, told| assert_eq!(last.as_ref(), Some(&told.configuration)),
    );
    assert_caught(&lockstep, Check::Pending, "with 2 in flight", "any order");
}

#[test]
fn unwrapping_the_loss_fails_failures() {
    let optimist = scripted(
        |_, context| any(context),
        |total: &mut f64, told| *total += told.loss.unwrap(),
    );
    assert_caught(
        &optimist,
        Check::Failures,
        "half the evaluations fail",
        "`None` for a failure",
    );
}

#[test]
fn counting_on_a_neighbour_fails_tiny_spaces() {
    let sociable = scripted(
        |(), context| {
            let centre = context.sample_new().unwrap();
            let neighbour = context.space().neighbours(&centre).swap_remove(0);
            if context.is_new(&neighbour) {
                neighbour.into()
            } else {
                centre.into()
            }
        },
        |(), _| (),
    );
    assert_caught(
        &sociable,
        Check::TinySpaces,
        "one configuration",
        "no neighbour",
    );
}

#[test]
fn listing_the_space_fails_huge_spaces() {
    let lister = scripted(
        |all: &mut Vec<Configuration>, context| {
            if all.is_empty() {
                *all = context.space().iter().collect_vec();
            }
            all.pop().into()
        },
        |_, _| (),
    );
    assert_caught(
        &lister,
        Check::HugeSpaces,
        "it looked at",
        "Do not list the space",
    );
}
