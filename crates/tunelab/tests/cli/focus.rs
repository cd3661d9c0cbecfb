//! One strategy against the rest: the focus, display names, shared seeds, own priors, slices and patterns.

use itertools::Itertools;

use crate::comparison::{
    HEAD, PROBLEMS, added_records, assert_near, number, two_recordings, visits,
};
use crate::project::{Line, assert_says, column, lines};

#[test]
fn the_focus_leads_and_its_differences_are_those_of_the_runs() {
    let project = two_recordings();
    let strategies = "[[strategy]]\nuse = 'random'\nseed_group = 'g'\n[[strategy]]\nuse = 'exhaustive'\n\
                      [[strategy]]\nuse = 'annealing'\nlabel = 'mine'\ndisplay = 'Ours'\nseed_group = 'g'\n";
    project.write(
        "study.toml",
        format!("focus = 'mine'\n{HEAD}{PROBLEMS}{strategies}"),
    );
    let printed = project.succeed("run study.toml --out out");
    assert!(
        printed.starts_with("By AUC on 2 problems, Ours is ahead of"),
        "{printed}"
    );
    let ranking = project.json("run study.toml --out out");
    assert_eq!(ranking["focus"]["label"], "mine");
    project.succeed("report out --tables-only");

    let runs = project.table("out", "runs");
    let areas = |label: &str, problem: &str| {
        let own = runs
            .iter()
            .filter(|run| run["strategy"] == label && run["problem"] == problem);
        own.map(|run| number(run, "auc")).collect_vec()
    };
    let by_problem = project.table("out", "focus-problems");
    assert_eq!(by_problem.len(), 4);
    for line in &by_problem {
        let [own, other] = ["mine", &line["Against"]].map(|label| areas(label, &line["Problem"]));
        let differences = own
            .iter()
            .zip_eq(other)
            .map(|(own, other)| own - other)
            .collect_vec();
        let mean = differences.iter().sum::<f64>() / 12.0;
        assert_near(number(line, "Difference"), mean);
        assert_eq!(line["Test"] == "paired", line["Against"] == "random");
        if line["Test"] == "paired" {
            /// Student's quantile for 11 degrees of freedom.
            const QUANTILE: f64 = 2.200_985_160_1;
            let variance = differences
                .iter()
                .map(|each| (each - mean).powi(2))
                .sum::<f64>()
                / 11.0;
            assert_near(
                number(line, "Difference high") - mean,
                QUANTILE * (variance / 12.0).sqrt(),
            );
        }
    }
    for (line, printed) in project
        .table("out", "focus")
        .iter()
        .zip_eq(ranking["focus"]["against"].as_array().unwrap())
    {
        let parts = by_problem
            .iter()
            .filter(|part| part["Against"] == line["Against"]);
        assert_near(
            number(line, "Difference"),
            parts.map(|part| number(part, "Difference") / 2.0).sum(),
        );
        assert_near(number(line, "Holm p"), printed["p"].as_f64().unwrap());
    }
    assert_says(
        &project.succeed("report out --focus 'ex*' --tables-only"),
        &["exhaustive is behind"],
    );
    assert_says(
        &project.refuse("report out --focus mine --label random"),
        &["no single selected label `mine`"],
    );
}

#[test]
fn a_new_display_name_reruns_nothing_and_a_new_group_is_refused() {
    let project = two_recordings();
    let write = |keys: &str| {
        project.write(
            "study.toml",
            format!("{HEAD}{PROBLEMS}[[strategy]]\nuse = 'random'\n{keys}"),
        )
    };
    write("");
    project.succeed("run study.toml --out out");
    let before = project.rows("out");
    write("display = 'Chance'\n[figures]\nwidth = 250");
    assert_eq!(
        added_records(&project, "run study.toml --out out"),
        ["plan"]
    );
    assert_eq!(project.rows("out"), before);
    assert_says(&project.succeed("report out --tables-only"), &["Chance"]);
    assert_eq!(project.table("out", "ranking")[0]["Strategy"], "random");
    write("seed_group = 'other'");
    assert_says(
        &project.refuse("run study.toml --out out"),
        &["`seed_group`", "--redo \"random\""],
    );
}

#[test]
fn a_group_shares_its_seeds_and_patterns_cover_sweeps() {
    let project = two_recordings();
    let strategies = "[[strategy]]\nuse = 'random'\nlabel = 'one'\nseed_group = 'g'\n\
                      [[strategy]]\nuse = 'random'\nlabel = 'other'\nseed_group = 'g'\n[[strategy]]\nuse = 'random'\n\
                      [[strategy]]\nuse = 'annealing'\nlabel = 'mine'\nsweep = { starts = [2, 3, 20] }\n";
    project.write("study.toml", format!("{HEAD}{PROBLEMS}{strategies}"));
    project.succeed("run study.toml --out out");
    let [one, other, apart] =
        ["one", "other", "random"].map(|label| visits(&project, "out", label));
    assert!(one == other && one != apart);
    for (word, labels) in [
        ("mine", 3),
        ("'mine[starts=?]'", 2),
        ("'o*'", 2),
        ("one", 1),
    ] {
        let added = added_records(&project, &format!("run study.toml --out out --redo {word}"));
        assert_eq!(
            added.iter().counts()[&"replayed".to_owned()],
            labels * 24,
            "{word}"
        );
        let ranking = project.json(&format!(
            "report out --tables-only --label {word} --problem '?'"
        ));
        assert_eq!(
            ranking["ranking"].as_array().unwrap().len(),
            labels,
            "{word}"
        );
    }
    assert_says(
        &project.refuse("run study.toml --out out --redo 'x*'"),
        &["unknown label `x*`"],
    );
}

