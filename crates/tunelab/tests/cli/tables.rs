//! Tables give the right winner, or an error that names the doubt and the flag that settles it.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::project::{Project, assert_says};

/// Group size, work per thread and milliseconds. `group=16 work=3` wins.
const GRID: [(u32, u32, f64); 6] = [
    (8, 1, 5.5),
    (8, 3, 2.75),
    (16, 1, 3.25),
    (16, 3, 0.875),
    (48, 1, 9.5),
    (48, 3, 1.125),
];

/// A table whose rows are made from each one's number, its parameters with a comma between, and its time.
fn table(header: &str, row: impl Fn(usize, String, f64) -> String) -> String {
    let rows = GRID
        .iter()
        .enumerate()
        .map(|(n, (group, work, time))| row(n, format!("{group},{work}"), *time));
    format!("{header}\n{}\n", rows.format("\n"))
}

fn plain() -> String {
    table("group,work,time", |_, values, time| {
        format!("{values},{time}")
    })
}

fn describe(project: &Project, text: impl AsRef<[u8]>, flags: &str) -> Json {
    project.write("data", text);
    project.json(&format!("space data {flags}"))
}

#[track_caller]
fn assert_winner(project: &Project, text: impl AsRef<[u8]>, flags: &str) {
    let space = describe(project, &text, flags);
    let shown = String::from_utf8_lossy(text.as_ref());
    assert_eq!(space["best"], json!({ "group": 16, "work": 3 }), "{shown}");
    assert!(
        (space["optimum"].as_f64().unwrap() - 0.875).abs() < 1e-9,
        "{space}\n{shown}"
    );
}

#[track_caller]
fn assert_doubt(project: &Project, text: impl AsRef<[u8]>, phrases: &[&str]) {
    project.write("data", text);
    assert_says(&project.refuse("space data"), phrases);
}

#[test]
fn a_mark_that_could_separate_thousands_is_asked_for() {
    let project = Project::without_opencl();
    for (separator, mark, flag) in [
        (";", '.', "comma"),
        (";", ',', "point"),
        ("\t", '.', "comma"),
        (",", '.', "comma"),
    ] {
        let grouped = table("group,work,time (us)", |_, values, time| {
            format!("{values},{}", format!("{time:.3}").trim_start_matches("0."))
        });
        let grouped = grouped
            .replace(',', separator)
            .replace('.', &mark.to_string());
        assert_doubt(&project, &grouped, &["data:2", "ambiguous", "--decimal"]);
        assert_winner(&project, &grouped, &format!("--decimal {flag}"));
    }
    let three_decimals = table("group,work,time", |_, values, time| {
        format!("{values},{time:.3}")
    });
    assert_winner(&project, &three_decimals, "");
    assert_winner(&project, three_decimals.replace(',', ";"), "");
    assert_winner(
        &project,
        three_decimals.replace(',', ";").replace('.', ","),
        "",
    );
    assert_doubt(
        &project,
        "n;time\n1.024;2,5\n512;3,5\n",
        &["`1.024` under `n`", "--decimal"],
    );
    assert_eq!(
        describe(&project, "n;time\n1;1.333,25\n2;1 400\n", "--decimal comma")["optimum"],
        1333.25
    );
    assert_eq!(
        describe(&project, "tile,time\n\"1,1\",2.5\n\"1,10\",1.5\n", "")["best"]["tile"],
        "1,10"
    );
}

#[test]
fn a_unit_is_known_or_asked_for() {
    let project = Project::without_opencl();
    let in_microseconds = table("", |_, values, time| format!("{values},{}", time * 1e3));
    let under = |heading: &[u8]| [b"group,work,", heading, in_microseconds.as_bytes()].concat();
    for heading in [
        "Time (µs)",
        "time [usec]",
        "runtime in us",
        "time/us",
        "Computation duration (us)",
    ] {
        assert_winner(&project, under(heading.as_bytes()), "");
    }
    for heading in [
        &b"Time (\xb5s)"[..],
        b"time_\xb5s",
        "Time (Âµs)".as_bytes(),
        b"time (ticks)",
        b"time (m)",
    ] {
        assert_doubt(&project, under(heading), &["data:1", "unit", "--time-unit"]);
        assert_winner(&project, under(heading), "--time-unit us");
    }
    project.write("data", under(b"time (us)"));
    assert_says(
        &project.refuse("space data --time-unit s"),
        &["contradicts"],
    );
    let own_units = table("group,work,time,unit", |_, values, time| match time < 1.0 {
        true => format!("{values},{},us", time * 1e3),
        false => format!("{values},{time},ms"),
    });
    assert_winner(&project, own_units, "");
}

