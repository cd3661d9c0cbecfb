//! The suite that comes with tunelab, and its stored scores.

use itertools::Itertools;
use serde_json::Value as Json;
use tunelab::formats::read_recording;
use tunelab::report::StoredScore;
use tunelab_strategies::Registry;

use crate::project::{Project, assert_says, column};

fn spaces(project: &Project) -> Vec<Json> {
    serde_json::from_str(&project.succeed("suite list standard --json")).unwrap()
}

/// A recording that differs from the catalogue's checksum is not listed with a file.
#[test]
fn its_spaces_are_many_varied_and_whole() {
    let project = Project::without_opencl();
    let spaces = spaces(&project);
    let distinct = |key: &str| {
        spaces
            .iter()
            .map(|space| space[key].to_string())
            .unique()
            .count()
    };
    assert!(spaces.len() >= 20 && distinct("family") >= 12 && distinct("kind") == 4);
    for (key, least) in [
        ("parameters", 15),
        ("sizes", 2),
        ("objectives", 2),
        ("failures", 1),
    ] {
        assert!(
            spaces
                .iter()
                .any(|space| space["contents"][key].as_u64() >= Some(least)),
            "{key}"
        );
    }
    let parts_of_families = spaces
        .iter()
        .map(|space| (space["family"].to_string(), space["held_out"].as_bool()));
    assert_eq!(parts_of_families.unique().count(), distinct("family"));

    for space in &spaces {
        let recording = read_recording(
            space["file"].as_str().unwrap().as_ref(),
            &Default::default(),
        )
        .unwrap();
        let origin = &recording.provenance;
        let (_, best) = recording.best().unwrap();
        let has_facts =
            best.get("registers").is_some() || space["kind"] == "OpenCL" || space["kind"] == "GCC";
        let is_checked = !(origin.partial || origin.unverified || origin.variants_agree);
        assert!(
            is_checked && has_facts && !origin.source.is_empty() && space["record"].is_string(),
            "{space}"
        );
        assert!(
            recording
                .rows()
                .iter()
                .any(|(_, row)| row.samples.len() > 1 && row.cost.compile > 0.0),
            "{space}"
        );
    }
    let of_random = StoredScore::all()
        .iter()
        .filter(|score| score.strategy == "random");
    assert!(2 * of_random.filter(|score| score.auc < 0.85).count() >= spaces.len());
}

#[test]
fn every_builtin_has_stored_scores_of_its_revision() {
    let count = spaces(&Project::without_opencl()).len();
    let registry = Registry::builtin();
    // The first has no use for a budget, and the others need noise or cheaper sizes.
    let scored = registry
        .iter()
        .filter(|factory| !["exhaustive", "racing", "hyperband"].contains(&factory.name()));
    for factory in scored {
        let own = StoredScore::all()
            .iter()
            .filter(|score| score.strategy == factory.name());
        let current = own.filter(|score| score.revision == factory.revision().to_string());
        assert_eq!(
            current.count(),
            count,
            "score `{}` again, as docs/suites.md says",
            factory.name()
        );
    }
}

fn study(project: &Project, settings: &str, strategy: &str) -> String {
    project.write(
        "study.toml",
        format!("{settings}\n[[problem]]\nsuite = 'standard'\n[[strategy]]\n{strategy}"),
    );
    project.succeed("run study.toml --out out --restart")
}

#[test]
fn a_new_strategy_is_ranked_among_the_stored_ones() {
    let project = Project::without_opencl();
    let printed = study(
        &project,
        "seed = 2027\nrepeats = 40",
        "use = 'random'\nlabel = 'mine'\nseed_group = 'random'",
    );
    assert_says(
        &printed,
        &["mine is number", "on 21 spaces", "opentuner:bandit"],
    );
    project.succeed("report out --tables-only");
    let lines = project.table("out", "standings");
    assert_eq!(column(&lines, "Strategy")[0], "auto");
    // The stored runs of random search had these seeds.
    for heading in ["AUC", "Test part"] {
        let of = |name: &str| {
            lines.iter().find(|line| line["Strategy"] == name).unwrap()[heading]
                .parse::<f64>()
                .unwrap()
        };
        assert!((of("mine") - of("random")).abs() < 1e-4, "{heading}");
    }
}

#[test]
fn other_conditions_are_not_compared_with_the_stored_scores() {
    let project = Project::without_opencl();
    for settings in [
        "budget.evaluations = 20",
        "in_flight = 4",
        "machine = { compilers = 1 }",
        "charge_strategy_time = true",
    ] {
        let printed = study(&project, settings, "use = 'random'\nlabel = 'mine'");
        assert!(!printed.contains("stored"), "{settings}");
        assert_says(&project.read("out/report.html"), &["are not shown"]);
    }
}

#[test]
fn a_study_of_its_parts_cites_its_methods_and_reproduces() {
    let project = Project::without_opencl();
    let problem = "suite = 'standard/transposition-*'\nprior = 'suite:standard/transposition*'";
    let strategies = "[[strategy]]\nuse = 'auto'\n[[strategy]]\nuse = 'annealing'";
    project.write("study.toml", format!("budget.evaluations = 5\n[[problem]]\n{problem}\n[[problem]]\nsuite = 'standard/test'\n{strategies}"));
    project.succeed("run study.toml --out out");
    project.succeed("report out --tables-only");
    let inputs = project.table("out", "inputs");
    let priors = inputs
        .iter()
        .filter(|line| line["Input"].starts_with("prior"));
    assert_eq!(priors.count(), 4);
    let tags = inputs
        .iter()
        .filter(|line| line["Input"] == "tags")
        .counts_by(|line| &*line["Hash or value"]);
    assert_eq!((tags["train"], tags["test"]), (2, 8));

    let cited = project.read("out/tables/references.bib");
    assert_says(&cited, &["Kirkpatrick", "Schonlau", "Holm"]);
    assert!(!cited.contains("Storn") && !cited.contains("keywords"));
    project.succeed("bundle out --output study.tar.gz");
    assert_says(&project.succeed("reproduce study.tar.gz"), &["the same"]);
}
