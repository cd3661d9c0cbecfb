//! Runs the examples.

use std::process::Command;

#[test]
fn each_example_reports_its_result() {
    for (program, phrase) in [
        (env!("CARGO_BIN_EXE_closures"), "best: rows="),
        (env!("CARGO_BIN_EXE_evaluator"), "auto"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let output = Command::new(program).current_dir(&folder).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        assert!(String::from_utf8_lossy(&output.stdout).contains(phrase));
    }
}

#[test]
fn asking_and_telling_goes_on_from_the_journal() {
    let folder = tempfile::tempdir().unwrap();
    for known in ["0 results", "40 results"] {
        let output = Command::new(env!("CARGO_BIN_EXE_ask_and_tell"))
            .current_dir(&folder)
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(
            printed.starts_with(known) && printed.contains("best: Some("),
            "{output:?}"
        );
    }
    let results =
        tunelab::records::journal::Results::read(&folder.path().join("results/size")).unwrap();
    assert_eq!(results.problems().next().unwrap().rows.len(), 40);
    assert!(
        tunelab::report::write_html(&results, folder.path())
            .unwrap()
            .exists()
    );
}
