//! Whether tests and intervals keep their promises, over 1,000 independent trials of real runs.

use itertools::Itertools;

use crate::project::{Line, Project};

const TRIALS: usize = 1000;

fn number(line: &Line, heading: &str) -> f64 {
    line[heading].parse().unwrap()
}

#[test]
fn twins_seldom_differ_and_intervals_cover_the_exact_value() {
    let project = Project::new();
    // Only the problems' names differ, which gives each its own seeds.
    project.write(
        "a.csv",
        format!(
            "x,time\n{}",
            (1..=50)
                .map(|x| format!("{x},{}\n", f64::from(x).sqrt()))
                .join("")
        ),
    );
    let problems = (0..TRIALS)
        .map(|trial| format!("[[problem]]\nreplay = 'a.csv'\nname = 'p{trial}'\n"))
        .join("");
    let twins = "[[strategy]]\nuse = 'random'\nlabel = 'one'\n[[strategy]]\nuse = 'random'\nlabel = 'other'";
    project.write(
        "study.toml",
        format!("repeats = 30\nbudget.evaluations = 8\n{problems}{twins}"),
    );
    project.succeed("run study.toml --out out");
    project.succeed("report out --tables-only");

    let tests = project.table("out", "pairwise");
    let differing = tests
        .iter()
        .filter(|line| number(line, "Holm p") < 0.05)
        .count();
    assert!(
        tests.len() == TRIALS && (25..=70).contains(&differing),
        "{differing} of {} differ",
        tests.len()
    );

    let exact = project.table("out", "ranking").pop().unwrap();
    assert_eq!(exact["Strategy"], "random (exact)");
    let scores = project.table("out", "scores");
    for measure in ["AUC", "Final"] {
        let ends = |line: &Line| {
            number(line, &format!("{measure} low"))..=number(line, &format!("{measure} high"))
        };
        let covering = scores
            .iter()
            .filter(|line| ends(line).contains(&number(&exact, measure)))
            .count();
        let share = covering as f64 / scores.len() as f64;
        assert!(
            (0.92..=0.98).contains(&share),
            "{measure} intervals cover {share}"
        );
    }
}
