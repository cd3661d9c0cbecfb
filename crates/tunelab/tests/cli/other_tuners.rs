//! Files of Kernel Tuner, Optuna, KTT and CLBlast. The first two are installed, and write and read their own.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::project::{Project, assert_says};

/// Kernel Tuner needs a device to measure. With this one it does all else itself, including writing the cache.
const KERNEL_TUNER: &str = r#"
import json, types, warnings, kernel_tuner
from kernel_tuner import core, file_utils, util
warnings.simplefilter("ignore")

class Device:
    name, max_threads, units, requires_warmup = "Card", 1024, {"time": "ms"}, False
    def __init__(self, *_, **__):
        self.dev = types.SimpleNamespace(name=self.name, env={})
    def ready_argument_list(self, arguments):
        return arguments
    def get_environment(self):
        return {}
    def compile_and_benchmark(self, source, arguments, values, *_):
        costs = {"compile_time": 500.0, "verification_time": 0, "benchmark_time": 1.0}
        if values["block_size_x"] == 8:
            return {"__error__": util.CompilationFailedConfig(), **costs}
        time = values["block_size_x"] / 16
        return {"time": time, "times": [time, time], **costs}

import kernel_tuner.runners.sequential
kernel_tuner.runners.sequential.DeviceInterface = Device

def tune(cache, space={"block_size_x": [8, 16, 32]}, size=64, **options):
    source = "__kernel void blur() {}"
    return kernel_tuner.tune_kernel("blur", source, size, [], space, lang="OpenCL", cache=cache, quiet=True, **options)
"#;

