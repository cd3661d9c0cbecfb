//! `tune` on a recording names the winner that its flags ask for, or says why not.

use crate::project::{Project, assert_says};

const TWO_SIZES: &str = "N,block,time\n1024,32,1\n1024,64,2\n4096,32,9\n4096,64,7\n";

fn project() -> Project {
    let project = Project::without_opencl();
    project.write("t.csv", TWO_SIZES);
    project
}

#[test]
fn set_keeps_a_slice_for_every_command_that_takes_a_recording() {
    let project = project();
    for command in ["tune", "try", "space"] {
        let printed = project.succeed(&format!("{command} t.csv --set N=4096"));
        assert!(
            printed.contains("N=4096") && !printed.contains("1024"),
            "{printed}"
        );
        for (setting, cause) in [("M=1", "`M`"), ("N=5", "5")] {
            let message = project.refuse(&format!("{command} t.csv --set {setting}"));
            assert_says(&message, &["t.csv", cause]);
        }
    }
    assert_says(&project.refuse("tune t.csv --set N=1024"), &["the slice"]);
}

#[test]
fn a_requirement_never_takes_a_parameter_away() {
    let project = project();
    for name in ["N", "block"] {
        let message = project.refuse(&format!("tune t.csv --require '{name} > 40'"));
        assert_says(
            &message,
            &[&format!("`{name}` stands among the parameters"), "--set"],
        );
    }
    project.write("e.csv", "block,energy,time\n32,9,1\n64,3,2\n");
    assert_says(
        &project.succeed("tune e.csv --require 'energy < 5'"),
        &["block=64"],
    );
}

#[test]
fn strategies_are_pooled_under_one_budget_and_dropped_aloud_under_another() {
    let project = project();
    project.succeed("tune t.csv --strategy exhaustive --evaluations 4");
    let pooled = project.succeed("tune t.csv --strategy random --evaluations 4");
    assert_says(&pooled, &["pools", "8 in"]);
    let (_, printed, warnings) = project.call("tune t.csv --strategy random --evaluations 1");
    assert!(!printed.contains("pools"), "{printed}");
    assert_says(&warnings, &["no longer counts: exhaustive"]);
}
