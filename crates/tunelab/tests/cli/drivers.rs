//! Other people's drivers: Oclgrind as a real one, and the quirks in `tests/drivers`.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::live::{cases, repository, scripted, shipped, statuses};
use crate::project::{Project, assert_says, skip_without};

const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
const TUNE: &str = "tune problem.toml --out out";
const DOUBLES: &str = "kernel void run(global float* y) { y[get_global_id(0)] *= 2 + 0 * CASE; }";
const IMAGES: &str = "kernel void run(read_only image2d_t x, write_only image2d_t y) {
    const int2 at = (int2)(get_global_id(0) % 16, get_global_id(0) / 16);
    if (CASE < 2 || at.x) write_imagef(y, at, 2 * read_imagef(x, at));
}";
const IMAGE_PROBLEM: &str = "space.parameters.CASE = [0, 1, 2]
    [kernel]\nsource = 'kernel.cl'\nentry = 'run'\nglobal = 256
    argument = [{ name = 'x', type = 'f32', image = [16, 16], fill = 'random' },
                { name = 'y', type = 'f32', image = [16, 16], output = true }]";

impl Project {
    fn with_variable(mut self, name: &'static str, value: impl Into<PathBuf>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    /// Builds a library from a file of `tests/drivers`. Its folder's path has nothing that a loader would expand.
    fn build_driver(&self, source: &str, name: &str, libraries: &[&str]) -> PathBuf {
        let library = self.root.with_file_name(name);
        let built = self
            .command("cc")
            .args(["-shared", "-fPIC", "-o"])
            .arg(&library)
            .arg(
                repository()
                    .join("crates/tunelab/tests/drivers")
                    .join(source),
            )
            .args(libraries)
            .status();
        assert!(built.unwrap().success());
        library
    }
}

fn quirky(variable: &'static str, value: &str, kernel: &str, problem: &str) -> Project {
    let project = Project::live();
    project.write("kernel.cl", kernel);
    project.write("problem.toml", problem);
    let library =
        project.build_driver("opencl.c", "quirks.so", &["-Wl,--no-as-needed", "-lOpenCL"]);
    project
        .with_variable("OPENCL_DYLIB_PATH", library)
        .with_variable(variable, value)
}

/// Its driver's file is named as under WSL, and so does not tell its release.
fn with_cuda() -> Option<Project> {
    let project = Project::without_opencl();
    project.write(
        "kernel.cu",
        "__global__ void run(float* y) { y[threadIdx.x] = 1; }",
    );
    project.write(
        "problem.toml",
        "space.parameters.BLOCK = [32, 64, 96]\n[kernel]\nsource = 'kernel.cu'\nentry = 'run'
         grid = 1\nblock = 'BLOCK'\nargument = [{ name = 'y', type = 'f32', length = 96 }]",
    );
    let library = project.build_driver("cuda.c", "libcuda.so.1.1", &[]);
    std::os::unix::fs::symlink(&library, library.with_file_name("libcuda.so.1")).unwrap();
    let project = project.with_variable("LD_LIBRARY_PATH", library.parent().unwrap());
    if !project.call("devices").1.contains("Quirky GPU") {
        skip_without("NVRTC");
        return None;
    }
    Some(project)
}

#[test]
fn oclgrind_tunes_and_checks_as_pocl_does() {
    if !Path::new(OCLGRIND).exists() {
        return skip_without("Oclgrind");
    }
    let project = Project::without_opencl();
    project.write("no-drivers/oclgrind.icd", OCLGRIND);
    let saxpy = shipped("experiments/problems/saxpy.toml");
    let result = project.json(&format!(
        "tune {saxpy} --set N=2048 --evaluations 3 --launches 1"
    ));
    assert_says(result["device"]["name"].as_str().unwrap(), &["Oclgrind"]);
    assert_eq!(result["spent"]["statuses"]["ok"], 3);
    assert_eq!(result["checked"], "reference");

    project.write(
        "kernel.cl",
        "kernel void run(global float* y) {\n#if CASE == 3\n#error no\n#endif
            if (CASE != 2) y[get_global_id(0)] *= 2; }",
    );
    project.write("problem.toml", cases(4, "", "[timing]\nlaunches = 1"));
    assert_eq!(statuses(&project.outcomes()), "ok ok differs compile");
    project.write("kernel.cl", IMAGES);
    project.write("problem.toml", IMAGE_PROBLEM);
    assert_eq!(statuses(&project.outcomes()), "ok ok differs");
}

