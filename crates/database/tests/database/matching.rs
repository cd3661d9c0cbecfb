use tunelab_database::{Database, Layer, Miss, Query};

use crate::made::{batch, database, numbers, query};

const LONG_NAME: &str = "skylake-avx512-Intel(R) Xeon(R) Platinum 8481C CPU @ 2.70GHz";

/// Each device has measured one configuration, whose `A` is the device's number.
fn numbered(devices: &[&str]) -> Database {
    database(
        devices
            .iter()
            .zip(1..)
            .map(|(on, a)| batch(on, &[], &[([a, 1], Some(1.0))])),
    )
}

fn found(database: &Database, on: &str) -> (Layer, i64) {
    let query = query(on, &[]);
    (
        database.lookup(&query).unwrap().matched,
        numbers(database, &query)[0],
    )
}

#[test]
fn the_narrowest_layer_answers() {
    let database = numbered(&[
        "CPU/Intel//Xeon",
        "GPU/NVIDIA/SM8.0/A100",
        "GPU/NVIDIA/SM9.0/H100",
        "GPU/Intel//Arc",
    ]);
    assert_eq!(
        found(&database, "GPU/NVIDIA/SM9.0/H100"),
        (Layer::Device, 3)
    );
    assert_eq!(found(&database, "///H100"), (Layer::Device, 3));
    assert_eq!(
        found(&database, "GPU/NVIDIA/SM9.0/H200"),
        (Layer::Architecture, 3)
    );
    assert_eq!(found(&database, "GPU/NVIDIA/SM10.0/H100").0, Layer::Vendor);
    assert_eq!(found(&database, "CPU/Intel//Core"), (Layer::Vendor, 1));
    assert_eq!(found(&database, "/Intel//"), (Layer::Vendor, 4));
    assert_eq!(found(&database, "CPU/NVIDIA//Grace").0, Layer::Global);
    assert_eq!(found(&database, "///").0, Layer::Global);
}

#[test]
fn aliases_case_and_spaces_match_unless_a_name_is_exact() {
    let cut = format!("CPU/Intel//{}", &LONG_NAME[..50]);
    let devices = [
        "GPU/AMD/Fiji/Radeon RX 580",
        "GPU/AMD/Fiji/RADEON RX 580",
        "GPU/NVIDIA//GeForce GTX 1080",
        &cut,
    ];
    let database = numbered(&devices);
    assert_eq!(found(&database, devices[0]), (Layer::Device, 1));
    assert_eq!(found(&database, devices[1]), (Layer::Device, 2));
    assert_eq!(
        found(
            &database,
            "gpu/Advanced Micro Devices, Inc./gfx803/ radeon  rx 580 "
        )
        .0,
        Layer::Device
    );
    assert_eq!(
        found(
            &database,
            "GPU/NVIDIA Corporation/SM6.1/NVIDIA GeForce GTX 1080"
        ),
        (Layer::Device, 3)
    );
    assert_eq!(
        found(&database, &format!("CPU/GenuineIntel//pthread-{LONG_NAME}")),
        (Layer::Device, 4)
    );
    assert_eq!(
        found(&database, "GPU/NVIDIA//GeForce GTX 1080 Ti").0,
        Layer::Vendor
    );
}

#[test]
fn an_empty_name_matches_no_device() {
    let database = numbered(&["GPU/AMD/gfx90a/"]);
    assert_eq!(found(&database, "GPU/AMD/gfx90a/").0, Layer::Architecture);
    assert_eq!(found(&database, "GPU/AMD/gfx90a/  ").0, Layer::Architecture);
}

#[test]
fn a_miss_says_why() {
    let mut double = batch("///H100", &[8, 8], &[([1, 1], None)]);
    double.provenance.precision = "64".into();
    let single = database([batch("///H100", &[8, 8], &[([1, 1], Some(1.0))])]);
    assert!(single.lookup(&Query::new("K", "")).is_ok());
    let both = single
        .merge(database([double]), Default::default())
        .unwrap();
    let miss = |query: Query| both.lookup(&query).unwrap_err();
    assert_eq!(miss(Query::new("gemm", "32")), Miss::Kernel);
    assert_eq!(miss(Query::new("k", "16")), Miss::Precision);
    assert_eq!(miss(Query::new("k", "")), Miss::Precision);
    assert_eq!(miss(Query::new("k", "64")), Miss::Device);
    assert_eq!(miss(query("///", &[8])), Miss::Dimensions(2));
}
