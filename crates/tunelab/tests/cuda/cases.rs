//! What is tested of CUDA without a GPU.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::folder::{Folder, in_repository};
use crate::stand_in::OPENING;

macro_rules! named {
    ($($case:ident,)*) => { &[$((stringify!($case), $case)),*] };
}

pub(crate) const ALL: &[(&str, fn())] = named![
    every_kind_of_argument_reaches_the_kernel,
    the_winner_comes_with_all_that_launches_it,
    registers_spills_and_shared_memory_are_metrics,
    a_compile_alone_gives_the_facts_and_is_not_repeated_for_a_launch,
    arguments_are_held_against_the_signature,
    symbols_are_held_against_their_variables,
    a_compiler_error_names_the_users_own_place,
    a_hung_compilation_costs_one_variant,
    keys_that_do_not_suit_cuda_are_refused,
    a_block_is_chosen_that_divides_the_threads,
    only_a_search_for_the_least_time_stops_slow_variants_early,
    a_far_slower_variant_gets_one_launch_once_first_launches_are_trusted,
    energy_is_that_of_a_launch_without_the_restoring,
    energy_is_not_measured_while_a_compiler_opens_the_device,
    t1_has_the_meaning_of_kernel_tuner,
    the_hubs_kernels_compile_and_take_their_arguments,
];

const Y: &str = "[[kernel.argument]]\nname = 'y'\ntype = 'f32'\nlength = 64\n";

/// The problem of the GPU test. Nothing is computed here, so its outputs go unchecked.
fn arguments_problem() -> Folder {
    let folder = Folder::copy_of("scripts/gpu");
    let text = std::fs::read_to_string(folder.path().join("arguments.toml")).unwrap();
    folder.write("p.toml", text.split("[reference]").next().unwrap());
    folder
}

fn every_kind_of_argument_reaches_the_kernel() {
    let job = "0100000000000000aaaaaaaaaaaaaaaa0a000000140000001e000000000000000000c8420000a040";
    let numbers = "0010000000000000, 0000000000000040, faff";
    let symbols = "filters::weights=buffer, filters::bias=03000000";
    let phrases = [
        &format!("({job}, buffer, {numbers}, {symbols})"),
        "_ZN7filters5weighI6__halfLi4EEE",
        "-std=c++17 --use_fast_math",
        "grid [8], 65536 bytes of dynamic shared memory",
    ];
    let command =
        "try p.toml REAL=__half PER_THREAD=4 SHARED=65536 FAST=--use_fast_math --exempt y";
    arguments_problem().expect(command, 0, &phrases);
}

fn the_winner_comes_with_all_that_launches_it() {
    let folder = arguments_problem();
    let tune =
        "tune p.toml --set REAL=float --set SHARED=65536 --set FAST=--use_fast_math --db db.jsonl";
    folder.expect(
        tune,
        0,
        &["PER_THREAD=4", "registers ", "shared_bytes 65536"],
    );
    let best = &folder.json(tune)["best"];
    assert_eq!(best["metrics"]["spill_bytes"], 0.0);
    let wanted = json!({
        "language": "cuda",
        "definitions": { "SHARED": "65536", "FAST": "--use_fast_math" },
        "options": ["-std=c++17", "--use_fast_math"],
        "include": [],
        "symbols": { "filters::weights": "weights", "filters::bias": "bias" },
        "launches": [{
            "entry": "filters::weigh<float, 4>",
            "global": [1024], "local": [128], "grid": [8], "block": [128], "shared_memory": 65536,
            "arguments": ["job", "y", 4096, 2.0, -6], "timed": true,
        }],
    });
    assert_eq!(best["kernel"], wanted);
    let answer = folder.json("db query --db db.jsonl --kernel arguments --device 0 --size 4096");
    assert_eq!(answer["configuration"]["PER_THREAD"], 4);
    assert_eq!(answer["needs"]["local_memory"], 65536);
}

fn a_compile_alone_gives_the_facts_and_is_not_repeated_for_a_launch() {
    let folder = Folder::with("__global__ void k(float* y) { y[threadIdx.x] += CASE; }", Y);
    folder.write(
        "s.py",
        "from tunelab_strategy import Run
run = Run()
compiled = run.evaluate({'CASE': 1}, compile_only=True)
assert compiled.metrics['registers'] > 0 and compiled.metrics['spill_bytes'] == 0 and 'time' not in compiled.metrics
assert len(run.evaluate({'CASE': 1}, launches=3).samples) == 3
run.finish()",
    );
    folder.write(
        "e.toml",
        "[[problem]]\nfile = 'p.toml'\n[[strategy]]\ncommand = ['python3', 's.py']",
    );
    folder.expect("run e.toml --out out", 0, &[]);
    let journal = std::fs::read_to_string(folder.path().join("out/journal.jsonl")).unwrap();
    let answers = journal
        .lines()
        .filter(|line| line.starts_with("{\"answered"));
    assert!(
        answers
            .map(|line| line.contains("\"compile\":"))
            .eq([true, false])
    );
}

