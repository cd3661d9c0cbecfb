use std::fs;

use itertools::Itertools;
use rand::seq::SliceRandom;
use tunelab_database::{Batch, Database, Error, OnRevision, Selection};
use tunelab_records::Objective;
use tunelab_space::{Parameter, Value};

use crate::made::{batch, database, generator, numbers, provenance, query, random_rows};

fn one(on: &str, a: i64) -> Batch {
    batch(on, &[8], &[([a, 1], Some(1.0))])
}

#[test]
fn the_text_depends_on_neither_order_nor_repetition_and_reads_back() {
    let generator = &mut generator(4);
    for _ in 0..20 {
        let places = itertools::iproduct!(
            ["GPU/V/X/one", "GPU/V/X/ONE", "CPU/W//\"two\"\n"],
            [8, 9, 9]
        );
        let mut batches = places
            .map(|(on, size)| batch(on, &[size], &random_rows(generator, 0.3)))
            .collect_vec();
        let first = database(batches.clone());
        batches.extend(batches.clone());
        batches.shuffle(generator);
        let halves = [database(batches.split_off(7)), database(batches)];
        let [left, right] = halves.map(|half| half.to_string().parse::<Database>().unwrap());
        assert_eq!(
            left.merge(right, OnRevision::Refuse).unwrap().to_string(),
            first.to_string()
        );
        let saved_on_windows = format!("\u{feff}{}", first.to_string().replace('\n', "\r\n"));
        assert_eq!(saved_on_windows.parse::<Database>().unwrap(), first);
    }
}

#[test]
fn values_of_every_kind_read_back() {
    let values: [Value; 4] = [true.into(), 0.1.into(), 2.0.into(), "float4".into()];
    let parameters = ["A", "B", "C", "D"].map(|name| Parameter::new(name, [0]));
    let mut batch = Batch::new(
        &provenance("///one", &[]),
        &Objective::default(),
        &parameters,
    );
    batch.provenance.usage = Default::default();
    batch.push(&values, Ok(1.0));
    let read: Database = database([batch]).to_string().parse().unwrap();
    assert_eq!(
        read.lookup(&query("///", &[])).unwrap().to_string(),
        "A=1 B=0.1 C=2.0 D=float4"
    );
}

#[test]
fn another_device_only_adds_lines() {
    let old = database([one("///b", 1)]);
    let new = database([one("///a", 2), one("///b", 1), one("///c", 3)]);
    let new = new.to_string();
    assert!(
        old.to_string()
            .lines()
            .all(|line| new.lines().contains(line))
    );
}

#[test]
fn a_changed_source_is_refused_replaced_or_mixed() {
    let revision = |on, a, source: &str| {
        let mut batch = one(on, a);
        batch.provenance.source_hash = source.into();
        batch
    };
    let old = database([revision("///one", 1, "aaaa")]);
    let new = revision("///two", 2, "bbbb");
    assert!(matches!(old.check(&new), Err(Error::Revision(..))));
    let refusal = old
        .clone()
        .add(new.clone(), OnRevision::Refuse)
        .unwrap_err()
        .to_string();
    assert!(refusal.contains("was aaaa and is bbbb"), "{refusal}");
    assert_eq!(
        old.clone().add(new.clone(), OnRevision::Replace).unwrap(),
        database([new.clone()])
    );
    let mixed = old.add(new.clone(), OnRevision::Mix).unwrap();
    assert_eq!(numbers(&mixed, &query("///one", &[])), [1, 1]);
    assert_eq!(mixed.clone().add(new, OnRevision::Refuse).unwrap(), mixed);
}

