//! Several objectives, requirements and energy.

use itertools::Itertools;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::{Value as Json, json};

use crate::live::{cases, scripted};
use crate::project::{Project, assert_says, column, skip_without};

/// Scores each run of the folder `out` from its exported rows, with moocore's hypervolume.
const WITH_MOOCORE: &str = "
import csv, json, sys
import moocore, numpy
goals = sys.argv[1:]
signs = numpy.array([-1 if goal == 'rate' else 1 for goal in goals])
losses = lambda rows: numpy.array([[float(row[goal]) for goal in goals] for row in rows]) * signs
front = moocore.filter_dominated(losses(csv.DictReader(open('table.csv'))))
low, span = front.min(axis=0), numpy.ptp(front, axis=0)
volume = lambda points: moocore.hypervolume((points - low) / span, ref=[1.1] * len(goals))
rows = list(csv.DictReader(open('rows.csv')))
run = lambda row: (row['strategy'], row['repeat'])
so_far = lambda last: [row for row in rows if run(row) == run(last) and int(row['evaluation']) <= int(last['evaluation'])]
print(json.dumps([volume(losses(so_far(row))) / volume(front) for row in rows]))
";

/// `table.csv` has 300 rows, whose `time`, `area` and `rate` are at odds.
fn with_table() -> Project {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let mut rows = itertools::iproduct!(1..=20, 1..=15).map(|(x, y): (i32, i32)| {
        let mut noisy = |number: i32| f64::from(number) * random.random_range(1.0..1.4);
        let (time, area, rate) = (noisy(600 / x + y), noisy(x * x + 2 * y), noisy(y + 5));
        format!("{x},{y},{time},{area},{rate}\n")
    });
    let project = Project::without_opencl();
    project.write(
        "table.csv",
        format!("x,y,time,area,rate\n{}", rows.join("")),
    );
    project
}

fn experiment(objective: &str) -> String {
    format!(
        "repeats = 3\nbudget.evaluations = 25\nobjective = {objective}\n\
         [[problem]]\nreplay = 'table.csv'\nparameters = ['x', 'y']\n\
         [[strategy]]\nuse = 'auto'\n[[strategy]]\nuse = 'nsga2'\n[[strategy]]\nuse = 'annealing'\n"
    )
}

#[test]
fn qualities_are_the_hypervolumes_of_moocore() {
    let project = with_table();
    let objectives = [
        ("{ minimise = ['time', 'area'] }", &["time", "area"][..]),
        (
            "{ minimise = ['time', 'area'], maximise = 'rate' }",
            &["time", "area", "rate"],
        ),
    ];
    for (objective, goals) in objectives {
        project.write("e.toml", experiment(objective));
        project.succeed("run e.toml --out out --restart");
        project.succeed("export out --output rows.csv");
        let output = project
            .command("python3")
            .args(["-c", WITH_MOOCORE])
            .args(goals)
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        if errors.contains("No module named") {
            return skip_without("moocore");
        }
        let theirs: Vec<f64> = serde_json::from_slice(&output.stdout).expect(&errors);
        let rows = project.rows("out");
        for (ours, theirs) in column(&rows, "quality").into_iter().zip_eq(theirs) {
            assert!(
                (ours.parse::<f64>().unwrap() - theirs).abs() < 1e-9,
                "{ours} for {theirs}"
            );
        }
    }
}

#[test]
fn a_report_states_its_normalisation_and_who_was_scalarised() {
    let project = with_table();
    project.write("e.toml", experiment("{ minimise = ['time', 'area'] }"));
    project.succeed("run e.toml --out out");
    project.succeed("report out");
    assert!(
        project
            .root
            .join("out/figures/attainment-table.svg")
            .exists()
    );
    assert_says(
        &project.read("out/report.html"),
        &[
            "reference point is at 1.1",
            "logarithms: annealing.",
            "true front",
        ],
    );
}

/// X from 0 to 9 trades `time` against `area`, and odd ones are worse in both.
fn with_command() -> Project {
    let project = Project::without_opencl();
    let script =
        r#"echo "{\"time\": $((1 + $0 + $0 % 2 * 20)), \"area\": $((10 - $0 + $0 % 2 * 20))}""#;
    project.write("p.toml", scripted(10, script, "reports = ['time', 'area']"));
    project
}

fn members(result: &Json) -> Vec<i64> {
    let front = result["front"].as_array().unwrap().iter();
    front
        .map(|member| member["configuration"]["X"].as_i64().unwrap())
        .collect()
}

