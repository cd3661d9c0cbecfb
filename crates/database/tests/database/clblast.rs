use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use tunelab_database::{Database, Labels, Layer, OnRevision, Query};

use crate::made::{batch, database, device, import, import_text, numbers};

const TODAY: &str = include_str!("today.hpp");
const SEPTEMBER_2017: &str = r#"const DatabaseEntry K = { "k", Precision::kSingle, {"B", "A"}, {
    { kDeviceTypeGPU, "V", { { "X", { { "one", { 1, 2 } }, { "two", { 1, 3 } }, { "default", { 1, 4 } }, } }, } },
    { kDeviceTypeAll, "default", { { "default", { { "default", { 1, 5 } } } } } }, } };"#;

fn asking(kernel: &str, precision: &str, on: &str) -> Query {
    let mut query = Query::new(kernel, precision);
    query.device = device(on);
    query
}

/// The rows of a table in today's syntax, in any order.
fn rows(header: &str) -> Vec<&str> {
    header
        .lines()
        .filter(|line| line.contains("Params{"))
        .map(str::trim)
        .sorted()
        .collect()
}

#[test]
fn the_published_table_of_2017_answers_as_clblast_does() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../../shared/data/clblast/xgemm_direct_32_2017.txt");
    if !path.exists() {
        return eprintln!("skipped: there is no {}", path.display());
    }
    let imported = import(&path).unwrap();
    let again = import_text(imported.to_clblast(&[]).unwrap()).unwrap();
    assert_eq!(again, imported);
    for (on, layer, values) in [
        (
            "GPU/NVIDIA/SM6.1/GeForce GTX 1080",
            Layer::Device,
            [16, 16, 8, 16, 8, 1, 1, 1, 1, 32],
        ),
        (
            "GPU/NVIDIA/SM6.1/unlisted",
            Layer::Architecture,
            [2, 8, 8, 8, 8, 1, 1, 4, 2, 32],
        ),
        (
            "GPU/NVIDIA/SM9.0/unlisted",
            Layer::Vendor,
            [2, 8, 8, 16, 16, 1, 1, 4, 2, 32],
        ),
        (
            "GPU/unlisted//unlisted",
            Layer::Global,
            [2, 8, 8, 8, 8, 1, 1, 1, 2, 16],
        ),
    ] {
        let query = asking("XgemmDirect", "32", on);
        assert_eq!(
            (
                imported.lookup(&query).unwrap().matched,
                numbers(&imported, &query)
            ),
            (layer, values.into())
        );
    }
    let mut narrow = asking("XgemmDirect", "32", "GPU/NVIDIA/SM6.1/GeForce GTX 1080");
    narrow.limits.local_memory = Some(4096);
    assert_eq!(imported.lookup(&narrow).unwrap().matched, Layer::Global);
}

#[test]
fn a_round_trip_keeps_every_row() {
    let imported = import_text(TODAY).unwrap();
    let exported = imported
        .to_string()
        .parse::<Database>()
        .unwrap()
        .to_clblast(&[])
        .unwrap();
    assert_eq!(rows(&exported), rows(TODAY));
    assert_eq!(import_text(exported).unwrap(), imported);
    for (on, expected) in [
        ("gfx1030/Radeon Pro", 2),
        ("gfx1030/Radeon PRO", 3),
        ("gfx1030/", 5),
        ("gfx90a/", 6),
    ] {
        assert_eq!(
            numbers(&imported, &asking("Copy", "64", &format!("GPU/AMD/{on}")))[0],
            expected
        );
    }
}

#[test]
fn older_syntaxes_and_other_encodings_are_read() {
    let expected = import_text(SEPTEMBER_2017).unwrap();
    assert_eq!(
        numbers(&expected, &asking("k", "32", "GPU/V/X/two")),
        [3, 1]
    );
    let utf16 = format!("\u{feff}{SEPTEMBER_2017}").replace('\n', "\r\n");
    assert_eq!(
        import_text(
            utf16
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect_vec()
        )
        .unwrap(),
        expected
    );
    let flat = r#"K = { "k", Precision::kSingle, {"A"}, { { kDeviceTypeGPU, "V", { { "one", { 7 } } } } } };"#;
    assert_eq!(
        numbers(
            &import_text(flat).unwrap(),
            &asking("k", "32", "GPU/V//one")
        ),
        [7]
    );
}

#[test]
fn a_malformed_table_names_its_line() {
    for (from, to, fault) in [
        (
            "kDouble",
            "kQuad",
            "line 8: expected one of Precision::kHalf",
        ),
        (
            "kDeviceTypeGPU,",
            "kDeviceTypeGPU",
            "line 10: a comma is missing",
        ),
        (
            "Params{ 2, 1, 0",
            "Params{ 2, 1, 9",
            "line 13: 16 values stand for 2 parameters",
        ),
        (
            "Params{ 3,",
            "Params{ 3.5,",
            "line 14: expected a whole number",
        ),
        (
            "\"gfx1030\"",
            "\"gfx1030",
            "line 11: this string has no end",
        ),
        (
            "Params{ 6,",
            &"{".repeat(100_000),
            "line 19: braces are nested",
        ),
        (" = {", " {", "ends without a CLBlast table"),
    ] {
        let error = import_text(TODAY.replace(from, to))
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("table.txt") && error.contains(fault),
            "{error}"
        );
    }
    for end in TODAY.find("DatabaseEntry C").unwrap() + 14..TODAY.rfind("};").unwrap() {
        assert!(
            import_text(&TODAY[..end])
                .unwrap_err()
                .to_string()
                .contains("line ")
        );
    }
}

