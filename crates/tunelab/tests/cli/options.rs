//! Sweeps, ablations, and the search for a strategy's options.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::comparison::{
    HEAD, PROBLEMS, added_records, assert_near, number, two_recordings, visits,
};
use crate::project::{Line, Project, assert_says, column};

const TRAIN_AND_TEST: &str =
    "[[problem]]\nreplay = 'a.csv'\ntags = 'train'\n[[problem]]\nreplay = 'b.csv'\n";

fn mean_area(runs: &[Line], is_wanted: impl Fn(&Line) -> bool) -> f64 {
    let areas = runs
        .iter()
        .filter(|run| is_wanted(run))
        .map(|run| number(run, "auc"))
        .collect_vec();
    areas.iter().sum::<f64>() / areas.len() as f64
}

/// What the journal in `out` says about the search for the first strategy's options.
fn search(project: &Project) -> Value {
    let results = tunelab::records::journal::Results::read(&project.root.join("out")).unwrap();
    json!(results.plan().strategies[0].search)
}

#[test]
fn a_sweep_has_effects_pairs_and_differences_from_the_default() {
    let project = two_recordings();
    let sweep = "[[strategy]]\nuse = 'genetic'\nseed_group = 'g'\n\
                 sweep = { population = [4, 10, 30], patience = [100, 200], tournament = [1, 5] }";
    project.write("study.toml", [HEAD, PROBLEMS, sweep].concat());
    project.succeed("run study.toml --out out");
    project.succeed("report out");
    let runs = project.table("out", "runs");
    let effects = project.table("out", "effects-genetic");
    assert_eq!(effects.len(), 7);
    for line in &effects {
        let own = mean_area(&runs, |run| {
            run[&format!("option:{}", line["Option"])] == line["Value"]
        });
        assert_near(number(line, "Effect"), own - mean_area(&runs, |_| true));
        // No run is long enough for patience to matter, which shared seeds show without any noise.
        let width = number(line, "Effect high") - number(line, "Effect low");
        assert_eq!(width < 1e-12, line["Option"] == "patience");
    }
    let ablation = project.table("out", "ablation-genetic");
    assert_eq!(ablation.len(), 11);
    let default = mean_area(&runs, |run| {
        run["strategy"] == "genetic[population=10,patience=100,tournament=5]"
    });
    for line in &ablation {
        assert_near(
            number(line, "Difference"),
            mean_area(&runs, |run| run["strategy"] == line["Strategy"]) - default,
        );
        assert_says(
            &line["Strategy"],
            &[&format!("population={},", line["population"])],
        );
    }
    let corner = mean_area(&runs, |run| {
        run["option:population"] == "30" && run["option:tournament"] == "1"
    });
    assert_says(
        &project.read("out/figures/pair-genetic-population-tournament.svg"),
        &[&format!(">{corner:.3}<")],
    );
    assert_says(
        &project.read("out/figures/ranking.svg"),
        &[">genetic 4/100/1<", ">genetic 30/200/5<"],
    );

    let has_key = |figure: &str| {
        let svg = project.read(&format!("out/figures/{figure}.svg"));
        svg.contains("Values after genetic")
    };
    assert!(has_key("ranking") && has_key("ablation-genetic") && !has_key("effects-genetic"));

    project.succeed("report out --label '*=4,*' --label '*=30,*=1]' --out part");
    assert_says(
        &project.read("part/report.html"),
        &["Not every combination", "There is no ablation of genetic"],
    );
}

#[test]
fn an_ablation_changes_one_option_at_a_time_with_the_same_seeds() {
    let project = two_recordings();
    let strategy = "[[strategy]]\nuse = 'annealing'\nlabel = 'mine'\noptions = { starts = 4 }\n";
    project.write("plain.toml", [HEAD, PROBLEMS, strategy].concat());
    project.write(
        "study.toml",
        [
            HEAD,
            PROBLEMS,
            strategy,
            "ablate = { starts = [4, 30], stop_early = [false, true] }",
        ]
        .concat(),
    );
    project.succeed("run plain.toml --out out");
    let added = added_records(&project, "run study.toml --out out");
    assert_eq!(added.len(), 1 + 2 * 24);
    project.succeed("report out --tables-only");
    let ablation = project.table("out", "ablation-mine");
    assert_eq!(
        column(&ablation, "Change"),
        ["starts = 30", "stop_early = true"]
    );
    assert_eq!(column(&ablation, "Test"), ["paired", "paired"]);
    assert_eq!(
        (
            number(&ablation[1], "Difference"),
            number(&ablation[1], "Holm p")
        ),
        (0.0, 1.0)
    );
}