#[test]
fn a_column_that_gives_the_result_away_is_no_parameter() {
    let project = Project::without_opencl();
    type MakeCell = fn(usize, f64) -> String;
    let columns: [(&str, MakeCell); 8] = [
        ("ID", |row, _| (10 * row + 7).to_string()),
        ("#", |row, _| row.to_string()),
        ("Unnamed: 0", |row, _| row.to_string()),
        ("n", |row, _| (6 - row).to_string()),
        ("variant", |row, _| format!("v{row}")),
        ("GFlops", |_, time| (900.0 / time).round().to_string()),
        ("q", |_, time| (900.0 / time).round().to_string()),
        ("energy (J)", |row, _| (row / 2 + 2).to_string()),
    ];
    for (heading, cell) in columns {
        let text = table(
            &format!("{heading},group,work,time"),
            |row, values, time| format!("{},{values},{time}", cell(row, time)),
        );
        assert_doubt(
            &project,
            &text,
            &[&format!("`{heading}`"), "--parameters 'group,work'"],
        );
        assert_winner(&project, &text, "--parameters group,work");
    }
}

#[test]
fn parameters_that_only_resemble_those_are_read() {
    let project = Project::without_opencl();
    for (text, best) in [
        (
            "unroll,type,time\n1,f,4\n2,f,3\n3,f,2\n4,f,1\n",
            json!({ "unroll": 4, "type": "f" }),
        ),
        (
            "time_tile,loss,time\n1,l1,4\n1,l2,3\n2,l1,2\n2,l2,5\n",
            json!({ "time_tile": 2, "loss": "l1" }),
        ),
        (
            "op,check,time\nsum,0,4\nsum,1,3\nmax,0,2\nmax,1,5\n",
            json!({ "op": "max", "check": 0 }),
        ),
        (
            "RANK,LZ,time\n0,0,4\n0,1,3\n1,0,2\n1,1,5\n",
            json!({ "RANK": 1, "LZ": 0 }),
        ),
        (
            "method,time\nserial,4\ntreeSum,2\n",
            json!({ "method": "treeSum" }),
        ),
        (
            "x,y,time\n2,8,4\n4,8,3\n1,16,2\n3,16,5\n",
            json!({ "x": 1, "y": 16 }),
        ),
        (
            "unroll,time\n1,4\n2,3\nauto,2\n",
            json!({ "unroll": "auto" }),
        ),
        (
            "type,flag,time\nf, ,1\nf,-O3,2\nd,,3\n",
            json!({ "type": "f", "flag": "" }),
        ),
        (
            "type,status,time\nf,runtime,\nd,ok,2\n",
            json!({ "type": "d" }),
        ),
    ] {
        assert_eq!(describe(&project, text, "")["best"], best, "{text}");
    }
}

#[test]
fn parameters_after_the_time_are_asked_for() {
    let project = Project::without_opencl();
    let text = table(
        "Kernel name,Computation duration (us),group,work,Registers count",
        |_, values, time| format!("blur,{},{values},30", time * 1e3),
    );
    project.write("data", &text);
    for flags in [
        "",
        "--keep-best-duplicate",
        "--keep-best-duplicate --minimise 'Computation duration (us)'",
    ] {
        assert_says(
            &project.refuse(&format!("space data {flags}")),
            &["`group`", "--parameters"],
        );
    }
    assert_winner(&project, &text, "--parameters group,work");
}

#[test]
fn a_row_number_is_not_the_only_parameter() {
    let project = Project::without_opencl();
    for heading in ["id", "n"] {
        let text = table(
            &format!("{heading},time,group,work"),
            |row, values, time| format!("{row},{time},{values}"),
        );
        assert_doubt(&project, &text, &["number the rows", "--parameters"]);
        assert_winner(&project, &text, "--parameters group,work");
    }
    assert_winner(
        &project,
        table("GB/s,time,group,work", |_, values, time| {
            format!("{},{time},{values}", 7.0 / time)
        }),
        "",
    );
}

