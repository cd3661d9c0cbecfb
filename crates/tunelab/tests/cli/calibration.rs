//! Whether tests and intervals keep their promises, over 1,000 independent trials of real runs.

use itertools::Itertools;
use rand::RngExt;
use tunelab::eval::{Environment, Experiment, RunOptions};
use tunelab::strategies::{Context, Factory, Observation, Proposal, Strategy, StrategyError};

use crate::comparison::number;
use crate::project::{Line, Project};

const TRIALS: usize = 1000;

/// An experiment on 1,000 problems that differ only in their names, which gives each its own seeds.
fn write_study(project: &Project, head: &str, strategies: &str) {
    let rows = (1..=50).map(|x| format!("{x},{}\n", f64::from(x).sqrt()));
    project.write("a.csv", format!("x,time\n{}", rows.format("")));
    let problems = (0..TRIALS)
        .map(|trial| format!("[[problem]]\nreplay = 'a.csv'\nname = 'p{trial}'\nfamily = 'a'\n"))
        .join("");
    project.write(
        "study.toml",
        format!("{head}repeats = 30\nbudget.evaluations = 8\n{problems}{strategies}"),
    );
}

tunelab::strategies::options! {
    struct Detour {
        /// The random numbers that are thrown away before the third evaluation.
        wasted: usize = 0;
    }
}

/// Random search whatever its option, which only decides where runs with one seed part ways.
impl Strategy for Detour {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        if context.evaluations() == 2 {
            context.generator().fill(&mut vec![0_u64; self.wasted][..]);
        }
        Ok(context.sample_new().into())
    }

    fn tell(&mut self, _: &Observation) -> Result<(), StrategyError> {
        Ok(())
    }
}

#[test]
fn equals_that_share_their_seeds_seldom_differ() {
    let project = Project::new();
    write_study(
        &project,
        "focus = 'detour'\n",
        "[[strategy]]\nuse = 'detour'\nablate.wasted = [99]",
    );
    let mut environment = Environment::default();
    let factory = Factory::new("detour", "", |_, options: Detour| Ok(options));
    environment.registry.add(factory).unwrap();
    let experiment = Experiment::read(&project.root.join("study.toml"), &environment).unwrap();
    experiment
        .run(
            &project.root.join("out"),
            &environment,
            &RunOptions::default(),
            &|_| {},
        )
        .unwrap();
    project.succeed("report out --tables-only");

    let misses_zero =
        |line: &Line| number(line, "Difference low") * number(line, "Difference high") > 0.0;
    let is_significant = |line: &Line| number(line, "p") < 0.05;
    for (table, test, is_alarm) in [
        (
            "focus-problems",
            "paired",
            &misses_zero as &dyn Fn(&Line) -> bool,
        ),
        ("pairwise", "Wilcoxon", &is_significant),
    ] {
        let lines = project.table("out", table);
        assert!(lines.len() == TRIALS && lines.iter().all(|line| line["Test"] == test));
        let alarms = lines.iter().filter(|line| is_alarm(line)).count();
        println!("{test}: {alarms} false alarms in {TRIALS}");
        assert!((25..=70).contains(&alarms), "{test}: {alarms}");
    }
}

#[test]
fn twins_seldom_differ_and_intervals_cover_the_exact_value() {
    let project = Project::new();
    let twins = "[[strategy]]\nuse = 'random'\nlabel = 'one'\n[[strategy]]\nuse = 'random'\nlabel = 'other'";
    write_study(&project, "", twins);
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
