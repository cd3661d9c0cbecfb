//! A prior must not hold the measurements of the problem that is replayed.

use itertools::{Itertools, iproduct};

use crate::project::{Project, assert_says};

const OWN: &str = "own measurements";

/// Milliseconds with all the digits of a real timing. Each `device` has its own noise of up to 5%.
fn time(x: u32, y: u32, device: u32) -> f64 {
    let noise = f64::from(x * 131 + y * 17 + device * 1009).sin().abs();
    (1.0 + f64::from(x.abs_diff(5) + y.abs_diff(3)) / 3.0) * (1.0 + 0.05 * noise)
}

/// The rows that `row` makes of the 96 configurations and their times on the problem's device.
fn table(header: &str, row: impl Fn(u32, u32, f64) -> Option<String>) -> String {
    let rows = iproduct!(0..12, 0..8).filter_map(|(x, y)| row(x, y, time(x, y, 0)));
    format!("{header}\n{}\n", rows.format("\n"))
}

fn project() -> Project {
    let project = Project::without_opencl();
    project.write(
        "own.csv",
        table("x,y,time", |x, y, time| Some(format!("{x},{y},{time}"))),
    );
    project
}

fn study(project: &Project, prior: &str) {
    let problem = format!("[[problem]]\nreplay = 'own.csv'\nprior = '{prior}'");
    project.write(
        "study.toml",
        format!("budget.evaluations = 2\n{problem}\n[[strategy]]\nuse = 'random'"),
    );
}

#[test]
fn a_copy_is_refused_in_any_form() {
    let project = project();
    let converted = ["t4", "cache", "recording"]
        .map(|format| project.succeed(&format!("export own.csv --format {format}")));
    let tables = [
        project.read("own.csv"),
        table("x,y,time", |x, y, time| Some(format!("{x},{y},{time:.0}"))),
        table("x,y,time", |x, y, time| Some(format!("{x},{y},{time:.1}"))),
        table("Y,X,time (s)", |x, y, time| {
            Some(format!("{y},{x},{:.2e}", time / 1e3))
        }),
        table("x,y,time", |x, y, time| {
            Some(format!("{x},{y},{}", (time * 1e3).floor()))
        }),
        table("x,y,time", |x, y, time| {
            (x > 8).then(|| format!("{x},{y},{time:.3}"))
        }),
        table("x,y,time", |x, y, time| {
            ((x, y) == (5, 3)).then(|| format!("{x},{y},{time}"))
        }),
        table("x,time", |x, y, time| {
            (y == 3).then(|| format!("{x},{time:.4}"))
        }),
        table("id,x,y,time", |x, y, time| {
            Some(format!("{},{x},{y},{time}", 8 * x + y))
        }),
        table("x,y,time", |x, y, _| {
            Some(format!("{x},{y},{}", time(x, y, x % 2)))
        }),
        table("card,x,y,time", |x, y, _| {
            Some(
                (0..5)
                    .map(|card| format!("{card},{x},{y},{:.2}", time(x, y, card)))
                    .join("\n"),
            )
        }),
    ];
    for copy in converted.into_iter().chain(tables) {
        project.write("own-copy", &copy);
        let (status, _, error) =
            project.call("tune own.csv --prior own-copy --evaluations 2 --restart");
        assert!(status == 2 && error.contains(OWN), "{error}\n{copy}");
        study(&project, "own*");
        assert_says(
            &project.refuse("run study.toml"),
            &["study.toml:4", "own-copy", OWN],
        );
    }
    study(&project, "own.csv");
    assert_says(&project.refuse("run study.toml"), &[OWN]);
}

#[test]
fn another_device_or_size_is_accepted_however_alike() {
    let project = project();
    for prior in [
        table("x,y,time", |x, y, _| {
            Some(format!("{x},{y},{}", time(x, y, 1)))
        }),
        table("x,y,time", |x, y, _| {
            Some(format!("{x},{y},{:.2}", time(x, y, 1)))
        }),
        table("x,y,time", |x, y, time| {
            Some(format!("{x},{y},{}", 4.0 * time))
        }),
        table("x,y,time", |x, y, _| {
            Some(format!("{x},{y},{}", time(x, y, u32::from(x > 0))))
        }),
        table("x,time", |x, y, _| {
            (y == 3).then(|| format!("{x},{:.2}", time(x, y, 1)))
        }),
    ] {
        project.write("elsewhere.csv", &prior);
        let (status, _, error) =
            project.call("tune own.csv --prior elsewhere.csv --evaluations 2 --restart");
        assert_eq!(status, 0, "{error}\n{prior}");
    }
    project.write("small.csv", "x,time\n1,1\n2,2\n3,3\n4,4\n");
    project.write("slower.csv", "x,time\n1,1.1\n2,2.2\n3,3.3\n4,4.4\n");
    project.succeed("tune small.csv --prior slower.csv");
    assert_says(&project.refuse("tune small.csv --prior small.csv"), &[OWN]);
}

#[test]
fn a_database_that_holds_the_recording_is_refused() {
    let project = project();
    for (objective, database) in [("--minimise time", "low"), ("--maximise time", "high")] {
        project.succeed(&format!(
            "db add own.csv --db {database} --kernel blur --name card {objective}"
        ));
        let recording = project.succeed(&format!("export own.csv --format recording {objective}"));
        project.write(
            "own.json",
            recording.replace(r#""provenance": {}"#, r#""provenance": {"kernel":"blur"}"#),
        );
        assert_says(
            &project.refuse(&format!("tune own.json --db {database}")),
            &[database, OWN],
        );
    }
}
