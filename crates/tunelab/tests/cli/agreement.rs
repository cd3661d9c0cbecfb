//! Without a reference, variants are compared with each other.
//!
//! The highest `CASE` wins among those that may, so no test depends on a time.

use serde_json::{Value as Json, json};

use crate::live::{cases, statuses};
use crate::project::{Project, assert_says, column};

const TUNE: &str = "tune problem.toml --out out --strategy exhaustive --launches 1";

/// `body` sees the work-item's index as `i`.
fn project(count: usize, body: &str, kernel_keys: &str, more: &str) -> Project {
    let project = Project::live();
    project.write(
        "kernel.cl",
        format!("kernel void run(global float* y) {{ int i = get_global_id(0);\n{body}\n}}"),
    );
    let problem = cases(count, kernel_keys, more);
    project.write(
        "problem.toml",
        format!("name = 'k'\nobjective.maximise = 'score'\nmetrics.score = 'CASE + 1'\n{problem}"),
    );
    project
}

fn winner(result: &Json) -> &Json {
    &result["best"]["configuration"]["CASE"]
}

#[test]
fn a_variant_that_skips_work_is_listed_and_an_exemption_lets_it_win() {
    let project = project(3, "if (CASE < 2 || i != 77) y[i] *= 2;", "", "");
    let text = project.succeed(&format!("{TUNE} --db db.jsonl"));
    assert_says(
        &text,
        &["variants agree", "set aside", "CASE=2", "exempt = [\"y\"]"],
    );
    let result = project.json(TUNE);
    assert_eq!(winner(&result), 1);
    assert_eq!(result["checked"], "variants_agree");
    assert_eq!(result["set_aside"][0]["buffers"], json!(["y"]));
    assert_says(&project.read("out/report.html"), &["variants agree"]);
    let query = "db query --db db.jsonl --kernel k --device 0";
    assert_eq!(project.json(query)["configuration"]["CASE"], 1);

    let result = project.json(&format!("{TUNE} --db db.jsonl --exempt y"));
    assert_eq!(winner(&result), 2);
    assert_eq!(result["checked"], "nothing");
    assert_eq!(project.json(query)["configuration"]["CASE"], 2);
    assert_says(&project.refuse(TUNE), &["exempt"]);
    assert_says(&project.refuse(&format!("{TUNE} --exempt z")), &["`z`"]);
}

#[test]
fn only_a_majority_that_agrees_unseats_the_baseline() {
    for (factors, expected) in [
        ("1, 2, 2, 2", "differs ok ok ok"),
        ("2, 2, 1, 1", "ok ok differs differs"),
        ("2, 3, 4, 5", "ok differs differs differs"),
        ("1, 2, 3, 2, 2", "differs ok differs ok ok"),
        ("2, 3, 3, 4", "ok differs differs differs"),
    ] {
        let body = format!("const float factors[] = {{ {factors} }}; y[i] *= factors[CASE];");
        let project = project(factors.split(',').count(), &body, "", "");
        assert_eq!(statuses(&project.outcomes()), expected, "{factors}");
    }
}

#[test]
fn variants_that_leave_work_out_do_not_outvote_one_that_does_it() {
    for (body, expected) in [
        ("if (CASE == 0) y[i] *= 2;", "ok differs differs differs"),
        (
            "if (CASE == 0 || i < 255) y[i] *= 2;",
            "ok differs differs differs",
        ),
        // These write, although it is the number that was there.
        ("y[i] = CASE ? max(i + 1, 9) : 9;", "differs ok ok ok"),
    ] {
        assert_eq!(
            statuses(&project(4, body, "", "").outcomes()),
            expected,
            "{body}"
        );
    }
}

#[test]
fn a_dispute_stays_with_the_winner_until_an_exemption_ends_it() {
    let tied = project(2, "y[i] *= 2 + CASE;", "", "[space.default]\nCASE = 1");
    assert_says(
        &tied.json(TUNE)["warnings"].to_string(),
        &["`y`", "no majority"],
    );
    assert_says(
        &tied.succeed("export out --format header"),
        &["no majority"],
    );

    let outvoted = project(3, "y[i] *= CASE ? 2 : 3;", "", "");
    assert_says(&outvoted.json(TUNE)["warnings"].to_string(), &["wrong one"]);
    let result = outvoted.json(&format!("{TUNE} --exempt y"));
    assert_eq!([&result["set_aside"], &result["warnings"]], [&json!([]); 2]);
}