#[test]
fn a_row_marked_wrong_is_a_failure() {
    let project = Project::without_opencl();
    for (heading, right, wrong) in [
        ("correct", "True", "False"),
        ("Valid", "1", "0"),
        ("is_verified", "yes", "no"),
        ("check", "PASS", "FAIL"),
        ("matches reference", "y", "n"),
        ("wrong", "false", "true"),
        ("errors", "0", "17"),
        ("status", "ok", "wrong"),
        ("remark", "", "incorrect output"),
    ] {
        let text = table(&format!("group,work,time,{heading}"), |_, values, time| {
            format!("{values},{time},{right}")
        });
        let text = format!("{text}64,1,0.01,{wrong}\n");
        assert_winner(&project, &text, "");
        assert_eq!(
            project.json("space data")["statuses"],
            json!({ "ok": 6, "incorrect": 1 }),
            "{heading}"
        );
    }
    assert_eq!(
        describe(&project, "x,correct,time\n1,0,1\n2,1,2\n", "")["best"],
        json!({ "x": 2 })
    );
    let twice = "x,time,correct\n1,1,true\n1,1,false\n2,2,true\n";
    assert_eq!(
        describe(&project, twice, "--keep-best-duplicate")["best"],
        json!({ "x": 2 })
    );
    assert_doubt(
        &project,
        "x,time,correct\n1,1,maybe\n",
        &["data:2", "`maybe`"],
    );
    assert_doubt(
        &project,
        "x,time,correct\n1,1,\n2,2,true\n",
        &["data:2", "blank"],
    );
}

/// The grid with one more column, and a last row that is faster than all others.
fn with_fastest_row(heading: &str, usual: &str, fastest: &str) -> String {
    let text = table(&format!("group,work,time,{heading}"), |_, values, time| {
        format!("{values},{time},{usual}")
    });
    format!("{text}64,1,0.01,{fastest}\n")
}

#[test]
fn a_winner_that_an_unknown_column_sets_apart_is_a_doubt() {
    let project = Project::without_opencl();
    for (heading, usual, fastest) in [
        ("error", "", "CL_OUT_OF_RESOURCES"),
        ("exit_code", "0", "139"),
        ("signal", "", "11"),
        ("crashed", "no", "yes"),
        ("num_bad", "0", "512"),
        ("allclose", "True", "False"),
        ("same", "1", "0"),
        ("test", "✓", "✗"),
        ("seen", "x", ""),
        ("Ergebnis", "gut", "kaputt"),
        ("max_diff", "1e-7", "nan"),
        ("notes", "", "output is wrong"),
    ] {
        let text = with_fastest_row(heading, usual, fastest);
        let named = format!("`{heading}`");
        assert_doubt(&project, &text, &["data:8", &named, "--parameters"]);
        assert_says(
            &project.refuse("space data --parameters group,work"),
            &[&named],
        );
        assert_winner(&project, text.replace("0.01", ""), "");
    }
    for text in [
        "x,time,flag\n1,1,False\n2,2,False\n3,3,False\n4,4,True\n",
        "x,time,flag\n1,1,oom\n2,2,oom\n3,3,oom\n4,4,\n",
        "x,time,flag\n1,1,bad\n2,2,bad\n3,3,bad\n4,4,good\n",
        "x,time,flag\n1,1,139\n2,2,139\n3,3,139\n4,4,0\n",
        "x,time,flag\n1,1,sum is wrong\n2,2,fine\n3,3,slow\n",
    ] {
        assert_doubt(&project, text, &["`flag`", "would win"]);
    }
    let among_parameters = "x,y,flag,time\n8,1,no,2\n8,2,yes,1\n16,1,no,3\n16,2,no,4\n";
    assert_doubt(
        &project,
        among_parameters,
        &["`flag`", "--parameters 'x,y'"],
    );
    let unclear = "x,time,bounds_check\n1,2,0\n2,3,1\n";
    assert_doubt(&project, unclear, &["`bounds_check`", "would win"]);
    let counted = "x,time,wrong_bytes\n1,1,12\n2,2,40\n3,3,8\n4,4,0\n";
    assert_doubt(&project, counted, &["`wrong_bytes`", "would win"]);
    let listed = describe(
        &project,
        with_fastest_row("pad", "no", "yes"),
        "--parameters group,work,pad",
    );
    assert_eq!(listed["best"]["pad"], "yes");
}

#[test]
fn columns_that_mark_no_failure_leave_the_winner_alone() {
    let project = Project::without_opencl();
    for (heading, usual, fastest) in [
        ("device", "card", "card"),
        ("warps", "32", "40"),
        ("stalls", "5", "0"),
        ("energy", "2.5", ""),
        ("Local memory size", "0", "4096"),
        ("day", "2031-01-09", "2031-01-10"),
        ("notes", "", "passed"),
    ] {
        let space = describe(&project, with_fastest_row(heading, usual, fastest), "");
        assert_eq!(space["best"]["group"], 64, "{heading}");
    }
    let unmeasured = r#"[{"x":1,"time":1,"watts":null},{"x":2,"time":2,"watts":7.5}]"#;
    assert_eq!(describe(&project, unmeasured, "")["best"]["x"], 1);
    let on_loser = with_fastest_row("notes", "", "noisy").replace("0.01", "7");
    assert_winner(&project, on_loser, "");
}

