//! Tests of strategies that share their seeds, on simulated runs.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;
use tunelab_records::journal::End;
use tunelab_report::{Report, Selection};

use crate::folder::{Folder, plan, problem};

const TRIALS: usize = 1000;

/// The ranking of two strategies on three problems. Each run is one evaluation, mostly decided by its seed.
fn trial(folder: &mut Folder, random: &mut ChaCha8Rng, handicap: usize) -> Value {
    for (name, repeat) in itertools::iproduct!(["p", "q", "r"], 0..10) {
        let luck = random.random_range(0..80);
        for (label, handicap) in [("a", 0), ("b", handicap)] {
            let row = luck + random.random_range(0..10) + handicap;
            folder.replay((name, label, repeat), &[row], End::Budget);
        }
    }
    Report::new(folder.results(), Selection::default())
        .unwrap()
        .ranking_json()
}

/// In how many trials a winner is named.
fn winners(group: &str, handicap: usize, trials: usize) -> usize {
    let mut plan = plan(
        ["p", "q", "r"].map(|name| problem(name, 1)).into(),
        &["a", "b"],
        10,
    );
    plan.focus = "a".to_owned();
    for strategy in &mut plan.strategies {
        strategy.seed_group = group.to_owned();
    }
    let mut folder = Folder::new(plan);
    for name in ["p", "q", "r"] {
        folder.record(name, (0..100).map(|row| 1.0 + f64::from(row) / 100.0));
    }
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut named = 0;
    for _ in 0..trials {
        let ranking = trial(&mut folder, &mut random, handicap);
        let against = &ranking["focus"]["against"][0];
        assert_eq!(against["paired"], !group.is_empty());
        assert_eq!(
            against["p"].as_f64().unwrap() < 0.05,
            ranking["winner"].is_string()
        );
        named += usize::from(ranking["winner"].is_string());
    }
    named
}

#[test]
fn equals_win_one_time_in_twenty_and_pairing_finds_what_independent_tests_miss() {
    let false_alarms = winners("shared", 0, TRIALS);
    println!("pooled t-test: {false_alarms} false alarms in {TRIALS}");
    assert!((30..=70).contains(&false_alarms), "{false_alarms}");
    let [paired, apart] = ["shared", ""].map(|group| winners(group, 4, 100));
    assert!(paired > 90 && apart < 10, "{paired} against {apart}");
}
