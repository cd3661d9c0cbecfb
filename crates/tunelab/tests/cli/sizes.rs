//! Problems with many sizes: replayed, live, scored, and on their way into a database.

use itertools::{Itertools, iproduct};
use serde_json::{Value as Json, json};

use crate::project::{Project, assert_says, column};

/// At the size `N` the best `x` is its logarithm, and the best `y` is 3. The largest size lacks `x` = 0.
fn table() -> Project {
    let project = Project::without_opencl();
    let cells = iproduct!([1_i32, 2, 4, 8, 9], 0..12_i32, 0..12_i32)
        .filter(|&(power, x, _)| (power, x) != (9, 0));
    let row = |(power, x, y): (i32, i32, i32)| {
        format!(
            "{},{x},{y},{},300\n",
            1 << power,
            power * (25 + (x - power).pow(2) + (y - 3).abs())
        )
    };
    project.write(
        "t.csv",
        format!(
            "N,x,y,time,compile_time\n{}",
            cells.map(row).collect::<String>()
        ),
    );
    project
}

fn winners(summary: &Json, parameter: &str) -> Vec<Json> {
    let sizes = summary["sizes"].as_array().unwrap().iter();
    sizes
        .map(|size| size["configuration"][parameter].clone())
        .collect()
}

#[test]
fn each_size_gets_its_winner_and_the_portfolio_is_the_smallest() {
    let project = table();
    let summary = project.json("tune t.csv --sizes N --evaluations 40 --out out");
    assert_eq!(winners(&summary, "x"), [1, 2, 4, 8, 9]);
    assert_eq!(winners(&summary, "y"), [3; 5]);
    assert_eq!(summary["spent"]["evaluations"], 40);
    assert!((summary["spent"]["seconds"]["compile"].as_f64().unwrap() - 12.0).abs() < 1e-9);

    // One step away costs 1 / 26, and two cost 4 / 29.
    for (loss, count) in [(0.0, 5), (0.05, 3), (0.15, 2), (0.5, 1)] {
        let summary = project.json(&format!(
            "tune t.csv --sizes N --strategy exhaustive --loss {loss} --out all"
        ));
        assert_eq!(
            summary["portfolio"]["variants"].as_array().unwrap().len(),
            count
        );
        assert!(summary["portfolio"]["worst"].as_f64().unwrap() >= 1.0 - loss);
        assert_eq!(summary["portfolios"][3]["mean"], 1.0);
    }
    project.succeed("report all --tables-only");
    assert_eq!(
        column(&project.table("all", "portfolio"), "Sizes"),
        ["2, 4, 16, 256, 512"]
    );

    project.succeed("db add all --db d.jsonl --kernel k --name D");
    for (size, x) in [(16, 4), (8, 3), (100_000, 9)] {
        let answer = project.json(&format!(
            "db query --db d.jsonl --kernel k --name D --size {size}"
        ));
        assert_eq!(answer["configuration"], json!({"x": x, "y": 3}), "{size}");
    }
    assert_says(
        &project.succeed("export all --format header"),
        &["#define T_256_X_VAL 8"],
    );
    project.succeed("export all --format recording --output r.json");
    assert_says(
        &project.refuse("db add r.json --db d.jsonl --kernel k --name D"),
        &["has many sizes"],
    );
    let again = project.json("tune r.json --strategy exhaustive --out again");
    assert_eq!(winners(&again, "x"), [1, 2, 4, 8, 9]);
}