fn registers_spills_and_shared_memory_are_metrics() {
    let source = "__global__ void other(float* y) { __shared__ float s[7]; s[threadIdx.x] = 1; __syncthreads(); *y = *s; }
        __global__ void __launch_bounds__(1024, 1 + CASE) k(float* y) {
            __shared__ float s[SIZE];
            float held[48];
            for (int i = 0; i < 48; i++) held[i] = y[i];
            s[threadIdx.x] = y[0];
            __syncthreads();
            for (int i = 0; i < 48; i++) y[i] = held[47 - i] * held[i] + s[i];
        }";
    let folder = Folder::with(
        source,
        &format!("shared_memory = 16\n{Y}[constants]\nSIZE = 100"),
    );
    let roomy = &folder.json("try p.toml CASE=0")["metrics"];
    let tight = &folder.json("try p.toml CASE=1")["metrics"];
    assert!(roomy["registers"].as_f64() > Some(48.0), "{roomy}");
    assert_eq!(roomy["spill_bytes"], 0.0);
    assert_eq!(roomy["shared_bytes"], 416.0);
    assert_eq!(tight["registers"], 32.0);
    assert!(tight["spill_bytes"].as_f64() > Some(0.0), "{tight}");
    folder.expect(
        "try p.toml --set SIZE=20000",
        1,
        &["`limit`", "too much shared data"],
    );
}

fn arguments_are_held_against_the_signature() {
    let prelude = "#include <cuda_fp16.h>\ntypedef float real; template <class A, int B> struct pair { A a[B]; };";
    let cases = [
        (
            "const real* __restrict__ p",
            "type = 'f32x4'\nlength = 4",
            None,
        ),
        (
            "pair<double, 2> p",
            "fields = [{ type = 'f64', length = 2, value = 1 }]",
            None,
        ),
        (
            "float3 p",
            "fields = [{ type = 'f32', length = 3, value = 1 }]",
            None,
        ),
        ("pair<int, 2>* p", "type = 'i32'\nlength = 4", None),
        ("bool p", "type = 'u8'\nvalue = 1", None),
        (
            "const real* p",
            "type = 'f64'\nlength = 4",
            Some("`const float*`"),
        ),
        (
            "__half2* p",
            "type = 'bf16'\nlength = 4",
            Some("`__half2*`"),
        ),
        (
            "size_t p",
            "type = 'i32'\nvalue = 4",
            Some("`unsigned long`"),
        ),
        (
            "long long p",
            "type = 'f64'\nvalue = 4",
            Some("`long long`"),
        ),
        (
            "long p",
            "type = 'i64'\nlength = 4",
            Some("a buffer of i64"),
        ),
        (
            "pair<double, 2> p",
            "fields = [{ type = 'f64', value = 1 }]",
            Some("8 bytes, not 16"),
        ),
        (
            "const float* p",
            "type = 'f32'\nlength = 4\noutput = true",
            Some("must be writable"),
        ),
        (
            "int p, int q",
            "type = 'i32'\nvalue = 4",
            Some("takes 3 arguments (float*, int, int)"),
        ),
    ];
    for (parameter, keys, complaint) in cases {
        let source =
            format!("{prelude}\n__global__ void k(float* y, {parameter}) {{ *y = CASE; }}");
        let folder = Folder::with(
            &source,
            &format!("{Y}[[kernel.argument]]\nname = 'p'\n{keys}"),
        );
        match complaint {
            None => folder.expect("try p.toml", 0, &[]),
            Some(complaint) => folder.expect("try p.toml", 2, &["p.toml:", complaint]),
        };
    }
}

fn symbols_are_held_against_their_variables() {
    let cases = [
        ("float w[2][3]", 0, "w=buffer"),
        ("float w[3]", 2, "16 bytes, and the symbol 12"),
        ("int w[4]", 2, "its symbol is `int w`"),
        ("float* w[4]", 2, "not with an address"),
        (
            "float v[4]",
            2,
            "`entry` or `symbol`: error: identifier \"w\" is undefined",
        ),
    ];
    for (variable, status, phrase) in cases {
        let source =
            format!("__constant__ {variable}; __global__ void k(float* y) {{ *y = CASE; }}");
        let keys =
            format!("{Y}[[kernel.argument]]\nname = 'a'\nsymbol = 'w'\ntype = 'f32'\nlength = 4");
        let command = if status == 0 {
            "try p.toml"
        } else {
            "tune p.toml"
        };
        Folder::with(&source, &keys).expect(command, status, &[phrase]);
    }
}