#[test]
fn a_strategy_can_have_priors_of_its_own() {
    let project = two_recordings();
    let arm = |label: &str, keys: &str| {
        format!("[[strategy]]\nuse = 'auto'\nlabel = '{label}'\nseed_group = 'g'\n{keys}\n")
    };
    let head = "repeats = 2\nbudget.evaluations = 8\n[[problem]]\nreplay = 'a.csv'\n";
    project.write(
        "cold.toml",
        [head, &arm("plain", ""), &arm("own", "prior = '?.csv'")].concat(),
    );
    project.write(
        "warm.toml",
        [
            head,
            "prior = 'b.csv'\n",
            &arm("plain", ""),
            &arm("own", "prior = []"),
        ]
        .concat(),
    );
    assert_says(
        &project.succeed("run cold.toml --out cold"),
        &["a `prior` of their own: own"],
    );
    project.succeed("run warm.toml --out warm");
    assert_eq!(
        visits(&project, "cold", "own"),
        visits(&project, "warm", "plain")
    );
    assert_eq!(
        visits(&project, "cold", "plain"),
        visits(&project, "warm", "own")
    );
    assert_ne!(
        visits(&project, "cold", "plain"),
        visits(&project, "cold", "own")
    );
    project.record("b.csv", 3);
    assert_says(
        &project.refuse("run cold.toml --out cold"),
        &["`own`", "its priors"],
    );
    project.write("leak.toml", [head, &arm("own", "prior = 'a.csv'")].concat());
    assert_says(
        &project.refuse("run leak.toml"),
        &["leak.toml:9", "own measurements"],
    );
}

#[test]
fn a_slice_is_the_rows_that_it_names() {
    let project = two_recordings();
    let write = |keys: &str| {
        project.write(
            "study.toml",
            format!("[[problem]]\nreplay = 'a.csv'\n{keys}\n[[strategy]]\nuse = 'exhaustive'"),
        );
    };
    write("set = { x = [3, 4, 9] }\nconstraints = ['y > 0', 'x % y == 0']");
    project.succeed("run study.toml --out out");
    let is_kept = |row: &Line| {
        let [x, y] = ["x", "y"].map(|name| number(row, name));
        [3.0, 4.0, 9.0].contains(&x) && y > 0.0 && x % y == 0.0
    };
    let kept = lines(&project.read("a.csv"))
        .into_iter()
        .filter(is_kept)
        .collect_vec();
    let rows = project.rows("out");
    let [found, expected] =
        [&rows, &kept].map(|rows| column(rows, "time").into_iter().sorted().collect_vec());
    assert_eq!(found, expected);
    let described =
        project.json("space a.csv --set 'x=[3, 4, 9]' --constraint 'y > 0 and x % y == 0'");
    assert_eq!(described["valid"], kept.len());
    assert_near(
        described["optimum"].as_f64().unwrap(),
        number(&rows[0], "optimum"),
    );
    write("set = { x = 3 }");
    assert_says(&project.refuse("run study.toml --out out"), &["the slice"]);
    write("each = [{ x = 3 }, { x = 4 }]");
    assert_eq!(
        project.json("run study.toml --out each")["problems"],
        serde_json::json!(["a-3", "a-4"])
    );
}

#[test]
fn a_bad_key_is_named_with_its_line() {
    let project = two_recordings();
    let twin = "display = 'X'\n[[strategy]]\nuse = 'local'\ndisplay = 'X'";
    for (top, problem, strategy, line, cause) in [
        ("focus = 'randm'", "", "", 1, "`randm` is not one"),
        ("figures.width = 10", "", "", 1, "from 200 to 1000"),
        ("figures.order = ['x']", "", "", 1, "unknown label `x`"),
        (
            "figures.colours.genetic = 'red\"/>'",
            "",
            "",
            1,
            "is no colour",
        ),
        ("figures.log = true", "", "", 1, "unknown key `log`"),
        ("", "set = { z = 1 }", "", 4, "no parameter `z`"),
        ("", "set = { x = [1, 99] }", "", 4, "no `x` of 99"),
        ("", "constraints = 'x < z'", "", 4, "unknown name `z`"),
        ("", "constraints = 'x / y > 1'", "", 4, "zero"),
        ("", "constraints = 'x > 99'", "", 2, "no configuration"),
        ("", "", "seed_group = ''", 7, "cannot be empty"),
        ("", "", twin, 10, "shown as `X`"),
        ("", "", "prior = 'c.csv'", 7, "c.csv"),
        (
            "",
            "",
            "ablate = { crossover = [2.0] }",
            7,
            "outside the range",
        ),
        (
            "",
            "",
            "ablate = { crossover = [] }",
            7,
            "at least one value",
        ),
        (
            "",
            "",
            "sweep.patience = [1]\ntune = {}",
            7,
            "cannot stand beside",
        ),
    ] {
        let text = format!(
            "{top}\n[[problem]]\nreplay = 'a.csv'\n{problem}\n[[strategy]]\nuse = 'genetic'\n{strategy}"
        );
        project.write("study.toml", text);
        assert_says(
            &project.refuse("run study.toml"),
            &[&format!("study.toml:{line}"), cause],
        );
    }
}
