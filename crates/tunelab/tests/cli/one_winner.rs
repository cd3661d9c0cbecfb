//! Every way to ask for a folder's winner gives the same one.

use serde_json::{Value as Json, json};

use crate::live::scripted;
use crate::project::{Project, assert_says};

const QUERY: &str = "db query --db db.jsonl --kernel problem --name cpu";
const EXHAUSTIVE: &str = "[[problem]]\nfile = 'problem.toml'\n[[strategy]]\nuse = 'exhaustive'";

/// `X=0` takes 10, and the others more. But `X=2` takes 9 in its first two runs, which are those of a search.
/// With a file `later`, `X=0` takes 30, and with `busy` it fails.
fn with_a_lucky_variant() -> Project {
    let project = Project::without_opencl();
    let script = r#"t=$((10 + $0))
        echo >> "$1/runs-$0"
        [ $0 = 2 ] && [ $(wc -l < "$1/runs-$0") -le 2 ] && t=9
        [ $0 = 0 ] && [ -e "$1/later" ] && t=30
        [ $0 = 0 ] && [ -e "$1/busy" ] && exit 1
        echo "{\"time\": $t}""#;
    project.write("problem.toml", scripted(3, script, "reports = ['time']"));
    project.write("all.toml", EXHAUSTIVE);
    project
}

fn best(result: &Json) -> &Json {
    &result["best"]["configuration"]["X"]
}

fn answer(project: &Project, added: &str) -> Json {
    project.succeed(&format!("db add {added} --db db.jsonl --name cpu"));
    project.json(QUERY)["configuration"]["X"].clone()
}

#[test]
fn every_export_and_the_database_name_the_confirmed_winner() {
    for command in ["tune problem.toml", "run all.toml"] {
        let project = with_a_lucky_variant();
        project.succeed(&format!("{command} --out out"));
        assert!(project.rows("out").iter().any(|row| row["time"] == "9.0"));
        let header = project.succeed("export out --format header");
        assert_says(&header, &["#define X 0"]);
        assert!(!header.contains("unconfirmed"), "{header}");
        assert_eq!(answer(&project, "out"), 0);
        let parquet = cfg!(feature = "parquet").then_some("parquet");
        for format in ["recording", "t4", "cache", "csv"]
            .into_iter()
            .chain(parquet)
        {
            project.succeed(&format!("export out --format {format} -o x.{format}"));
            let replayed = project.json(&format!("tune x.{format} --out {format}"));
            assert_eq!(best(&replayed), 0, "{command}: {format}");
            assert_eq!(replayed["best"]["objective"], 10.0, "{command}: {format}");
        }
        assert_eq!(answer(&project, "x.recording"), 0);
    }
}

#[test]
fn merged_shards_have_a_confirmed_winner() {
    let project = with_a_lucky_variant();
    project.write("all.toml", format!("repeats = 2\n{EXHAUSTIVE}"));
    for shard in 0..2 {
        project.succeed(&format!("run all.toml --shard {shard}/2 --out s{shard}"));
    }
    project.succeed("merge s0 s1 --out out");
    let header = project.succeed("export out --format header");
    assert_says(&header, &["#define X 0"]);
    assert!(!header.contains("unconfirmed"), "{header}");
}

#[test]
fn a_newer_confirmation_outranks_an_older_one_in_whatever_order_they_are_added() {
    let project = with_a_lucky_variant();
    project.succeed("tune problem.toml --out old");
    project.write("later", "");
    assert_eq!(best(&project.json("tune problem.toml --out new")), 1);
    for (added, expected) in [("old", 0), ("new", 1), ("old", 1)] {
        assert_eq!(answer(&project, added), expected, "{added}");
    }
    project.write("lucky.csv", "X,time\n0,5\n1,11\n2,1\n");
    assert_eq!(answer(&project, "lucky.csv --kernel problem"), 1);
    assert_eq!(project.json(QUERY)["confirmed"], true);
}

#[test]
fn a_failure_that_a_retry_undoes_is_undone_in_the_database() {
    let project = with_a_lucky_variant();
    project.write("busy", "");
    project.succeed("tune problem.toml --out out");
    assert_eq!(answer(&project, "out"), 1);
    std::fs::remove_file(project.root.join("busy")).unwrap();
    project.succeed("tune problem.toml --out out --retry runtime,crash");
    assert_eq!(answer(&project, "out"), 0);
}

#[test]
fn a_large_front_is_picked_from_whole_and_survives_a_csv_file() {
    let project = Project::without_opencl();
    let script = r#"p=500; [ $0 = 40 ] && p=5
        echo "{\"time\": $((2000 - 10 * $0)), \"area\": $((20 * $0 + 1)), \"power\": $p}""#;
    let problem = scripted(70, script, "reports = ['time', 'area', 'power']");
    project.write(
        "problem.toml",
        format!("objective.minimise = ['time', 'area', 'power']\n{problem}"),
    );
    let live = project.json("tune problem.toml --out out --pick power");
    project.succeed("export out -o front.csv");
    let replayed = project.json("tune front.csv --pick power");
    for result in [live, replayed] {
        assert_eq!(best(&result), 40);
        assert_eq!(result["front"].as_array().unwrap().len(), 70);
    }
}

#[test]
fn an_inactive_parameter_stays_so_in_every_export() {
    let project = Project::without_opencl();
    project.write(
        "problem.toml",
        r#"[space.parameters]
           LOCAL = [0, 1]
           PAD = { values = [1, 2], when = "LOCAL" }
           [command]
           run = ['sh', '-c', 'echo "{{\"time\": $((10 + ${{TUNELAB_VALUE_PAD:-0}}))}}"']
           reports = ['time']
           deterministic = true"#,
    );
    project.succeed("tune problem.toml --out out");
    for format in ["recording", "t4", "cache", "csv"] {
        project.succeed(&format!("export out --format {format} -o x.{format}"));
        project.succeed(&format!("tune x.{format} --out {format}"));
        let header = project.succeed(&format!("export {format} --format header"));
        assert!(header.contains("#define LOCAL 0") && !header.contains("#define PAD"));
    }
}

#[test]
fn a_tables_winner_is_shown_with_its_whole_row() {
    let project = Project::without_opencl();
    project.write(
        "t.csv",
        "block,layout,time,max_error,note\n32,row,4,0.1,a\n32,col,3,0.2,a\n64,row,2,0.1,a\n64,col,1,937.5,a\n",
    );
    assert_says(&project.succeed("tune t.csv"), &["max_error=937.5 note=a"]);
    assert_eq!(
        project.json("tune t.csv")["best"]["configuration"],
        json!({ "block": 64, "layout": "col" })
    );
}
