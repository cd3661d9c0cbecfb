//! Slips that would give a wrong winner in silence are refused by name, before the budget is spent.

use crate::live::{cases, scripted, statuses};
use crate::project::{Project, assert_says};

const TUNE: &str = "tune problem.toml --out out";
const PRINTS: &str = r#"echo "{\"time\": $((10 + $0)), \"area\": $0}""#;

fn printing() -> Project {
    let project = Project::without_opencl();
    project.write(
        "problem.toml",
        scripted(3, PRINTS, "reports = ['time', 'area']"),
    );
    project
}

#[track_caller]
fn assert_refused(project: &Project, arguments: &str, phrases: &[&str]) {
    assert_says(&project.refuse(arguments), phrases);
    assert_eq!(project.journalled("\"evaluated\""), 0, "{arguments}");
}

#[test]
fn a_requirement_must_be_a_condition() {
    let project = printing();
    for requirement in [
        "\"area < 2\"",
        "area < 2, time < 20",
        "area - 2",
        "[area < 2]",
    ] {
        let arguments = format!("{TUNE} --require '{requirement}'");
        assert_refused(&project, &arguments, &[requirement]);
    }
    let result = project.json(&format!("{TUNE} --require '0 < area < 2 and time < 20'"));
    assert_eq!(result["best"]["configuration"]["X"], 1);
}

#[test]
fn a_setting_is_read_as_it_was_meant_or_refused() {
    let project = printing();
    for setting in ["'X={from=1,to=4}'", "X=1,2,3,4"] {
        let space = project.json(&format!("space problem.toml --set {setting}"));
        assert_eq!(space["valid"], 4);
    }
    for (setting, named) in [
        ("'X=[1,2'", "`[1,2`"),
        ("X=1..4", "1..4"),
        ("X=one", "one"),
        ("X=1 --set X=2", "`X` twice"),
    ] {
        assert_refused(&project, &format!("{TUNE} --set {setting}"), &[named]);
    }
}

#[test]
fn a_flag_without_effect_is_refused() {
    let project = printing();
    project.record("bowl.csv", 0);
    project.write(
        "all.toml",
        "[[problem]]\nreplay = 'bowl.csv'\n[[strategy]]\nuse = 'random'",
    );
    let live_flags = ["--device 0", "--launches 3", "--exempt y", "--retry crash"];
    let idle = [
        ("tune bowl.csv --out out", &live_flags[..]),
        ("run all.toml --out out", &live_flags[..]),
        ("space bowl.csv", &["--device 0"]),
        (TUNE, &["--device 0", "--exempt y", "--parameters X"]),
    ];
    for (command, flags) in idle {
        for flag in flags {
            let name = flag.split(' ').next().unwrap();
            assert_refused(&project, &format!("{command} {flag}"), &[name]);
        }
    }
}

#[test]
fn rules_and_words_that_lose_most_of_a_search_are_refused() {
    let project = Project::without_opencl();
    let local = "[space.parameters]\nMEMORY = ['local', 'global']\n";
    let conditional = format!("{local}PAD = {{ values = [1, 2], when = \"MEMORY == 'local'\" }}");
    for (space, words, phrases) in [
        (
            conditional.replace("'local'\"", "'Local'\""),
            "",
            ["`PAD`", "never holds"],
        ),
        (
            format!("{local}PAD = [1, 2]\n[space.only_if]\nPAD = \"MEMORY == 'shared'\""),
            "",
            ["`PAD`", "never holds"],
        ),
        (
            "[space]\nconstraints = 'N % 4096 == 0'\nparameters.N = { from = 1, to = 4194304 }"
                .to_owned(),
            "",
            ["`N`", "`step`"],
        ),
        (conditional.clone(), "'{PAD}', '7'", ["`PAD`", "move into"]),
        (
            conditional.clone(),
            "'--pad', '{PAD}'",
            ["`PAD`", "its value"],
        ),
        (
            conditional.clone(),
            "'-D', 'PAD={PAD}', '-O3'",
            ["`PAD`", "its value"],
        ),
        (
            "space.parameters.MODE = ['', 'fast']".to_owned(),
            "'{MODE}', '7'",
            ["`MODE`", "move into"],
        ),
    ] {
        let problem = format!("{space}\n[command]\nrun = ['true', {words}]");
        project.write("problem.toml", problem);
        assert_refused(&project, TUNE, &phrases);
    }
    let named = format!("{conditional}\n[command]\nrun = ['true', '--pad={{PAD}}', '7']");
    project.write("problem.toml", named);
    assert_eq!(statuses(&project.outcomes()), "ok ok ok");
}

#[test]
fn a_number_beyond_its_type_is_refused() {
    let project = Project::live();
    project.write(
        "kernel.cl",
        "kernel void run(global float* y, float a) { y[CASE] = a; }",
    );
    let scalar = |value| format!("[[kernel.argument]]\nname = 'a'\ntype = 'f32'\nvalue = {value}");
    for problem in [
        cases(1, "", &scalar("1e60")),
        cases(1, "arguments = ['y', 1e60]", ""),
        cases(1, "", &scalar("1.0")).replace("'i + 1'", "-1e60"),
    ] {
        project.write("problem.toml", problem);
        assert_refused(&project, &format!("{TUNE} --restart"), &["f32"]);
    }
}

