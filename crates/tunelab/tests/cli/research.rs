//! Sweeps, noisy replay and priors.

use itertools::{Itertools, iproduct};
use serde_json::json;

use crate::project::{Line, Project, assert_says, column, lines};

fn run(project: &Project, experiment: &str) -> Vec<Line> {
    project.write("study.toml", experiment);
    project.succeed("run study.toml --out out --restart");
    lines(&project.succeed("export out --format csv"))
}

fn number(line: &Line, heading: &str) -> f64 {
    line[heading].parse().unwrap()
}

const ON_BOWL: &str =
    "budget.evaluations = 30\n[[problem]]\nreplay = 'bowl.csv'\n[[strategy]]\nuse = 'annealing'\n";

#[test]
fn a_sweep_runs_each_combination_as_if_it_were_written_out() {
    let project = Project::new();
    project.record("bowl.csv", 1);
    let sweep = "options.steps = 9\nsweep = { starts = [1, 4], stop_early = [false, true] }";
    let swept = run(&project, &format!("{ON_BOWL}{sweep}"));
    let lengths = column(&swept, "strategy")
        .into_iter()
        .dedup_with_count()
        .sorted_by_key(|each| each.1);
    let expected = [
        (30, "annealing[starts=1,stop_early=false]"),
        (10, "annealing[starts=1,stop_early=true]"),
        (30, "annealing[starts=4,stop_early=false]"),
        (13, "annealing[starts=4,stop_early=true]"),
    ];
    assert_eq!(lengths.collect_vec(), expected);

    let label = expected[3].1;
    let options = "options = { steps = 9, starts = 4, stop_early = true }";
    let written_out = run(&project, &format!("{ON_BOWL}label = '{label}'\n{options}"));
    assert_eq!(
        swept
            .into_iter()
            .filter(|line| line["strategy"] == label)
            .collect_vec(),
        written_out
    );
}

#[test]
fn a_bad_sweep_is_refused_with_its_place_and_cause() {
    let project = Project::new();
    project.record("bowl.csv", 1);
    for (sweep, cause) in [
        ("sweep.start = [1, 2]", "`starts`"),
        ("sweep.starts = [1, 0]", "outside the range"),
        ("sweep.starts = []", "not 0"),
        ("sweep.starts = [2, 2]", "annealing[starts=2]"),
        (
            "sweep.starts = [1, 2]\noptions.starts = 3",
            "both swept and fixed",
        ),
    ] {
        project.write("study.toml", format!("{ON_BOWL}{sweep}"));
        assert_says(&project.refuse("run study.toml"), &["study.toml:6", cause]);
    }
}

/// They overlap from one `x` to the next, and their mean is not their median.
fn samples(x: u32) -> [f64; 4] {
    [1.0, 2.0, 3.0, 14.0].map(|offset| f64::from(x) + offset)
}

/// Takes the values in order, several at a time, and keeps every message that it gets.
const EAVESDROPPER: &str = r#"
import json, sys
values = iter(range(40))
with open("heard.jsonl", "w", buffering=1) as heard:
    for line in sys.stdin:
        heard.write(line)
        kind = json.loads(line)["type"]
        if kind == "start":
            print(json.dumps({"type": "ready", "protocol": 1}), flush=True)
        if kind == "ask":
            print(json.dumps({"type": "evaluate", "configuration": {"x": next(values)}}), flush=True)
"#;

#[test]
fn nothing_that_a_strategy_sees_reveals_what_noise_hides() {
    // Nearly every draw is 4. Which rows are truly slow differs between the two recordings.
    let heard_with = |slow: u32| {
        let entry = |x: u32| {
            let mut samples = vec![4.0; 999];
            samples.push(if x % 2 == slow { 4004.0 } else { 4.0 });
            let total: f64 = samples.iter().sum();
            let row = json!({
                "x": x, "time": total / 1000.0, "times": samples, "rate": 1000.0 / total,
                "compile_time": 1000 * (x % 7), "benchmark_time": total,
                "verification_time": total / 8.0, "framework_time": total / 4.0,
            });
            (x.to_string(), row)
        };
        let cache: serde_json::Map<_, _> = (0..40).map(entry).collect();
        let project = Project::new();
        let cache = json!({ "tune_params_keys": ["x"], "cache": cache });
        project.write("cache.json", cache.to_string());
        project.write("listen.py", EAVESDROPPER);
        let rows = run(
            &project,
            "noisy = true\nin_flight = 3\nbudget.seconds = 60\n[[problem]]\nreplay = 'cache.json'\n\
             [[strategy]]\nlabel = 'spy'\ncommand = ['python3', 'listen.py']",
        );
        assert!(rows.iter().all(|row| number(row, "observed") == 4.0));
        let truths = rows.iter().map(|row| row["objective"].clone());
        (project.read("heard.jsonl"), truths.collect_vec())
    };
    let (heard, truths) = heard_with(0);
    let (heard_otherwise, other_truths) = heard_with(1);
    assert!(heard.matches("cost_s").count() > 8, "{heard}");
    assert_ne!(truths, other_truths);
    assert_eq!(heard, heard_otherwise);
}