#[test]
fn results_that_cannot_be_compared_are_refused() {
    let with_constant = |value: i64| {
        let mut batch = one("///one", 1);
        batch
            .provenance
            .constants
            .insert("TRANSPOSE".into(), value.into());
        batch
    };
    let other_parameters = Batch::new(
        &provenance("///one", &[]),
        &Objective::default(),
        &["A", "B", "C"].map(|n| Parameter::new(n, [0])),
    );
    let held = database([with_constant(0)]);
    for (batch, cause) in [
        (
            with_constant(1),
            "`TRANSPOSE` is 0 in some results and 1 in others",
        ),
        (other_parameters, "were A, B and are A, B, C"),
        (batch("///one", &[8, 8], &[]), "have 1 dimensions, not 2"),
        (
            batch("///one", &[8], &[([1, 1], Some(-1.0))]),
            "must be positive",
        ),
        (batch("///", &[8], &[]), "--name"),
    ] {
        assert!(held.check(&batch).is_err(), "{cause}");
        let error = held
            .clone()
            .add(batch, OnRevision::Mix)
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn removing_undoes_adding_and_the_diff_tells_both() {
    let old = database([batch(
        "///one",
        &[8],
        &[([1, 1], Some(1.0)), ([2, 1], Some(1.1))],
    )]);
    let added = batch(
        "///two",
        &[8],
        &[([1, 1], Some(5.0)), ([2, 1], Some(1.0)), ([3, 1], None)],
    );
    let mut new = old.clone().add(added.clone(), OnRevision::Refuse).unwrap();
    let diff = old.diff(&new).join("\n");
    assert!(diff.contains("+ results of two at 8: 3 added"), "{diff}");
    assert!(
        diff.contains("~ answer for any device: A=1 B=1 -> A=2 B=1"),
        "{diff}"
    );
    assert!(
        new.diff(&old)
            .join("\n")
            .contains("- results of two at 8: 3 removed")
    );
    let mut selection = Selection::default();
    selection.name = Some("two".into());
    assert_eq!(new.remove(&selection), database([added]));
    assert_eq!(
        (new.diff(&old), numbers(&new, &query("///", &[]))),
        (vec![], vec![1, 1])
    );
}

#[test]
fn a_malformed_line_is_named() {
    let text = database([batch(
        "///one",
        &[8],
        &[([1, 1], Some(1.5)), ([2, 1], Some(2.5))],
    )])
    .to_string();
    for (from, to, fault) in [
        ("\"version\":1", "\"version\":4", "line 1: format version 4"),
        (
            "tunelab-database",
            "other",
            "line 1: this is not a tunelab database",
        ),
        (
            "\"A\",\"B\"",
            "\"A\",\"A\"",
            "line 3: parameter `A` is listed twice",
        ),
        ("\"size\"", "\"sise\"", "line 4: unknown field `sise`"),
        (
            "[[2,1],2.5",
            "[[2],2.5",
            "line 6: 1 values stand for 2 parameters",
        ),
        ("2.5", "0", "line 6: a result must be positive"),
        ("2.5", "\"2.5\"", "line 6: \"2.5\" is neither"),
        (
            "    [[2,1]",
            "<<<<<<< HEAD\n[[2,1]",
            "line 6: expected value",
        ),
        ("2.5", &"[".repeat(100_000), "line 6: "),
    ] {
        let error = text
            .replace(from, to)
            .parse::<Database>()
            .unwrap_err()
            .to_string();
        assert!(error.starts_with(fault), "{error}");
    }
}

#[test]
fn writers_lose_nothing_and_readers_see_whole_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("new/tuned.jsonl");
    let batches = (0..40)
        .map(|number| one(&format!("///{number}"), number))
        .collect_vec();
    std::thread::scope(|scope| {
        for own in batches.chunks(10) {
            scope.spawn(move || {
                for batch in own {
                    Database::update(path, |held| held.add(batch.clone(), OnRevision::Refuse))
                        .unwrap();
                    assert!(!Database::read(path).unwrap().is_empty());
                }
            });
        }
    });
    assert_eq!(Database::read(path).unwrap(), database(batches));
}

#[test]
fn an_update_follows_links_and_leaves_a_damaged_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [real, link] = ["real", "link"].map(|name| folder.path().join(name));
    let add = || Database::update(&link, |held| held.add(one("///one", 1), OnRevision::Refuse));
    fs::write(&real, "my notes").unwrap();
    std::os::unix::fs::symlink(&real, &link).unwrap();
    assert!(add().is_err());
    assert_eq!(fs::read_to_string(&real).unwrap(), "my notes");
    fs::write(&real, "").unwrap();
    add().unwrap();
    assert!(link.is_symlink() && !Database::read(&real).unwrap().is_empty());
}
