//! A T1 file means what it means to Kernel Tuner and KTT.

use serde_json::{Value as Json, json};

use crate::project::{Project, assert_says};

fn buffer(name: &str, kind: &str) -> Json {
    json!({ "Name": name, "Type": kind, "MemoryType": "Vector", "Size": 64, "FillType": "Constant", "FillValue": 0 })
}

fn reference(target: &str, value: f64, method: &str, threshold: f64) -> Json {
    json!({
        "Name": "expected", "TargetName": target, "FillType": "Constant", "FillValue": value,
        "ValidationMethod": method, "ValidationThreshold": threshold,
    })
}

/// A project whose kernel has this source, and a specification with these further keys.
fn described(source: &str, keys: Json) -> Project {
    let mut kernel = json!({
        "Language": "OpenCL", "KernelName": "run", "KernelFile": "kernel.cl",
        "GlobalSize": { "X": "64" }, "LocalSize": { "X": "block_size_x" },
    });
    kernel
        .as_object_mut()
        .unwrap()
        .extend(keys.as_object().unwrap().clone());
    let space = json!({ "TuningParameters": [{ "Name": "block_size_x", "Type": "int", "Values": "[8, 16]" }] });
    let project = Project::live();
    project.write("kernel.cl", source);
    project.write(
        "t1.json",
        json!({ "ConfigurationSpace": space, "KernelSpecification": kernel }).to_string(),
    );
    project
}

fn status(project: &Project) -> String {
    let (_, shown, message) = project.call("try t1.json block_size_x=16 --json");
    serde_json::from_str::<Json>(&shown).expect(&message)["status"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn each_reference_has_its_own_method_and_threshold() {
    let source = "kernel void run(global float* y, global float* z, global int* n) {
        const int i = get_global_id(0); y[i] = 1001; z[i] = 10.25f; n[i] = 5;
    }";
    let arguments = [
        buffer("y", "float"),
        buffer("z", "float"),
        buffer("n", "int32"),
    ];
    let loose = reference("y", 1000.0, "SideBySideComparison", 10.0);
    let seconds = [
        (reference("z", 10.0, "SideBySideComparison", 0.3), "ok"),
        (
            reference("z", 10.0, "SideBySideComparison", 0.2),
            "incorrect",
        ),
        (
            reference("z", 10.0, "SideBySideRelativeComparison", 0.03),
            "ok",
        ),
        (
            reference("z", 10.0, "SideBySideRelativeComparison", 0.02),
            "incorrect",
        ),
        (reference("z", 10.0, "AbsoluteDifference", 16.5), "ok"),
        (
            reference("z", 10.0, "AbsoluteDifference", 15.5),
            "incorrect",
        ),
        (
            reference("n", 4.0, "SideBySideComparison", 2.0),
            "incorrect",
        ),
    ];
    for (second, expected) in seconds {
        let project = described(
            source,
            json!({ "Arguments": arguments, "ReferenceArguments": [loose, second] }),
        );
        assert_eq!(status(&project), expected, "{second}");
    }
    let unknown = reference("z", 10.0, "Squinting", 1.0);
    let project = described(
        source,
        json!({ "Arguments": arguments, "ReferenceArguments": [unknown] }),
    );
    assert_says(&project.refuse("try t1.json"), &["`z`", "Squinting"]);
}

#[test]
fn the_kernel_sees_what_kernel_tuner_shows_it() {
    let source = "#ifndef kernel_tuner\n#define block_size_x 1\n#endif
        kernel void run(global int* y) {
            y[get_global_id(0)] = block_size_x * 1000 + grid_size_x * 100 + grid_size_y * 10 + block_size_z;
        }";
    let expected = reference("y", 16411.0, "SideBySideComparison", 0.0);
    let keys = json!({ "Arguments": [buffer("y", "int32")], "ReferenceArguments": [expected], "ProblemSize": [64] });
    let project = described(source, keys);
    assert_eq!(status(&project), "ok");
    assert_eq!(project.call("try t1.json block_size_x=16").2, "");
}

#[test]
fn random_numbers_lie_between_zero_and_the_fill_value() {
    let source = "kernel void run(global const float* x, global int* y) {
        float low = x[0], high = x[0];
        for (int k = 0; k < 64; k++) { low = fmin(low, x[k]); high = fmax(high, x[k]); }
        y[get_global_id(0)] = low >= 0 && low < 10 && high > 30 && high <= 40;
    }";
    let mut random = buffer("x", "float");
    random["FillType"] = json!("Random");
    random["FillValue"] = json!(40);
    let expected = reference("y", 1.0, "SideBySideComparison", 0.0);
    let keys =
        json!({ "Arguments": [random, buffer("y", "int32")], "ReferenceArguments": [expected] });
    assert_eq!(status(&described(source, keys)), "ok");
}

#[test]
fn a_t1_file_is_a_space_and_if_it_is_opencl_a_live_problem() {
    let project = Project::live();
    let mut t1 = json!({
        "ConfigurationSpace": {
            "TuningParameters": [
                { "Name": "group", "Type": "int", "Values": "[2**i for i in range(3, 6)]" },
                { "Name": "wrong", "Type": "int", "Values": "[0, 1]" },
            ],
            "Conditions": [{ "Expression": "group == 8 or not wrong", "Parameters": ["group"] }],
        },
        "KernelSpecification": {
            "Language": "OpenCL", "KernelName": "scale", "KernelFile": "scale.cl", "GlobalSizeType": "OpenCL",
            "GlobalSize": { "X": "64" }, "LocalSize": { "X": "group" },
            "Arguments": [
                { "Name": "a", "Type": "float", "MemoryType": "Scalar", "FillValue": 3 },
                { "Name": "y", "Type": "float", "MemoryType": "Vector", "Size": 64, "FillType": "Constant", "FillValue": 2 },
            ],
            "ReferenceArguments": [{ "Name": "six", "TargetName": "y", "FillType": "Constant", "FillValue": 6 }],
        },
    });
    project.write(
        "scale.cl",
        "kernel void scale(float a, global float* y) { y[get_global_id(0)] *= a + wrong; }",
    );
    project.write("t1.json", t1.to_string());
    assert_eq!(
        project.json("tune t1.json")["spent"]["statuses"],
        json!({ "ok": 3, "incorrect": 1 })
    );
    t1["KernelSpecification"]["Language"] = json!("HIP");
    project.write("t1.json", t1.to_string());
    assert_eq!(project.json("space t1.json")["valid"], 4);
    assert_says(
        &project.refuse("tune t1.json"),
        &["t1.json", "its language is HIP"],
    );
}
