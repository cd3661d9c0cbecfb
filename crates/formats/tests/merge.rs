//! Merges shards that are real folders.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tunelab_formats::export;
use tunelab_records::Measurement;
use tunelab_records::journal::{
    Ending, Journal, Plan, ProblemPlan, Record, Results, Row, RunKey, Shard, Step, StrategyPlan,
    merge,
};
use tunelab_space::{Parameter, Value};

fn plan() -> Plan {
    let mut plan = Plan {
        repeats: 3,
        ..Default::default()
    };
    for name in ["replayed", "live"] {
        let problem = ProblemPlan {
            name: name.to_owned(),
            replayed: name == "replayed",
            parameters: vec![Parameter::new("x", 0..20)],
            ..Default::default()
        };
        plan.problems.push(problem);
        let strategy = StrategyPlan {
            label: format!("s{}", plan.strategies.len()),
            ..Default::default()
        };
        plan.strategies.push(strategy);
    }
    plan.problems[1].provenance.device.name = "A100".to_owned();
    plan
}

fn row(number: usize) -> Row {
    Row::new(
        [Value::Int(number as i64)],
        Measurement::timed([0.1 + number as f64]),
    )
}

/// Writes all runs of a plan; what a run visits depends only on which run it is.
fn run(folder: &Path, plan: Plan) {
    let mut journal = Journal::open(folder).unwrap();
    let mut append = |record| journal.append(record).unwrap();
    append(Record::Plan(Box::new(plan.clone())));
    append(Record::Table(
        "replayed".to_owned(),
        (0..20).map(row).collect(),
    ));
    for (problem, strategy, repeat) in plan.runs() {
        let key = RunKey::new(
            &plan.problems[problem].name,
            &plan.strategies[strategy].label,
            repeat,
        );
        let visits = [(10 + repeat, 1.0), (strategy * 3 + repeat, 2.5)];
        if plan.problems[problem].replayed {
            let steps = visits.map(|(number, elapsed)| Step::new(number, elapsed, None));
            append(Record::Replayed(key, steps.into(), Ending::default()));
        } else {
            for (number, elapsed) in visits {
                append(Record::Evaluated(key.clone(), row(number), elapsed));
            }
            append(Record::Ended(key, Ending::default()));
        }
    }
}

/// Makes `count` shards, of which `change` alters the last one's plan.
fn shards(root: &Path, count: usize, change: impl Fn(&mut Plan)) -> Vec<PathBuf> {
    let shard = |index: usize| {
        let folder = root.join(format!("shard-{index}"));
        let mut plan = plan();
        plan.shard = Shard::new(index, count);
        plan.processor = "one".to_owned();
        plan.build = "abba".to_owned();
        if index + 1 == count {
            change(&mut plan);
        }
        run(&folder, plan);
        folder
    };
    (0..count).map(shard).collect()
}

fn rows(folder: &Path) -> String {
    let mut text = Vec::new();
    export::write_csv(&Results::read(folder).unwrap(), &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn refusal(root: &Path, shards: &[PathBuf]) -> String {
    let out = root.join("out");
    let message = merge(shards, &out).unwrap_err().to_string();
    assert_eq!(
        fs::read_dir(out).unwrap().count(),
        0,
        "a refused merge leaves nothing"
    );
    message
}

#[test]
fn any_number_of_shards_gives_the_rows_of_one_machine() {
    for count in [1, 2, 5, 15] {
        let root = TempDir::new().unwrap();
        run(&root.path().join("whole"), plan());
        let mut shards = shards(root.path(), count, |_| ());
        shards.reverse();
        let merged = merge(&shards, &root.path().join("out")).unwrap();
        assert!(merged.plan().mixtures.is_empty() && merged.plan().shard.is_none());
        assert_eq!(
            rows(&root.path().join("out")),
            rows(&root.path().join("whole")),
            "{count} shards"
        );
    }
}

#[test]
fn every_fault_is_named_at_once() {
    let root = TempDir::new().unwrap();
    let mut shards = shards(root.path(), 5, |_| ());
    let edit = |index: usize, change: fn(String) -> String| {
        let path = shards[index].join("journal.jsonl");
        fs::write(&path, change(fs::read_to_string(&path).unwrap())).unwrap();
    };
    edit(1, |text| text.replace("\"table\"", "table"));
    edit(2, |text| text[..text.len() - 5].to_owned());
    shards[3] = shards[0].clone();
    run(&root.path().join("whole"), plan());
    shards.push(root.path().join("whole"));
    let message = refusal(root.path(), &shards);
    for fault in [
        "shard-1/journal.jsonl:3: the journal is damaged",
        "unfinished: shard 2/5",
        "repeated: shard 0/5",
        "missing: shard 1/5, 3/5",
        "whole holds no shard",
    ] {
        assert!(message.contains(fault), "`{fault}` is not in: {message}");
    }
}

#[test]
fn shards_of_other_experiments_builds_or_devices_are_refused() {
    type Change = fn(&mut Plan);
    let changes: [(Change, &str); 7] = [
        (|plan| plan.seed = 7, "seed: 7 against 0"),
        (|plan| plan.version = "9".to_owned(), "version"),
        (
            |plan| plan.shard = Shard::new(1, 3),
            "the number of shards: 3 against 2",
        ),
        (|plan| plan.strategies[1].revision = 2, "`s1` revision"),
        (
            |plan| plan.strategies[0].build = "beef".to_owned(),
            "`s0` build",
        ),
        (
            |plan| plan.problems[1].provenance.device.name = "H100".to_owned(),
            "device name: \"H100\"",
        ),
        (
            |plan| {
                let fingerprints = &mut plan.problems[0].fingerprints;
                fingerprints.insert("a.cl".into(), "1".into());
            },
            "a.cl",
        ),
    ];
    for (change, difference) in changes {
        let root = TempDir::new().unwrap();
        let message = refusal(root.path(), &shards(root.path(), 2, change));
        assert!(
            message.contains("shard-1 differs") && message.contains(difference),
            "{message}"
        );
    }
}

#[test]
fn other_processors_and_executables_are_pooled_with_a_warning() {
    let root = TempDir::new().unwrap();
    let shards = shards(root.path(), 3, |plan| {
        plan.processor = "two".to_owned();
        plan.build = "beef".to_owned();
        plan.problems[1].provenance.command = "tunelab run --shard 2/3".to_owned();
    });
    let merged = merge(&shards, &root.path().join("out")).unwrap();
    assert_eq!(
        merged.plan().mixtures,
        ["executables: abba | beef", "processors: one | two"]
            .map(|end| format!("the shards ran with different {end}"))
    );
    assert_eq!(merged.unfinished_runs(), 0);
}

#[test]
fn results_are_never_overwritten() {
    let root = TempDir::new().unwrap();
    let shards = shards(root.path(), 2, |_| ());
    let before = rows(&shards[0]);
    assert!(
        merge(&shards, &shards[0])
            .unwrap_err()
            .to_string()
            .contains("already holds results")
    );
    assert_eq!(rows(&shards[0]), before);
}
