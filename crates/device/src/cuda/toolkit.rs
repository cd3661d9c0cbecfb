//! Finds NVRTC and the toolkit's headers, in a toolkit or in NVIDIA's wheels.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use itertools::Itertools;

use super::nvrtc::{Compiler, preload};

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

/// Each NVRTC that can be loaded, with its path: that of a toolkit which a variable names, the system's, that of the
/// usual toolkit, and last those of the wheels that `python3` sees.
pub(super) fn installed() -> impl Iterator<Item = (PathBuf, Compiler)> {
    let inside = |homes: Vec<PathBuf>| {
        let places = itertools::iproduct!(homes, ["lib64", "lib"], LIBRARIES);
        places.map(|(home, folder, name)| home.join(folder).join(name))
    };
    let paths = inside(named_homes())
        .chain(LIBRARIES.map(PathBuf::from))
        .chain(inside(vec![USUAL_HOME.into()]))
        .chain(std::iter::once_with(wheels).flat_map(inside));
    paths.filter_map(|path| Compiler::load(&path).map(|compiler| (path, compiler)))
}

/// NVRTC asks for this library by name, and does not look beside itself.
pub(super) fn load_builtins(compiler: &Compiler) {
    let (major, minor) = compiler.version();
    if let Some(folder) = library_folder() {
        preload(&folder.join(format!("libnvrtc-builtins.so.{major}.{minor}")));
    }
}

fn named_homes() -> Vec<PathBuf> {
    let named = HOME_VARIABLES.into_iter().filter_map(env::var_os);
    named.flat_map(std::path::absolute).collect()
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
    let of_homes = named_homes()
        .into_iter()
        .chain([USUAL_HOME.into()])
        .map(|home| home.join("lib64"));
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
    Some(loaded_files("libnvrtc.so").first()?.parent()?.to_owned())
}

/// The paths of the libraries in this process whose files' names begin so.
pub(super) fn loaded_files(beginning: &str) -> Vec<PathBuf> {
    let mappings = fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let paths = mappings
        .lines()
        .filter_map(|line| Some(&line[line.find('/')?..]));
    let is_it = |path: &&str| {
        let name = path.rsplit('/').next();
        name.is_some_and(|name| name.starts_with(beginning))
    };
    paths.filter(is_it).unique().map(PathBuf::from).collect()
}
