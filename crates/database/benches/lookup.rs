//! Times reading a database and looking configurations up: `cargo bench -p tunelab-database`.

use std::fmt::Write;
use std::hint::black_box;
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tunelab_database::{Database, Query};

const ROWS: usize = 220;
const LOOKUPS: u32 = 10_000;

/// Random times for random configurations of ten parameters.
fn made_up(devices: usize, sizes: u64) -> Result<String, std::fmt::Error> {
    let generator = &mut ChaCha8Rng::seed_from_u64(1);
    let names: Vec<char> = ('A'..='J').collect();
    let mut text = Database::default().to_string();
    writeln!(
        text,
        "{}",
        serde_json::json!({ "kernel": { "name": "gemm", "parameters": names } })
    )?;
    for (number, size) in itertools::iproduct!(0..devices, 1..=sizes) {
        let architecture = format!("SM{}.0", number % 10);
        let name = format!("Model {number}");
        let device = serde_json::json!({ "type": "GPU", "vendor": "NVIDIA", "architecture": architecture, "name": name });
        let section = serde_json::json!({ "device": device, "size": [size * size, 2000 / size, 64], "objective": "time" });
        writeln!(text, r#"{{"measured":{section}}}"#)?;
        for _ in 0..ROWS {
            let values = [(); 10].map(|()| 1 << generator.random_range(0..3));
            writeln!(text, "[{values:?},{}]", generator.random_range(1.0..9.0))?;
        }
    }
    Ok(text)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!(
        "| Devices | Sizes | Measurements | Parsing | First lookup | Later lookups |\n|---|---|---|---|---|---|"
    );
    for (devices, sizes) in [(5, 1), (1, 50), (200, 1), (40, 50)] {
        let text = made_up(devices, sizes)?;
        let mut query = Query::new("gemm", "32");
        query.device.vendor = "NVIDIA Corporation".into();
        query.device.name = "Another model".into();
        query.size = vec![300, 200, 100];
        let started = Instant::now();
        let database: Database = text.parse()?;
        let parsing = started.elapsed();
        database.lookup(&query)?;
        let first = started.elapsed() - parsing;
        for _ in 0..LOOKUPS {
            black_box(database.lookup(black_box(&query)))?;
        }
        let later = (started.elapsed() - parsing - first) / LOOKUPS;
        let rows = devices * sizes as usize * ROWS;
        println!("| {devices} | {sizes} | {rows} | {parsing:.0?} | {first:.2?} | {later:.1?} |");
    }
    Ok(())
}
