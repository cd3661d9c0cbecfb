//! Checks the analysis against brute force, on small spaces with holes, failures and ties.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tunelab_records::journal::Row;
use tunelab_records::{Measurement, Objective, Status};
use tunelab_space::{Parameter, Value};

use super::{Landscape, MARGINS, Terrain, Transfer};

struct Table {
    parameters: Vec<Parameter>,
    rows: Vec<Row>,
}

impl Table {
    fn random(random: &mut ChaCha8Rng, sizes: &[i64]) -> Self {
        let mut rows = Vec::new();
        for values in sizes.iter().map(|&size| 0..size).multi_cartesian_product() {
            let trend = (values[0] * values[1] + values[2]) as f64;
            let mut measurement =
                Measurement::timed([100.0 + trend + f64::from(random.random_range(0..12))]);
            if random.random_bool(0.1) {
                measurement.fail(Status::Compile, "");
            }
            if random.random_bool(0.8) {
                rows.push(Row::new(values.into_iter().map(Value::Int), measurement));
            }
        }
        let parameters = (0..sizes.len()).map(|place| Parameter::new(place.to_string(), [0]));
        Self {
            parameters: parameters.collect(),
            rows,
        }
    }

    fn terrain(&self) -> Terrain<'_> {
        let rows = self
            .rows
            .iter()
            .map(|row| (row.values.iter(), &row.measurement));
        Terrain::new("table", &self.parameters, &Objective::default(), rows)
    }

    fn best(&self) -> &Row {
        self.rows
            .iter()
            .min_by(|a, b| time(a).total_cmp(&time(b)))
            .unwrap()
    }

    fn descend<'a>(&'a self, from: &'a Row) -> &'a Row {
        let is_neighbour = |row: &&Row| {
            row.values
                .iter()
                .zip(&from.values)
                .filter(|(a, b)| a != b)
                .count()
                == 1
        };
        let best = self
            .rows
            .iter()
            .filter(is_neighbour)
            .min_by(|a, b| time(a).total_cmp(&time(b)));
        match best {
            Some(next) if time(next) < time(from) => self.descend(next),
            _ => from,
        }
    }

    /// The adjusted R² of least squares on an indicator for each value of each of `keys`, by Gram and Schmidt.
    fn fit(&self, keys: &[&[usize]]) -> f64 {
        let rows = self
            .rows
            .iter()
            .filter(|row| time(row).is_finite())
            .collect_vec();
        let mut basis: Vec<Vec<f64>> = Vec::new();
        let residual = |mut vector: Vec<f64>, basis: &[Vec<f64>]| {
            for unit in basis {
                let length: f64 = unit.iter().zip(&vector).map(|(a, b)| a * b).sum();
                vector = vector
                    .iter()
                    .zip(unit)
                    .map(|(own, part)| own - length * part)
                    .collect();
            }
            let squares: f64 = vector.iter().map(|each| each * each).sum();
            (vector, squares)
        };
        for places in [&[][..]].iter().chain(keys) {
            let key = |row: &&Row| {
                places
                    .iter()
                    .map(|&place| row.values[place].clone())
                    .collect_vec()
            };
            for level in rows.iter().map(key).unique() {
                let indicator = rows
                    .iter()
                    .map(|row| f64::from(key(row) == level))
                    .collect();
                let (vector, squares) = residual(indicator, &basis);
                if squares > 1e-9 {
                    basis.push(vector.iter().map(|each| each / squares.sqrt()).collect());
                }
            }
        }
        let qualities = rows
            .iter()
            .map(|row| time(self.best()) / time(row))
            .collect_vec();
        let variance = |basis: &[Vec<f64>]| {
            residual(qualities.clone(), basis).1 / (rows.len() - basis.len()) as f64
        };
        1.0 - variance(&basis) / variance(&basis[..1])
    }
}

fn time(row: &Row) -> f64 {
    row.measurement.get("time").unwrap_or(f64::INFINITY)
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-8, "{found} is not {expected}");
}

fn tables() -> impl Iterator<Item = [Table; 2]> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    (0..25).map(move |_| {
        let sizes = [3..6, 3..5, 3..5, 1..3].map(|range| random.random_range(range));
        [0; 2].map(|_| Table::random(&mut random, &sizes))
    })
}

#[test]
fn shares_optima_and_descents_are_those_of_a_walk_from_every_row() {
    for [table, _] in tables() {
        let found = Landscape::of(&table.terrain());
        let rows = || table.rows.iter();
        let working = rows().filter(|row| time(row).is_finite());
        assert_eq!(found.failed, rows().count() - working.clone().count());
        assert_eq!(
            found.local_optima,
            working.filter(|row| table.descend(row) == *row).count()
        );
        for (near, percent) in found.near_optimum.iter().zip_eq(MARGINS) {
            let is_near =
                |row: &&Row| 100.0 * time(row) <= f64::from(100 + percent) * time(table.best());
            let share = |count: usize| count as f64 / table.rows.len() as f64;
            assert_near(near.share, share(rows().filter(is_near).count()));
            assert_near(
                near.descent,
                share(rows().map(|row| table.descend(row)).filter(is_near).count()),
            );
        }
    }
}

#[test]
fn importance_and_interactions_are_those_of_least_squares() {
    let mut pairs = 0;
    for [table, _] in tables() {
        let found = Landscape::of(&table.terrain());
        for single in &found.importance {
            let place = single.parameters[0].parse().unwrap();
            assert_near(single.share, table.fit(&[&[place]]).max(0.0));
        }
        for pair in &found.interactions {
            let [one, other] = [0, 1].map(|side| pair.parameters[side].parse().unwrap());
            let additive = table.fit(&[&[one], &[other]]).max(0.0);
            assert_near(pair.share, table.fit(&[&[one, other]]) - additive);
            pairs += 1;
        }
    }
    assert!(pairs > 25, "{pairs}");
}

#[test]
fn rankings_and_winners_carry_over_as_a_search_of_both_tables_finds() {
    for [one, other] in tables() {
        let [there, back] = Transfer::between(&one.terrain(), &other.terrain());
        let twin = |row: &Row, table: &Table| {
            table
                .rows
                .iter()
                .find(|it| it.values == row.values)
                .map(time)
        };
        for (found, from, to) in [(&there, &one, &other), (&back, &other, &one)] {
            assert_eq!(
                found.winner,
                twin(from.best(), to).map(|own| time(to.best()) / own)
            );
        }
        let pairs = one
            .rows
            .iter()
            .filter_map(|row| Some([time(row), twin(row, &other)?]));
        let pairs = pairs
            .filter(|pair| pair.iter().all(|time| time.is_finite()))
            .collect_vec();
        let centred_rank = |pair: &[f64; 2], side: usize| {
            let signs = pairs
                .iter()
                .map(|it| f64::from(pair[side].total_cmp(&it[side]) as i8));
            signs.sum::<f64>()
        };
        let product = |a, b| {
            pairs
                .iter()
                .map(|pair| centred_rank(pair, a) * centred_rank(pair, b))
                .sum::<f64>()
        };
        assert_eq!(there.shared, pairs.len());
        assert_near(
            there.correlation.unwrap(),
            product(0, 1) / (product(0, 0) * product(1, 1)).sqrt(),
        );
    }
}
