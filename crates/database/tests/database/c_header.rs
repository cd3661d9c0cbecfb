use std::fs;
use std::process::Command;

use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use tunelab_database::{OnRevision, Query};

use crate::constraints::{RULES, allowed_rows, ruled};
use crate::made::{batch, database, device, generator, import_text, random_rows};

const PROGRAM: &str = r#"
#include <stdio.h>
#include "tuned.h"
#include "queries.h"
int main(void) {
    static const char *const layers[] = {"device", "architecture", "vendor", "global"};
    size_t i, j;
    for (i = 0; i < sizeof queries / sizeof *queries; i++) {
        tunelab_answer answer;
        if (tunelab_lookup(&queries[i], &answer)) {
            printf("%s %d", layers[answer.matched], answer.is_size_measured);
            for (j = 0; j < answer.count; j++) printf(" %s=%s=%lld", answer.names[j], answer.texts[j], answer.values[j]);
        }
        puts("");
    }
    return 0;
}"#;

const DEVICES: [&str; 8] = [
    "GPU/NVIDIA/SM9.0/H100",
    "GPU/NVIDIA/SM9.0/h100",
    "GPU/NVIDIA/SM8.0/NVIDIA A100",
    "GPU/AMD/Fiji/Radeon \"é\" ??( \\",
    "GPU/AMD/gfx1030/",
    "CPU/Intel//skylake-avx512-Intel(R) Xeon(R) Platinum 8481C CPU",
    "GPU/Intel//Arc",
    "///Radeon PRO",
];

fn random_query(generator: &mut ChaCha8Rng) -> Query {
    let kernels = [
        ("k", "32"),
        ("k", "32"),
        ("k", "32"),
        ("K", "32"),
        ("k", ""),
        ("k", "64"),
        ("copy", ""),
        ("Copy", "32"),
        ("x", ""),
    ];
    let (kernel, precision) = kernels.choose(generator).unwrap();
    let mut query = Query::new(kernel, precision);
    query.device = device(DEVICES.choose(generator).unwrap());
    let device = &mut query.device;
    for field in [
        &mut device.kind,
        &mut device.vendor,
        &mut device.architecture,
        &mut device.name,
    ] {
        *field = match generator.random_range(0..12) {
            0 => String::new(),
            1 => field.to_uppercase(),
            2 => format!(" {}\t", field.replace(' ', "  ")),
            3 => format!("pthread-{field} @ 2.70GHz"),
            4 => ["nvidia corporation", "gfx803", "GenuineIntel", "A100"]
                .choose(generator)
                .unwrap()
                .to_string(),
            5 => "other ".repeat(generator.random_range(1..60)),
            _ => continue,
        };
    }
    let extents = [
        0,
        1,
        16,
        16,
        17,
        100,
        256,
        256,
        999,
        4096,
        4096,
        70_000,
        u64::MAX,
    ];
    query.size = (0..*[0, 1, 2, 2, 2, 2, 2].choose(generator).unwrap())
        .map(|_| *extents.choose(generator).unwrap())
        .collect();
    query.limits.local_memory = generator
        .random_bool(0.3)
        .then(|| generator.random_range(50..700));
    query.limits.work_group_size = generator
        .random_bool(0.3)
        .then(|| generator.random_range(1..13));
    query.limits.work_item_sizes = (0..generator.random_range(-6..3))
        .map(|_| generator.random_range(1..7))
        .collect();
    query
}

fn initialiser(query: &Query) -> String {
    let Query {
        kernel,
        precision,
        device,
        size,
        limits,
        ..
    } = query;
    let texts = [
        kernel,
        precision,
        &device.kind,
        &device.vendor,
        &device.architecture,
        &device.name,
    ]
    .map(|text| {
        if text.is_empty() {
            "NULL".into()
        } else {
            format!(
                "\"{}\"",
                text.bytes().map(|b| format!("\\{b:03o}")).join("")
            )
        }
    });
    format!(
        "{{{}, (const unsigned long long[]){{{}0}}, {}, {}, {}, {{{}0}}}},\n",
        texts.join(", "),
        size.iter().map(|extent| format!("{extent}u, ")).join(""),
        size.len(),
        limits.local_memory.unwrap_or(0),
        limits.work_group_size.unwrap_or(0),
        limits
            .work_item_sizes
            .iter()
            .map(|limit| format!("{limit}, "))
            .join(""),
    )
}

#[test]
fn the_header_answers_as_the_library_does() {
    let generator = &mut generator(5);
    let mut batches = Vec::new();
    for (on, m, n) in itertools::iproduct!(DEVICES, [16, 256, 4096], [16, 256, 4096]) {
        if generator.random_bool(0.6) {
            let mut rows = random_rows(generator, 0.7);
            rows.retain(|(_, time)| time.is_some() || generator.random_bool(0.1));
            batches.push(batch(on, &[m, n], &rows));
        }
    }
    let mut for_any_precision = batch(DEVICES[0], &[], &random_rows(generator, 0.5));
    for_any_precision.provenance.precision.clear();
    let imported = import_text(include_str!("today.hpp")).unwrap();
    let mut database = database(batches.into_iter().chain([for_any_precision]))
        .merge(imported, OnRevision::Refuse)
        .unwrap();
    let mut queries = (0..4000).map(|_| random_query(generator)).collect_vec();
    for rule in RULES.into_iter().chain(["log2(M) >= A"]) {
        for size in [[256, 256], [4096, 16]] {
            let mut batch = ruled(DEVICES[0], size, rule, &allowed_rows(rule, size));
            batch.provenance.kernel = rule.into();
            database = database.add(batch, OnRevision::Refuse).unwrap();
        }
        for _ in 0..100 {
            let mut query = random_query(generator);
            query.kernel = rule.into();
            queries.push(query);
        }
    }
    let answers = queries
        .iter()
        .map(|query| database.lookup(query).ok())
        .collect_vec();
    let layers = answers
        .iter()
        .counts_by(|answer| answer.as_ref().map(|answer| answer.matched.to_string()));
    assert!(
        layers.len() == 5 && layers.values().all(|&count| count > 100),
        "{layers:?}"
    );

    let folder = tempfile::tempdir().unwrap();
    let table = format!(
        "static const tunelab_query queries[] = {{\n{}}};\n",
        queries.iter().map(initialiser).join("")
    );
    for (name, text) in [
        ("tuned.h", database.to_c_header().unwrap()),
        ("queries.h", table),
        ("main.c", PROGRAM.into()),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    fs::write(
        folder.path().join("unused.cpp"),
        "#include \"tuned.h\"\n#include \"tuned.h\"\n",
    )
    .unwrap();
    for (compiler, arguments) in [
        ("cc", ["-std=c99", "-omain", "main.c"]),
        ("c++", ["-std=c++11", "-fsyntax-only", "unused.cpp"]),
    ] {
        let strict = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"];
        assert!(
            Command::new(compiler)
                .args(strict)
                .args(arguments)
                .current_dir(&folder)
                .status()
                .unwrap()
                .success()
        );
    }
    let printed = String::from_utf8(
        Command::new(folder.path().join("main"))
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    for ((query, answer), line) in queries.iter().zip(answers).zip_eq(printed.lines()) {
        let expected = answer.map(|answer| {
            format!(
                "{} {}{}",
                answer.matched,
                u8::from(answer.is_size_measured),
                answer
                    .iter()
                    .map(|(name, value)| format!(" {name}={value}={value}"))
                    .join("")
            )
        });
        assert_eq!(line, expected.unwrap_or_default(), "{query:?}");
    }
}