#[test]
fn a_noisy_replay_shows_samples_and_scores_the_true_mean_of_what_seemed_best() {
    let project = Project::new();
    let entry = |x: u32| {
        (
            x.to_string(),
            json!({ "x": x, "time": f64::from(x) + 2.5, "times": samples(x) }),
        )
    };
    let cache: serde_json::Map<_, _> = (0..20).map(entry).collect();
    project.write(
        "cache.json",
        json!({ "tune_params_keys": ["x"], "cache": cache }).to_string(),
    );
    let experiment = "noisy = true\nrepeats = 20\n[[problem]]\nreplay = 'cache.json'\n[[strategy]]\nuse = 'auto'";
    let rows = run(&project, experiment);
    assert_eq!(rows, run(&project, experiment));

    let (mut offsets, mut mistakes) = (Vec::new(), 0);
    for repeat in rows.chunks(20) {
        let mut chosen = &repeat[0];
        for row in repeat {
            let x = serde_json::from_str::<serde_json::Value>(&row["configuration"]).unwrap()["x"]
                .as_f64()
                .unwrap();
            assert_eq!(number(row, "objective"), x + 5.0);
            offsets.push((number(row, "observed") - x) as u32);
            chosen = if number(row, "observed") < number(chosen, "observed") {
                row
            } else {
                chosen
            };
            assert_eq!(row["best"], chosen["objective"]);
        }
        mistakes += usize::from(number(chosen, "objective") > 5.0);
    }
    assert_eq!(
        offsets.into_iter().sorted().dedup().collect_vec(),
        [1, 2, 3, 14]
    );
    assert!((1..20).contains(&mistakes), "{mistakes} runs chose wrongly");

    project.record("bowl.csv", 1);
    project.write("study.toml", format!("noisy = true\n{ON_BOWL}"));
    assert_says(
        &project.refuse("run study.toml"),
        &["recorded samples", "bowl"],
    );
}

#[test]
fn a_prior_with_another_space_leads_auto_to_the_optimum_at_once() {
    let project = Project::new();
    let time = |x: i32, y: i32| 1 + (x - 7).pow(2) + (y - 22).pow(2);
    let here = iproduct!(0..30, 0..30)
        .map(|(x, y)| format!("{x},{y},{}\n", time(x, y)))
        .join("");
    project.write("here.csv", format!("x,y,time\n{here}"));
    let there = iproduct!(3..40, 0..25, 1..3)
        .map(|(x, y, z)| format!("{y},{z},{x},{}\n", 9 * z * time(x, y)));
    project.write(
        "elsewhere/there.csv",
        format!("y,z,x,time\n{}", there.collect::<String>()),
    );
    let with = |prior: &str| {
        let problem = format!("[[problem]]\nreplay = 'here.csv'\nprior = [{prior}]");
        run(
            &project,
            &format!("repeats = 5\nbudget.evaluations = 2\n{problem}\n[[strategy]]\nuse = 'auto'"),
        )
    };
    let worst_end = |rows: &[Line]| {
        rows.chunks(2)
            .map(|run| number(&run[1], "best"))
            .fold(0.0, f64::max)
    };
    let alone = with("");
    assert!(worst_end(&alone) > 10.0);
    assert_eq!(worst_end(&with("'elsewhere/*.csv'")), 1.0);
    assert_eq!(
        with("'h*.csv'"),
        alone,
        "a pattern must skip the recording being replayed"
    );
}
