//! Other tools' files, read and written.

use std::io::Write;

use flate2::write::GzEncoder;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::project::{Project, assert_says, column};

/// Width, layout and milliseconds. The last takes 300 ns, and one does not compile.
const MEASURED: [(i32, &str, Option<f64>); 4] = [
    (1, "rows", Some(4.0)),
    (2, "rows", None),
    (1, "tiles", Some(2.5)),
    (2, "tiles", Some(0.0003)),
];

fn cache() -> Json {
    let entries = MEASURED.map(|(width, layout, time)| {
        let entry = json!({
            "width": width, "layout": layout, "time": time.map_or(json!("CompilationFailedConfig"), Json::from),
            "times": time.map_or(vec![], |time| vec![time; 2]),
            "compile_time": 1000, "verification_time": 100, "framework_time": 10, "strategy_time": 1, "benchmark_time": 0,
        });
        (format!("{width},{layout}"), entry)
    });
    json!({
        "device_name": "GPU", "kernel_name": "copy", "problem_size": [8], "tune_params_keys": ["width", "layout"],
        "tune_params": { "width": [1, 2], "layout": ["rows", "tiles"] }, "objective": "time",
        "cache": Json::Object(entries.into_iter().collect()),
    })
}

fn t4_in_seconds() -> Json {
    let results = MEASURED.iter().rev().map(|&(width, layout, time)| {
        json!({
            "configuration": { "width": width, "layout": layout },
            "times": {
                "compilation": 1, "validation": 0.1, "framework": 0.01, "search_algorithm": 0.001,
                "runtimes": time.map_or(vec![], |time| vec![time / 1e3; 2]),
            },
            "invalidity": if time.is_some() { "correct" } else { "compile" },
            "measurements": time.map(|time| [json!({ "name": "time", "value": time / 1e3, "unit": "" })]),
        })
    });
    json!({ "results": results.collect_vec(), "metadata": { "timeunit": "seconds" } })
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut archive = GzEncoder::new(Vec::new(), Default::default());
    archive
        .write_all(text.as_bytes())
        .and_then(|()| archive.finish())
        .unwrap()
}

/// The configuration, status, objective and cost of each step of a seeded random search.
#[track_caller]
fn trajectory(project: &Project, content: impl AsRef<[u8]>) -> Vec<[String; 4]> {
    project.write("data", content);
    project.succeed("tune data --strategy random --out out --restart");
    let rounded = |cell: &String| {
        cell.parse::<f64>()
            .map_or(cell.clone(), |number| format!("{number:.10e}"))
    };
    project
        .rows("out")
        .iter()
        .map(|row| {
            ["configuration", "status", "objective", "cost_s"].map(|heading| rounded(&row[heading]))
        })
        .collect()
}

#[test]
fn every_form_of_the_same_measurements_replays_alike() {
    let project = Project::without_opencl();
    let plain = cache().to_string();
    let expected = trajectory(&project, &plain);
    let fastest = expected
        .iter()
        .find(|step| step[2] == "3.0000000000e-4")
        .unwrap();
    assert_eq!((expected.len(), fastest[3].as_str()), (4, "1.1110006000e0"));
    let exported = ["recording", "t4", "cache"].map(|format| {
        project
            .succeed(&format!("export out --format {format}"))
            .into_bytes()
    });
    let table = "Timings of copy\r\n\r\nwidth;layout;Time (us);Status;compile_time_s\r\n2;tiles;0,3;ok;1,111\r\n;;;;\r\n\
                 1;rows;4000;OK;1,115\r\n2;rows;;compile;1,111\r\n1;tiles;2500;ok;1,1135\r\n";
    let forms = [
        gzipped(&plain),
        format!("\u{feff}{:#}", cache())
            .replace('\n', "\r\n")
            .into_bytes(),
        format!("{},\n", plain.strip_suffix("}}").unwrap()).into_bytes(),
        t4_in_seconds().to_string().into_bytes(),
    ];
    for form in forms.into_iter().chain(exported) {
        assert_eq!(
            trajectory(&project, &form),
            expected,
            "{}",
            String::from_utf8_lossy(&form)
        );
    }
    let without_costs = |steps: Vec<[String; 4]>| {
        steps
            .into_iter()
            .map(|step| step[..3].to_vec())
            .collect_vec()
    };
    assert_eq!(
        without_costs(trajectory(&project, table)),
        without_costs(expected)
    );
}

#[test]
fn a_table_reads_alike_however_it_was_saved() {
    let project = Project::without_opencl();
    let converted = |table: &str| {
        project.write("data.csv", table);
        project.succeed("export data.csv --format recording")
    };
    let plain = "x,time,GB/s,day\n1,2.5,1333.25,2025-01-02\n2,4,800,1.2.2025\n";
    let expected = converted(plain);
    assert_says(&expected, &["1333.25"]);
    for form in [
        plain.replace('\n', "\r"),
        plain.replace('\n', "\r\n\r\n"),
        plain.replace(',', "\t"),
        "x;GB/s;time\n1;1333,25;2,5\n2;800;4".to_owned(),
    ] {
        assert_eq!(converted(&form), expected, "{form:?}");
    }
    for (cell, line_end) in [("1,333.25", '\n'), ("1.333,25", '\r'), ("1 333", '\n')] {
        project.write("data.csv", format!("x;time;GB/s{line_end}1;2;{cell}"));
        assert_says(
            &project.refuse("space data.csv"),
            &["data.csv:2", cell, "thousands"],
        );
    }
}