#[test]
fn a_tuning_confirms_its_front_and_picks_from_it() {
    let project = with_command();
    let tune = "tune p.toml --minimise time --minimise area --out out";
    let result = project.json(tune);
    assert_eq!(members(&result), [0, 2, 4, 6, 8]);
    assert_eq!(
        result["front"][1]["intervals"],
        json!({ "time": [3.0, 3.0], "area": [8.0, 8.0] })
    );
    assert_eq!(result["best"], Json::Null);
    for (pick, picked) in [("area", 8), ("max(time, area)", 4)] {
        let result = project.json(&format!("{tune} --pick '{pick}'"));
        assert_eq!(result["best"]["configuration"]["X"], picked);
    }
    assert_says(&project.refuse("export out --format header"), &["--pick"]);
    assert_says(
        &project.succeed("export out --format header --pick area"),
        &["#define X 8"],
    );
    assert_says(
        &project.refuse("db add out --db db.jsonl --name cpu"),
        &["objective"],
    );

    for format in ["t4", "recording"] {
        project.succeed(&format!(
            "export out --format {format} --output {format}.json"
        ));
        assert_eq!(
            members(&project.json(&format!("tune {format}.json"))),
            [0, 2, 4, 6, 8]
        );
    }
}

#[test]
fn requirements_bound_a_winner_and_a_front() {
    let project = with_command();
    let bounded = project.json("tune p.toml --require 'area < 7' --out one");
    assert_eq!(bounded["best"]["configuration"]["X"], 4);
    let product = project.json("tune p.toml --minimise 'time * area ** 2' --out two");
    assert_eq!(product["best"]["configuration"]["X"], 8);
    let front = project
        .json("tune p.toml --minimise time --minimise area --require 'time < 6' --out three");
    assert_eq!(members(&front), [0, 2, 4]);

    let (status, _, message) = project.call("tune p.toml --require 'area < 0' --out four");
    assert_ne!(status, 0);
    assert_says(&message, &["area < 0"]);
    assert_says(
        &project.refuse("tune p.toml --require 'aera < 7'"),
        &["`aera`", "`area`"],
    );
    for list in ["time,area", "[time, area]", "(time,)"] {
        let message = project.refuse(&format!("tune p.toml --out list --minimise '{list}'"));
        assert_says(&message, &[&format!("`{list}`")]);
        assert!(!project.root.join("list/journal.jsonl").exists());
    }
    assert_says(
        &project.refuse("tune p.toml --minimise time --maximise time"),
        &["twice"],
    );
}

#[test]
fn what_would_mislead_is_refused() {
    let project = with_command();
    let tune = "tune p.toml --minimise time --maximise area --require 'area < 20 or time > 21'";
    let best = |pick: &str| {
        project.json(&format!("{tune} --pick '{pick}'"))["best"]["configuration"].clone()
    };
    for pick in [" area", "0 - area"] {
        assert_eq!(best(pick), best("area"));
    }
    for pick in ["(area)", "time + area"] {
        assert_says(
            &project.refuse(&format!("{tune} --pick '{pick}'")),
            &["as `area` gets worse"],
        );
    }
    assert_says(
        &project.refuse(&format!("{tune} --target 3")),
        &["single objective"],
    );
    assert_says(
        &project.refuse("tune p.toml --require area"),
        &["no condition"],
    );
}

#[test]
fn without_a_sensor_energy_is_refused_before_anything_is_written() {
    let project = Project::live();
    project.write(
        "kernel.cl",
        "__kernel void run(__global float* y) { y[0] = 0 * CASE; }",
    );
    let ways = [
        ("", "--minimise energy"),
        ("", "--require 'power < 200'"),
        ("[metrics]\nproduct = 'time * energy'", ""),
        ("[timing]\nenergy = true", ""),
    ];
    for (more, flags) in ways {
        project.write("p.toml", cases(2, "", more));
        let message = project.refuse(&format!("tune p.toml --out out {flags}"));
        assert_says(&message, &["energy cannot be measured", "no sensor"]);
        assert!(!project.root.join("out/journal.jsonl").exists());
    }
    // A file's own names keep their meaning.
    project.write(
        "p.toml",
        cases(
            2,
            "",
            "[constants]\npower = 9\n[metrics]\nenergy = 'power - CASE'",
        ),
    );
    assert_eq!(
        project.json("tune p.toml --minimise energy")["best"]["objective"],
        8.0
    );
}
