//! Seeded damage to each format whose parser is ours: no panic, no hang, and an error that names a place.

use std::fs;
use std::panic::catch_unwind;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use itertools::Itertools;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;
use tunelab::Environment;
use tunelab::database::{Database, Labels, OnRevision};
use tunelab::eval::ProblemFile;
use tunelab::formats::ReadOptions;
use tunelab::records::journal::Results;

use crate::live::repository;

const MUTANTS: u64 = 1500;
/// For one small file, on the busiest machine.
const HANG: Duration = Duration::from_secs(120);
const TOKENS: [&str; 22] = [
    "",
    "\"",
    ",",
    ";",
    "\n",
    "\r",
    "\0",
    "{",
    "}",
    "[",
    "]",
    "(",
    "-",
    "0",
    "-1",
    "1e999",
    "null",
    "NaN",
    "é",
    "99999999999999999999",
    "4294967295",
    "/*",
];

const TABLE: &str = "tile,order,layout,status,time (ms),GB/s\n\
    8,\"(0, 1, 2)\",rows,ok,1.5,20\n16,\"(0, 2, 1)\",rows,ok,0.75,40\n\
    8,\"(2, 1, 0)\",tiles,compile,,\n32,\"(0, 1, 2)\",tiles,ok,2.25,13.3\n";

fn in_repository(path: &str) -> Vec<u8> {
    fs::read(repository().join(path)).unwrap()
}

fn stored(name: &str) -> Vec<u8> {
    in_repository(&format!("crates/tunelab/tests/stored/{name}"))
}

/// One to three changes to bytes, words or lines.
fn mutant(original: &[u8], seed: u64) -> Vec<u8> {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut bytes = original.to_vec();
    for _ in 0..random.random_range(1..=3) {
        if bytes.is_empty() {
            break;
        }
        let at = random.random_range(0..bytes.len());
        let stretch = |belongs: fn(&u8) -> bool| {
            let before = bytes[..at].iter().rev().take_while(|byte| belongs(byte));
            let after = bytes[at..].iter().take_while(|byte| belongs(byte));
            at - before.count()..at + after.count()
        };
        let word = stretch(u8::is_ascii_alphanumeric);
        let line = stretch(|byte| *byte != b'\n');
        let token = TOKENS.choose(random).unwrap().as_bytes().to_vec();
        let (replaced, replacement) = match random.random_range(0..8) {
            0 => (at..at + 1, vec![random.random()]),
            1 => (at..bytes.len(), Vec::new()),
            2 => (line, Vec::new()),
            3 => (line.start..line.start, [&bytes[line], b"\n"].concat()),
            4 => (at..at, token),
            _ => (word, token),
        };
        bytes.splice(replaced, replacement);
    }
    bytes
}

/// Every error names the file, and a line or a row unless it has one of the `of_whole_file` causes.
fn assert_survives(
    name: &'static str,
    original: Vec<u8>,
    of_whole_file: &[&str],
    read: fn(&Path) -> Result<(), String>,
) {
    let (sender, outcomes) = mpsc::channel();
    std::thread::spawn(move || {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join(name);
        let mutants = (0..MUTANTS).map(|seed| mutant(&original, seed));
        for bytes in [original.clone()].into_iter().chain(mutants) {
            fs::write(&path, bytes).unwrap();
            sender.send(catch_unwind(|| read(&path))).unwrap();
        }
    });
    let next = |what: &str| match outcomes.recv_timeout(HANG) {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) => panic!("{what} of {name} panics"),
        Err(_) => panic!("{what} of {name} hangs"),
    };
    next("the original").unwrap();
    let errors = (0..MUTANTS).filter_map(|seed| next(&format!("mutant {seed}")).err());
    let errors = errors.collect_vec();
    assert!(errors.len() as u64 > MUTANTS / 10);

    let mut unplaced = Vec::new();
    for error in &errors {
        let (_, rest) = error
            .split_once(name)
            .unwrap_or_else(|| panic!("no file is named: {error}"));
        let place = rest.trim_start_matches([':', ' ', ',']);
        let place = place.trim_start_matches("line ").trim_start_matches("row ");
        let has_place =
            place.starts_with(|first: char| first.is_ascii_digit()) || rest.contains(" in line ");
        if !has_place && !of_whole_file.iter().any(|cause| rest.contains(cause)) {
            unplaced.push(rest);
        }
    }
    let examples = unplaced.iter().unique().take(20).join("\n");
    assert!(unplaced.is_empty(), "these name no place:\n{examples}");
}

fn recording(path: &Path) -> Result<(), String> {
    let read = tunelab::formats::read_recording(path, &ReadOptions::default());
    read.map(drop).map_err(|error| error.to_string())
}

fn space(path: &Path) -> Result<(), String> {
    let read = || ProblemFile::read(path)?.space(&Environment::default());
    read().map(drop).map_err(|error| error.to_string())
}

/// What opens must also export.
fn journal(path: &Path) -> Result<(), String> {
    let results = Results::read(path.parent().unwrap()).map_err(|error| error.to_string())?;
    for evaluation in tunelab::records::evaluations::evaluations(&results) {
        assert!(evaluation.trial.evaluations > 0);
    }
    Ok(())
}

fn header(path: &Path) -> Result<(), String> {
    let paths = [path.to_owned()];
    let read = Database::import(
        &paths,
        &Labels::default(),
        &ReadOptions::default(),
        OnRevision::default(),
        drop,
    );
    read.map(drop).map_err(|error| error.to_string())
}

#[test]
fn tables() {
    assert_survives(
        "table.csv",
        TABLE.into(),
        &["no recording", "is empty", "no measurements"],
        recording,
    );
}

#[test]
fn recordings() {
    // The first two name a key of the heading, which is the place.
    let of_whole_file = [
        "`objective`: ",
        "`provenance`: ",
        "no recording",
        "no row has",
        "not named",
        "has version",
    ];
    assert_survives(
        "recording.json",
        stored("recording-1.json"),
        &of_whole_file,
        recording,
    );
}

#[test]
fn t1_files() {
    assert_survives(
        "problem.json",
        stored("folder-1-t1/problem.json"),
        &[],
        space,
    );
}

#[test]
fn problem_files() {
    let original = in_repository("experiments/problems/loops.toml");
    assert_survives("problem.toml", original, &[], space);
}

#[test]
fn clblast_headers() {
    let original = in_repository("crates/database/tests/database/today.hpp");
    assert_survives("table.hpp", original, &[], header);
}

#[test]
fn journals() {
    for name in [
        "journal-1-live.jsonl",
        "journal-1-replayed.jsonl",
        "folder-1-front/out/journal.jsonl",
    ] {
        assert_survives("journal.jsonl", stored(name), &[], journal);
    }
}
