//! Ranges, permutations and conditional parameters in problem files, T1 files, kernels and commands.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::live::shipped;
use crate::project::{Project, assert_says, column};

const KINDS: &str = "[space.parameters]\n\
    TILE = { from = 1, to = 'N', log = true }\n\
    ALPHA = { from = 0.0, to = 1.0 }\n\
    ORDER = { permutation = ['i', 'j', 'k'] }\n\
    LOCAL = [0, 1]\n\
    PAD = { values = [0, 1, 2], when = 'LOCAL' }\n";

/// Its command prints its arguments to `calls`.
fn with_command(space: &str) -> Project {
    let project = Project::without_opencl();
    let command = "[command]\ndeterministic = true\nreports = ['time']\n\
        run = ['sh', '{problem_folder}/run.sh', '{problem_folder}', '{TILE}', '{ALPHA}', '{ORDER}', '{LOCAL}', '--pad={PAD}']";
    project.write("p.toml", format!("constants.N = 100000\n{space}{command}"));
    project.write(
        "run.sh",
        "echo \"$5 $6 ${TUNELAB_VALUE_PAD-unset}\" >> \"$1/calls\"\necho \"{\\\"time\\\": $2}\"",
    );
    project
}

#[test]
fn a_tuning_is_counted_resumed_exported_and_reported() {
    let project = with_command(KINDS);
    assert_says(
        &project.succeed("space p.toml"),
        &[
            "1 to 100000, logarithmic",
            "6 orders of i, j, k",
            "0 1 2, or inactive",
            "24002400000",
        ],
    );
    project.succeed("tune p.toml --evaluations 20 --out out");
    let best = &project.json("tune p.toml --evaluations 50 --out out")["best"];
    assert_eq!(best["configuration"]["TILE"], 1);
    assert!(project.read("out/journal.jsonl").len() < 30_000);

    let calls = project.read("calls");
    assert_eq!(calls.lines().count(), 50);
    for call in calls.lines() {
        assert!(call == "0  unset" || call.starts_with("1 --pad="), "{call}");
    }
    let rows = project.rows("out");
    for text in column(&rows, "configuration") {
        let values: Json = serde_json::from_str(text).unwrap();
        assert_eq!(values["PAD"].is_null(), values["LOCAL"] == 0);
    }
    for format in ["recording", "t4", "cache"] {
        project.succeed(&format!(
            "export out --format {format} --output {format}.json"
        ));
        assert_says(
            &project.succeed(&format!("space {format}.json")),
            &["orders of i, j, k"],
        );
    }
    assert_says(
        &project.refuse("tune p.toml --evaluations 60 --out out --set N=500"),
        &["parameter `TILE`"],
    );
    project.succeed("tune p.toml --strategy random --evaluations 30 --out drawn");
    assert!(project.read("drawn/report.html").contains("≥ "));
    assert_says(
        &project.refuse("db add out --db db.jsonl --name cpu"),
        &["`PAD`", "only_if"],
    );
}

#[test]
fn a_default_is_fitted_to_its_parameters() {
    let default = "[space]\ndefault = { TILE = 8, ALPHA = 0.33333, ORDER = ['k', 'j', 'i'], LOCAL = 0, PAD = 1 }\n";
    let project = with_command(&format!("{default}{KINDS}"));
    assert_eq!(
        project.json("try p.toml")["configuration"],
        json!({ "TILE": 8, "ALPHA": 0.3333, "ORDER": "(k, j, i)", "LOCAL": 0, "PAD": null })
    );
    assert_says(
        &project.refuse("try p.toml ALPHA=0.123456"),
        &["the nearest is 0.1235"],
    );
}

#[test]
fn every_export_replays_the_rows_that_were_measured() {
    let project = Project::without_opencl();
    // The inactive value is measured first, and is last in its list.
    project.write(
        "p.toml",
        r#"[space.parameters]
L = [0, 1]
PAD = { values = [4, 1, 2], when = "L" }
[command]
run = ["sh", "-c", 'echo "{{\"time\": $((10 - ${{1:-0}}))}}"', "sh", "{PAD}"]
reports = ["time"]
deterministic = true"#,
    );
    let measured = |folder: &str| {
        let rows = project.rows(folder).into_iter();
        let rows = rows.map(|row| {
            (
                row["configuration"].replace("\"None\"", "null"),
                row["time"].clone(),
            )
        });
        rows.sorted().collect_vec()
    };
    let tuned = project.json("tune p.toml --strategy exhaustive --in-flight 1 --out out");
    assert_eq!(tuned["warnings"], json!([]));
    for format in ["recording", "t4", "cache", "csv"] {
        project.succeed(&format!(
            "export out --format {format} --output {format}.data"
        ));
        project.succeed(&format!("tune {format}.data --out {format}"));
        assert_eq!(measured(format), measured("out"), "{format}");
    }
}