#[test]
fn a_summary_is_known_by_its_shape() {
    let project = Project::without_opencl();
    let words = "layout,time\nrow,2.5\ncol,2.2\ntile,2.4\n";
    for (text, parameters) in [
        ("size,time\n32,2.5\n64,2.2\nStreuung,0.1\n", "size"),
        ("a,b,time\nr,x,2\nr,y,3\nc,x,4\nStreuung,,0.1\n", "a,b"),
        (&format!("{words}Streuung,0.15\n"), "layout"),
        (&format!("{words}Mitte,2.37\nStreuung,0.3\n"), "layout"),
    ] {
        assert_doubt(&project, text, &["`Streuung`", "summary", "--parameters"]);
        let space = describe(&project, text, &format!("--parameters {parameters}"));
        assert!(space["best"].to_string().contains("Streuung"));
    }
    for label in [
        "StdDev",
        "SD",
        "Std. dev.",
        "Standard deviation",
        "Variance",
        "Range",
        "Geomean",
    ] {
        assert_doubt(
            &project,
            format!("{words}{label},0.7\n"),
            &["data:5", "summary"],
        );
    }
    let space = describe(&project, format!("{words}fused,0.7\n"), "");
    assert_eq!(space["best"]["layout"], "fused");
}

#[test]
fn a_row_does_not_vanish_as_a_comment() {
    let project = Project::without_opencl();
    let text = "hint,time\nnone,2.5\n#pragma unroll,0.5\n";
    assert_doubt(&project, text, &["data:3", "\"#pragma unroll\" in quotes"]);
    let quoted = text.replace("#pragma unroll", "\"#pragma unroll\"");
    assert_eq!(
        describe(&project, quoted, "")["best"]["hint"],
        "#pragma unroll"
    );
    let comments = "# a, b, c\n# run, 2\n\"# one, two\",,\n";
    assert_winner(&project, format!("{}{comments}", plain()), "");
}

#[test]
fn titles_are_passed_over_and_summaries_refused() {
    let project = Project::without_opencl();
    for title in [
        "Day,2031-01-09,Time,08:15\nCard,X\n",
        "Results,time in ms\n",
        "# by group, time\n",
        "Date,Time\n2031-01-09,08:15\n",
    ] {
        assert_winner(&project, format!("{title}{}", plain()), "");
    }
    for footer in [
        "Minimum,1,0.5",
        "best,3,0.8",
        ",,0.5",
        "Total time,,23",
        "made by a script",
        "a,b,time",
        "-,-,[ms]",
        "8,min,2.75\n16,min,0.875",
    ] {
        assert_doubt(&project, format!("{}{footer}\n", plain()), &["data:8"]);
    }
    assert_doubt(&project, "x,time\n-,-\n1,2\n", &["data:2", "units"]);
    assert_doubt(
        &project,
        "layout,time\nrows,3\ntiles,2\nAverage,2.5\n",
        &["data:4", "summary"],
    );
    assert_doubt(
        &project,
        ",x,time\n0,2,3\n1,4,2\nmean,3,2.5\n",
        &["data:4", "summary"],
    );
    assert_eq!(
        describe(
            &project,
            "threads,time\n1,3\nmax,2\n",
            "--parameters threads"
        )["best"]["threads"],
        "max"
    );
}

#[test]
fn an_experiment_settles_doubts_as_the_flags_do() {
    let project = Project::without_opencl();
    project.write("data", "x;time (ticks)\n1;1.500\n2;900\n");
    let problem = "[[problem]]\nreplay = 'data'\ndecimal = 'comma'\ntime_unit = 'us'";
    project.write(
        "study.toml",
        format!("{problem}\n[[strategy]]\nuse = 'exhaustive'"),
    );
    project.succeed("run study.toml --out out");
    assert_eq!(project.rows("out")[1]["best"], "0.9");
}

