//! What is accepted as correct, and how it is timed.

use itertools::Itertools;
use npyz::WriterBuilder;

use crate::live::{cases, statuses};
use crate::project::{Project, assert_says, column};

/// One variant for each of `bodies`, checked against `reference`.
pub(crate) fn against(reference: &str, bodies: &[&str], tolerances: &str) -> Project {
    let project = Project::live();
    let kernel = |name: &str, body: &str| {
        format!("kernel void {name}(global float* y) {{ int i = get_global_id(0); {body} }}\n")
    };
    let variants = bodies
        .iter()
        .enumerate()
        .map(|(case, body)| format!("#if CASE == {case}\n{}#endif\n", kernel("run", body)));
    project.write(
        "kernel.cl",
        variants.chain([kernel("reference", reference)]).join(""),
    );
    project.write(
        "problem.toml",
        cases(
            bodies.len(),
            "",
            &format!("[reference]\nentry = 'reference'\nglobal = [256]\n{tolerances}"),
        ),
    );
    project
}

#[test]
fn buffers_are_restored_before_each_check() {
    let project = against(
        "y[i] += 3;",
        &["y[i] += 3;", "", "y[i] += 1; y[i] += 2;"],
        "[timing]\nwarmup = 3\nlaunches = 9",
    );
    assert_eq!(statuses(&project.outcomes()), "ok incorrect ok");
}

#[test]
fn the_default_tolerance_follows_the_magnitude() {
    let sum = |order: &str| {
        format!(
            "float s = 0; for (int k = 0; k < 4000; k++) s += 1e-7f / (1 + i % 3 + ({order})); y[i] = s;"
        )
    };
    let (forwards, backwards) = (sum("k"), sum("3999 - k"));
    let spoilt = |how: &str| format!("{forwards} if (i == 200) y[i] {how};");
    let project = against(
        &forwards,
        &[
            &backwards,
            "y[i] = 0;",
            &spoilt("*= 1.01f"),
            &spoilt("= NAN"),
        ],
        "",
    );
    let outcomes = project.outcomes();
    assert_eq!(statuses(&outcomes), "ok incorrect incorrect incorrect");
    assert_says(&outcomes[2].1, &["1 of 256 numbers in `y`", "y[200] is"]);
    assert_says(&outcomes[3].1, &["y[200] is NaN"]);
}

#[test]
fn tolerances_can_be_set() {
    let bodies = [
        "y[i] *= -1.04f;",
        "y[i] = 0.4f - y[i];",
        "y[i] *= -1.00001f;",
    ];
    assert_eq!(
        statuses(&against("y[i] *= -1;", &bodies, "absolute_tolerance = 0.5").outcomes()),
        "incorrect ok ok"
    );
    let relative = "relative_tolerance = 0.05\nabsolute_tolerance = 0";
    assert_eq!(
        statuses(&against("y[i] *= -1;", &bodies, relative).outcomes()),
        "ok incorrect ok"
    );
}

#[test]
fn a_problem_without_a_reference_says_so() {
    let project = against("", &[""], "");
    project.write("problem.toml", cases(1, "", ""));
    assert_says(&project.succeed("tune problem.toml"), &["UNVERIFIED"]);
    assert_eq!(project.json("tune problem.toml")["verified"], false);
}

#[test]
fn every_scalar_and_vector_type_arrives() {
    let scalars = [
        "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double",
    ];
    let types = scalars
        .iter()
        .zip([2, 3, 4, 8, 16].iter().cycle())
        .flat_map(|(name, &lanes)| [(name, 1), (name, lanes)]);
    let (mut declarations, mut body, mut arguments) = (String::new(), String::new(), String::new());
    for (number, (scalar, lanes)) in types.enumerate() {
        let (kind, last) = if lanes == 1 {
            (scalar.to_string(), String::new())
        } else {
            (format!("{scalar}{lanes}"), format!(".s{:x}", lanes - 1))
        };
        declarations += &format!(", {kind} v{number}, global {kind}* b{number}");
        body += &format!("y[i] += (v{number}{last} != {lanes}) + (b{number}[1]{last} != 7);\n");
        let values = (1..=lanes).collect_vec();
        arguments += &format!(
            "[[kernel.argument]]\nname = 'v{number}'\ntype = '{kind}'\nvalue = {values:?}\n"
        );
        arguments += &format!(
            "[[kernel.argument]]\nname = 'b{number}'\ntype = '{kind}'\nlength = 2\nfill = 7\n"
        );
    }
    arguments += "[[kernel.argument]]\nname = 'h'\ntype = 'half'\nlength = 2\nfill = 1.5\n";
    arguments += "[[kernel.argument]]\nname = 'shared'\ntype = 'f32'\nlength = 256\nlocal = true\n";
    let project = Project::live();
    let kernel = format!(
        "kernel void run(global float* y{declarations}, global half* h, local float* shared) {{ int i = get_global_id(0);"
    );
    project.write(
        "kernel.cl",
        format!("{kernel}\n{body} shared[i] = vload_half(1, h); y[i] += shared[i]; }}"),
    );
    project.write(
        "problem.toml",
        cases(
            1,
            "",
            &format!("{arguments}[reference]\nexpected = {{ y = 'i + 2.5' }}"),
        ),
    );
    assert_eq!(project.outcomes(), [("ok".to_owned(), String::new())]);
}

