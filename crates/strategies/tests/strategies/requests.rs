//! Requests within a search, and the built-ins that make them.

use itertools::Itertools;
use rand_distr::{Distribution, LogNormal};
use sha2::{Digest, Sha256};
use tunelab_strategies::rand::RngExt;
use tunelab_strategies::{
    Budget, Configuration, Context, End, Factory, Generator, Measurement, Offers, OptionValues,
    Proposal, Request, Search, Setup, Size,
};

use crate::runs::{builtin, grid, height, scripted};

fn offering(budget: Budget, seed: u64) -> Setup {
    let mut setup = Setup::new(grid(4, 8), budget, seed);
    setup.offers = Offers::new(true, true, 4);
    setup.sizes = [1, 2]
        .map(|side| Size::cheaper([("N".to_owned(), side.into())].into()))
        .into();
    setup
}

fn launches(most: usize) -> Budget {
    Budget {
        launches: Some(most),
        ..Budget::default()
    }
}

/// A shallow valley, in which noise matters.
fn truth(configuration: &Configuration) -> f64 {
    1.0 + height(configuration) / 40.0
}

/// Answers in random order, and gives the search with all that it asked for.
fn play(factory: &Factory, options: &str, setup: &Setup, noise: f64) -> (Search, Vec<Request>) {
    let options: OptionValues = serde_json::from_str(options).unwrap();
    let mut search = Search::new(factory, &options, setup);
    let (dice, factor) = (
        &mut Generator::new(setup.seed),
        LogNormal::new(0.0, noise).unwrap(),
    );
    let mut asked = Vec::new();
    loop {
        asked.extend(std::iter::from_fn(|| search.propose()));
        let mut pending = search.pending().collect_vec();
        assert!(
            pending
                .iter()
                .map(|request| &request.configuration)
                .all_unique()
        );
        assert!(pending.len() <= setup.in_flight);
        if pending.is_empty() {
            return (search, asked);
        }
        let request = pending.swap_remove(dice.random_range(0..pending.len()));
        let count = request.demand.launches.unwrap_or(4);
        let samples = (0..count).map(|_| truth(&request.configuration) * factor.sample(dice));
        search.answer(&request, &Measurement::timed(samples.collect_vec()), 0.0);
    }
}

/// The mean share by which the final choice is slower than the best.
fn shortfall(name: &str, options: &str) -> f64 {
    let least = grid(4, 8)
        .iter()
        .map(|each| truth(&each))
        .fold(f64::INFINITY, f64::min);
    let of_seed = |seed| {
        let (search, asked) = play(&builtin(name), options, &offering(launches(400), seed), 0.2);
        let mean = |request: &&Request| {
            search
                .context()
                .observation(&request.configuration)
                .unwrap()
                .loss
                .unwrap()
        };
        let luckiest = asked
            .iter()
            .min_by(|one, other| mean(one).total_cmp(&mean(other)))
            .unwrap();
        truth(search.recommendation().unwrap_or(&luckiest.configuration)) / least - 1.0
    };
    (0..40).map(of_seed).sum::<f64>() / 40.0
}

#[test]
fn measuring_again_pays_under_noise() {
    let [racing, random] = ["racing", "random"].map(|name| shortfall(name, "{}"));
    assert!(racing < 0.7 * random, "{racing} against {random}");
    let [auto, hasty] = ["{}", r#"{"second_look": 0}"#].map(|options| shortfall("auto", options));
    assert!(auto < 0.8 * hasty, "{auto} against {hasty}");
}

#[test]
fn without_noise_auto_measures_nothing_again() {
    let setup = offering(launches(200), 3);
    let [with, without] = ["{}", r#"{"second_look": 0}"#]
        .map(|options| play(&builtin("auto"), options, &setup, 0.0).1);
    assert_eq!(with, without);
}

fn any_request(_: &mut (), context: &mut Context) -> Proposal {
    let positions = [context.generator().random_range(0..6), 0, 0, 0];
    let request = Request::new(context.space().repair(&positions));
    let (kind, amount) = (
        context.generator().random_range(0..5),
        context.generator().random_range(0..2),
    );
    match kind {
        0 => request,
        1 => request.size(amount),
        2 => request.compile_only(),
        3 => request.size(amount).launches(2),
        _ => request.launches(1 + 6 * amount),
    }
    .into()
}

#[test]
fn any_requests_spend_exactly_the_launches_and_nothing_known_is_measured_again() {
    for seed in 0..200 {
        let most = 1 + seed as usize;
        let mut setup = offering(launches(most), seed);
        setup.in_flight = 1 + most % 7;
        let (search, asked) = play(&scripted(any_request, |_, _| {}), "{}", &setup, 0.1);
        let launched = asked.iter().filter(|request| !request.demand.compile_only);
        assert_eq!(
            launched
                .map(|request| request.demand.launches.unwrap_or(4))
                .sum::<usize>(),
            most
        );
        assert_eq!(search.end(), Some(&End::Budget));
        let mut once = asked
            .iter()
            .filter(|request| request.demand.launches.is_none());
        assert!(
            once.by_ref()
                .map(|request| (&request.configuration, request.demand))
                .all_unique()
        );
        assert_eq!(
            search.context().evaluations(),
            asked
                .iter()
                .unique_by(|request| &request.configuration)
                .count()
        );
    }
}

#[test]
fn a_strategy_that_only_ever_launches_again_stalls() {
    let again = scripted(
        |_: &mut (), context| {
            Request::new(context.space().repair(&[0; 4]))
                .launches(1)
                .into()
        },
        |_, _| {},
    );
    let (search, _) = play(&again, "{}", &offering(Budget::of_evaluations(5), 0), 0.1);
    assert_eq!(search.end(), Some(&End::Stalled));
}

#[test]
fn a_strategy_that_needs_what_is_not_offered_is_told_what_is() {
    for name in ["racing", "hyperband"] {
        let (search, _) = play(
            &builtin(name),
            "{}",
            &Setup::new(grid(4, 8), launches(9), 0),
            0.1,
        );
        assert!(
            search
                .failure()
                .unwrap()
                .contains("offers only plain evaluations. It has no other size")
        );
    }
}

#[test]
fn hyperband_takes_the_best_of_each_size_on_to_the_next() {
    let setup = offering(Budget::of_evaluations(90), 1);
    let (search, asked) = play(&builtin("hyperband"), r#"{"brackets": 1}"#, &setup, 0.0);
    let at = |size| {
        asked
            .iter()
            .filter(move |request| request.demand.size == size)
            .map(|request| truth(&request.configuration))
    };
    assert_eq!(at(Some(0)).count(), 90);
    assert!((30..60).contains(&at(Some(1)).count()) && (10..30).contains(&at(None).count()));
    assert_eq!(at(None).reduce(f64::min), at(Some(0)).reduce(f64::min));
    assert_eq!(search.end(), Some(&End::Budget));
}

#[test]
fn their_trajectories_change_only_with_the_revision() {
    let pinned = ["racing", "hyperband"].map(|name| {
        let mut hasher = Sha256::new();
        for seed in 0..8 {
            let mut setup = offering(launches(500), seed);
            setup.in_flight = 1 + seed as usize;
            hasher.update(format!("{:?}", play(&builtin(name), "{}", &setup, 0.2).1));
        }
        let hash = hasher
            .finalize()
            .iter()
            .take(8)
            .map(|byte| format!("{byte:02x}"))
            .join("");
        format!("{name} {} {hash}", builtin(name).revision())
    });
    assert_eq!(
        pinned,
        ["racing 1 e8ea49c61b38d494", "hyperband 1 3a2a0d46fc0cf672"]
    );
}
