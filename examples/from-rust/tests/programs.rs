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