fn a_compiler_error_names_the_users_own_place() {
    let folder = Folder::with(
        "#include \"h.cuh\"\n__global__ void k(float* y) { *y = CASE; }",
        Y,
    );
    folder.write("h.cuh", "\n\n__device__ int f() { return nothing; }");
    folder.expect(
        "tune p.toml",
        2,
        &["no variant compiles", "h.cuh(3): error"],
    );
    folder.write("h.cuh", "#if CASE\n#error not this one\n#endif");
    let statuses = &folder.json("tune p.toml --restart")["spent"]["statuses"];
    assert_eq!(*statuses, json!({ "ok": 1, "compile": 1 }));
    folder.write("k.cu", "__global__ void other(float* y) { *y = CASE; }");
    folder.expect(
        "tune p.toml --restart",
        2,
        &["`entry`", "\"k\" is undefined"],
    );
}

/// A header that is a pipe without a writer keeps the compiler waiting for ever.
fn a_hung_compilation_costs_one_variant() {
    let folder = Folder::with("", &format!("compile_timeout_s = 5\n{Y}"));
    let pipe = folder.path().join("pipe.h");
    assert!(
        std::process::Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    let source =
        format!("#if CASE == 0\n#include {pipe:?}\n#endif\n__global__ void k(float* y) {{}}");
    folder.write("k.cu", &source);
    let result = folder.json("tune p.toml --jobs 1 --in-flight 1 --strategy exhaustive");
    assert_eq!(
        result["spent"]["statuses"],
        json!({ "ok": 1, "timeout": 1 })
    );
}

fn keys_that_do_not_suit_cuda_are_refused() {
    let cases = [
        (format!("{Y}local = true"), "`shared_memory`"),
        (Y.replace("f32", "float3"), "does not pad"),
        (Y.replace("length", "image"), "for OpenCL only"),
        (format!("{Y}symbol = 'a b'"), "cannot name a variable"),
        (
            format!("{Y}symbol = 'y'\noutput = true"),
            "cannot be an output",
        ),
        (format!("grid = 2\n{Y}"), "needs a `block`"),
        (
            format!("grid = 2\nblock = 2\nglobal = 4\n{Y}"),
            "give one of them",
        ),
        (
            format!("{Y}[constants]\nregisters = 3"),
            "is taken by a metric",
        ),
        (
            format!("options = '-arch=compute_80'\n{Y}"),
            "no machine code",
        ),
        (
            "argument = [{ name = 'p', fields = [{ buffer = 'z' }] }]".to_owned(),
            "unknown buffer `z`",
        ),
    ];
    for (keys, phrase) in cases {
        Folder::with("__global__ void k(float* y) { *y = CASE; }", &keys).expect(
            "tune p.toml",
            2,
            &[phrase],
        );
    }
}

fn a_block_is_chosen_that_divides_the_threads() {
    for (global, launch) in [
        ("1000", "local [250], grid [4]"),
        ("[7, 4096]", "local [7, 32], grid [1, 128]"),
    ] {
        let folder = Folder::with(
            "__global__ void k(float* y) {}",
            &format!("global = {global}\n{Y}"),
        );
        folder.expect("try p.toml", 0, &[launch]);
    }
}

/// The stand-in's times are exact, so this needs no clock.
fn only_a_search_for_the_least_time_stops_slow_variants_early() {
    let metrics = "[metrics]\nrate = '1 / time'\nwork = '(CASE + 1) / time'";
    let folder = Folder::with(
        "__global__ void k(float* y) {}",
        &format!("global = '100 + 20 * CASE'\n{Y}{metrics}"),
    );
    for (arguments, is_cut) in [
        ("--strategy random", true),
        ("--strategy random --maximise rate", true),
        ("--strategy random --maximise work", false),
        ("--strategy random --launches 4", false),
        ("--strategy exhaustive --evaluations 5", false),
    ] {
        let tune = format!(
            "tune p.toml --set 'CASE=[0, 1, 2, 3, 4, 5]' --in-flight 1 --out out --restart {arguments}"
        );
        folder.expect(&tune, 0, &[]);
        let table = folder.expect("export out", 0, &[]);
        assert_eq!(table.contains(",true,"), is_cut, "{arguments}:\n{table}");
        let mut fastest = table.lines().filter(|row| row.contains(":0}"));
        assert!(fastest.next().unwrap().contains(",false,"), "{table}");
    }
}

/// All variants are asked for before any has been timed.
fn a_far_slower_variant_gets_one_launch_once_first_launches_are_trusted() {
    let folder = Folder::with(
        "__global__ void k(float* y) {}",
        &format!("global = '10 * 4 ** (CASE % 3)'\n{Y}"),
    );
    let tune = "tune p.toml --set 'CASE=[i for i in range(24)]' --strategy random --jobs 1 --in-flight 24 --out out";
    assert_eq!(folder.json(tune)["best"]["objective"], 10.0);
    let table = folder.expect("export out", 0, &[]);
    let launched_once = |row: &&str| row.contains(",40.5,") || row.contains(",160.5,");
    let rows: Vec<_> = table.lines().filter(launched_once).collect();
    assert!((1..=16).contains(&rows.len()), "{table}");
    assert!(rows.iter().all(|row| row.contains(",true,")), "{table}");
    assert!(!table.contains(",10.5,"), "{table}");
}

fn energy_is_that_of_a_launch_without_the_restoring() {
    let keys = format!("grid = '1 + 4 * CASE'\nblock = 100\n{Y}[timing]\nenergy_seconds = 0.1");
    let folder = Folder::with("__global__ void k(float* y) { y[0] = CASE; }", &keys);
    assert!(!folder.expect("try p.toml", 0, &[]).contains("energy"));
    let result =
        folder.json("tune p.toml --minimise time --minimise energy --require 'clock == 1500'");
    let front = result["front"].as_array().unwrap();
    assert_eq!(front.len(), 2);
    for (member, expected) in front.iter().zip([10_000.0, 2000.0]) {
        let found = member["objectives"]["energy"].as_f64().unwrap();
        assert!((found - expected).abs() < 500.0, "{found} for {expected}");
    }
}

fn energy_is_not_measured_while_a_compiler_opens_the_device() {
    let keys = format!("{Y}[timing]\nenergy_seconds = 0.1");
    let folder = Folder::with("__global__ void k(float* y) { y[0] = CASE; }", &keys);
    std::fs::create_dir(folder.path().join(OPENING)).unwrap();
    let cases = "--set 'CASE=[0, 1, 2, 3, 4, 5, 6, 7, 8]' --strategy exhaustive";
    let result = folder.json(&format!("tune p.toml --minimise energy --jobs 9 {cases}"));
    assert_eq!(result["spent"]["statuses"], json!({ "ok": 9 }));
}

fn t1_has_the_meaning_of_kernel_tuner() {
    let source = "__constant__ float taps[9]; __constant__ int bias;
        static_assert(kernel_tuner == 1 && grid_size_x == 4 && block_size_y == 1, \"\");
        __global__ void k(float* y, float* unused) {
            #pragma unroll loop_unroll_factor_i
            for (int i = 0; i < 3; i++) y[i] = taps[i] + bias + tile;
        }";
    let folder = Folder::with(source, "");
    let t1 = json!({
        "ConfigurationSpace": { "TuningParameters": [
            { "Name": "block_size_x", "Values": "[32]" },
            { "Name": "tile", "Values": "[8]" },
            { "Name": "loop_unroll_factor_i", "Values": "[0, 3]" },
        ] },
        "KernelSpecification": {
            "Language": "CUDA", "KernelName": "k", "KernelFile": "k.cu", "CompilerOptions": ["-std=c++11"],
            "GlobalSizeType": "CUDA", "GlobalSize": { "X": "99999" }, "LocalSize": { "X": "block_size_x" },
            "ProblemSize": [1000], "GridDivX": ["block_size_x", "tile"], "SharedMemory": 64,
            "Arguments": [
                { "Name": "y", "Type": "float", "MemoryType": "Vector", "Size": "ProblemSize[0]" },
                { "Name": "taps", "Type": "float", "MemoryType": "Vector", "MemType": "Constant", "Size": 3 },
                { "Name": "bias", "Type": "int32", "MemoryType": "Symbol", "FillValue": 2 },
            ],
        },
    });
    folder.write("t1.json", &t1.to_string());
    for factor in [0, 3] {
        let phrases = [
            "grid [4, 1, 1], 64 bytes",
            "(buffer, buffer, taps=buffer, bias=02000000)",
        ];
        folder.expect(
            &format!("try t1.json loop_unroll_factor_i={factor}"),
            0,
            &phrases,
        );
    }
}

fn the_hubs_kernels_compile_and_take_their_arguments() {
    let kernels = in_repository("../shared/data/hub-kernels");
    if !kernels.is_dir() {
        return eprintln!("skipped: there is no {}", kernels.display());
    }
    let folder = Folder::copy_of("experiments/hub");
    symlink(kernels, folder.path().join("kernels")).unwrap();
    folder.expect(
        "try kernels/convolution_milo.json --launches 1",
        0,
        &["grid [256, 256, 1]", "d_filter=buffer"],
    );
    folder.expect(
        "try convolution.toml --launches 1",
        0,
        &["grid [256, 256]", "d_filter=buffer"],
    );
    // The stand-in writes to these kernels' inputs, so it gets as far as finding their references idle.
    for problem in ["dedispersion.toml", "hotspot.toml --set grid_width=256"] {
        folder.expect(
            &format!("try {problem}"),
            2,
            &["the reference proves nothing"],
        );
    }
}
