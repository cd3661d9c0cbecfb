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

#[test]
fn a_folder_is_not_resumed_once_its_table_is_read_otherwise() {
    let project = project();
    project.write("d.csv", "BS;time\n1;1,250\n2;900\n");
    let tune = "tune d.csv --decimal comma";
    for _ in 0..2 {
        assert_says(&project.succeed(tune), &["BS=1"]);
    }
    for other in [
        "tune d.csv --decimal point",
        &format!("{tune} --time-unit us"),
    ] {
        assert_says(&project.refuse(other), &["read otherwise", "--restart"]);
    }
}

#[test]
fn a_requirement_follows_its_results_or_they_are_refused() {
    let project = project();
    project.write(
        "e.csv",
        "block,time,area,rate\n32,1,90,9\n64,2,30,5\n128,3,20,4\n",
    );
    project.succeed("tune e.csv --require 'area < 50' --out out");
    for (format, file) in [("recording", "r.json"), ("csv", "r.csv")] {
        project.succeed(&format!("export out --format {format} -o {file}"));
    }
    for (folder, flags) in [
        "r.json",
        "r.json --maximise rate",
        "r.csv",
        "r.csv --require 'area < 50'",
    ]
    .iter()
    .enumerate()
    {
        let printed = project.succeed(&format!("tune {flags} --out {folder}"));
        assert_says(&printed, &["block=64"]);
    }

    assert_says(
        &project.succeed("try r.json block=32"),
        &["misses", "area < 50"],
    );

    project.succeed("tune e.csv --out plain");
    let add = "db add plain --db db.jsonl --kernel k --name cpu";
    for flags in ["--require 'area < 50'", "--maximise rate"] {
        assert_says(
            &project.refuse(&format!("{add} {flags}")),
            &["keeps its own objective"],
        );
    }
    project.succeed(&format!("{add} --minimise time"));
}

#[test]
fn what_was_doubtful_when_it_was_measured_is_said_again() {
    let project = project();
    project.write(
        "p.toml",
        "constants.N = 1
         space.parameters.A = [1, 2]
         command.run = ['true', '{A}', '{N}']",
    );
    project.write(
        "sizes.toml",
        "[[problem]]\nfile = 'p.toml'\neach = [{ N = 2 }, { N = 3 }]\n[[strategy]]\nuse = 'random'",
    );
    let (_, _, warnings) = project.call("run sizes.toml --set N=9 --launches 1 --out out");
    assert_says(&warnings, &["`N` one value in every item"]);
    project.succeed("export out --problem p-2 --format recording -o r.json");
    assert_says(&project.succeed("tune r.json --out again"), &["UNVERIFIED"]);
    assert_says(
        &project.succeed("export again --format header"),
        &["UNVERIFIED"],
    );
    assert_says(
        &project.read("again/report.html"),
        &["Outputs were not verified"],
    );
}