#[test]
fn an_export_of_evaluations_reads_back() {
    let project = Project::without_opencl();
    project.record("bowl.csv", 1);
    let outline = |arguments: &str| {
        let space = project.json(&format!("space {arguments}"));
        ["parameters", "best", "optimum", "statuses"].map(|key| space[key].clone())
    };
    let formats = ["csv", "parquet"]
        .into_iter()
        .filter(|format| *format == "csv" || cfg!(feature = "parquet"));
    for format in formats {
        project.succeed("tune bowl.csv --strategy exhaustive --out out --restart");
        project.succeed(&format!("export out --format {format} --output back"));
        assert_eq!(outline("back"), outline("bowl.csv"));
        project.succeed("tune bowl.csv --strategy exhaustive --out out --restart --maximise time");
        project.succeed(&format!("export out --format {format} --output back"));
        assert_eq!(outline("back"), outline("bowl.csv --maximise time"));
    }
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_tables_of_any_type_are_read_everywhere() {
    const WRITE: &str = r#"
import datetime, pyarrow as pa, pyarrow.parquet as pq
table = pa.table({
    "group": pa.array([8, 16, 16, 48], pa.uint8()), "work": pa.array([-1, -1, 300, 300], pa.int16()),
    "layout": pa.array(["rows", "rows", "tiles", "tiles"]).dictionary_encode(), "pad": [True, False, True, True],
    "time (us)": pa.array([900.5, None, 100.1, 5.0], pa.float32()), "correct": [True, False, True, False],
    "when": [datetime.datetime(2031, 1, 9)] * 4, "sizes": [[1, 2]] * 4, "nothing": [None] * 4,
})
for codec in ["snappy", "zstd", "gzip", "brotli", "lz4", "none"]:
    pq.write_table(table, f"{codec}.parquet", compression=codec, row_group_size=3)
pq.write_table(table.select(["when", "group", "time (us)"]), "dated.parquet")
pq.write_table(pa.table({"group": [1, 2], "time": pa.array([5, 7], pa.duration("ns"))}), "spans.parquet")"#;
    let project = Project::without_opencl();
    project.python(WRITE);
    let best = json!({ "group": 16, "work": 300, "layout": "tiles", "pad": true });
    for codec in ["snappy", "zstd", "gzip", "brotli", "lz4", "none"] {
        let space = project.json(&format!("space {codec}.parquet"));
        assert_eq!(space["best"], best);
        assert_eq!(space["parameters"]["work"], json!([-1, 300]));
        assert_eq!(
            space["statuses"],
            json!({ "ok": 2, "runtime": 1, "incorrect": 1 })
        );
        assert!((space["optimum"].as_f64().unwrap() - 0.1001).abs() < 1e-12);
    }
    project.succeed("db add zstd.parquet --db db --kernel blur --name card");
    assert_eq!(
        project.json("db query --db db --kernel blur")["configuration"],
        best
    );
    project.write("other.csv", "group,time\n8,7\n16,4\n");
    project.succeed("tune other.csv --prior zstd.parquet");
    assert_says(
        &project.refuse("space dated.parquet"),
        &["dated.parquet", "`when`"],
    );
    assert_says(
        &project.refuse("space spans.parquet"),
        &["spans.parquet", "`time`"],
    );
    let whole = std::fs::read(project.root.join("none.parquet")).unwrap();
    assert_doubt(
        &project,
        &whole[..whole.len() / 2],
        &["data", "Parquet", "cut short"],
    );
}

#[test]
fn columns_can_stand_in_reverse_and_their_roles_are_always_printed() {
    let project = Project::without_opencl();
    project.write("t.csv", "time,valid,layout,tile,block\n4.5,1,row,1,32\n3.2,1,col,2,32\n2.7,1,row,1,64\n1.8,1,col,2,64\n");
    project.write("other.csv", "block,time,area\n32,7,1\n64,5,2\n");
    project.write(
        "e.toml",
        "problem = [{ replay = 't.csv' }]\nstrategy = [{ use = 'random' }]",
    );
    let best = json!({ "layout": "col", "tile": 2, "block": 64 });
    assert_eq!(project.json("tune t.csv")["best"]["configuration"], best);
    for command in [
        "tune t.csv",
        "run e.toml",
        "space t.csv",
        "try t.csv layout=col tile=2 block=64",
        "export t.csv --format t4",
        "db add t.csv --db db --kernel k --name cpu",
    ] {
        let (status, _, notices) = project.call(command);
        assert_eq!(status, 0, "{command}: {notices}");
        assert_says(
            &notices,
            &["t.csv: results `time`; verdicts `valid`; parameters `layout`, `tile`, `block`"],
        );
    }
    let (_, _, notices) = project.call("tune t.csv --prior other.csv --restart");
    assert_says(
        &notices,
        &["other.csv: parameters `block`; results `time`; metrics `area`"],
    );
}
