use itertools::Itertools;
use rand::RngExt;
use tunelab_database::{Batch, Layer, Miss};
use tunelab_records::{Objective, Usage};
use tunelab_space::Parameter;

use crate::made::{Row, batch, database, generator, numbers, provenance, query, random_rows};

fn on_devices(tables: &[Vec<Row>]) -> tunelab_database::Database {
    database(
        tables
            .iter()
            .enumerate()
            .map(|(number, rows)| batch(&format!("GPU/V//{number}"), &[], rows)),
    )
}

/// `None` where it was not measured, and `Some(None)` where it failed.
fn slowdown(rows: &[Row], values: &[i64]) -> Option<Option<f64>> {
    let best = rows
        .iter()
        .filter_map(|row| row.1)
        .fold(f64::INFINITY, f64::min);
    rows.iter()
        .find(|row| row.0 == values)
        .map(|row| row.1.map(|time| time / best))
}

#[test]
fn on_complete_tables_a_default_has_the_least_mean_slowdown_within_the_limits() {
    let generator = &mut generator(1);
    for _ in 0..50 {
        let tables = (0..generator.random_range(1..5))
            .map(|_| random_rows(generator, 1.0))
            .collect_vec();
        let database = on_devices(&tables);
        for (most_a, most_b) in itertools::iproduct!(0..=6, 1..=6) {
            let mut query = query("GPU/V//new", &[]);
            query.limits.local_memory = Some(100 * most_a as u64);
            query.limits.work_group_size = Some(2 * most_b as u64);
            let totals = itertools::iproduct!(1..=most_a, 1..=most_b).filter_map(|(a, b)| {
                Some((
                    [a, b],
                    tables
                        .iter()
                        .map(|rows| slowdown(rows, &[a, b]).unwrap())
                        .sum::<Option<f64>>()?,
                ))
            });
            match totals.min_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((best, _)) => assert_eq!(numbers(&database, &query), best),
                None => assert_eq!(database.lookup(&query).unwrap_err(), Miss::Limits),
            }
        }
    }
}

#[test]
fn on_partial_tables_a_default_was_measured_never_failed_and_states_its_evidence() {
    let generator = &mut generator(2);
    for _ in 0..200 {
        let tables = (0..4).map(|_| random_rows(generator, 0.4)).collect_vec();
        let database = on_devices(&tables);
        let query = query("GPU/V//new", &[]);
        let values = numbers(&database, &query);
        let slowdowns = tables
            .iter()
            .filter_map(|rows| slowdown(rows, &values))
            .map(Option::unwrap)
            .collect_vec();
        let evidence = database.lookup(&query).unwrap().evidence.unwrap();
        assert_eq!(
            (evidence.devices, evidence.coverage),
            (4, slowdowns.len() as f64 / 4.0)
        );
        assert_eq!(
            evidence.worst_slowdown.unwrap(),
            slowdowns.into_iter().fold(0.0, f64::max)
        );
    }
}

#[test]
fn devices_that_share_no_configuration_still_inform_each_other() {
    // A small `A` is ruinous on the second device, and matters little on the first.
    let first = (1..=6)
        .map(|a| ([a, 1], Some(1.0 + 0.01 * a as f64)))
        .collect();
    let second = itertools::iproduct!(1..=6, 2..=6)
        .map(|(a, b)| ([a, b], Some(if a < 4 { 9.0 } else { 1.0 })));
    assert!(numbers(&on_devices(&[first, second.collect()]), &query("///", &[]))[0] >= 4);
}

#[test]
fn a_default_never_failed_at_another_size_or_on_a_device_where_nothing_worked() {
    let database = database([
        batch(
            "GPU/V//one",
            &[8],
            &[
                ([1, 1], Some(1.0)),
                ([2, 1], Some(2.0)),
                ([3, 1], Some(3.0)),
            ],
        ),
        batch("GPU/V//one", &[64], &[([1, 1], None), ([3, 1], Some(1.0))]),
        batch("GPU/V//two", &[8], &[([2, 1], None)]),
    ]);
    assert_eq!(numbers(&database, &query("GPU/V//one", &[8])), [1, 1]);
    assert_eq!(numbers(&database, &query("GPU/V//new", &[8])), [3, 1]);
    assert_eq!(
        database.lookup(&query("GPU/V//two", &[8])).unwrap().matched,
        Layer::Vendor
    );
}

#[test]
fn a_rate_is_maximised() {
    let objective = Objective::Maximise("GB/s".into());
    let mut rates = Batch::new(
        &provenance("///one", &[]),
        &objective,
        &["A", "B"].map(|n| Parameter::new(n, [0])),
    );
    for (a, rate) in [(1, 100.0), (2, 400.0), (3, 380.0)] {
        rates.push(&[a.into(), 1.into()], Ok(rate));
    }
    let times = batch(
        "///two",
        &[],
        &[
            ([1, 1], Some(1.0)),
            ([2, 1], Some(2.0)),
            ([3, 1], Some(1.1)),
        ],
    );
    let database = database([rates, times]);
    assert_eq!(numbers(&database, &query("///one", &[])), [2, 1]);
    assert_eq!(numbers(&database, &query("///new", &[])), [3, 1]);
}

#[test]
fn no_limit_is_promised_where_needs_are_unknown() {
    let mut unknown = batch("///one", &[], &[([1, 1], Some(1.0))]);
    unknown.provenance.usage = Usage::default();
    let mut query = query("///one", &[]);
    query.limits.work_item_sizes = vec![1024];
    assert_eq!(
        database([unknown]).lookup(&query).unwrap_err(),
        Miss::UnknownNeeds
    );
}
