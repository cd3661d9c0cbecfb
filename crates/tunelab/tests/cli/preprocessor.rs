//! A source means what it means to the driver.

use crate::live::cases;
use crate::project::{Project, assert_says};

const KERNEL: &str = "kernel void run(global float* y) { y[get_global_id(0)] = -V; }";
const MINUS_ONE: &str = "[reference]\nexpected = { y = -1 }";

/// The status and the log of a kernel that is right if `source`, with these other files, defines `V` as 1.
fn outcome(source: &str, files: &[(&str, &str)], kernel_keys: &str) -> String {
    let project = Project::live();
    for (name, text) in files {
        project.write(name, text);
    }
    project.write("kernel.cl", format!("{source}\n{KERNEL}"));
    project.write("problem.toml", cases(1, kernel_keys, MINUS_ONE));
    let (_, shown, message) = project.call("try problem.toml --json");
    let result: serde_json::Value = serde_json::from_str(&shown).expect(&message);
    format!(
        "{}{}",
        result["status"].as_str().unwrap(),
        result["log"].as_str().unwrap_or_default()
    )
}

#[test]
fn a_source_can_ask_for_a_header() {
    let source = "#if __has_include(\"one.h\") && __has_include(<one.h>) && !__has_include(\"none.h\")\n\
                  #include <one.h>\n#else\n#define V 2\n#endif";
    for keys in [
        "include = 'my headers'",
        "options = ['-I my headers']",
        "options = ['-I', 'my headers']",
    ] {
        assert_eq!(
            outcome(source, &[("my headers/one.h", "#define V 1")], keys),
            "ok",
            "{keys}"
        );
    }
}

#[test]
fn continued_lines_and_comments_mean_what_they_do_in_c() {
    let files = [
        ("one.h", "\u{feff}#define V \\\r\n 1\r\n"),
        ("two.h", "#undef V\n#define V 2"),
    ];
    let sources = [
        "#inc\\\nlude \\\n \"one.h\"",
        "#include \"one.h\"\n// a path such as C:\\\n#include \"two.h\"",
        "/* a\ncomment */ # /* and\nanother */ include \"one.h\" /* #include \"two.h\" */",
        "#if 0\n#include \"absent.h\"\n#endif\n#include \"one.h\"",
        "#define V 1\n// no header here \\\n#error this line is a comment too",
    ];
    for source in sources {
        assert_eq!(outcome(source, &files, ""), "ok", "{source}");
    }
}

#[test]
fn a_macro_can_name_a_header() {
    let files = [("case_0.h", "#define V 1"), ("far/away.txt", "#define V 1")];
    let pasted = "#define TEXT(x) #x\n#define JOINED(n) TEXT(case_##n.h)\n#define NAME(n) JOINED(n)\n\
                  #include NAME(0)";
    assert_eq!(outcome(pasted, &files, ""), "ok");
    assert_eq!(
        outcome(
            "#define HEADER \"far/away.txt\"\n#include HEADER",
            &files,
            ""
        ),
        "ok"
    );
}

#[test]
fn headers_are_found_where_the_driver_would_find_them() {
    let listed = "include = ['listed', 'later']";
    let files = [
        ("v.h", "#define V 2"),
        ("listed/v.h", "#define V 1"),
        ("later/v.h", "#define V 3"),
    ];
    assert_eq!(outcome("#include <v.h>", &files, listed), "ok");
    let files = [
        ("listed/v.h", "#include_next <v.h>"),
        ("later/v.h", "#define V 1"),
    ];
    assert_eq!(outcome("#include <v.h>", &files, listed), "ok");
    assert_eq!(
        outcome("#include <v.h>", &[("v.h", "#define V 1")], ""),
        "ok"
    );
    let files = [
        ("a/b/one.h", "#include \"../v.h\""),
        ("a/v.h", "#define V 1"),
        ("v.h", "#define V 2"),
    ];
    assert_eq!(outcome("#include \"a/b/one.h\"", &files, ""), "ok");
    let twice = "#ifndef AGAIN\n#define AGAIN\n#include \"self.h\"\n#else\n#define V 1\n#endif";
    assert_eq!(
        outcome("#include \"self.h\"", &[("self.h", twice)], ""),
        "ok"
    );
    assert_says(
        &outcome("#include \"absent.h\"", &[], ""),
        &["compile", "kernel.cl:1", "absent.h"],
    );
}

#[test]
fn a_linked_folder_has_the_parent_of_its_target() {
    let project = Project::live();
    project.write("far/inner/one.h", "#include \"../v.h\"");
    project.write("far/v.h", "#define V 1");
    project.write("v.h", "#define V 2");
    std::os::unix::fs::symlink("far/inner", project.root.join("link")).unwrap();
    project.write("kernel.cl", format!("#include \"link/one.h\"\n{KERNEL}"));
    project.write("problem.toml", cases(1, "", MINUS_ONE));
    assert_says(
        &project.succeed("try problem.toml --dump dump"),
        &["outputs verified"],
    );
    assert_eq!(project.scratch_folders(), 0);
}
