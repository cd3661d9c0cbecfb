//! Finds NVRTC and the toolkit's headers, in a toolkit or in NVIDIA's wheels.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use itertools::Itertools;

use super::calls::{Compiler, preload};

/// Variables that name a toolkit's folder.
const HOME_VARIABLES: [&str; 2] = ["CUDA_HOME", "CUDA_PATH"];
const USUAL_HOME: &str = "/usr/local/cuda";
const LIBRARIES: [&str; 2] = ["libnvrtc.so.13", "libnvrtc.so.12"];
/// Where the headers are, from the library's folder. The wheels of CUDA 12 each have a folder of their own.
const HEADER_FOLDERS: [&str; 5] = [
    "../include",
    "../include/cccl",
    "../../cuda_runtime/include",
    "../../cuda_nvcc/include",
    "../../cuda_cccl/include",
];

/// Loads NVRTC from the system's paths, or else from a toolkit, or else from the wheels that `python3` sees.
pub(super) fn load_nvrtc() -> Option<Compiler> {
    let compiler = Compiler::load()
        .or_else(|| load_from(homes()))
        .or_else(|| load_from(wheels()))?;
    // NVRTC asks for this library by name, and does not look beside itself.
    let (major, minor) = compiler.version();
    if let Some(folder) = library_folder() {
        preload(&folder.join(format!("libnvrtc-builtins.so.{major}.{minor}")));
    }
    Some(compiler)
}

fn load_from(homes: Vec<PathBuf>) -> Option<Compiler> {
    for (home, folder, name) in itertools::iproduct!(homes, ["lib64", "lib"], LIBRARIES) {
        if preload(&home.join(folder).join(name)) {
            return Compiler::load();
        }
    }
    None
}

fn homes() -> Vec<PathBuf> {
    let named = HOME_VARIABLES.into_iter().filter_map(env::var_os);
    let mut homes = named.flat_map(std::path::absolute).collect_vec();
    homes.push(USUAL_HOME.into());
    homes
}

fn wheels() -> Vec<PathBuf> {
    // In `/`, no folder of the user's can pass for the package.
    let python = std::env::var_os("TUNELAB_PYTHON").unwrap_or("python3".into());
    let output = Command::new(python)
        .args(["-c", "import nvidia; print(*nvidia.__path__, sep='\\n')"])
        .current_dir("/")
        .stdin(Stdio::null())
        .output();
    let printed = output.map(|output| output.stdout).unwrap_or_default();
    let mut homes = Vec::new();
    for package in String::from_utf8_lossy(&printed).lines() {
        homes.extend(["cu13", "cuda_nvrtc"].map(|wheel| Path::new(package).join(wheel)));
    }
    homes
}

/// The folders of the headers that belong to the loaded NVRTC, or else of any toolkit's.
pub(super) fn header_folders() -> Vec<PathBuf> {
    let of_homes = homes().into_iter().map(|home| home.join("lib64"));
    for libraries in library_folder().into_iter().chain(of_homes) {
        let folders = HEADER_FOLDERS
            .iter()
            .flat_map(|folder| libraries.join(folder).canonicalize())
            .collect_vec();
        if folders.iter().any(|folder| has_headers(folder)) {
            return folders;
        }
    }
    // Debian's packages put them among the system's own.
    let system = PathBuf::from("/usr/include");
    Vec::from_iter(has_headers(&system).then_some(system))
}

fn has_headers(folder: &Path) -> bool {
    folder.join("cuda_fp16.h").is_file()
}

fn library_folder() -> Option<PathBuf> {
    Some(loaded_file("libnvrtc.so")?.parent()?.to_owned())
}

/// The path of the library in this process whose file's name begins so.
pub(super) fn loaded_file(beginning: &str) -> Option<PathBuf> {
    let mappings = fs::read_to_string("/proc/self/maps").ok()?;
    let mut paths = mappings
        .lines()
        .filter_map(|line| Some(&line[line.find('/')?..]));
    let is_it = |path: &&str| {
        let name = path.rsplit('/').next();
        name.is_some_and(|name| name.starts_with(beginning))
    };
    paths.find(is_it).map(PathBuf::from)
}