#[test]
fn the_space_votes_and_not_the_variants_that_a_search_favours() {
    let project = project(9, "if (CASE < 1 || CASE > 3) y[i] *= 2;", "", "");
    let result = project.json(&format!("{TUNE} --evaluations 4"));
    assert_eq!(winner(&result), 0);
    assert_eq!(result["spent"]["evaluations"], 4);
}

#[test]
fn the_default_is_the_baseline_and_one_that_fails_gives_way() {
    let with_default = project(2, "y[i] *= 2 + CASE;", "", "[space.default]\nCASE = 1");
    assert_eq!(statuses(&with_default.outcomes()), "differs ok");
    for (fault, status) in [
        ("#error no", "compile"),
        ("y[256 + i] = 1;", "incorrect"),
        ("while (((global volatile float*)y)[i] > 0);", "timeout"),
    ] {
        let body = format!("#if CASE == 0\n{fault}\n#endif\nif (CASE < 3) y[i] *= 2;");
        let project = project(4, &body, "timeout_s = 2", "");
        assert_eq!(
            statuses(&project.outcomes()),
            format!("{status} ok ok differs")
        );
    }
}

#[test]
fn reordered_sums_fast_math_and_outputs_written_in_part_agree() {
    let body = "if (i % 3 == 0) return;
        float sums[4] = { 0 };
        for (int step = 0; step < 4096; step++) {
            const int k = CASE == 1 ? 4095 - step : step;
            const float angle = (k * 37 + i * 11) % 628 / 100.0f;
            const float term = CASE == 3 ? native_divide(native_sin(angle), 3.0f) : sin(angle) / 3;
            sums[CASE == 2 ? k % 4 : 0] += term;
        }
        y[i] = sums[0] + sums[1] + sums[2] + sums[3];";
    assert_eq!(
        statuses(&project(4, body, "", "").outcomes()),
        "ok ok ok ok"
    );
}

#[test]
fn buffers_whose_lengths_or_types_differ_are_still_compared() {
    let project = Project::live();
    project.write(
        "kernel.cl",
        "kernel void run(global REAL* y) { int i = get_global_id(0); if (CASE < 2 || i < 9) y[i] = i / 3.0f; }",
    );
    project.write(
        "problem.toml",
        "[space.parameters]\nCASE = [0, 1, 2]\nREAL = ['float', 'double']
         [kernel]\nsource = 'kernel.cl'\nentry = 'run'\nglobal = 64
         argument = [{ name = 'y', type = 'REAL', length = '64 + 8 * CASE' }]",
    );
    assert_eq!(statuses(&project.outcomes()), "ok ok ok ok differs differs");
}

#[test]
fn only_declared_outputs_are_compared_and_one_variant_agrees_with_nothing() {
    let scratch = "[[kernel.argument]]\nname = 'scratch'\ntype = 'f32'\nlength = 256";
    let project = project(2, "", "", scratch);
    project.write(
        "kernel.cl",
        "kernel void run(global float* y, global float* scratch) {
            int i = get_global_id(0); y[i] *= 2; scratch[i] = CASE; }",
    );
    assert_eq!(project.json(TUNE)["checked"], "variants_agree");
    assert_eq!(column(&project.rows("out"), "status"), ["ok", "ok"]);
    let alone = project.json(&format!("{TUNE} --restart --set CASE=0"));
    assert_eq!(alone["checked"], "nothing");
}

#[test]
fn a_reference_that_writes_only_a_part_is_refused_unless_it_says_so() {
    let body = "if (CASE == 0 || i < 128) y[i] *= 2; }
        kernel void half_of(global float* y) { y[get_global_id(0)] *= 2;";
    let reference = "[reference]\nentry = 'half_of'\nglobal = 128\n";
    let refusal = project(2, body, "", reference).refuse(TUNE);
    assert_says(&refusal, &["`y`", "partial = true"]);
    let meant = project(2, body, "", &format!("{reference}partial = true"));
    assert_eq!(statuses(&meant.outcomes()), "incorrect ok");
}
