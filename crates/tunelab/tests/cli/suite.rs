//! Sampled variants of the shipped kernels, against results computed here on the host.

use std::fs::File;

use itertools::{Itertools, iproduct};
use serde_json::Value as Json;

use crate::live::shipped;
use crate::project::{Project, assert_says};

/// One launched variant.
struct Launched<'a> {
    project: &'a Project,
    result: Json,
}

impl Launched<'_> {
    fn buffer(&self, name: &str) -> Vec<f64> {
        let open = || {
            npyz::NpyFile::new(
                File::open(self.project.root.join(format!("dump/{name}.npy"))).unwrap(),
            )
            .unwrap()
        };
        let singles = || {
            open()
                .into_vec::<f32>()
                .map(|numbers| numbers.into_iter().map(f64::from).collect())
        };
        let words = || {
            open()
                .into_vec::<u32>()
                .map(|numbers| numbers.into_iter().map(f64::from).collect())
        };
        open()
            .into_vec()
            .or_else(|_| singles())
            .or_else(|_| words())
            .unwrap()
    }

    fn value(&self, parameter: &str) -> usize {
        self.result["configuration"][parameter].as_u64().unwrap() as usize
    }

    #[track_caller]
    fn assert_holds(&self, name: &str, expected: &[f64], tolerance: f64) {
        let found = self.buffer(&format!("{name}.after"));
        let wrong = found
            .iter()
            .zip_eq(expected)
            .position(|(found, expected)| (found - expected).abs() > tolerance || found.is_nan());
        assert_eq!(
            wrong, None,
            "in `{name}` of {}",
            self.result["configuration"]
        );
    }
}

/// Launches `count` variants of a shipped problem, drawn by `seed`, with `NAME=VALUE` settings.
fn sample(
    problem: &str,
    settings: &[&str],
    (count, seed): (usize, usize),
    check: impl Fn(&Launched<'_>),
) {
    let project = Project::live();
    let settings = settings
        .iter()
        .map(|setting| format!("--set \"{setting}\""))
        .join(" ");
    let problem = format!(
        "{} {settings}",
        shipped(&format!("experiments/problems/{problem}.toml"))
    );
    let space = project.json(&format!(
        "space {problem} --device 0 --sample {count} --seed {seed}"
    ));
    for values in space["samples"].as_array().unwrap() {
        let values = values
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .join(" ");
        check(&Launched {
            project: &project,
            result: project.json(&format!("try {problem} {values} --dump dump --launches 1")),
        });
    }
}

fn assert_product(
    launched: &Launched<'_>,
    [m, n, k]: [usize; 3],
    transposed: [bool; 2],
    [alpha, beta]: [f64; 2],
    tolerance: f64,
) {
    let [a, b, c] = ["a.before", "b.before", "c.before"].map(|name| launched.buffer(name));
    let expected = iproduct!(0..m, 0..n).map(|(i, j)| {
        let term = |s: usize| {
            a[if transposed[0] { s * m + i } else { i * k + s }]
                * b[if transposed[1] { j * k + s } else { s * n + j }]
        };
        alpha * (0..k).map(term).sum::<f64>() + beta * c[i * n + j]
    });
    launched.assert_holds("c", &expected.collect_vec(), tolerance);
}

#[test]
fn tiled_gemm() {
    let sizes = ["M=192", "N=128", "K=96"];
    let check = |tolerance| {
        move |launched: &Launched<'_>| {
            assert_product(launched, [192, 128, 96], [false; 2], [1.0, 0.0], tolerance)
        }
    };
    sample("sgemm", &sizes, (2, 1), check(1e-4));
    // Far more unrolling takes a CPU's compiler minutes.
    let modest = [&sizes[..], &["UNROLL=[1, 2]", "WI_BW=[1, 2]"]].concat();
    sample("gemm", &modest, (4, 2), check(1e-4));
    sample(
        "gemm",
        &[&modest[..], &["PRECISION=64"]].concat(),
        (2, 3),
        check(1e-12),
    );
}

#[test]
fn direct_gemm() {
    let cases = [
        ([67, 45, 83], 32),
        ([1, 131, 7], 32),
        ([136, 72, 80], 32),
        ([35, 77, 70], 64),
    ];
    for (seed, ((a, b), ([m, n, k], precision))) in iproduct!(0..2, 0..2).zip(cases).enumerate() {
        let settings = format!(
            "M={m} N={n} K={k} TRANSPOSE_A={a} TRANSPOSE_B={b} PRECISION={precision} ALPHA=-1.5 KWID=[2,8]"
        );
        sample(
            "gemm-direct",
            &settings.split(' ').collect_vec(),
            (2, seed),
            |launched| {
                assert_product(
                    launched,
                    [m, n, k],
                    [a == 1, b == 1],
                    [-1.5, 0.5],
                    if precision == 64 { 1e-12 } else { 1e-4 },
                );
            },
        );
    }
}

