//! Checks the tests and intervals against SciPy.

use std::io::Write;
use std::process::{Command, Stdio};

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::{BoxSummary, Friedman, IntervalEstimate, Mean, RankTest, holm};

/// A call of a function in the script, and what this crate makes of the same arguments.
type Case = (&'static str, Value, Vec<f64>);

/// Few levels make many ties.
fn sample(random: &mut ChaCha8Rng, size: usize, levels: u32, shift: f64) -> Vec<f64> {
    (0..size)
        .map(|_| f64::from(random.random_range(..levels)) / f64::from(levels) + shift)
        .collect()
}

fn cases(random: &mut ChaCha8Rng, levels: u32) -> Vec<Case> {
    let sizes = [0; 2].map(|_| [1, 2, 3, 5, 8, 9, 30, 200][random.random_range(..8_usize)]);
    let shift = f64::from(random.random_range(0..3)) / 4.0;
    let first = sample(random, sizes[0], levels, 0.0);
    let second = sample(random, sizes[1], levels, shift);
    let test = RankTest::mann_whitney(&first, &second);
    let mut cases = vec![(
        "mann_whitney",
        json!([first, second]),
        vec![test.effect, test.p_value],
    )];

    let [one, other] = [&first, &second].map(|sample| Mean::of(sample.iter().copied()));
    if !first.iter().all_equal() && second.len() > 1 {
        let (low, high) = one.unbounded_estimate().interval.unwrap();
        cases.push((
            "welch",
            json!([first, second]),
            vec![one.plus(-1.0, other).p_value(), low, high],
        ));
    }
    let partner = sample(random, sizes[0], levels, shift);
    let differences = first.iter().zip(&partner).map(|(own, other)| own - other);
    if !differences.clone().all_equal() {
        let signed = RankTest::wilcoxon(&first, &partner);
        let found = vec![signed.p_value, Mean::of(differences).p_value()];
        cases.push(("paired", json!([first, partner]), found));
    }
    let summary = BoxSummary::of(first.iter().copied()).unwrap();
    cases.push(("quartiles", json!([first]), summary.quartiles.to_vec()));
    let successes = random.random_range(..=sizes[0]);
    let (low, high) = IntervalEstimate::rate(successes, sizes[0])
        .interval
        .unwrap();
    cases.push(("wilson", json!([successes, sizes[0]]), vec![low, high]));

    let problems = random.random_range(4..12);
    let strategies = random.random_range(3..16);
    let scores = (0..problems)
        .map(|_| sample(random, strategies, levels, 0.0))
        .collect_vec();
    let test = Friedman::new(&scores).unwrap();
    let found = [test.statistic, test.p_value, test.critical_difference]
        .into_iter()
        .chain(test.mean_ranks);
    cases.push(("friedman", json!([scores]), found.collect()));
    cases
}

#[test]
fn results_agree_with_scipy_with_and_without_ties() {
    if !Command::new("python3")
        .args(["-c", "import scipy"])
        .output()
        .is_ok_and(|output| output.status.success())
    {
        return eprintln!("skipped: python3 has no scipy");
    }
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let levels = [2, 4, 16, 1 << 30, 1 << 30].into_iter().cycle().take(300);
    let cases = levels
        .flat_map(|levels| cases(&mut random, levels))
        .collect_vec();
    let mut python = Command::new("python3")
        .arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/scipy_answers.py"
        ))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    python
        .stdin
        .take()
        .unwrap()
        .write_all(&serde_json::to_vec(&cases).unwrap())
        .unwrap();
    let answers: Vec<Vec<f64>> =
        serde_json::from_slice(&python.wait_with_output().unwrap().stdout).unwrap();
    for ((name, arguments, found), expected) in cases.iter().zip_eq(answers) {
        let agree = found
            .iter()
            .zip_eq(&expected)
            .all(|(a, b)| (a - b).abs() <= 1e-13 + 1e-7 * b.abs());
        assert!(agree, "{name}{arguments}: {found:?} is not {expected:?}");
    }
}

#[test]
fn holm_multiplies_by_the_tests_left_and_never_falls() {
    assert_eq!(
        holm(&[0.25, 0.0625, 0.75, 0.078125, 0.625]),
        [0.75, 0.3125, 1.0, 0.3125, 1.0]
    );
}

#[test]
fn samples_without_spread_have_answers() {
    assert_eq!(RankTest::mann_whitney(&[1.0; 30], &[1.0; 30]).p_value, 1.0);
    assert_eq!(
        Friedman::new(&[vec![1.0; 3], vec![0.5; 3]])
            .unwrap()
            .p_value,
        1.0
    );
    let [low, high] = [0.1, 0.7].map(|value| Mean::of([value; 30].into_iter()));
    assert_eq!(
        (
            low.plus(-1.0, low).p_value(),
            low.plus(-1.0, high).p_value()
        ),
        (1.0, 0.0)
    );
    assert_eq!(
        Mean::of([0.1].into_iter()).estimate(),
        IntervalEstimate::exact(0.1)
    );
}
