//! Declared arguments are held against what the kernel takes.

use crate::live::{cases, statuses};
use crate::project::{Project, assert_says};

const PRELUDE: &str = "typedef float real; typedef real realer; typedef float4 quad;
                       typedef struct { float x, y; } point;";

/// A kernel with one more `parameter` after `y`, for which an argument `extra` with these `keys` is declared.
fn with_extra(parameter: &str, keys: &str) -> Project {
    let project = Project::live();
    project.write(
        "kernel.cl",
        format!("{PRELUDE}\nkernel void run(global float* y, {parameter}) {{ y[0] = CASE; }}"),
    );
    project.write(
        "problem.toml",
        cases(
            2,
            "",
            &format!("[[kernel.argument]]\nname = 'extra'\n{keys}"),
        ),
    );
    project
}

#[test]
fn a_mismatch_names_the_argument_its_line_and_both_types() {
    let mismatches = [
        (
            "int p",
            "type = 'f32'\nvalue = 1",
            "scalar of f32",
            "`int p`",
        ),
        (
            "long p",
            "type = 'i32'\nvalue = 1",
            "scalar of i32",
            "`long p`",
        ),
        (
            "float4 p",
            "type = 'f32'\nvalue = 1",
            "scalar of f32",
            "`float4 p`",
        ),
        (
            "global float* p",
            "type = 'i64'\nvalue = 1",
            "scalar of i64",
            "`global float* p`",
        ),
        (
            "long p",
            "type = 'i64'\nlength = 1",
            "buffer of i64",
            "`long p`",
        ),
        (
            "global const float* p",
            "type = 'f64'\nlength = 4",
            "buffer of f64",
            "`global const float* p`",
        ),
        (
            "global int4* p",
            "type = 'f32'\nlength = 4",
            "buffer of f32",
            "`global int4* p`",
        ),
        (
            "global realer* p",
            "type = 'f64'\nlength = 4",
            "buffer of f64",
            "`realer` is float",
        ),
        (
            "global quad* p",
            "type = 'i32'\nlength = 4",
            "buffer of i32",
            "`quad` is float4",
        ),
        (
            "local float* p",
            "type = 'f32'\nlength = 4",
            "a buffer of f32",
            "`local float* p`",
        ),
        (
            "global float* p",
            "type = 'f32'\nlength = 4\nlocal = true",
            "local buffer of f32",
            "`global float* p`",
        ),
        (
            "read_only image2d_t p",
            "type = 'f32'\nlength = 4",
            "buffer of f32",
            "image2d_t",
        ),
        (
            "global const float* p",
            "output = true\ntype = 'f32'\nlength = 4",
            "output buffer",
            "const float* p`",
        ),
        (
            "constant float* p",
            "output = true\ntype = 'f32'\nlength = 4",
            "output buffer",
            "`constant float* p`",
        ),
    ];
    for (parameter, keys, declared, taken) in mismatches {
        let project = with_extra(parameter, keys);
        let line = project
            .read("problem.toml")
            .lines()
            .position(|line| line.contains("'extra'"))
            .unwrap()
            + 2;
        let message = project.refuse("tune problem.toml --out out");
        assert_says(
            &message,
            &[&format!("problem.toml:{line}:"), "`extra`", declared, taken],
        );
        assert_eq!(project.journalled("evaluated"), 0);
    }
}

#[test]
fn deliberate_reinterpretation_stays_possible() {
    let meant = [
        ("global float4* p", "type = 'f32'\nlength = 4"),
        ("global quad* p", "type = 'f32'\nlength = 4"),
        ("constant real* p", "type = 'f32x4'\nlength = 4"),
        ("global point* p", "type = 'f32'\nlength = 4"),
        ("global void* p", "type = 'f64'\nlength = 4"),
        ("global uchar* p", "type = 'f32'\nlength = 4"),
        ("global double* p", "type = 'u8'\nlength = 8"),
        ("global half* p", "type = 'u16'\nlength = 4"),
        ("unsigned int p", "type = 'i32'\nvalue = 4"),
        (
            "global int* p",
            "type = 'f32'\nlength = 4\nreinterpret = true",
        ),
    ];
    for (parameter, keys) in meant {
        with_extra(parameter, keys).succeed("try problem.toml");
    }
}

#[test]
fn the_count_the_reference_and_passed_constants_are_checked_too() {
    let project = with_extra("int p, int q", "type = 'i32'\nvalue = 1");
    assert_says(
        &project.refuse("try problem.toml"),
        &["takes 3 arguments", "int q", "gets 2 (y, extra)"],
    );

    project.write(
        "kernel.cl",
        "kernel void run(global float* y, float p) { y[0] = p; }",
    );
    project.write("problem.toml", cases(2, "arguments = ['y', 'CASE']", ""));
    assert_says(
        &project.refuse("tune problem.toml"),
        &["problem.toml:7", "`CASE`", "i32", "`float p`"],
    );

    let source = "kernel void run(global float* y) { y[0] = CASE; } kernel void other(global int* y) { y[0] = 0; }";
    project.write("kernel.cl", source);
    project.write(
        "problem.toml",
        cases(2, "", "[reference]\nentry = 'other'\nglobal = 1"),
    );
    assert_says(
        &project.refuse("tune problem.toml"),
        &["kernel `other`", "`global int* y`"],
    );
}

#[test]
fn a_mismatch_in_some_variants_fails_only_those() {
    let project = Project::live();
    let source = "#if CASE == 0\nkernel void run(global int* y) {}\n#elif CASE == 1\nkernel void other(global float* y) {}\n\
                  #else\nkernel void run(global float* y) {}\n#endif";
    project.write("kernel.cl", source);
    project.write("problem.toml", cases(3, "", ""));
    assert_eq!(statuses(&project.outcomes()), "runtime compile ok");
}
