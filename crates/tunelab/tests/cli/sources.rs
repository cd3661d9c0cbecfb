//! Kernels made of several files.

use crate::live::{cases, statuses};
use crate::project::{Project, assert_says};

fn with_headers() -> Project {
    let project = Project::live();
    project.write("headers/factor.h", "#pragma once\n#define FACTOR 2\n");
    project.write(
        "first.cl",
        "#include <factor.h>\nfloat scaled(float x) { return FACTOR * x; }\n",
    );
    project.write("kernel.cl", "#include \"factor.h\"\nkernel void run(global float* y) { y += get_global_id(0); *y = scaled(*y) + SHIFT; }");
    let problem = cases(
        1,
        "include = ['headers']\noptions = ['-DSHIFT=0']",
        "[reference]\nexpected = { y = '2 * i + 2' }",
    );
    project.write(
        "problem.toml",
        problem.replace("'kernel.cl'", "['first.cl', 'kernel.cl']"),
    );
    project
}

#[test]
fn an_edited_header_is_never_served_from_a_cache() {
    let project = with_headers();
    assert_eq!(statuses(&project.outcomes()), "ok");
    project.write("headers/factor.h", "#pragma once\n#define FACTOR 3\n");
    assert_says(&project.call("try problem.toml").1, &["incorrect"]);
    project.write("headers/factor.h", "#pragma once\n\nnonsense;\n");
    assert_says(&project.call("try problem.toml").1, &["factor.h:3"]);
}

#[test]
fn whatever_changes_results_is_refused_by_name() {
    let project = with_headers();
    project.outcomes();
    let edits = [
        ("kernel.cl", "SHIFT", "SHIFT + 0", "file `kernel.cl`"),
        ("headers/factor.h", "2", "(2)", "factor.h`"),
        (
            "problem.toml",
            "-DSHIFT=0",
            "-DSHIFT=0.0f",
            "compiler options",
        ),
        ("problem.toml", "'i + 1'", "'1 + i'", "argument `y`"),
        ("problem.toml", "range(1)", "range(2)", "parameter `CASE`"),
        (
            "out/journal.jsonl",
            "\"driver\":\"",
            "\"driver\":\"old ",
            "the driver",
        ),
        (
            "out/journal.jsonl",
            "\"OpenCL\"",
            "\"CUDA\"",
            "the back end",
        ),
        (
            "out/journal.jsonl",
            "\"device\":{\"name\":\"",
            "\"device\":{\"name\":\"another ",
            "the device",
        ),
    ];
    for (file, old, new, name) in edits {
        let text = project.read(file);
        project.write(file, text.replace(old, new));
        assert_says(
            &project.refuse("run all.toml --out out"),
            &[name, "has changed"],
        );
        project.write(file, text);
    }
    project.succeed("run all.toml --out out");
    assert_eq!(project.journalled("evaluated"), 1);
}