#[test]
fn options_are_chosen_on_training_problems_and_reported_on_the_others() {
    let project = two_recordings();
    let write = |more: &str| {
        let tune =
            "tune = { with = 'exhaustive', values = { starts = [30, 3, 12], steps = [1, 150] } }";
        let strategy = format!(
            "[[strategy]]\nuse = 'annealing'\n{tune}\nablate = {{ end_temperature = [9.0] }}\n{more}"
        );
        project.write("study.toml", [HEAD, TRAIN_AND_TEST, &strategy].concat());
    };
    write("");
    let printed = project.succeed("run study.toml --out out");
    assert_says(
        &printed,
        &[
            "exhaustive chose starts = ",
            "among 6 candidates, with 12 repeats each on a.",
        ],
    );
    let ranking = project.json("run study.toml --out out");
    assert_eq!(ranking["problems"], json!(["b"]));

    // The search's folder is a sweep like any other, whose report has the same best.
    let training = project.json("report out/searches/annealing --tables-only");
    assert_says(&training["notes"].to_string(), &["looks better than it is"]);
    let best = &training["ranking"][0];
    let candidates = search(&project)["candidates"].as_array().unwrap().clone();
    assert_eq!(
        candidates[0]["options"],
        json!({ "starts": 12, "steps": 150 })
    );
    let highest = candidates
        .iter()
        .map(|tried| tried["area"].as_f64().unwrap())
        .fold(0.0, f64::max);
    assert_near(highest, best["auc"].as_f64().unwrap());
    let options = |label: &str| {
        let mut lines = ranking["ranking"].as_array().unwrap().iter();
        lines.find(|line| line["label"] == label).unwrap()["options"].clone()
    };
    assert_eq!(options("annealing"), best["options"]);
    assert_eq!(options("annealing[default]")["starts"], 12);
    let mut ablated = best["options"].clone();
    ablated["end_temperature"] = json!(9.0);
    assert_eq!(options("annealing[end_temperature=9.0]"), ablated);
    let trained = visits(
        &project,
        "out/searches/annealing",
        best["label"].as_str().unwrap(),
    );
    assert_ne!(trained[0], visits(&project, "out", "annealing")[0]);

    let searched = project.read("out/searches/annealing/journal.jsonl");
    write("display = 'Tuned'");
    assert_eq!(
        added_records(&project, "run study.toml --out out"),
        ["plan"]
    );
    assert_eq!(
        project.read("out/searches/annealing/journal.jsonl"),
        searched
    );

    // A search that was cut off goes on from its runs, and ends where it would have.
    let first = search(&project);
    project.write("out/journal.jsonl", "");
    project.write(
        "out/searches/annealing/journal.jsonl",
        &searched[..searched.len() * 3 / 4],
    );
    project.succeed("run study.toml --out out");
    assert_eq!(search(&project), first);
    let count = |journal: &str| journal.matches("{\"replayed\":").count();
    assert_eq!(
        count(&project.read("out/searches/annealing/journal.jsonl")),
        count(&searched)
    );

    for shard in 0..2 {
        project.succeed(&format!(
            "run study.toml --shard {shard}/2 --out part-{shard}"
        ));
    }
    project.succeed("merge part-0 part-1 --out merged");
    assert_eq!(project.rows("merged"), project.rows("out"));
}

#[test]
fn an_ablation_of_chosen_options_has_no_arm_that_sets_them_again() {
    let project = two_recordings();
    let strategy =
        "[[strategy]]\nuse = 'annealing'\ntune.values.starts = [3]\nablate.starts = [3, 12]";
    project.write("study.toml", [HEAD, TRAIN_AND_TEST, strategy].concat());
    project.succeed("run study.toml --out out");
    assert!(added_records(&project, "run study.toml --out out").is_empty());
    project.succeed("report out --tables-only");
    let ablation = project.table("out", "ablation-annealing");
    assert_eq!(column(&ablation, "Change"), ["starts = 12"]);
    assert_ne!(number(&ablation[0], "Difference"), 0.0);
    let runs = project.table("out", "runs");
    assert!(!column(&runs, "strategy").contains(&"annealing[starts=3]"));
}

#[test]
fn declared_ranges_give_the_values_to_search() {
    let project = two_recordings();
    let strategy = "[[strategy]]\nuse = 'genetic'\noptions.patience = 50\ntune = { candidates = 4, repeats = 2 }";
    project.write("study.toml", [HEAD, TRAIN_AND_TEST, strategy].concat());
    project.succeed("run study.toml --out out");
    let values = &search(&project)["values"];
    assert_eq!(values["population"], json!([3, 5, 10, 20, 40, 80, 160]));
    assert_eq!(
        values["crossover"],
        json!((0..=10).map(|step| f64::from(step) / 10.0).collect_vec())
    );
    assert_eq!(values["mutations"][0], 0.0);
    assert_eq!(
        (&values["stop_early"], &values["patience"]),
        (&json!([false, true]), &Value::Null)
    );
}

#[test]
fn a_search_that_could_mislead_is_refused() {
    let project = two_recordings();
    project.write("copy.csv", project.read("a.csv"));
    let train = "[[problem]]\nreplay = 'a.csv'\ntags = 'train'\n";
    for (problems, tune, cause) in [
        (PROBLEMS, "", "no problem has the tag `train`"),
        (train, "", "none is left to test"),
        (
            &TRAIN_AND_TEST.replace("b.csv", "copy.csv"),
            "",
            "`copy` has the measurements of the training problem `a`",
        ),
        (
            &format!("budget.seconds = 5\n{TRAIN_AND_TEST}"),
            "",
            "not in several",
        ),
        (
            TRAIN_AND_TEST,
            "values.population = [1]",
            "outside the range",
        ),
        (TRAIN_AND_TEST, "options = ['populaton']", "population"),
        (
            TRAIN_AND_TEST,
            "options = 'patience'",
            "both tuned and fixed",
        ),
        (TRAIN_AND_TEST, "candidates = 0", "from 1 to"),
        (TRAIN_AND_TEST, "with = 'luck'", "unknown strategy `luck`"),
    ] {
        let strategy =
            format!("[[strategy]]\nuse = 'genetic'\noptions.patience = 5\ntune = {{ {tune} }}");
        project.write("study.toml", [HEAD, problems, &strategy].concat());
        assert_says(&project.refuse("run study.toml"), &["study.toml:", cause]);
    }
}