impl Project {
    #[track_caller]
    pub(crate) fn python(&self, script: &str) -> String {
        let output = self
            .command("python3")
            .args(["-c", script])
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn kernel_tuner(&self, script: &str) -> String {
        self.python(&format!("{KERNEL_TUNER}\n{script}"))
    }
}

#[test]
fn every_objective_that_kernel_tuner_knows_gives_its_winner() {
    const WRITE: &str = r#"
winners = []
for number, name in enumerate(util.objective_default_map):
    metrics = {} if name == "time" else {name: lambda p: 10 * p["time"]}
    results, environment = tune(f"cache{number}.json", metrics=metrics, objective=name)
    file_utils.store_output_file(f"t4{number}.json", results, {"block_size_x": []}, objective=name)
    winners.append(environment["best_config"]["block_size_x"])
print(winners)"#;
    let project = Project::without_opencl();
    let winners: Vec<u32> = serde_json::from_str(&project.kernel_tuner(WRITE)).unwrap();
    assert!(winners.contains(&16) && winners.contains(&32));
    for ((number, winner), format) in winners
        .iter()
        .enumerate()
        .cartesian_product(["cache", "t4"])
    {
        let space = project.json(&format!("space {format}{number}.json"));
        assert_eq!(space["best"], json!({ "block_size_x": winner }), "{space}");
        assert_eq!(space["statuses"], json!({ "ok": 2, "compile": 1 }));
    }
}

#[test]
fn an_unknown_direction_is_asked_for_and_then_kept_and_printed() {
    const WRITE: &str = r#"
metrics = {"quality": lambda p: p["time"]}
results, _ = tune("one.json", metrics=metrics, objective="quality", objective_higher_is_better=True)
file_utils.store_output_file("t4.json", results, {"block_size_x": []}, objective="quality")
cache = json.load(open("one.json"))
json.dump({**cache, "objective": ["time", "quality"]}, open("two.json", "w"))"#;
    let project = Project::without_opencl();
    project.kernel_tuner(WRITE);
    for file in ["one.json", "t4.json", "two.json"] {
        assert_says(
            &project.refuse(&format!("tune {file}")),
            &[file, "`quality`", "--minimise", "--maximise"],
        );
    }
    let printed = project.succeed("tune one.json --maximise quality --out out");
    assert_says(&printed, &["maximise quality", "block_size_x=32"]);
    project.succeed("db add out --db db");
    for text in [
        project.succeed("db query --db db --kernel blur"),
        project.succeed("db query --db db --kernel blur --json"),
        project.succeed("export out --format header"),
    ] {
        assert_says(&text, &["maximise quality"]);
    }
    assert_says(
        &project.read("out/report.html"),
        &["The objective is to maximise quality"],
    );
    for format in ["cache", "t4"] {
        project.succeed(&format!("export out --format {format} --output back.json"));
        assert_eq!(
            project.json("space back.json")["objective"],
            json!({ "maximise": "quality" })
        );
    }
}

#[test]
fn kernel_tuner_replays_its_own_cache_after_a_round_trip() {
    const SPACE: &str = r#"
space = {
    "block_size_x": [8, 16], "tile": [(1, 2), (0.5, None), ("a", True)], "one": [((4,),)], "hint": [None, "a,b", "1", "(x)"],
    "pad": [True, False], "step": [1e-05, 1e22, 2.0],
}
sizes = [64, ("2*32", 3), "4*block_size_x", lambda p: 64]"#;
    const WRITE: &str = r#"
for number, size in enumerate(sizes):
    tune(f"cache{number}.json", space, size)"#;
    const REPLAY: &str = r#"
def outline(cache, size):
    results, _ = tune(cache, space, size, simulation_mode=True)
    return [([r[name] for name in space], r.get("time") if "__error__" not in r else repr(r["__error__"])) for r in results]
for number, size in enumerate(sizes):
    theirs, ours = outline(f"cache{number}.json", size), outline(f"back{number}.json", size)
    assert len(ours) == 144 and ours == theirs, (ours, theirs)"#;
    let project = Project::without_opencl();
    project.kernel_tuner(&format!("{SPACE}{WRITE}"));
    for number in 0..4 {
        project.succeed(&format!(
            "tune cache{number}.json --strategy exhaustive --out out --restart"
        ));
        project.succeed("export out --format t4 --output t4.json");
        project.succeed(&format!(
            "export t4.json --format cache --output back{number}.json"
        ));
    }
    project.kernel_tuner(&format!("{SPACE}{REPLAY}"));
    let sizes = [0, 1, 2].map(|number| {
        project.json(&format!("space cache{number}.json"))["provenance"]["size"].clone()
    });
    assert_eq!(sizes, [json!([64]), json!([64, 3]), Json::Null]);
}

#[test]
fn a_cache_reads_back_whole_or_is_refused() {
    let project = Project::without_opencl();
    for (table, flags, cause) in [
        (
            "time,energy\n1,2\n2,3\n",
            "--parameters time --minimise energy",
            "`time`",
        ),
        ("times,time\n1,2\n2,3\n", "--parameters times", "`times`"),
        ("a;b;time\nx,y;z;1\nx;y,z;2\n", "", "`x,y,z`"),
        ("mode,time\nInvalidConfig,1\n", "", "`InvalidConfig`"),
    ] {
        project.write("data", table);
        assert_says(
            &project.refuse(&format!(
                "export data --format cache --output cache.json {flags}"
            )),
            &[cause],
        );
        assert!(!project.root.join("cache.json").exists());
    }
    project.write(
        "data",
        "a;time;status\nx,y;1;ok\nx;;incorrect\ny;;crash\nz;;timeout\n",
    );
    for format in ["cache", "t4"] {
        project.succeed(&format!("export data --format {format} --output back.json"));
        assert_eq!(
            project.json("space back.json"),
            project.json("space data"),
            "{format}"
        );
    }
    project.kernel_tuner(r#"tune("lost.json", {"block_size_x": [16], "compile_time": [1, 2]})"#);
    assert_says(
        &project.refuse("space lost.json"),
        &["parameter `compile_time`", "overwritten"],
    );
}

#[test]
fn dumped_results_of_kernel_tuner_are_read() {
    const WRITE: &str = r#"
both = tune(None, {"block_size_x": [8, 16, 32], "tile": [(1, 2)]}, metrics={"rate": lambda p: 1 / p["time"]})
json.dump(both[0], open("list.json", "w"), indent=2)
json.dump(both, open("both.json", "w"))"#;
    let project = Project::without_opencl();
    project.kernel_tuner(WRITE);
    for file in ["list.json", "both.json"] {
        let space = project.json(&format!("space {file}"));
        assert_eq!(
            space["best"],
            json!({ "block_size_x": 16, "tile": "(1, 2)" })
        );
        assert_eq!(space["statuses"], json!({ "ok": 2, "runtime": 1 }));
        assert_eq!(
            project.json(&format!("space {file} --minimise rate"))["best"]["block_size_x"],
            32
        );
    }
}

#[test]
fn optunas_trials_are_read_and_a_pruned_one_cannot_win() {
    const WRITE: &str = r#"
import optuna
def objective(trial):
    edge = trial.suggest_categorical("edge", [4, 8, 16, 32])
    if edge > 4:
        trial.suggest_int("depth", 2, 2)
    if edge == 16:
        trial.report(0.01, 0)
        raise optuna.TrialPruned()
    return float("nan") if edge == 32 else 1 / edge
study = optuna.create_study(sampler=optuna.samplers.BruteForceSampler())
study.optimize(objective)
study.trials_dataframe().to_csv("trials.csv")
study.trials_dataframe().to_parquet("trials.parquet")
study.trials_dataframe().to_json("trials.json", orient="records", date_format="iso")"#;
    let project = Project::without_opencl();
    project.python(WRITE);
    let files = ["trials.csv", "trials.json", "trials.parquet"];
    for file in files
        .into_iter()
        .filter(|file| cfg!(feature = "parquet") || !file.ends_with("parquet"))
    {
        assert_says(
            &project.refuse(&format!("space {file}")),
            &["--minimise 'value'", "--maximise 'value'"],
        );
        let space = project.json(&format!("space {file} --minimise value"));
        assert_eq!(space["best"], json!({ "depth": 2, "edge": 8 }), "{file}");
        assert_eq!(space["statuses"], json!({ "ok": 2, "runtime": 1 }));
    }
}

#[test]
fn optunas_infeasible_trials_cannot_win() {
    const WRITE: &str = r#"
import numpy, optuna
def objective(trial):
    edge = trial.suggest_categorical("edge", [4, 8, 16, 32])
    return 1 / edge
for name, number in [("int", int), ("numpy", numpy.float64)]:
    limits = lambda trial: [number(-1), number(trial.params["edge"] - 8)]
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(constraints_func=limits))
    for edge in [4, 8, 16, 32]:
        study.enqueue_trial({"edge": edge})
    study.optimize(objective, n_trials=4)
    assert study.best_params == {"edge": 8}
    study.trials_dataframe().to_csv(f"{name}.csv")
    study.trials_dataframe().to_parquet(f"{name}.parquet")
    study.trials_dataframe().to_json(f"{name}.json", orient="records", date_format="iso")"#;
    let project = Project::without_opencl();
    project.python(WRITE);
    project.write(
        "named.csv",
        "value,params_edge,system_attrs_constraints:memory\n4,4,-4.5\n3,8,0\n2,16,0.5\n1,32,inf\n",
    );
    let mut files = vec!["int.csv", "numpy.csv", "int.json", "named.csv"];
    if cfg!(feature = "parquet") {
        files.extend(["int.parquet", "numpy.parquet"]);
    }
    for file in files {
        let space = project.json(&format!("space {file} --minimise value"));
        assert_eq!(space["best"], json!({ "edge": 8 }), "{file}");
        assert_eq!(space["statuses"], json!({ "ok": 2, "limit": 2 }), "{file}");
    }
}

/// The status, time and cost of each configuration, in the order of their values.
fn measured(project: &Project, file: &Json) -> Vec<String> {
    project.write("data.json", file.to_string());
    project.succeed("tune data.json --strategy exhaustive --out out --restart");
    let rounded = |cell: &String| {
        cell.parse::<f64>()
            .map_or(String::new(), |number| format!("{number:.4}"))
    };
    let rows = project.rows("out").into_iter().map(|row| {
        format!(
            "{} {} {} {}",
            row["configuration"],
            row["status"],
            rounded(&row["time"]),
            rounded(&row["cost_s"])
        )
    });
    rows.sorted().collect()
}

#[test]
fn ktts_json_and_t4_read_alike() {
    let project = Project::without_opencl();
    let results = [
        (2, "Ok", 700.0),
        (4, "ValidationFailed", 0.0),
        (8, "Ok", 300.0),
    ];
    let expected = [
        r#"{"EDGE":2} ok 0.7000 0.2507"#,
        r#"{"EDGE":4} incorrect  0.2500"#,
        r#"{"EDGE":8} ok 0.3000 0.2503"#,
    ];
    let own = results.map(|(edge, status, duration)| {
        json!({
            "KernelName": "blur", "Status": status, "TotalDuration": duration, "TotalOverhead": 250_000.0,
            "CompilationOverhead": 200_000.0, "Configuration": [{ "Name": "EDGE", "Value": edge, "IsDouble": false }],
        })
    });
    let mut file =
        json!({ "Results": own, "Metadata": { "Device": "Card", "TimeUnit": "Microseconds" } });
    assert_eq!(measured(&project, &file), expected);
    file["Results"][2]["KernelName"] = json!("sharpen");
    project.write("data.json", file.to_string());
    assert_says(
        &project.refuse("space data.json"),
        &["`blur` and `sharpen`"],
    );

    let t4 = |name: &str, unit: &str, scale: f64, metadata: Json| {
        let results = results.map(|(edge, status, duration)| {
            let edge = if metadata.is_null() { json!(edge) } else { json!(edge.to_string()) };
            json!({
                "configuration": { "EDGE": edge }, "objectives": [name], "invalidity": "correct",
                "correctness": u8::from(status == "Ok"),
                "times": { "compilation": 200_000.0, "framework": 50_000.0, "runtimes": [duration] },
                "measurements": [{ "name": name, "value": duration * scale, "unit": unit }],
            })
        });
        json!({ "metadata": metadata, "results": results })
    };
    for file in [
        t4(
            "time",
            "",
            1.0,
            json!({ "autotuner": "KTT", "timeunit": "microseconds" }),
        ),
        t4("TotalDuration", "Microseconds", 1.0, Json::Null),
        t4("time", "ms", 1e-3, Json::Null),
    ] {
        assert_eq!(measured(&project, &file), expected, "{file}");
    }
    let mut mixed = t4("TotalDuration", "us", 1.0, Json::Null);
    mixed["results"][2]["measurements"][0] =
        json!({ "name": "TotalDuration", "value": 0.9, "unit": "ms" });
    project.write("data.json", mixed.to_string());
    assert_eq!(
        project.json("space data.json")["best"],
        json!({ "EDGE": 2 })
    );
}

#[test]
fn clblasts_empty_files_are_skipped_with_a_warning() {
    let project = Project::without_opencl();
    let file = |results: Json| json!({ "kernel_family": "copy", "precision": "32", "device": "Card", "results": results });
    let result = json!({ "kernel": "Copy", "time": 0.5, "parameters": { "COPY_VW": 4 } });
    project.write("full.json", file(json!([result])).to_string());
    project.write("none.json", file(json!([])).to_string());
    project.write(
        "copy.hpp",
        "#include \"database/database_structure.hpp\"\nextern const DatabaseEntry CopyHalf;\n",
    );
    project.write(
        "names.hpp",
        "const Name kDeviceNameDefault = {\"default\"};\n",
    );
    let (status, _, warnings) =
        project.call("db import none.json copy.hpp full.json names.hpp --db db");
    assert_eq!(
        (status, warnings.matches("skipped").count()),
        (0, 3),
        "{warnings}"
    );
    assert_says(
        &warnings,
        &[
            "warning: none.json",
            "warning: copy.hpp",
            "warning: names.hpp",
        ],
    );
    assert_eq!(
        project.json("db query --db db --kernel Copy")["configuration"],
        json!({ "COPY_VW": 4 })
    );
    project.write("cut.json", &project.read("full.json")[..80]);
    assert_says(
        &project.refuse("db import cut.json full.json --db db"),
        &["cut.json", "cut short"],
    );
}