#[test]
fn an_imported_default_stands_until_it_fails_or_as_many_devices_are_measured() {
    let add = |held: Database, on, rows: &[_]| {
        held.add(batch(on, &[], rows), OnRevision::Refuse).unwrap()
    };
    let default = |held: &Database| numbers(held, &asking("k", "32", "GPU/V/X/new"));
    let held = add(
        import_text(SEPTEMBER_2017).unwrap(),
        "GPU/V/X/one",
        &[([9, 1], Some(1.0))],
    );
    assert_eq!(
        (
            numbers(&held, &asking("k", "32", "GPU/V/X/one")),
            default(&held)
        ),
        (vec![9, 1], vec![4, 1])
    );
    assert_eq!(
        default(&add(held.clone(), "GPU/V/X/one", &[([4, 1], None)])),
        [9, 1]
    );
    assert_eq!(
        default(&add(held, "GPU/V/X/three", &[([9, 1], Some(1.0))])),
        [9, 1]
    );
}

fn tuner_file(family: &str, rows: &[(&str, i64, f64)]) -> String {
    let results = rows.iter().map(|(name, value, time)| {
        serde_json::json!({ "kernel": family, "time": time, "parameters": { "PRECISION": 32, *name: value } })
    });
    let file = serde_json::json!({
        "kernel_family": family, "precision": "32", "arg_n": "4096", "clblast_device_type": "GPU",
        "clblast_device_vendor": "NVIDIA", "clblast_device_architecture": "SM9.0", "clblast_device_name": "H100",
        "results": results.collect_vec(),
    });
    file.to_string()
}

#[test]
fn tuner_results_join_their_table_with_variations_pooled_and_stages_combined() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("xgemv_fast_1", &[("WGS", 32, 3.0), ("WGS", 64, 2.0)][..]),
        ("xgemv_fast_2", &[("WGS", 32, 1.0), ("WGS", 32, 4.0)]),
        ("xdot_1", &[("WGS1", 32, 2.0), ("WGS1", 64, 1.0)]),
        ("xdot_2", &[("WGS2", 32, 1.0), ("WGS2", 64, 2.0)]),
    ];
    let paths = files.map(|(family, rows)| {
        let path = folder.path().join(format!("clblast_{family}_32.json"));
        std::fs::write(&path, tuner_file(family, rows)).unwrap();
        path
    });
    let imported = Database::import(
        &paths,
        &Labels::default(),
        &Default::default(),
        OnRevision::Refuse,
        drop,
    )
    .unwrap();
    let answer = |kernel| {
        imported
            .lookup(&asking(kernel, "32", "GPU/NVIDIA/SM9.0/H100"))
            .unwrap()
            .to_string()
    };
    assert_eq!(
        [answer("XgemvFast"), answer("Xdot")],
        ["WGS=32", "WGS1=64 WGS2=32"]
    );
}

#[test]
fn an_export_of_measurements_is_sound_cpp_whatever_the_names() {
    const TYPES: &str = "#include <array>\n#include <string>\n#include <vector>\n\
        using Name = std::array<char, 51>; using Params = std::array<size_t, 16>; using Text = std::string;\n\
        enum class Precision { kSingle }; const Text kDeviceTypeGPU, kDeviceTypeAll; const Name kDeviceNameDefault{};\n\
        struct Row { Name name; Params values; }; struct Architecture { Text name; std::vector<Row> rows; };\n\
        struct Vendor { Text type, name; std::vector<Architecture> architectures; };\n\
        struct DatabaseEntry { Text kernel; Precision precision; std::vector<Text> names; std::vector<Vendor> vendors; };\n";
    let on = format!("GPU/V\\/X\n/\"é??( {}", "long ".repeat(20));
    let measured = database([
        batch(&on, &[8], &[([1, 2], Some(1.0))]),
        batch(&on, &[64], &[([3, 4], Some(1.0))]),
    ]);
    let exported = measured.to_clblast(&[60]).unwrap();
    let again = import_text(&exported).unwrap();
    let answer = again.lookup(&asking("k", "32", &on)).unwrap();
    assert_eq!(
        (answer.matched, answer.to_string()),
        (Layer::Device, "A=3 B=4".to_owned())
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("table.cpp"),
        TYPES.to_owned() + &exported,
    )
    .unwrap();
    let checked = Command::new("c++")
        .args(["-std=c++11", "-fsyntax-only", "table.cpp"])
        .current_dir(&folder)
        .status();
    assert!(checked.unwrap().success());
}