#[test]
fn set_narrows_a_range_and_an_order() {
    let default = "[space]\ndefault = { TILE = 8, ALPHA = 0.5, ORDER = '(i, j, k)', LOCAL = 0 }\n";
    let project = with_command(&format!("{default}{}", KINDS.replace("'N'", "'N / 2'")));
    let narrowed = "--set 'ALPHA={from=0.0,to=0.5,step=0.25}' --set 'ORDER=(k,j,i)' --set N=16";
    assert_eq!(
        project.json(&format!("space p.toml {narrowed}"))["valid"],
        8 * 3 * 4
    );
    project.succeed(&format!("tune p.toml {narrowed} --evaluations 2"));
    assert_says(
        &project.refuse("space p.toml --set ALPHA=0..0.5"),
        &["`ALPHA`", "from=1"],
    );
}

#[test]
fn mistakes_name_their_line() {
    let project = Project::without_opencl();
    let cases = [
        ("{ from = 8, to = 1 }", "empty range"),
        ("{ from = 1 }", "both `from` and `to`"),
        ("{ form = 1, to = 4 }", "`from`"),
        ("{ from = 0, to = 4, log = true }", "cannot hold 0"),
        ("{ from = 1, to = 'M' }", "unknown name `M`"),
        ("{ values = [1], permutation = [1, 2] }", "either"),
        ("{ permutation = [1, 1] }", "twice"),
        ("{ values = [1], when = 'Z' }", "unknown name `Z`"),
        ("{ values = [1], when = 'X' }", "circle"),
    ];
    for (table, cause) in cases {
        project.write(
            "p.toml",
            format!("[space.parameters]\nY = [1]\nX = {table}\n"),
        );
        assert_says(&project.refuse("space p.toml"), &["p.toml:3", cause]);
    }
}

#[test]
fn a_kernel_and_its_header_get_an_orders_items_and_no_inactive_macro() {
    let project = Project::live();
    project.write(
        "k.cl",
        "#if defined(PAD) != LOCAL || defined(FLAG) != LOCAL || ORDER_0 + ORDER_1 + ORDER_2 != 3\n#error wrong\n#endif\n\
         __kernel void k(__global int* y) { y[0] = ORDER_0; }",
    );
    project.write(
        "p.toml",
        "[space]\nconstraints = ['ORDER[0] == 2']\n[space.parameters]\nORDER = { permutation = [0, 1, 2] }\n\
         LOCAL = [0, 1]\nPAD = { values = [4], when = 'LOCAL' }\n\
         [kernel]\nsource = 'k.cl'\nentry = 'k'\nglobal = 1\noptions = ['-DFLAG={PAD}']\n\
         argument = [{ name = 'y', type = 'i32', length = 1, output = true }]\n[reference]\nexpected.y = 2",
    );
    let all = project.json("tune p.toml --strategy exhaustive --out all");
    assert_eq!(all["spent"]["statuses"], json!({ "ok": 4 }));
    assert_eq!(all["warnings"], json!([]));

    project.succeed("tune p.toml --set LOCAL=0 --set 'ORDER=(2,1,0)' --out one");
    let header = project.succeed("export one --format header");
    assert_says(&header, &["#define ORDER_0 2\n", "#define ORDER_2 0\n"]);
    assert!(!header.contains("PAD"), "{header}");
}

#[test]
fn t1_has_all_three_kinds() {
    let project = Project::without_opencl();
    let t1 = json!({ "ConfigurationSpace": {
        "TuningParameters": [
            { "Name": "tile", "Values": { "from": 1, "to": 1000, "log": true } },
            { "Name": "order", "Values": "[(0, 1, 2), (0, 2, 1), (2, 1, 0)]" },
            { "Name": "local", "Values": "[0, 1]" },
            { "Name": "pad", "Values": "[None, 1, 2]" },
        ],
        "Conditions": [{ "Expression": "(pad is not None) == local and order[0] == 0" }],
    }});
    project.write("t1.json", t1.to_string());
    assert_says(
        &project.succeed("space t1.json"),
        &[
            "logarithmic",
            "3 orders of 0, 1, 2",
            "1 2, or inactive",
            " 6000\n",
        ],
    );
}

#[test]
fn sampled_loop_orders_compute_the_product() {
    let project = Project::without_opencl();
    let problem = shipped("experiments/problems/loops.toml");
    let result = project.json(&format!(
        "tune {problem} --set N=128 --strategy random --evaluations 8 --launches 1"
    ));
    assert_eq!(result["spent"]["statuses"], json!({ "ok": 8 }));
    let recording = shipped("experiments/recordings/orders/loops-epyc.json.gz");
    let counts =
        [problem, recording].map(|file| project.json(&format!("space {file}"))["valid"].clone());
    assert!(counts.iter().all_equal());
}
