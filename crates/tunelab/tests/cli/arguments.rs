//! Structs, images, literals, and types and options that are parameters, on OpenCL.

use std::fs;

use serde_json::json;

use crate::live::{cases, repository, statuses};
use crate::project::{Project, assert_says};

fn with(source: &str, problem: &str) -> Project {
    let project = Project::live();
    project.write("kernel.cl", source);
    project.write("problem.toml", problem);
    project
}

#[test]
fn images_samplers_structs_and_bfloat16_arrive_and_are_checked() {
    let project = Project::live();
    let read = |name: &str| fs::read(repository().join("scripts/gpu").join(name)).unwrap();
    project.write("images.cl", read("images.cl"));
    project.write("problem.toml", read("images.toml"));
    let outcomes = project.outcomes();
    assert_eq!(statuses(&outcomes), "ok incorrect incorrect");
    assert_says(&outcomes[1].1, &["target[3] is 17.0, not 16.0"]);
    assert_says(&outcomes[2].1, &["rounded[0] is 2", "not 1"]);

    project.succeed("try problem.toml WRONG=0 --dump dump");
    let dumped = fs::read(project.root.join("dump/rounded.after.npy")).unwrap();
    let numbers: Vec<f32> = npyz::NpyFile::new(&dumped[..]).unwrap().into_vec().unwrap();
    assert_eq!(numbers[..3], [1.0, 2.0, 3.0]);
}

#[test]
fn a_reference_can_take_an_image_as_a_buffer() {
    let source = "kernel void run(global float* y, read_only image2d_t x) {
            const int i = get_global_id(0);
            y[i] = read_imagef(x, (int2)(i % 16, i / 16)).z + CASE;
        }
        kernel void plain(global float* y, global const uchar4* x) { y[get_global_id(0)] = x[get_global_id(0)].z / 255.0f; }";
    let more = "[[kernel.argument]]\nname = 'x'\ntype = 'u8x4'\nimage = [16, 16]\nnormalized = true\nfill = 'random'\n\
                [reference]\nentry = 'plain'\nglobal = 256";
    assert_eq!(
        statuses(&with(source, &cases(2, "", more)).outcomes()),
        "ok incorrect"
    );
}

#[test]
fn structs_images_and_samplers_are_held_against_the_signature() {
    let mismatches = [
        (
            "struct pair p",
            "fields = [{ type = 'i32', value = 1 }]",
            "4 bytes, not 16",
        ),
        ("named p", "type = 'f32'\nvalue = 1", "4 bytes, not 16"),
        (
            "global int* p",
            "fields = [{ type = 'i64', value = 1 }]",
            "is a struct",
        ),
        (
            "read_only image3d_t p",
            "type = 'f32'\nimage = [4, 4]",
            "makes an image2d_t",
        ),
        (
            "read_only image2d_t p",
            "type = 'f32'\nimage = [4, 4]\noutput = true",
            "must be writable",
        ),
        ("sampler_t p", "type = 'i64'\nvalue = 1", "makes a sampler"),
        (
            "global half* p",
            "type = 'bf16'\nlength = 4",
            "buffer of bf16",
        ),
        ("int p", "type = 'f64'\nimage = 4", "cannot be f64"),
        (
            "int p",
            "type = 'f32'\nimage = 4\nnormalized = true",
            "can be `normalized`",
        ),
        (
            "int p",
            "fields = [{ buffer = 'y' }]",
            "cannot point to a buffer",
        ),
        (
            "int p",
            "fields = [{ type = 'i32', length = 3, value = [1, 2] }]",
            "2 values do not make 3",
        ),
        (
            "int p",
            "type = 'i32'\nvalue = 1\nsymbol = 'p'",
            "only CUDA has symbols",
        ),
    ];
    for (parameter, keys, phrase) in mismatches {
        let source = format!(
            "struct pair {{ int a; long b; }}; typedef struct pair named;\n\
             kernel void run(global float* y, {parameter}) {{ y[0] = CASE; }}"
        );
        let problem = cases(1, "", &format!("[[kernel.argument]]\nname = 'p'\n{keys}"));
        assert_says(
            &with(&source, &problem).refuse("try problem.toml"),
            &["problem.toml:", phrase],
        );
    }
}

#[test]
fn a_literal_takes_the_type_of_its_parameter_in_each_variant() {
    let source = "#if CASE\ntypedef double real;\n#else\ntypedef float real;\n#endif
        kernel void run(global float* y, real a, long b, uchar c) { y[get_global_id(0)] = a * (b >> 32) + c; }";
    let keys = "arguments = ['y', 0.5, '6 * 2**32', 'CASE + 200']";
    let project = with(
        source,
        &cases(
            2,
            keys,
            "[reference]\nexpected = { y = '203 + CASE' }\nabsolute_tolerance = 0",
        ),
    );
    assert_eq!(statuses(&project.outcomes()), "ok ok");
    for (arguments, phrase) in [
        ("1, 1, 1", "as in 2.0"),
        ("1.0, 1.5, 1", "`long b`"),
        ("1.0, 1, 256", "256 does not fit the type u8"),
        ("1.0, 1, 'CSE + 1'", "did you mean `CASE`"),
    ] {
        project.write(
            "problem.toml",
            cases(2, &format!("arguments = ['y', {arguments}]"), ""),
        );
        assert_says(
            &project.refuse("try problem.toml"),
            &["problem.toml:7", phrase],
        );
    }
}

#[test]
fn a_type_and_options_can_be_parameters_and_the_default_an_expression() {
    let source = "kernel void run(global REAL* y) { const int zero[] = ZERO; y[get_global_id(0)] *= FACTOR + zero[0]; }
        kernel void twice(global REAL* y) { y[get_global_id(0)] += y[get_global_id(0)]; }";
    let problem = "[constants]\nN = 64\n\
        [space]\ndefault = { REAL = \"'int' if N < 100 else 'float'\", FLAG = '-DFACTOR=2' }\n\
        [space.parameters]\nREAL = ['float', 'int', 'double']\nFLAG = ['-DFACTOR=2', '-DFACTOR=3']\n\
        [kernel]\nsource = 'kernel.cl'\nentry = 'run'\ngrid = 'N // 8'\nblock = 8\noptions = ['{FLAG}', '-DZERO={0}']\n\
        argument = [{ name = 'y', type = 'REAL', length = 'N', fill = 'i', output = true }]\n\
        [reference]\nentry = 'twice'\nglobal = 'N'";
    let project = with(source, problem);
    let result = project.json("tune problem.toml");
    assert_eq!(
        result["spent"]["statuses"],
        json!({ "ok": 3, "incorrect": 3 })
    );
    assert_eq!(result["default"]["configuration"]["REAL"], "int");
    assert_eq!(
        result["best"]["kernel"]["options"],
        json!(["-DFACTOR=2", "-DZERO={0}"])
    );
    assert_eq!(
        project.json("try problem.toml --set N=128")["configuration"]["REAL"],
        "float"
    );

    for (written, mistake, phrase) in [
        ("{FLAG}", "{FLAGS}", "did you mean `FLAG`"),
        ("-DFACTOR=3", "-Iother", "belong in `include`"),
        ("'double'", "'dubble'", "unknown type `dubble`"),
        ("block = 8", "block = 8\nshared_memory = 4", "is for CUDA"),
    ] {
        project.write("problem.toml", problem.replace(written, mistake));
        assert_says(
            &project.refuse("try problem.toml"),
            &["problem.toml:", phrase],
        );
    }
}
