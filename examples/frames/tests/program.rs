//! The program and its frames, on an experiment of two strategies.

use std::fs;
use std::process::Command;

use tunelab::Environment;
use tunelab::eval::{Experiment, RunOptions};
use tunelab::report::{Frames, Report};

#[test]
fn the_frames_have_the_numbers_of_the_report() {
    let folder = tempfile::tempdir().unwrap();
    let rows: String = (1..=40)
        .map(|x| format!("{x},{}.5\n", x * 7 % 41))
        .collect();
    fs::write(
        folder.path().join("times.csv"),
        format!("x,time\n0,\n{rows}"),
    )
    .unwrap();
    let file = folder.path().join("study.toml");
    let study = "repeats = 6\nbudget.evaluations = 41\nproblem = [{ replay = 'times.csv' }]
                 strategy = [{ use = 'random' }, { use = 'annealing' }]";
    fs::write(&file, study).unwrap();
    let (environment, out) = (Environment::default(), folder.path().join("out"));
    let experiment = Experiment::read(&file, &environment).unwrap();
    let results = experiment
        .run(&out, &environment, &RunOptions::default(), &|_| {})
        .unwrap()
        .results;

    let frames = Frames::new(&results);
    let evaluations = frames.evaluations().unwrap();
    assert_eq!(evaluations.height(), 2 * 6 * 41);
    assert_eq!(evaluations["time"].null_count(), 2 * 6);
    assert!(
        frames
            .table("rankings")
            .unwrap_err()
            .to_string()
            .contains("ranking, ")
    );
    let tables = Report::of_all(&results).write_tables(&out).unwrap();
    for (name, frame) in [("ranking", frames.ranking()), ("runs", frames.runs())] {
        let (frame, csv) = (
            frame.unwrap(),
            fs::read_to_string(tables.join(format!("{name}.csv"))).unwrap(),
        );
        let cells: Vec<Vec<_>> = csv.lines().map(|line| line.split(',').collect()).collect();
        assert_eq!(frame.get_column_names(), cells[0]);
        let place = cells[0]
            .iter()
            .position(|heading| heading.eq_ignore_ascii_case("auc"))
            .unwrap();
        let scores = frame[place].f64().unwrap().iter();
        assert!(scores.eq(cells[1..].iter().map(|row| row[place].parse().ok())));
    }

    let output = Command::new(env!("CARGO_BIN_EXE_frames"))
        .arg(out)
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(
        printed.contains("12 runs") && printed.contains("1.5"),
        "{printed}"
    );
}