#[test]
fn a_run_is_scored_by_the_weighted_sizes_at_which_it_has_measured() {
    let project = table();
    project.write(
        "asker.py",
        "from tunelab_strategy import Run\nrun = Run()\nassert run.weights == [3, 1]\n\
         assert run.evaluate({'x': 1, 'y': 3}, size=run.sizes[0]).loss == 25\n\
         assert run.evaluate({'x': 0, 'y': 3}).size_losses == [26, None]\n\
         assert run.evaluate({'x': 4, 'y': 3}).size_losses == [34, 450]\nrun.finish()",
    );
    for machine in ["", "machine = { compilers = 2 }"] {
        project.write(
            "e.toml",
            format!("{machine}\n[[problem]]\nreplay = 't.csv'\nsizes = [{{ N = 2, weight = 3 }}, {{ N = 512 }}]\n[[strategy]]\ncommand = ['python3', 'asker.py']"),
        );
        project.succeed("run e.toml --out out --restart");
        assert_eq!(
            column(&project.rows("out"), "quality"),
            ["0.75", "0.75", "0.875"]
        );
        project.succeed("report out --tables-only");
        assert_eq!(
            column(&project.table("out", "sizes"), "Winner"),
            ["x=1 y=3", "x=4 y=3"]
        );
    }
}

#[test]
fn every_builtin_runs_and_auto_beats_those_that_see_one_loss() {
    let project = table();
    let names = tunelab::strategies::Registry::builtin()
        .iter()
        .map(|factory| factory.name().to_owned())
        .collect_vec();
    let strategies = names
        .iter()
        .filter(|name| *name != "hyperband")
        .map(|name| format!("[[strategy]]\nuse = '{name}'\n"))
        .join("");
    project.write("e.toml", format!("repeats = 5\nbudget.evaluations = 25\n[[problem]]\nreplay = 't.csv'\nsizes = ['N']\n{strategies}"));
    project.succeed("run e.toml --out out");
    let rows = project.rows("out");
    let ends = rows.iter().filter(|row| row["evaluation"] == "25");
    let sums = ends
        .map(|row| (&row["strategy"], row["quality"].parse::<f64>().unwrap()))
        .into_grouping_map()
        .sum();
    let of = |name: &str| sums[&name.to_owned()];
    assert!(of("auto") > of("bayesian").max(of("random")), "{sums:?}");
}

#[test]
fn mistakes_are_named() {
    let project = table();
    for (keys, cause) in [
        ("sizes = ['n']", "`sizes` has `n`"),
        ("sizes = []", "some of the recording's parameters"),
        ("sizes = ['N', 'x', 'y']", "but not all"),
        ("sizes = 'N'", "expected a list"),
        ("sizes = [{ N = 3 }]", "(N=3), which the recording lacks"),
        ("sizes = [{ N = 2 }, { N = 2 }]", "twice"),
        ("sizes = [{ N = 2, weight = 0 }]", "above 0"),
        ("sizes = ['N']\nnoise = 0.1", "do not go with `noise`"),
        (
            "sizes = ['N']\nbudget.target = 1",
            "do not go with a `target`",
        ),
        ("sizes = ['N']\nloss = 5", "such as 0.05"),
        ("loss = 0.1", "for a problem with `sizes`"),
    ] {
        project.write(
            "e.toml",
            format!("[[problem]]\nreplay = 't.csv'\n{keys}\n[[strategy]]\nuse = 'random'"),
        );
        assert_says(&project.refuse("run e.toml"), &["e.toml", cause]);
    }
}

/// `TILE` must divide the size. 8 is wrong where the size is 64, and 16 does not compile.
fn kernel(reference: &str) -> Project {
    let project = Project::new();
    project.write(
        "k.cl",
        "#if TILE == 16\n#error\n#endif\n\
         kernel void run(int n, global float *y) { y[get_global_id(0)] = TILE == 8 && n == 64 ? 7 : 1; }\n\
         kernel void right(int n, global float *y) { y[get_global_id(0)] = 1; }",
    );
    project.write(
        "p.toml",
        format!(
            "size = 'N'\nobjective = {{ maximise = 'width' }}\n[constants]\nN = 64\n[space]\nconstraints = ['N % TILE == 0']\n\
             [space.parameters]\nTILE = [2, 3, 4, 5, 8, 16]\n[kernel]\nsource = 'k.cl'\nentry = 'run'\nglobal = ['N']\n\
             [[kernel.argument]]\nname = 'n'\ntype = 'i32'\nvalue = 'N'\n\
             [[kernel.argument]]\nname = 'y'\ntype = 'f32'\nlength = 'N'\noutput = true\n[metrics]\nwidth = 'TILE'\n{reference}"
        ),
    );
    project
}

