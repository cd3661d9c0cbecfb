//! Taking a winner home: its metrics, its header, and its answers for other sizes.

use serde_json::json;

use crate::project::{Project, assert_says};

const KERNEL: &str = "kernel void fill(global NUMBER* y) {
    for (int k = 0; k < tile; k++) y[get_global_id(0) * tile + k] = 1;
}";

/// The largest tile wins, whatever its time.
const PROBLEM: &str = "name = 'fill'\nsize = 'SIZE_M'\nobjective = { maximise = 'width' }
[constants]\nSIZE = 256\n[derived]\nSIZE_M = 'SIZE'
[space]\nconstraints = 'SIZE_M % tile == 0'
[space.parameters]\ntile = [64, 128]\nNUMBER = ['unsigned int']
[kernel]\nsource = 'kernel.cl'\nentry = 'fill'\nglobal = 'SIZE_M // tile'\nlocal = 1
argument = [{ name = 'y', type = 'NUMBER', length = 'SIZE_M' }]
[metrics]\nwidth = 'tile'\nitems = 'SIZE_M // tile'";

fn tuned() -> Project {
    let project = Project::live();
    project.write("kernel.cl", KERNEL);
    project.write("problem.toml", PROBLEM);
    assert_says(
        &project.succeed("tune problem.toml --out out --db db.jsonl"),
        &["tile=128", "items 2"],
    );
    project
}

#[test]
fn the_json_and_the_header_have_what_the_kernel_needs() {
    let project = tuned();
    let result = project.json("tune problem.toml --out out");
    let kernel = &result["best"]["kernel"];
    assert_eq!(
        kernel["definitions"],
        json!({ "SIZE": "256", "tile": "128", "NUMBER": "unsigned int" })
    );
    assert_eq!(
        [
            &kernel["launches"][0]["global"],
            &kernel["launches"][0]["local"]
        ],
        [&json!([2]), &json!([1])]
    );

    let header = project.succeed("export out --format header");
    assert_says(
        &header,
        &["size: 256", result["device"]["name"].as_str().unwrap()],
    );
    project.write("best.h", header);
    project.write(
        "own.c",
        "#include \"best.h\"\n_Static_assert(tile == 128 && (NUMBER)-1 > 0, \"\");",
    );
    project.write(
        "prefixed.c",
        "#define TUNELAB_PREFIXED_ONLY\n#include \"best.h\"\nint tile = FILL_TILE_VAL;",
    );
    let compiled = project
        .command("cc")
        .args(["-Werror", "-fsyntax-only", "own.c", "prefixed.c"])
        .status();
    assert!(compiled.unwrap().success());
}

#[test]
fn a_query_for_another_size_keeps_the_constraints() {
    let project = tuned();
    let query = "db query --db db.jsonl --kernel fill --device 0 --size";
    for (size, tile, is_measured) in [(256, 128, true), (192, 64, false), (512, 128, false)] {
        let answer = project.json(&format!("{query} {size}"));
        assert_eq!(answer["configuration"]["tile"], tile);
        assert_eq!(answer["size_measured"], is_measured);
    }
    let (status, _, message) = project.call(&format!("{query} 100"));
    assert_eq!(status, 1);
    assert_says(&message, &["constraints at this size"]);
}

#[test]
fn the_winners_metrics_are_those_of_its_fresh_rounds() {
    let project = Project::without_opencl();
    // The search runs it twice, the warm-up included. After that it is ten times slower.
    project.write(
        "slowing.sh",
        r#"echo >> "$1/runs"
           if [ $(wc -l < "$1/runs") -le 2 ]; then echo '{"time": 1}'; else echo '{"time": 10}'; fi"#,
    );
    project.write(
        "p.toml",
        "space.parameters.A = [1]
         metrics.twice = '2 * time'
         command.run = ['sh', '{problem_folder}/slowing.sh', '{problem_folder}', '{A}']
         command.reports = ['time']",
    );
    let result = project.json("tune p.toml --launches 1 --out out");
    assert_eq!(project.rows("out")[0]["twice"].parse(), Ok(2.0));
    assert_eq!(result["best"]["metrics"]["twice"], 20.0);
    let header = project.succeed("export out --format header");
    assert!(header.contains("UNVERIFIED") && !header.contains("not measured afresh"));
}
