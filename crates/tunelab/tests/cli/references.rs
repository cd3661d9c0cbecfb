//! What a variant is checked against belongs to its problem, and proves something.

use itertools::Itertools;
use npyz::WriterBuilder;

use crate::live::{cases, statuses};
use crate::project::{Project, assert_says};
use crate::trust::against;

#[test]
fn nothing_carries_over_from_one_problem_to_the_next() {
    let project = Project::live();
    let source = "kernel void run(global float* y) { y[get_global_id(0)] = 1000 + 2 * CASE; }
                  kernel void reference(global float* y) { y[get_global_id(0)] = 1000; }";
    project.write("kernel.cl", source);
    let kernel = "[reference]\nentry = 'reference'\nglobal = [256]";
    let problems = [
        (String::new(), "ok ok ok"),
        (
            "[reference]\nexpected.y = 1002".to_owned(),
            "incorrect ok incorrect",
        ),
        (
            format!("{kernel}\nabsolute_tolerance = 3"),
            "ok ok incorrect",
        ),
        (
            format!("{kernel}\nabsolute_tolerance = 1"),
            "ok incorrect incorrect",
        ),
    ];
    // Each problem follows each other one on the same worker.
    let order = (0..problems.len()).permutations(2).flatten().collect_vec();
    let mut experiment = "[[strategy]]\nuse = 'exhaustive'\n".to_owned();
    for (place, &number) in order.iter().enumerate() {
        project.write(&format!("{place}.toml"), cases(3, "", &problems[number].0));
        experiment += &format!("[[problem]]\nfile = '{place}.toml'\n");
    }
    project.write("all.toml", experiment);
    project.succeed("run all.toml --out out --launches 1");
    let rows = project.rows("out");
    for (place, &number) in order.iter().enumerate() {
        let own = rows
            .iter()
            .filter(|row| row["problem"] == place.to_string());
        let found = own
            .sorted_by_key(|row| &row["configuration"])
            .map(|row| &row["status"])
            .join(" ");
        assert_eq!(found, problems[number].1, "problem {place}");
    }
}

#[test]
fn a_reference_that_proves_nothing_is_refused() {
    let worthless = [
        ("", "as it was"),
        ("y[i] *= 1;", "as it was"),
        ("y[i] *= 1.000001f;", "within the tolerance"),
        ("y[i] = NAN;", "NaN or infinite"),
        ("y[i] = i % 2 ? INFINITY : -INFINITY;", "NaN or infinite"),
        ("if (i < 9) y[i] = INFINITY;", "NaN or infinite"),
    ];
    for (reference, cause) in worthless {
        let project = against(reference, &[reference], "");
        assert_says(
            &project.refuse("tune problem.toml"),
            &["proves nothing", "`y`", cause],
        );
    }
    let project = against("", &[""], "");
    project.write(
        "problem.toml",
        cases(1, "", "[reference]\nexpected.y = 'i + 1'"),
    );
    assert_says(
        &project.refuse("try problem.toml"),
        &["proves nothing", "as it was"],
    );
}

#[test]
fn a_reference_that_proves_little_is_accepted_and_doubted_if_mostly_not_finite() {
    for (reference, is_doubted) in [
        ("if (i == 255) y[i] = 0;", false),
        ("y[i] = i < 200 ? NAN : 0;", true),
    ] {
        let (status, _, warnings) = against(reference, &[reference], "").call("try problem.toml");
        assert_eq!(status, 0, "{warnings}");
        assert_eq!(
            warnings.contains("200 of the 256 numbers expected in `y` are NaN"),
            is_doubted
        );
    }
}

#[test]
fn the_default_tolerances_catch_a_sum_that_drops_three_percent() {
    for (kind, store) in [
        ("half", "vstore_half(sum, i, y)"),
        ("float", "y[i] = sum"),
        ("double", "y[i] = sum"),
    ] {
        let project = Project::live();
        let kernel = |name: &str, terms: &str, index: &str| {
            format!(
                "kernel void {name}(global {kind}* y) {{ const int i = get_global_id(0); double sum = 0;
                 for (int k = 0; k < {terms}; k++) sum += (1 + (i + {index}) % 7) * 0.01 * (1 + i); {store}; }}\n"
            )
        };
        let variants = kernel("run", "(CASE ? 970 : 1000)", "999 - k");
        project.write("kernel.cl", variants + &kernel("reference", "1000", "k"));
        let problem =
            cases(2, "", "[reference]\nentry = 'reference'\nglobal = [256]").replace("f32", kind);
        for outputs in ["256", "1"] {
            project.write("problem.toml", problem.replace("256", outputs));
            assert_eq!(
                statuses(&project.outcomes()),
                "ok incorrect",
                "{outputs} of {kind}"
            );
        }
    }
}