#[test]
fn inputs_and_expected_outputs_come_from_npy_files() {
    let project = against("", &["y[i] *= y[i];", "y[i] *= 2;"], "");
    let save = |name: &str, numbers: Vec<f64>| {
        let file = std::fs::File::create(project.root.join(name)).unwrap();
        let mut writer = npyz::WriteOptions::new()
            .default_dtype()
            .shape(&[numbers.len() as u64])
            .writer(file)
            .begin_nd()
            .unwrap();
        writer
            .extend(numbers)
            .and_then(|()| writer.finish())
            .unwrap();
    };
    save("in.npy", (0..256).map(|i| f64::from(i) / 8.0).collect());
    save(
        "out.npy",
        (0..256).map(|i| f64::from(i * i) / 64.0).collect(),
    );
    project.write(
        "problem.toml",
        cases(2, "", "[reference]\nexpected = { y = 'out.npy' }").replace("'i + 1'", "'in.npy'"),
    );
    assert_eq!(statuses(&project.outcomes()), "ok incorrect");
    save("in.npy", vec![1.0; 255]);
    assert_says(
        &project.refuse("run all.toml --out out"),
        &["argument `y`", "has changed"],
    );
    assert_says(
        &project.refuse("try problem.toml"),
        &["in.npy holds 255 numbers, not 256"],
    );
}

#[test]
fn a_hopeless_variant_is_cut_short_unless_a_recording_is_made() {
    let slow = "for (int k = 0; k < 300000; k++) ((global volatile float*)y)[i] += 0; y[i] = 0;";
    let project = against("y[i] = 0;", &["y[i] = 0;", slow, "y[i] = 0;"], "");
    for (budget, is_cut_short) in [("--evaluations 2", "true"), ("", "false")] {
        project.succeed(&format!(
            "tune problem.toml --strategy exhaustive --in-flight 1 --out out --restart {budget}"
        ));
        assert_eq!(
            column(&project.rows("out"), "cut_short")[..2],
            ["false", is_cut_short]
        );
        let journal = project.read("out/journal.jsonl");
        let mut evaluated = journal
            .lines()
            .filter(|line| line.starts_with("{\"evaluated"));
        let slow: serde_json::Value = serde_json::from_str(evaluated.nth(1).unwrap()).unwrap();
        assert_eq!(
            slow["evaluated"][1]["samples"].as_array().unwrap().len() == 1,
            is_cut_short == "true"
        );
    }
}

#[test]
fn try_shows_one_variant_in_full() {
    let project = against(
        "y[i] = 5;",
        &[
            "y[i] = 5;",
            "\n#warning careful\ny[i] = i == 9 ? 4 : 5;",
            "",
        ],
        "",
    );
    let problem = project.read("problem.toml").replace(
        "global = [256]\n\n[[",
        "global = [256]\nlocal = [8]\noptions = ['-cl-mad-enable']\n[[",
    );
    project.write(
        "problem.toml",
        format!("[space]\nconstraints = ['CASE != 2']\n{problem}"),
    );
    assert_says(
        &project.succeed("try problem.toml CASE=0"),
        &[
            "-cl-mad-enable",
            "global [256], local [8]",
            "launches",
            " ms",
        ],
    );
    let (status, shown, _) = project.call("try problem.toml CASE=1");
    assert_eq!(status, 1);
    assert_says(&shown, &["careful", "incorrect", "y[9] is 4.0, not 5.0"]);
    assert_says(
        &project.refuse("try problem.toml CASE=2"),
        &["excluded by constraint `CASE != 2`"],
    );
    assert_says(&project.refuse("try problem.toml CAES=1"), &["CASE"]);
}