#[test]
fn benchmark_time_counts_only_where_samples_are_missing() {
    let (project, mut cache) = (Project::without_opencl(), cache());
    cache["cache"]
        .as_object_mut()
        .unwrap()
        .values_mut()
        .for_each(|entry| entry["benchmark_time"] = json!(5000));
    let costs = trajectory(&project, cache.to_string())
        .into_iter()
        .map(|step| (step[1].clone(), step[3].parse::<f64>().unwrap() > 6.0));
    assert!(
        costs
            .into_iter()
            .all(|(status, has_it)| has_it == (status == "compile"))
    );
}

#[test]
fn clblast_results_are_replayed() {
    let project = Project::without_opencl();
    let results = [(8, 0.9), (16, 0.4)].map(|(edge, time)| json!({ "kernel": "XgemmDirectTN", "time": time, "parameters": { "PRECISION": 32, "WGD": edge } }));
    project.write(
        "tuned.json",
        json!({ "kernel_family": "xgemm_direct_1", "precision": "32", "device": "Card", "results": results })
            .to_string(),
    );
    let space = project.json("space tuned.json");
    assert_eq!(
        [&space["valid"], &space["optimum"], &space["best"]["WGD"]],
        [&json!(2), &json!(0.4), &json!(16)]
    );
}

#[test]
fn damage_and_conflicts_are_named() {
    let project = Project::without_opencl();
    let archive = gzipped(&cache().to_string());
    let mut flipped = archive.clone();
    flipped[archive.len() - 6] ^= 1;
    let faults: [(&[u8], &str); 7] = [
        (&archive[..archive.len() / 2], "cut short"),
        (&flipped, "damaged"),
        (b"", "empty"),
        (
            br#"{"tune_params_keys": ["x"], "cache": {"1": {"x": 1, "time": "2.5"}}}"#,
            "not a number",
        ),
        (b"x,time\n1,2\n2,3\n1,4\n", "x"),
        (b"x,time\n1,2\n2,3 ms\n", "data:3: `3 ms`"),
        (
            br#"{"format": "tunelab-recording", "version": 99, "rows": []}"#,
            "later tunelab",
        ),
    ];
    for (content, cause) in faults {
        project.write("data", content);
        assert_says(&project.refuse("space data"), &["data", cause]);
    }
    project.write("data", "x,time\n1,2\n2,3\n1,4\n2,3\n");
    assert_eq!(
        project.json("space data --keep-best-duplicate")["median"],
        2.5
    );
}

#[test]
fn impossible_times_cannot_win() {
    let project = Project::without_opencl();
    project.write("data.csv", "x,time\n1,0\n2,-1\n3,nan\n4,inf\n5,-inf\n6,7\n");
    assert_eq!(
        project.json("tune data.csv --out out")["best"]["configuration"]["x"],
        6
    );
    assert_eq!(
        column(&project.rows("out"), "status")
            .iter()
            .filter(|status| **status == "runtime")
            .count(),
        5
    );
}

#[test]
fn a_partial_cache_is_marked_in_the_report() {
    let (project, mut cache) = (Project::without_opencl(), cache());
    cache["metadata"] = json!({ "partial": true, "synthetic": true, "credit": "A Lab, CC-BY" });
    project.write("cache.json", cache.to_string());
    project.succeed("export cache.json --format recording --output own.json.gz");
    project.succeed("tune own.json.gz --out out");
    assert_says(
        &project.read("out/report.html").to_lowercase(),
        &["synthetic", "part", "a lab, cc-by"],
    );
}

#[test]
fn kernel_tuner_replays_an_exported_cache_and_its_schema_accepts_exported_t4() {
    const REPLAY: &str = r#"
import json, jsonschema, kernel_tuner, kernel_tuner.file_utils as files
jsonschema.validate(json.load(open("t4.json")), files.output_file_schema("results")[1])
space = {"width": [1, 2], "layout": ["rows", "tiles"]}
results, _ = kernel_tuner.tune_kernel("copy", "__kernel void copy() {}", [8], [], space, lang="OpenCL", cache="cache.json", simulation_mode=True, quiet=True)
print(json.dumps(sorted(result["time"] for result in results if isinstance(result.get("time"), float))))"#;
    let project = Project::without_opencl();
    project.write("data", cache().to_string());
    project.succeed("tune data --out out");
    project.succeed("export out --format cache --output cache.json");
    project.succeed("export out --format t4 --output t4.json");
    assert_says(&project.python(REPLAY), &["[0.0003, 2.5, 4.0]"]);
}
