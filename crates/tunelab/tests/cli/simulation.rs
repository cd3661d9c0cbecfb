//! A replay's noise, its budget of launches, and its machine.

use itertools::Itertools;

use crate::project::{Line, Project, assert_says};

fn numbers(rows: &[Line], heading: &str) -> Vec<f64> {
    rows.iter()
        .map(|row| row[heading].parse().unwrap())
        .collect()
}

/// Replays a table of 400 rows, for each of which `cells` gives the time and the milliseconds of compiling.
fn replay(keys: &str, strategy: &str, cells: impl Fn(u32) -> (f64, f64)) -> Vec<Line> {
    let project = Project::without_opencl();
    let rows = (0..400).map(|x| format!("{x},{},{}\n", cells(x).0, cells(x).1));
    project.write(
        "t.csv",
        format!("x,time,compile_time\n{}", rows.collect::<String>()),
    );
    project.write(
        "e.toml",
        format!("{keys}\n[[problem]]\nreplay = 't.csv'\n[[strategy]]\nuse = '{strategy}'"),
    );
    project.succeed("run e.toml --out out");
    project.rows("out")
}

#[test]
fn the_slower_of_compilers_and_devices_sets_the_clock() {
    // A variant takes 1 s to compile, and 4 launches of 125 ms.
    for (machine, seconds) in [
        ("compilers = 16, devices = 1", 1.0 + 64.0 * 0.5),
        ("compilers = 1, devices = 1", 64.0 + 0.5),
        ("compilers = 64, devices = 4", 1.0 + 16.0 * 0.5),
        ("startup_s = 10", 10.0 + 64.0 + 0.5),
    ] {
        let rows = replay(
            &format!("machine = {{ {machine} }}\nbudget.evaluations = 64"),
            "random",
            |_| (125.0, 1000.0),
        );
        let clock = numbers(&rows, "elapsed_s");
        assert!(
            clock.is_sorted() && (clock[63] - seconds).abs() < 1e-9,
            "{machine}: {clock:?}"
        );
    }
}

#[test]
fn a_result_that_comes_too_late_is_listed_but_not_scored() {
    let keys = "machine = { compilers = 4 }\nbudget.seconds = 2.2";
    let rows = replay(keys, "exhaustive", |x| (125.0 - f64::from(x) / 8.0, 1000.0));
    let paid = numbers(&rows, "elapsed_s").partition_point(|&seconds| seconds <= 2.2);
    assert!(0 < paid && paid < rows.len());
    assert!(numbers(&rows, "quality")[paid - 1..].iter().all_equal());
}

#[test]
fn under_noise_the_winner_is_what_the_run_took_for_the_best() {
    let project = Project::without_opencl();
    let rows = (0..400).map(|x| format!("{x},{}\n", 1000 + x));
    project.write("t.csv", format!("x,time\n{}", rows.collect::<String>()));
    project.write(
        "e.toml",
        "noise = 1\n[[problem]]\nreplay = 't.csv'\n[[strategy]]\nuse = 'exhaustive'",
    );
    project.succeed("run e.toml --out out");
    let results = tunelab::records::journal::Results::read(&project.root.join("out")).unwrap();
    let (_, time) = results.winner(results.problems().next().unwrap()).unwrap();
    assert!(time > 1000.0);
    assert_eq!(numbers(&project.rows("out"), "best").last(), Some(&time));
}

#[test]
fn results_return_as_they_finish_and_the_hopeless_are_cut_short() {
    let keys = "machine = { compilers = 8 }\nbudget.evaluations = 100";
    let rows = replay(keys, "random", |x| {
        (10.0 + f64::from(x), if x % 2 == 0 { 9000.0 } else { 10.0 })
    });
    assert!(numbers(&rows, "time")[0] % 2.0 == 1.0);
    let (short, whole): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|row| row["cut_short"] == "true");
    assert!(short.len() > 70 && numbers(&short, "launches").iter().all(|&count| count < 4.0));
    let least = |rows: &[Line]| {
        numbers(rows, "time")
            .into_iter()
            .fold(f64::INFINITY, f64::min)
    };
    assert!(least(&whole) < least(&short));
}

#[test]
fn noise_is_log_normal_and_a_run_is_scored_by_the_truth() {
    let keys = "noise = 0.3\nbudget.launches = 1203";
    let rows = replay(keys, "random", |x| (10.0 + f64::from(x) / 40.0, 0.0));
    assert_eq!(
        numbers(&rows, "launches"),
        [vec![4.0; 300], vec![3.0]].concat()
    );
    let (seen, truth) = (numbers(&rows, "observed"), numbers(&rows, "time"));
    let errors = seen
        .iter()
        .zip(&truth)
        .map(|(seen, truth)| (seen / truth).ln())
        .collect_vec();
    let deviation = (errors.iter().map(|error| error * error).sum::<f64>() / 301.0).sqrt();
    assert!((0.13..0.18).contains(&deviation), "{deviation}");
    let luckiest = seen
        .iter()
        .position_min_by(|one, other| one.total_cmp(other))
        .unwrap();
    assert_eq!(numbers(&rows, "quality")[300], 10.0 / truth[luckiest]);
    assert_eq!(
        rows,
        replay(keys, "random", |x| (10.0 + f64::from(x) / 40.0, 0.0))
    );
}

#[test]
fn noise_suits_a_maximised_result_of_a_table_without_times() {
    let project = Project::without_opencl();
    project.write(
        "t.csv",
        format!(
            "x,throughput\n{}",
            (1..100).map(|x| format!("{x},{x}.5\n")).collect::<String>()
        ),
    );
    let keys = "noise = 0.1\nbudget.launches = 300\nobjective = { maximise = 'throughput' }";
    project.write(
        "e.toml",
        format!("{keys}\n[[problem]]\nreplay = 't.csv'\n[[strategy]]\nuse = 'racing'"),
    );
    project.succeed("run e.toml --out out");
    let rows = project.rows("out");
    assert!(rows.iter().all(|row| row["observed"] != row["objective"]));
    assert!(numbers(&rows, "quality").last() > Some(&0.9));
}

#[test]
fn mistakes_in_these_keys_are_named() {
    let project = Project::without_opencl();
    project.write(
        "t.csv",
        "N,x,time,energy\n1,1,1.5,2.5\n1,2,2.5,1.5\n2,1,3.5,4.5\n2,2,4.5,3.5\n",
    );
    for (keys, phrase) in [
        ("noise = -1", "`noise` must be from 0"),
        ("noise = nan", "`noise` must be from 0"),
        (
            "noise = 0.1\nobjective = { minimise = ['time', 'energy'] }",
            "needs a single objective",
        ),
        ("machine = { compilers = 0 }", "`compilers` must be from 1"),
        ("machine = { device = 1 }", "devices"),
        ("machine = { startup_s = inf }", "`startup_s` cannot be"),
        ("budget.launches = 0", "`launches` must be at least 1"),
        (
            "cheaper = [{ N = 1 }]",
            "no column to which `set` gives one value",
        ),
        (
            "set = { N = 2 }\ncheaper = [{ N = 2 }]",
            "the problem's own size",
        ),
        ("set = { N = 2 }\ncheaper = [{ N = 3 }]", "has no `N` of 3"),
        ("set = { N = 2 }\ncheaper = [{ N = 1 }, { N = 1 }]", "twice"),
    ] {
        project.write(
            "e.toml",
            format!("[[strategy]]\nuse = 'random'\n[[problem]]\nreplay = 't.csv'\n{keys}"),
        );
        assert_says(&project.refuse("run e.toml"), &["e.toml", phrase]);
    }
}
