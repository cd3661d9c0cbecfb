//! Strategies from other crates get all that the built-in ones do.

use std::fs;
use std::process::Command;

#[test]
fn two_crates_run_live_resume_and_merge_their_shards() {
    let folder = tempfile::tempdir().unwrap();
    let call = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_two-strategies"));
        let output = command
            .args(arguments.split(' '))
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    };
    let saxpy = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../experiments/problems/saxpy.toml"
    );
    let mut earlier = String::new();
    for budget in [2, 3] {
        let problem = format!("[[problem]]\nfile = {saxpy:?}\nset = {{ N = 4096 }}");
        let strategies = "[[strategy]]\nuse = 'hill-climb'\n[[strategy]]\nuse = 'spread'";
        let experiment = format!("budget.evaluations = {budget}\n{problem}\n{strategies}");
        fs::write(folder.path().join("live.toml"), experiment).unwrap();
        call("run live.toml --shard 0/2 --out first");
        call("run live.toml --shard 1/2 --out second");
        call(&format!("merge first second --out all-{budget}"));
        let rows = call(&format!("export all-{budget}"));
        assert_eq!(rows.matches(",ok,").count(), 2 * budget);
        for row in earlier.lines() {
            // The fresh results of finalists and the scores follow, which a later, better result changes.
            let measured = row.split(",false,").next().unwrap();
            assert!(rows.contains(measured), "{measured}");
        }
        earlier = rows;
    }
    let report = fs::read_to_string(folder.path().join("first/report.html")).unwrap();
    assert!(report.contains("hill-climb"));
    assert!(call("report all-3").contains("spread"));
}

#[test]
fn a_name_clash_is_an_error() {
    let mut registry = tunelab::Registry::builtin();
    registry.add(spread::factory()).unwrap();
    let error = registry.add(spread::factory()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "two strategies are named `spread`; rename one"
    );
}
