//! `tunelab db` with an OpenCL device, and with the real CLBlast.

use serde_json::Value as Json;

use crate::database::query;
use crate::project::{Project, assert_says, column};

const PROBLEM: &str = "name = 'fill'\nprecision = 32\nsize = 'N'\nconstants = { N = 64 }\n\
    [space]\nparameters = { BS = [2, 8] }\nconstraints = ['N % BS == 0']\n\
    [kernel]\nsource = 'fill.cl'\nentry = 'fill'\nglobal = ['N']\nlocal = ['BS']\n\
    [[kernel.argument]]\nname = 'x'\ntype = 'f32'\nlength = 'N'\n";
const KERNEL: &str = "kernel void fill(global float *x) { x[get_global_id(0)] = 1; }";

fn filling() -> Project {
    let project = Project::new();
    project.write("fill.toml", PROBLEM);
    project.write("fill.cl", KERNEL);
    project
}

#[test]
fn a_kernels_own_local_arrays_count_towards_a_limit() {
    let project = filling();
    project.write(
        "fill.cl",
        "kernel void fill(global float *x) {
            local float own[1024 * BS];
            own[1024 * get_local_id(0)] = 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            x[get_global_id(0)] = own[1024 * (BS - 1 - get_local_id(0))];
        }",
    );
    project.write("fill.toml", format!("{PROBLEM}[metrics]\nwidth = 'BS'\n"));
    project.succeed("tune fill.toml --out out --db db --maximise width");
    for (limit, block) in [(32768, 8), (32767, 2)] {
        let answer = query(&project, &format!("--kernel fill --local-memory {limit}"));
        assert_eq!(answer["configuration"]["BS"], block);
    }
    assert_eq!(
        project
            .call("db query --db db --kernel fill --local-memory 8191")
            .0,
        1
    );
}

#[test]
fn a_drivers_own_bytes_of_local_memory_do_not_overrule_what_is_stated() {
    let project = Project::new();
    project.write(
        "a.csv",
        "x,time,shared_bytes\n1,3,1024\n2,2,2080\n3,1,4000\n",
    );
    project.succeed(
        "db add a.csv --db db --kernel k --name A --parameters x --needs-local-memory '1024 * x'",
    );
    for (limit, x) in [(2047, 1), (2048, 2), (3999, 2), (4000, 3)] {
        let answer = query(&project, &format!("--kernel k --local-memory {limit}"));
        assert_eq!(answer["configuration"]["x"], x);
    }
}

#[test]
fn a_tuning_feeds_its_database_and_a_changed_source_is_kept_out() {
    let project = filling();
    project.write("elsewhere.csv", "BS,time\n2,2.0\n8,1.0\n");
    project.succeed("db add elsewhere.csv --db db --kernel fill --precision 32 --name elsewhere");
    let tuned =
        project.json("tune fill.toml --db db --out out --strategy exhaustive --in-flight 1");
    // Only the database can put the list's last value first.
    assert_eq!(
        column(&project.rows("out"), "configuration"),
        [r#"{"BS":8}"#, r#"{"BS":2}"#]
    );
    let answer = query(&project, "--kernel fill --device 0 --size 64");
    assert_eq!(
        (&answer["configuration"], &answer["matched"]),
        (&tuned["best"]["configuration"], &"device".into())
    );
    assert_eq!(query(&project, "--kernel fill")["evidence"]["devices"], 2);
    assert_eq!(
        query(&project, "--kernel fill --device 0 --work-group-size 7")["configuration"]["BS"],
        2
    );
    let before = project.read("db");
    project.succeed("db add out --db db");

    project.write("fill.cl", KERNEL.replace('1', "2"));
    assert_says(
        &project.refuse("tune fill.toml --db db --out new"),
        &["the hash of its source"],
    );
    project.succeed("tune fill.toml --out new");
    assert_says(
        &project.refuse("db add new --db db"),
        &["has changed", "--replace"],
    );
    assert_eq!(project.read("db"), before);
    assert_says(
        &project.succeed("db add new --db db --replace"),
        &["- results of elsewhere"],
    );
}

#[test]
fn a_portfolio_is_timed_at_all_sizes_and_keeps_the_constraints_at_others() {
    let project = filling();
    let experiment = |each: &str| {
        format!(
            "[[strategy]]\nuse = 'exhaustive'\n[[problem]]\nfile = 'fill.toml'\neach = [{each}]"
        )
    };
    project.write("tuned.toml", experiment("{ N = 6 }, { N = 4096, BS = 8 }"));
    project.write(
        "timed.toml",
        experiment("{ N = 6 }, { N = 256 }, { N = 4096 }"),
    );
    project.succeed("run tuned.toml --out out");
    project.succeed("db add out --db db");
    let timed: Json =
        serde_json::from_str(&project.succeed("db portfolio timed.toml --db db --json")).unwrap();
    let statuses = timed
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|size| size["timings"].as_array().unwrap());
    assert!(
        statuses
            .map(|timing| &timing["status"])
            .eq(["ok", "limit", "ok", "ok", "ok", "ok"]),
        "{timed}"
    );
    assert_says(
        &project.succeed("db list --db db"),
        &["6 measured at 6, 256, 4096"],
    );
    let answer = query(&project, "--kernel fill --device 0 --size 5002");
    assert_eq!(answer["configuration"]["BS"], 2);
    let answer = query(&project, "--kernel fill --device 0 --size 5000");
    assert_eq!(
        (&answer["configuration"]["BS"], &answer["nearest_size"][0]),
        (&8.into(), &4096.into())
    );
}

#[test]
fn clblast_multiplies_with_a_configuration_that_was_looked_up() {
    let project = Project::new();
    let multiply = |vector_width: u32| {
        let names = r#""KWID", "MDIMAD", "MDIMCD", "NDIMBD", "NDIMCD", "PADA", "PADB", "VWMD", "VWND", "WGD""#;
        let row = format!(r#"{{ "default", {{ 2, 8, 8, 8, 8, 1, 0, {vector_width}, 1, 16 }} }}"#);
        let vendor =
            format!(r#"{{ kDeviceTypeAll, "default", {{ {{ "default", {{ {row} }} }} }} }}"#);
        project.write(
            "table.hpp",
            format!(r#"T = {{ "XgemmDirect", Precision::kSingle, {{{names}}}, {{ {vendor} }} }};"#),
        );
        project.succeed("db import table.hpp --db db");
        project.succeed("db export --db db --format c --output tuned.h");
        let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/clblast.c");
        let built = project
            .command("cc")
            .args([
                "-Wall",
                "-Werror",
                "-I.",
                example,
                "-lclblast",
                "-lOpenCL",
                "-ogemm",
            ])
            .status();
        assert!(built.unwrap().success(), "the example needs libclblast-dev");
        let ran = project
            .command(project.root.join("gemm").to_str().unwrap())
            .output()
            .unwrap();
        (
            ran.status.success(),
            String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap(),
        )
    };
    let (is_right, printed) = multiply(2);
    assert_says(
        &printed,
        &[
            "global: KWID=2",
            "VWMD=2 VWND=1 WGD=16",
            "0 of 3015 elements are wrong",
        ],
    );
    assert!(is_right);
    // No such vector exists, so this fails only if CLBlast really takes the parameters.
    let (is_right, printed) = multiply(3);
    assert_says(&printed, &["CLBlastSgemm failed"]);
    assert!(!is_right);
}
