//! No answer for a size breaks a constraint of the problem there.

use itertools::Itertools;
use tunelab_database::{Batch, Database, Miss, OnRevision};
use tunelab_space::{Assignment, Expression};

use crate::made::{Row, batch, database, numbers, query};

const GPU: &str = "GPU/NVIDIA/SM9.0/H100";

/// Rules that a lookup can follow. `HALF` is `M // 2`, and `SCALE` is 4 at every size.
pub(crate) const RULES: [&str; 14] = [
    "M % A == 0",
    "M % A == 0 and N % (B * SCALE) == 0",
    "HALF % A == 0",
    "B == 1 or N % (B - 1) == 0",
    "(M / A) % 2 != 1 if M % A == 0 else M > 100",
    "2 <= ceil(M / A) <= 9 or not N & (N - 1)",
    "-(-M // A) * A - M < min(A, N, 5)",
    "max(M, N) * 0.25 >= A * B",
    "A in [t for t in range(1, M + 1) if M % t == 0]",
    "A in [2**i for i in range(8) if 2**i <= M // 4]",
    "A in [1, 2] + list(range(4, N // 8, 4))",
    "M not in (16, 192) or A in range(B)",
    "A in ([1, 2] if M < 200 else [4, 8, 16])",
    "('wide' if A > 4 else 'narrow') == 'narrow' or M * N % 64 == 0",
];

/// A batch at the size M × N of a problem with this rule.
pub(crate) fn ruled(on: &str, size: [u64; 2], rule: &str, rows: &[Row]) -> Batch {
    let mut batch = batch(on, &size, rows);
    batch.provenance.constants = constants(size);
    let rules = &mut batch.provenance.size_rules;
    rules.extents = vec!["M".into(), "N".into()];
    rules.derived.insert("HALF".into(), "M // 2".into());
    rules.rules = vec!["A > 0".into(), rule.into()];
    batch
}

fn constants([m, n]: [u64; 2]) -> Assignment {
    let numbers = [("M", m), ("N", n), ("HALF", m / 2), ("SCALE", 4)];
    numbers
        .map(|(name, number)| (name.to_owned(), (number as i64).into()))
        .into()
}

fn holds(rule: &str, size: [u64; 2], [a, b]: [i64; 2]) -> bool {
    let mut scope = constants(size);
    scope.insert("A".into(), a.into());
    scope.insert("B".into(), b.into());
    Expression::parse(rule)
        .unwrap()
        .evaluate(&scope)
        .unwrap()
        .is_true()
}

/// The configurations that a rule allows at a size, the fastest first. Larger is faster.
pub(crate) fn allowed_rows(rule: &str, size: [u64; 2]) -> Vec<Row> {
    let all = itertools::iproduct!([128, 64, 16, 8, 4, 2, 1], [3, 2, 1]);
    let allowed = all
        .map(|(a, b)| [a, b])
        .filter(|values| holds(rule, size, *values));
    allowed
        .zip(1..)
        .map(|(values, time)| (values, Some(f64::from(time))))
        .collect()
}

#[test]
fn an_unmeasured_size_gets_the_fastest_configuration_that_is_allowed_there() {
    for rule in RULES {
        let rows = allowed_rows(rule, [256, 768]);
        let text = database([ruled(GPU, [256, 768], rule, &rows)]).to_string();
        let database: Database = text.parse().unwrap();
        let mut answers = Vec::new();
        for size in itertools::iproduct!([1, 7, 16, 24, 192, 256, 1000, 4096], [3, 8, 96, 512]) {
            let size = size.into();
            let fastest = rows.iter().find(|(values, _)| holds(rule, size, *values));
            let found = database.lookup(&query(GPU, &size)).map(|answer| {
                assert!(!answer.is_size_measured);
                answer
                    .values
                    .iter()
                    .map(|value| value.as_int().unwrap())
                    .collect_vec()
            });
            assert_eq!(
                found,
                fastest.map(|(values, _)| values.to_vec()).ok_or(Miss::Size),
                "{rule} at {size:?}"
            );
            answers.push(found.ok());
        }
        assert!(!answers.iter().all_equal(), "{rule}");
    }
}

#[test]
fn neither_the_portfolio_nor_a_wider_layer_breaks_a_rule() {
    let rule = RULES[0];
    let batches = [[256, 256], [1024, 64], [4096, 4096]]
        .map(|size| ruled(GPU, size, rule, &allowed_rows(rule, size)));
    let database = database(batches);
    for on in [GPU, "GPU/AMD//MI250X"] {
        assert_eq!(numbers(&database, &query(on, &[192, 256])), [64, 3]);
        assert_eq!(numbers(&database, &query(on, &[384, 256])), [128, 3]);
    }
}

#[test]
fn a_rule_that_cannot_be_followed_allows_only_measured_sizes() {
    let rows = [([4, 1], Some(1.0))];
    let mut of_product = ruled(GPU, [16, 16], "M % A == 0", &rows);
    of_product.provenance.size_rules.extents[0] = "M * 1".into();
    let mut relabelled = ruled(GPU, [32, 16], "M % A == 0", &rows);
    relabelled.provenance.size = vec![16, 16];
    for batch in [
        ruled(GPU, [16, 16], "log2(M) >= A", &rows),
        of_product,
        relabelled,
    ] {
        let database = database([batch]);
        assert!(
            database
                .lookup(&query(GPU, &[16, 16]))
                .unwrap()
                .is_size_measured
        );
        assert_eq!(
            database.lookup(&query(GPU, &[64, 16])).err(),
            Some(Miss::Size)
        );
        assert_eq!(numbers(&database, &query(GPU, &[])), [4, 1]);
    }
}

#[test]
fn results_that_came_without_the_rules_are_not_trusted_elsewhere() {
    let without = batch(GPU, &[256, 256], &[([128, 1], Some(1.0))]);
    let with = ruled(GPU, [64, 64], RULES[0], &[([64, 1], Some(1.0))]);
    let database = database([without, with]);
    assert_eq!(numbers(&database, &query(GPU, &[256, 256])), [128, 1]);
    assert_eq!(numbers(&database, &query(GPU, &[192, 256])), [64, 1]);
}

#[test]
fn a_malformed_condition_is_refused_with_its_line() {
    let text = database([ruled(GPU, [64, 64], RULES[0], &[([64, 1], Some(1.0))])]).to_string();
    for broken in ["s0 %", "s0 64", "s9 64 %", "s0 nan %", "s0 64 **", ""] {
        let error = text
            .replace("s0 64 % 0 ==", broken)
            .parse::<Database>()
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("no condition on a size") && error.contains('5'),
            "{error}"
        );
    }
}

#[test]
fn two_back_ends_are_never_mixed() {
    let [opencl, cuda] = ["OpenCL", "CUDA"].map(|backend| {
        let mut batch = batch(GPU, &[], &[([1, 1], Some(1.0))]);
        batch.provenance.device.backend = backend.into();
        batch.provenance.source_hash = "the same".into();
        batch
    });
    let held: Database = database([cuda]).to_string().parse().unwrap();
    let error = held.add(opencl, OnRevision::Mix).unwrap_err().to_string();
    assert!(
        error.contains("CUDA") && error.contains("another name"),
        "{error}"
    );
}
