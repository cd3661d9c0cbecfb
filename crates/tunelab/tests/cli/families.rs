//! Studies in which problems are alike, or are not comparable.

use itertools::Itertools;
use serde_json::Value as Json;

use crate::project::{Line, Project, TWO_STRATEGIES, assert_says, column};

fn study(project: &Project, text: &str) -> Vec<Line> {
    project.write(
        "study.toml",
        format!("repeats = 5\nbudget.evaluations = 40\n{text}"),
    );
    project.succeed("run study.toml --out out --restart");
    project.succeed("report out --tables-only");
    project.table("out", "runs")
}

/// Three recordings, of which the first two are of one family.
fn three_problems(project: &Project) -> String {
    let entry = |(family, seed)| {
        project.record(&format!("p{seed}.csv"), seed);
        format!("[[problem]]\nreplay = 'p{seed}.csv'\nfamily = '{family}'\n")
    };
    ["a", "a", "b"].into_iter().zip(1..).map(entry).join("")
}

#[test]
fn a_copy_is_refused_in_any_order_of_rows() {
    let project = Project::new();
    project.record("one.csv", 1);
    let text = project.read("one.csv");
    let (heading, rows) = text.split_once('\n').unwrap();
    project.write(
        "two.csv",
        format!("{heading}\n{}\n", rows.lines().rev().join("\n")),
    );
    project.write(
        "study.toml",
        format!("budget.evaluations = 9\n[[problem]]\nreplay = '*.csv'\n{TWO_STRATEGIES}"),
    );
    assert_says(
        &project.refuse("run study.toml"),
        &["`one` and `two`", "count twice"],
    );

    // The same results elsewhere in the space are another problem.
    project.write("two.csv", text.replacen("x,y", "y,x", 1));
    project.succeed("run study.toml");
}

#[test]
fn seconds_need_costs() {
    let project = Project::new();
    project.write("bare.csv", "x,time\n1,3\n2,4\n3,5\n");
    project.write(
        "study.toml",
        format!("budget.seconds = 9\n[[problem]]\nreplay = 'bare.csv'\n{TWO_STRATEGIES}"),
    );
    assert_says(
        &project.refuse("run study.toml"),
        &["study.toml:1", "how long an evaluation took"],
    );
}

#[test]
fn a_data_profile_is_the_share_of_runs_with_families_weighing_the_same() {
    let project = Project::new();
    let runs = study(&project, &(three_problems(&project) + TWO_STRATEGIES));
    let points = project.table("out", "data-profiles");
    assert!(
        column(&points, "over")
            .into_iter()
            .unique()
            .eq(["evaluations", "seconds"])
    );
    for point in &points {
        let cost: f64 = point["cost"].parse().unwrap();
        let heading = format!("{}_to_{}", point["over"], point["target"]);
        let own = runs
            .iter()
            .filter(|run| run["strategy"] == point["strategy"]);
        let solved = own.filter(|run| run[&heading].parse().is_ok_and(|own: f64| own <= cost));
        let share: f64 = solved
            .map(|run| if run["problem"] == "p3" { 0.1 } else { 0.05 })
            .sum();
        assert!(
            (point["share"].parse::<f64>().unwrap() - share).abs() < 1e-9,
            "{point:?}"
        );
    }
    let ratios = project.table("out", "performance-profiles");
    let least = column(&ratios, "ratio")
        .iter()
        .map(|ratio| ratio.parse().unwrap())
        .fold(f64::INFINITY, f64::min);
    assert_eq!(least, 1.0);
}

#[test]
fn a_family_gets_the_options_that_the_others_would_choose() {
    let project = Project::new();
    let problems = three_problems(&project);
    let tuned = |keys: &str| {
        format!(
            "[[strategy]]\nuse = 'annealing'\ntune = {{ with = 'exhaustive', values = {{ starts = [1, 3, 9, 27] }}{keys} }}\n"
        )
    };
    let pooled = study(
        &project,
        &(problems.clone() + &tuned(", leave_one_out = true")),
    );
    // All three problems are scored, with the chosen options and with the defaults.
    assert_eq!(pooled.len(), 3 * 2 * 5);
    for (other, problem) in [("a", "p3"), ("b", "p1"), ("b", "p2")] {
        let family = format!("family = '{other}'\n");
        let split = study(
            &project,
            &(problems.replace(&family, &format!("{family}tags = ['train']\n")) + &tuned("")),
        );
        let on_problem = |runs: &[Line]| {
            runs.iter()
                .filter(|run| run["problem"] == problem)
                .map(|run| [run["strategy"].clone(), run["auc"].clone()])
                .sorted()
                .collect_vec()
        };
        assert_eq!(on_problem(&pooled), on_problem(&split), "{problem}");
    }
}

#[test]
fn hypervolumes_are_not_pooled_with_fractions_of_the_best() {
    let project = Project::new();
    project.record("bowl.csv", 1);
    let single = "[[problem]]\nreplay = 'bowl.csv'\n";
    let front = "[[problem]]\nname = 'front'\nreplay = 'front.csv'\nobjective.minimise = ['time', 'size']\n";
    project.write(
        "front.csv",
        format!(
            "x,time,size\n{}",
            (1..99)
                .map(|x| format!("{x},{x}.5,{}.5\n", 100 - x))
                .join("")
        ),
    );
    let ranking = |problems: &str| -> Json {
        study(&project, &format!("{problems}{TWO_STRATEGIES}"));
        serde_json::from_str(&project.succeed("report out --tables-only --json")).unwrap()
    };
    let both = ranking(&format!("{single}{front}"));
    assert!(both["ranking"].is_array(), "{both}");
    assert_eq!(both["ranking"], ranking(single)["ranking"]);
    assert_eq!(both["fronts"]["ranking"], ranking(front)["ranking"]);
}
