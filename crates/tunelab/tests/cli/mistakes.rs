//! Mistakes in a problem that would otherwise cost a whole run, or spoil it in silence.

use crate::live::{cases, scripted};
use crate::project::{Project, assert_says};

const KERNEL: &str = "kernel void run(global float* y) { y[get_global_id(0)] = CASE; }";

fn warnings(source: &str, problem: &str) -> String {
    let project = Project::live();
    project.write("kernel.cl", source);
    project.write("header.h", "\n\n#undef CASE\n#define CASE 0");
    project.write("problem.toml", problem);
    let (status, _, printed) = project.call("try problem.toml");
    assert_eq!(status, 0, "{printed}");
    printed
}

#[test]
fn a_parameter_that_the_source_redefines_is_warned_of_with_its_line() {
    let redefining = [
        ("#define CASE 1", "kernel.cl:1"),
        ("\n/* so\n */ # define \\\n CASE 1", "kernel.cl:3"),
        (
            "#ifndef GUARD\n#define GUARD\n#undef CASE\n#define CASE 1\n#endif",
            "kernel.cl:3",
        ),
        (
            "#ifndef kernel_tuner\n#define CASE 1\n#endif",
            "kernel.cl:2",
        ),
        ("#ifndef CASE\n#else\n#define CASE 1\n#endif", "kernel.cl:3"),
        ("#include \"header.h\"", "header.h:3"),
    ];
    for (head, place) in redefining {
        let printed = warnings(&format!("{head}\n{KERNEL}"), &cases(2, "", ""));
        assert_says(&printed, &["warning", place, "redefines parameter `CASE`"]);
    }
    let defaults = "#ifndef CASE\n#define CASE 1\n#endif\n#if !defined(CASE)\n#define CASE 1\n#endif\n\
                    #ifdef CASE\n#else\n#define CASE 1\n#endif\n#if 0\n#define CASE 1\n#endif\n// #define CASE 1";
    assert_eq!(
        warnings(&format!("{defaults}\n{KERNEL}"), &cases(2, "", "")),
        ""
    );
}

#[test]
fn a_parameter_that_nothing_reads_is_warned_of() {
    let deaf = "// CASE\nkernel void run(global float* y) { y[get_global_id(0)] = 1; /* CASE */ int CASES; }";
    assert_says(
        &warnings(deaf, &cases(2, "", "")),
        &["problem.toml:2", "nothing reads parameter `CASE`"],
    );
    let reading = [
        cases(1, "", ""),
        cases(2, "local = '2**CASE'", ""),
        cases(2, "options = '-DOTHER=CASE'", ""),
        cases(2, "", "").replace("i + 1", "i + CASE"),
    ];
    for problem in reading {
        assert_eq!(warnings(deaf, &problem), "", "{problem}");
    }

    let command = |words: &str| format!("space.parameters.X = [1, 2]\ncommand.run = {words}");
    assert_says(&warnings("", &command("['true']")), &["parameter `X`"]);
    assert_eq!(
        warnings("", &command("['sh', '-c', 'echo $TUNELAB_VALUE_X']")),
        ""
    );
    assert_eq!(warnings("", &scripted(2, "true", "")), "");
}

#[test]
fn a_parameter_whose_name_is_pasted_together_is_read() {
    let source = format!("#define OF(x) CA##x\n{}", KERNEL.replace("CASE", "OF(SE)"));
    assert_eq!(warnings(&source, &cases(2, "", "")), "");
}

#[test]
fn words_that_the_preprocessor_cannot_tell_apart_are_warned_of() {
    let problem = cases(2, "", "").replace("'range(2)'", "['fast', 'slow']");
    let source = "#if (CASE == fast)\n#endif\nkernel void run(global float* y) { y[0] = 2; }";
    assert_says(
        &warnings(source, &problem),
        &["kernel.cl:1", "`fast` and `slow` of parameter `CASE`"],
    );
    assert_eq!(warnings(&format!("#define fast 1\n{source}"), &problem), "");
}

#[test]
fn a_warning_stays_with_the_results() {
    let project = Project::without_opencl();
    project.write(
        "problem.toml",
        "space.parameters.X = [1, 2]\ncommand.run = ['true']\ntiming.launches = 1",
    );
    for _ in 0..2 {
        assert_says(
            &project.call("tune problem.toml --out out").2,
            &["warning", "parameter `X`"],
        );
    }
    assert_says(
        &project.json("tune problem.toml --out out")["warnings"][0].to_string(),
        &["parameter `X`"],
    );
    assert_says(&project.read("out/report.html"), &["nothing seems to read"]);
}

#[test]
fn a_doubt_that_only_measuring_shows_stays_with_the_results_too() {
    let project = Project::live();
    project.write(
        "kernel.cl",
        "kernel void run(global float* y) { y[get_global_id(0)] *= 1.0001f; }",
    );
    project.write(
        "problem.toml",
        cases(2, "", "[reference]\nentry = 'run'\nglobal = 256"),
    );
    for _ in 0..2 {
        assert_says(
            &project.call("tune problem.toml --out out").2,
            &["by so little"],
        );
    }
    assert_says(&project.read("out/report.html"), &["by so little"]);

    // The unread parameter's warning names the file by a path that differs between these shards.
    project.write(
        "all.toml",
        "repeats = 2\n[[problem]]\nfile = 'problem.toml'\n[[strategy]]\nuse = 'random'",
    );
    project.succeed("run all.toml --shard 0/2 --out first");
    project.succeed("run ./all.toml --shard 1/2 --out second");
    project.succeed("merge first second --out merged");
    project.succeed("report merged");
    assert_says(
        &project.read("merged/report.html"),
        &["by so little", "nothing reads"],
    );
}

#[test]
fn a_mistake_that_no_variant_can_survive_ends_the_run_at_once() {
    let mistakes = [
        (
            KERNEL.replace("run", "rum"),
            "there is no kernel `run`; the program has: rum",
        ),
        (
            KERNEL.replace("kernel void", "void"),
            "there is no kernel `run`",
        ),
        (
            KERNEL.replace("CASE;", "CASE + typo;"),
            "undeclared identifier 'typo'",
        ),
        (format!("#include \"absent.h\"\n{KERNEL}"), "absent.h"),
    ];
    for (source, cause) in mistakes {
        let project = Project::live();
        project.write("kernel.cl", source);
        project.write("problem.toml", cases(3, "", ""));
        assert_says(&project.refuse("tune problem.toml --out out"), &[cause]);
        assert_eq!(project.journalled("evaluated"), 0);
    }
}

#[test]
fn a_source_that_turns_most_configurations_down_is_still_searched() {
    let project = Project::live();
    project.write(
        "kernel.cl",
        format!("#if CASE != 1\n#error unsupported here\n#endif\n{KERNEL}"),
    );
    project.write(
        "problem.toml",
        cases(1000, "", "[reference]\nentry = 'run'\nglobal = [256]"),
    );
    let result =
        project.json("tune problem.toml --strategy exhaustive --evaluations 3 --in-flight 1");
    assert_eq!(
        result["spent"]["statuses"],
        serde_json::json!({ "ok": 1, "compile": 2 })
    );
}