#[test]
fn maxpy_with_views_tails_and_several_statements() {
    let statements = "STATEMENTS=C = alpha*A + beta*exp(B); A += C/2 - 1e-1*fmax(A, B)";
    let views = [
        "A_START1=3",
        "A_START2=1",
        "A_LD=41",
        "B_STRIDE1=2",
        "B_STRIDE2=3",
        "C_LD=40",
    ];
    for (seed, (binding, fetching)) in
        iproduct!(["unique", "handle"], ["strided", "contiguous"]).enumerate()
    {
        let chosen = [
            format!("BINDING={binding}"),
            format!("FETCHING={fetching}"),
            format!("SIMD_WIDTH={}", [4, 2, 8, 4][seed]),
        ];
        let small = [
            statements,
            "M=37",
            "N=11",
            "NUM_GROUPS_0=[1, 2]",
            "NUM_GROUPS_1=[1, 4]",
            "LOCAL_SIZE_0=[1, 4, 32]",
        ];
        sample(
            "maxpy",
            &small
                .into_iter()
                .chain(views)
                .chain(chosen.iter().map(String::as_str))
                .collect_vec(),
            (1, seed),
            |launched| {
                let [mut a, b, mut c] =
                    ["A.before", "B.before", "C.before"].map(|name| launched.buffer(name));
                for (i, j) in iproduct!(0..37, 0..11) {
                    let (a, b, c) = (
                        &mut a[3 + i + (1 + j) * 41],
                        b[2 * i + 3 * j * 74],
                        &mut c[i + j * 40],
                    );
                    *c = 1.5 * *a - 0.75 * b.exp();
                    *a += *c / 2.0 - 0.1 * a.max(b);
                }
                launched.assert_holds("A", &a, 1e-5);
                launched.assert_holds("C", &c, 1e-5);
            },
        );
    }
}

#[test]
fn maxpy_names_mistakes_in_statements() {
    let (project, problem) = (Project::live(), shipped("experiments/problems/maxpy.toml"));
    for (statement, cause) in [
        ("C = alhpa*A", "`alpha`"),
        ("alpha = A", "not a matrix"),
        ("C = A**2", "pow"),
        ("C = A[0]", "`[`"),
        ("C = (A", "bracket"),
    ] {
        assert_says(
            &project.refuse(&format!("try {problem} --set 'STATEMENTS={statement}'")),
            &["maxpy.toml:", cause],
        );
    }
}

const MODES: [&str; 7] = [
    "persistent",
    "read",
    "write",
    "memcpy",
    "async",
    "async_inplace",
    "swizzled",
];

#[test]
fn membench_moves_the_same_words_in_every_configuration() {
    let words = 4 * 9701;
    for (seed, mode) in MODES.into_iter().enumerate() {
        sample(
            "membench",
            &[&format!("MODE={mode}"), "VECTORS=9701", "GS=[1, 3, 64]"],
            (2, seed),
            |launched| {
                let (source, mut target) = (
                    launched.buffer("source.before"),
                    launched.buffer("target.before"),
                );
                let row = 4 * launched.value("UNROLL") * launched.value("BS");
                for at in (0..words)
                    .map(|word| word / row * (row + launched.value("PADDING") / 4) + word % row)
                {
                    match mode {
                        "read" => target[0] = (target[0] + source[at]) % 2f64.powi(32),
                        "write" => target[at] = 1.0,
                        "async_inplace" => target[at] += 1.0,
                        _ => target[at] = source[at],
                    }
                }
                launched.assert_holds("target", &target, 0.0);
            },
        );
    }
}

#[test]
fn an_empty_kernel_fails_in_every_mode_of_membench() {
    let project = Project::live();
    for file in ["membench.toml", "membench-reference.cl"] {
        project.write(
            file,
            std::fs::read(
                crate::live::repository()
                    .join("experiments/problems")
                    .join(file),
            )
            .unwrap(),
        );
    }
    project.write(
        "membench.cl",
        "kernel void membench(global uint* source, global uint* target) {}",
    );
    for mode in MODES {
        assert_says(
            &project
                .call(&format!(
                    "try membench.toml --set MODE={mode} --set VECTORS=99"
                ))
                .1,
            &["incorrect"],
        );
    }
}

#[test]
fn the_reduction_sums_its_stages() {
    for (groups, stages) in [("GROUPS=1", 1), ("GROUPS=[3, 50]", 2)] {
        sample(
            "reduction",
            &["COUNT=10007", groups],
            (1, stages),
            |launched| {
                launched.assert_holds(
                    "total",
                    &[launched.buffer("numbers.before").iter().sum()],
                    0.01,
                );
                let number = |value: &Json| value.as_f64().unwrap_or(0.0);
                let [first, second] = ["time_first", "time_second"]
                    .map(|stage| number(&launched.result["metrics"][stage]));
                assert!(
                    stages == 1
                        || (second > 0.0
                            && (first + second - number(&launched.result["time"])).abs() < 1e-9)
                );
            },
        );
    }
}

#[test]
fn winners_compile_as_a_c_header() {
    let project = Project::live();
    let one = "--set VECTORS=99 --set GS=3 --set BS=128 --set UNROLL=2 --set ROW_PER_THREAD=1 --set PADDING=0 --set CHUNKS=4 --set INNER=1";
    project.succeed(&format!(
        "run {} {one} --out out",
        shipped("experiments/membench.toml")
    ));
    project.succeed("export out --format header --output winners.h");
    project.write("use.c", "#include \"winners.h\"\nint main(void) { return MEMCPY_GS_VAL + ASYNC_INPLACE_UNROLL_VAL + SWIZZLED_CHUNKS_VAL; }");
    assert!(
        project
            .command("cc")
            .args(["-Wall", "-Werror", "use.c", "-o", "use"])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(
        project
            .command(project.root.join("use").to_str().unwrap())
            .status()
            .unwrap()
            .code(),
        Some(9)
    );
}