#[test]
fn large_numbers_that_a_launch_leaves_alone_loosen_no_tolerance() {
    let project = against(
        "if (i == 0) y[i] = 0.01f;",
        &["if (i == 0) y[i] = 0.01f;", "if (i == 0) y[i] = 0.0097f;"],
        "",
    );
    assert_eq!(statuses(&project.outcomes()), "ok incorrect");
}

#[test]
fn a_mask_loosens_no_tolerance() {
    let masked = |score: &str| format!("y[i] = i % 3 ? -1e9f : {score};");
    let (right, wrong) = (masked("-1.0f / (1 + i)"), masked("-0.97f / (1 + i)"));
    assert_eq!(
        statuses(&against(&right, &[&right, &wrong], "").outcomes()),
        "ok incorrect"
    );
}

#[test]
fn what_is_added_to_a_large_number_is_held_to_its_own_size() {
    let one_by_one = "for (int k = 0; k < 100; k++) ((global volatile float*)y)[i] += 0.01f;";
    let project = against("y[i] += 1;", &[one_by_one, "y[i] += 0.97f;"], "");
    assert_eq!(statuses(&project.outcomes()), "ok incorrect");
}

#[test]
fn a_check_that_is_weaker_than_it_looks_is_warned_of() {
    let warnings = |body: &str, second_keys: &str| {
        let project = Project::live();
        let source = format!(
            "kernel void run(global float* y, global float* z) {{ int i = get_global_id(0); {body} }}"
        );
        project.write("kernel.cl", source);
        let second =
            format!("[[kernel.argument]]\nname = 'z'\ntype = 'f32'\nlength = 256\n{second_keys}");
        project.write(
            "problem.toml",
            cases(
                1,
                "",
                &format!("{second}\n[reference]\nentry = 'run'\nglobal = 256"),
            ),
        );
        let (status, _, warnings) = project.call("try problem.toml");
        assert_eq!(status, 0, "{warnings}");
        warnings
    };
    let weak = [
        ("y[i] *= 1.0001f;", "", "by so little"),
        (
            "y[i] = 0;",
            "output = true",
            "leaves the output `z` as it was",
        ),
        (
            "y[i] = z[i] = -1;",
            "",
            "writes to `z`, which is not checked",
        ),
    ];
    for (body, second_keys, doubt) in weak {
        assert_says(&warnings(body, second_keys), &[doubt]);
    }
    assert_eq!(
        warnings("y[i] = z[i];", "output = true\nfill = 'random'"),
        ""
    );
    assert_eq!(
        warnings(
            "z[i] = fmin(z[i], y[i]); y[i] = 0;",
            "output = true\nfill = inf"
        ),
        ""
    );
}

#[test]
fn a_first_configuration_that_fails_does_not_take_the_reference_with_it() {
    let right = "y[i] = 0;";
    let project = against(right, &["this is not C;", right, right], "");
    assert_eq!(statuses(&project.outcomes()), "compile ok ok");

    // Here the reference's launch follows the variant, and fails for the first value.
    let project = against(right, &[right; 3], "local = '7 if CASE == 0 else 8'");
    let outcomes = project.outcomes();
    assert_eq!(statuses(&outcomes), "runtime ok ok");
    assert_says(&outcomes[0].1, &["the reference fails for its values"]);
}

#[test]
fn integers_from_npy_files_are_exact_or_refused() {
    let project = Project::live();
    let save = |first: i64| {
        let file = std::fs::File::create(project.root.join("in.npy")).unwrap();
        let mut writer = npyz::WriteOptions::new()
            .default_dtype()
            .shape(&[256])
            .writer(file)
            .begin_nd()
            .unwrap();
        writer
            .extend(first..first + 256)
            .and_then(|()| writer.finish())
            .unwrap();
    };
    project.write(
        "kernel.cl",
        "kernel void run(global ulong* y) { y[get_global_id(0)] += 1 + CASE; }",
    );
    let problem = cases(2, "", "[reference]\nexpected.y = '2**60 + i + 2'");
    project.write(
        "problem.toml",
        problem.replace("f32", "u64").replace("'i + 1'", "'in.npy'"),
    );
    save((1 << 60) + 1);
    let outcomes = project.outcomes();
    assert_eq!(statuses(&outcomes), "ok incorrect");
    assert_says(
        &outcomes[1].1,
        &["y[0] is 1152921504606846979, not 1152921504606846978"],
    );
    save(-1);
    assert_says(
        &project.refuse("try problem.toml"),
        &["in.npy", "-1 does not fit the type u64"],
    );
}
