//! Databases made from a few numbers.

use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tunelab_database::{Batch, Database, Device, Error, ImportNotice, Labels, OnRevision, Query};
use tunelab_formats::ReadOptions;
use tunelab_records::{Objective, Provenance, Status, Usage};
use tunelab_space::Parameter;

/// Reads `type/vendor/architecture/name`.
pub(crate) fn device(text: &str) -> Device {
    let mut fields = text.split('/').map(str::to_owned);
    let mut device = Device::default();
    for field in [
        &mut device.kind,
        &mut device.vendor,
        &mut device.architecture,
        &mut device.name,
    ] {
        *field = fields.next().unwrap();
    }
    device
}

pub(crate) fn provenance(on: &str, size: &[u64]) -> Provenance {
    let device = device(on);
    let mut provenance = Provenance {
        kernel: "k".into(),
        precision: "32".into(),
        size: size.to_vec(),
        ..Default::default()
    };
    provenance.device.kind = device.kind;
    provenance.device.vendor = device.vendor;
    provenance.device.architecture = device.architecture;
    provenance.device.name = device.name;
    provenance.usage = Usage::new(Some("100 * A".into()), vec![vec!["B".into(), "2".into()]]);
    provenance
}

/// The values of `A` and `B`, and the time, which is `None` for a failure.
pub(crate) type Row = ([i64; 2], Option<f64>);

pub(crate) fn batch(on: &str, size: &[u64], rows: &[Row]) -> Batch {
    let parameters = ["B", "A"].map(|name| Parameter::new(name, [0]));
    let mut batch = Batch::new(&provenance(on, size), &Objective::default(), &parameters);
    for &([a, b], time) in rows {
        batch.push(&[b.into(), a.into()], time.ok_or(Status::Compile));
    }
    batch
}

pub(crate) fn database(batches: impl IntoIterator<Item = Batch>) -> Database {
    let mut database = Database::default();
    for batch in batches {
        database = database.add(batch, OnRevision::Refuse).unwrap();
    }
    database
}

pub(crate) fn query(on: &str, size: &[u64]) -> Query {
    let mut query = Query::new("k", "32");
    query.device = device(on);
    query.size = size.to_vec();
    query
}

pub(crate) fn numbers(database: &Database, query: &Query) -> Vec<i64> {
    database
        .lookup(query)
        .unwrap()
        .values
        .iter()
        .map(|value| value.as_int().unwrap())
        .collect()
}

pub(crate) fn generator(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// A share of 36 configurations with random times, one in ten of which fail.
pub(crate) fn random_rows(generator: &mut ChaCha8Rng, share: f64) -> Vec<Row> {
    let mut rows = Vec::new();
    for (a, b) in itertools::iproduct!(1..=6, 1..=6) {
        let works = generator.random_bool(0.9);
        let time = works.then(|| generator.random_range(1.0..5.0));
        if generator.random_bool(share) {
            rows.push(([a, b], time));
        }
    }
    rows
}

pub(crate) fn import(path: &Path) -> Result<Database, Error> {
    let mut skipped = None;
    let note = |notice| {
        if let ImportNotice::Skipped(error) = notice {
            skipped = Some(error);
        }
    };
    let imported = Database::import(
        &[path.to_owned()],
        &Labels::default(),
        &ReadOptions::default(),
        OnRevision::Refuse,
        note,
    );
    skipped.map_or(imported, Err)
}

pub(crate) fn import_text(text: impl AsRef<[u8]>) -> Result<Database, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.txt");
    std::fs::write(&path, text).unwrap();
    import(&path)
}
