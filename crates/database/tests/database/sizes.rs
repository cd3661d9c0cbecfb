use itertools::Itertools;
use rand::RngExt;
use tunelab_database::Database;

use crate::made::{batch, database, generator, numbers, query};

const ON: &str = "GPU/V//one";

/// Tiles of 4ᴬ by 4ᴮ: each costs a fixed overhead, and a partly filled one as much as a full one.
fn time([a, b]: [i64; 2], [m, n]: [u64; 2]) -> f64 {
    let rows = 1u64 << (2 * a);
    let columns = 1u64 << (2 * b);
    (m.div_ceil(rows) * n.div_ceil(columns) * (rows * columns + 200)) as f64
}

fn tiles() -> impl Iterator<Item = [i64; 2]> {
    itertools::iproduct!(0..5, 0..5).map(|(a, b)| [a, b])
}

fn best(size: [u64; 2]) -> [i64; 2] {
    tiles()
        .min_by(|a, b| time(*a, size).total_cmp(&time(*b, size)))
        .unwrap()
}

fn sizes() -> impl Iterator<Item = [u64; 2]> {
    itertools::iproduct!([3, 13, 50, 210, 900, 3500], [3, 13, 50, 210, 900, 3500])
        .map(|(m, n)| [m, n])
}

fn timed_everywhere() -> Database {
    database(sizes().map(|size| {
        batch(
            ON,
            &size,
            &tiles()
                .map(|tile| (tile, Some(time(tile, size))))
                .collect_vec(),
        )
    }))
}

#[test]
fn a_measured_size_gets_its_own_winner() {
    let database = timed_everywhere();
    for size in sizes() {
        assert_eq!(numbers(&database, &query(ON, &size)), best(size));
        assert_eq!(
            database.lookup(&query(ON, &size)).unwrap().nearest_size,
            Some(&size[..])
        );
    }
}

#[test]
fn a_prediction_beats_the_best_single_configuration_at_other_sizes() {
    let database = timed_everywhere();
    let generator = &mut generator(3);
    let unseen =
        (0..300).map(|_| [(); 2].map(|()| generator.random_range(1.0..12.0f64).exp2() as u64));
    let unseen = unseen.filter(|size| !sizes().contains(size)).collect_vec();
    let pick = |size: &[u64]| numbers(&database, &query(ON, size)).try_into().unwrap();
    let mean = |pick: &dyn Fn(&[u64]) -> [i64; 2]| {
        unseen
            .iter()
            .map(|&size| time(best(size), size) / time(pick(&size), size))
            .sum::<f64>()
            / unseen.len() as f64
    };
    let by_size = mean(&pick);
    let single = mean(&|_| pick(&[]));
    assert!(
        by_size > 0.85 && by_size > single + 0.2,
        "{by_size} and {single}"
    );
}

#[test]
fn without_timings_across_sizes_the_nearest_winner_answers() {
    let rows = |best: i64| [([best, 1], Some(1.0)), ([9, 1], Some(2.0))];
    let database = database([batch(ON, &[10], &rows(1)), batch(ON, &[100_000], &rows(2))]);
    for (size, a) in [(0, 1), (40, 1), (30_000, 2), (u64::MAX, 2)] {
        assert_eq!(numbers(&database, &query(ON, &[size]))[0], a);
    }
}

#[test]
fn an_unseen_size_gets_nothing_that_failed_at_any_or_passes_a_limit() {
    let database = database([
        batch(
            ON,
            &[10],
            &[
                ([5, 1], Some(1.0)),
                ([4, 1], Some(2.0)),
                ([1, 1], Some(3.0)),
            ],
        ),
        batch(ON, &[1000], &[([5, 1], None), ([4, 1], Some(1.0))]),
    ]);
    let mut query = query(ON, &[11]);
    assert_eq!(numbers(&database, &query), [4, 1]);
    query.limits.local_memory = Some(399);
    assert_eq!(numbers(&database, &query), [1, 1]);
}