#[test]
fn a_live_variant_is_built_once_and_checked_at_each_size() {
    for reference in ["[reference]\nentry = 'right'\nglobal = ['N']", ""] {
        let project = kernel(reference);
        let tune = "tune p.toml --sizes N=64 --sizes N=7 --sizes N=9 --sizes N=128 --strategy exhaustive --out out --db d.jsonl";
        project.call(&format!("{tune} --evaluations 2"));
        let (status, printed, complaints) = project.call(&format!("{tune} --json"));
        assert_eq!(status, 1, "{complaints}");
        assert_says(
            &complaints,
            &["no variant of `p@7` worked", "N % TILE == 0"],
        );
        let summary: Json = serde_json::from_str(&printed).unwrap();
        assert_eq!(
            winners(&summary, "TILE"),
            [json!(4), json!(null), json!(3), json!(8)]
        );
        assert_eq!(summary["sizes"][3]["confirmed"], true);
        assert_eq!(summary["spent"]["evaluations"], 5, "5 fits no size");

        let results = tunelab::records::journal::Results::read(&project.root.join("out")).unwrap();
        for row in &results.problems().next().unwrap().rows {
            assert!(
                row.measurement
                    .at_sizes
                    .iter()
                    .filter(|own| own.cost.compile > 0.0)
                    .count()
                    <= 1,
                "{row:?}"
            );
        }
        for (size, tile) in [(64, 4), (128, 8), (27, 3), (100, 4), (256, 4)] {
            let answer = project.json(&format!(
                "db query --db d.jsonl --kernel p --device 0 --size {size}"
            ));
            assert_eq!(answer["configuration"]["TILE"], tile, "{size}");
        }
        assert_says(
            &project.succeed("export out --format header"),
            &["P_128_TILE_VAL 8"],
        );
        assert_says(
            &project.refuse(&format!("{tune} --sizes N=256")),
            &["its sizes"],
        );
    }
}

#[test]
fn what_is_wrong_at_a_size_without_a_winner_is_not_the_answer_there() {
    let project = kernel("[reference]\nentry = 'right'\nglobal = ['N']");
    assert_eq!(
        project
            .call("tune p.toml --sizes N=64 --sizes N=128 --set TILE=8 --db d.jsonl")
            .0,
        1
    );
    assert_says(
        &project.succeed("db query --db d.jsonl --kernel p --device 0 --size 128"),
        &["TILE=8"],
    );
    for size in [64, 256] {
        let (status, _, complaint) = project.call(&format!(
            "db query --db d.jsonl --kernel p --device 0 --size {size}"
        ));
        assert_eq!(status, 1);
        assert_says(&complaint, &["has failed at some size"]);
    }
}

#[test]
fn one_command_takes_an_experiment_into_a_database() {
    let project = kernel("");
    project.write(
        "e.toml",
        "[[problem]]\nfile = 'p.toml'\nsizes = [{ N = 4 }, { N = 9 }]\n[[strategy]]\nuse = 'auto'",
    );
    assert_says(
        &project.succeed("run e.toml --db d.jsonl"),
        &["N=9", "TILE=3", "fewest variants"],
    );
    assert_says(
        &project.succeed("db query --db d.jsonl --kernel p --size 8"),
        &["TILE=4"],
    );
    project.write("p.toml", project.read("p.toml").replace("size = 'N'\n", ""));
    assert_says(
        &project.refuse("run e.toml --db other.jsonl --restart"),
        &["do not tell its sizes apart"],
    );
    assert_says(
        &project.refuse("tune p.toml --sizes N=2,N=4"),
        &["two values"],
    );
    assert_says(
        &project.refuse("tune p.toml --sizes TILE=2"),
        &["no constant"],
    );
    assert_says(
        &project.refuse("tune p.toml --sizes N=2 --set N=4"),
        &["cannot vary"],
    );
}