#[test]
fn a_device_that_opens_in_one_process_only_is_still_tuned() {
    let project = quirky("QUIRK_ONE_CONTEXT", "context", DOUBLES, &cases(3, "", ""));
    let (status, out, err) = project.call(TUNE);
    assert_eq!(status, 0, "{err}");
    assert_says(&out, &["(3 ok)"]);
    assert_says(&err, &["exclusive mode"]);
}

#[test]
fn a_gpu_is_locked_by_its_address_also_for_a_command_that_names_it() {
    let locks = |project: &Project| -> HashSet<PathBuf> {
        let entries = fs::read_dir(project.root.parent().unwrap()).unwrap();
        let paths = entries.map(|entry| entry.unwrap().path());
        paths
            .filter(|path| path.extension().is_some_and(|ending| ending == "lock"))
            .collect()
    };
    let project = quirky("QUIRK_BUS", "3", DOUBLES, &cases(1, "", ""));
    project.succeed("try problem.toml");
    let of_first = locks(&project);
    let project = project.with_variable("QUIRK_BUS", "4");
    project.succeed("try problem.toml");
    let both = locks(&project);
    let [of_second] = both.difference(&of_first).collect_array().unwrap();

    fs::remove_file(of_second).unwrap();
    project.write("command.toml", scripted(1, "true", "device = 'gpu'"));
    project.succeed("try command.toml");
    assert!(of_second.exists());
}

#[test]
fn a_launch_times_out_on_a_driver_whose_events_never_show_it_running() {
    let kernel = "kernel void run(global volatile float* y) { while (CASE && y[0] > 0); y[get_global_id(0)] = 2; }";
    let problem = cases(2, "timeout_s = 3", "");
    let project = quirky("QUIRK_NEVER_RUNNING", "1", kernel, &problem);
    let outcomes = project.outcomes();
    assert_eq!(statuses(&outcomes), "ok timeout");
    assert_says(&outcomes[1].1, &["within 3s"]);
}

#[test]
fn nothing_is_copied_between_a_cache_flush_and_its_launch() {
    let problem = format!("timing = {{ launches = 2, flush_cache = true }}\n{IMAGE_PROBLEM}");
    let project = quirky("QUIRK_TRACE", "trace", IMAGES, &problem);
    assert_says(&project.succeed("try problem.toml"), &["cold cache"]);
    let trace = project.read("trace");
    let after_flushes = trace.lines().tuple_windows();
    let after_flushes = after_flushes.filter_map(|(one, next)| (one == "flush").then_some(next));
    assert_eq!(after_flushes.dedup().collect_vec(), ["run"]);
    assert_says(&trace, &["image"]);
}

#[test]
fn a_coarse_timer_tells_short_kernels_apart() {
    let Some(project) = with_cuda() else { return };
    let result = project.json(TUNE);
    assert_eq!(result["best"]["configuration"]["BLOCK"], 96);
    let microseconds = 1e3 * result["best"]["objective"].as_f64().unwrap();
    assert!((microseconds - 4.2).abs() < 0.04, "{microseconds}");
    assert_eq!(result["cache"], "warm");
}

#[test]
fn a_compiler_that_does_not_suit_is_named_and_a_changed_driver_is_noticed() {
    let Some(project) = with_cuda() else { return };
    project.succeed(TUNE);
    let project = project.with_variable("QUIRK_VERSION", "13010");
    assert_says(&project.refuse(TUNE), &["the driver", "CUDA 13.1"]);
    let project = project.with_variable("QUIRK_CAPABILITY", "30");
    assert_says(
        &project.call("tune problem.toml").2,
        &["sm_30", "needs an NVRTC"],
    );
}