#[test]
fn a_printed_time_is_read_or_waived() {
    let project = Project::without_opencl();
    for name in ["time", "elapsed_ms"] {
        let script = format!(r#"echo '{{"{name}": 3}}'"#);
        project.write("problem.toml", scripted(2, &script, ""));
        assert_refused(&project, &format!("{TUNE} --restart"), &[name, "`reports`"]);
    }
    project.write(
        "problem.toml",
        scripted(2, PRINTS, "times_whole_run = true"),
    );
    assert_eq!(statuses(&project.outcomes()), "ok ok");
}

#[test]
fn a_verdict_counts_under_any_of_its_names() {
    let project = Project::without_opencl();
    let script = r#"set -- $0 '"valid": true' '"valid": false' '"passed": 0' '"wrong": true' '"mismatches": 3'
        shift $(($1 + 1)); echo "{\"time\": 1, $1}""#;
    project.write("problem.toml", scripted(5, script, "reports = ['time']"));
    assert_eq!(
        statuses(&project.outcomes()),
        "ok incorrect incorrect incorrect incorrect"
    );
}

#[test]
fn no_run_finds_what_an_earlier_one_has_left() {
    let project = Project::without_opencl();
    project.write("input", "as declared");
    let script = r#"[ ! -e made ] && [ ! -e "$TMPDIR/made" ] && [ -e built ] && grep -q declared input || exit 1
        mkdir made; touch "$TMPDIR/made"; rm built; echo "as modified" > input"#;
    let keys = "files = 'input'\nbuild = ['touch', 'built']";
    project.write("problem.toml", scripted(2, script, keys));
    let result = project.json(&format!("{TUNE} --launches 3"));
    assert_eq!(result["spent"]["statuses"]["ok"], 2);
}

#[test]
fn a_folder_is_not_resumed_after_a_change_to_what_a_command_is_made_from() {
    let project = Project::without_opencl();
    let sources = [
        ("main.c", "#include \"outer.h\"\nint main() { return 0; }"),
        ("include/outer.h", "#include \"inner.h\""),
        ("include/inner.h", ""),
        ("driver.py", "import helper"),
        ("helper.py", ""),
    ];
    for (name, text) in sources {
        project.write(name, text);
    }
    project.write(
        "problem.toml",
        "space.parameters.X = [1]\ntiming.launches = 1\n[command]\nfiles = 'main.c'
         build = ['cc', '-I{problem_folder}/include', '-DX={X}', 'main.c']
         run = ['true', '{problem_folder}/driver.py']",
    );
    project.succeed(TUNE);
    project.write("notes.txt", "nothing reads this");
    project.succeed(TUNE);
    for (name, text) in sources {
        project.write(name, format!("{text}\n\n"));
        assert_says(&project.refuse(TUNE), &[name, "changed"]);
        project.write(name, text);
    }
}

#[test]
fn a_column_that_labels_the_rows_is_no_parameter() {
    let project = Project::without_opencl();
    project.write(
        "log.csv",
        "config_id,block,time\n9f3a11c0,32,3\n77b2e0aa,64,2\nc41d09be,32,4\n",
    );
    assert_says(
        &project.refuse("tune log.csv"),
        &["`config_id`", "--parameters"],
    );
}

#[test]
fn a_build_cannot_write_the_program_that_all_variants_run() {
    let project = Project::without_opencl();
    project.write(
        "problem.toml",
        "space.parameters.X = [1, 2]\n[command]\nrun = ['{problem_folder}/bench']
         build = ['sh', '-c', 'cp /bin/true \"$1/bench\"', '{X}', '{problem_folder}']",
    );
    assert_refused(
        &project,
        TUNE,
        &["{problem_folder}/bench", "all variants share"],
    );
}

#[test]
fn what_a_command_appends_to_does_not_keep_its_folder_from_going_on() {
    let project = Project::without_opencl();
    project.write(
        "run.sh",
        "# see NOTES.md\necho $1 | tee -a \"$2\" \"$(dirname \"$2\")/out.log\"",
    );
    project.write(
        "problem.toml",
        "space.parameters.X = [1, 2, 3]\ntiming.launches = 1
         command.run = ['sh', '{problem_folder}/run.sh', '{X}', '{problem_folder}/runs.csv']",
    );
    for name in ["runs.csv", "out.log", "NOTES.md"] {
        project.write(name, "earlier\n");
    }
    project.succeed(&format!("{TUNE} --evaluations 2"));
    project.write("NOTES.md", "later");
    assert_eq!(project.json(TUNE)["spent"]["evaluations"], 3);
    project.write("run.sh", "true");
    assert_says(&project.refuse(TUNE), &["run.sh"]);
}
