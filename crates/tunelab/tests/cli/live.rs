//! What tests of live runs share.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde_json::Value as Json;

use crate::project::{Line, Project, lines};

/// A path in the repository, quoted for [`Project::call`].
pub(crate) fn shipped(path: &str) -> String {
    shlex::try_quote(repository().join(path).to_str().unwrap())
        .unwrap()
        .into_owned()
}

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A problem whose kernel `run` works on a buffer `y` of 256 floats, with one variant for each value of `CASE`.
pub(crate) fn cases(count: usize, kernel_keys: &str, more: &str) -> String {
    format!(
        "[space.parameters]\nCASE = 'range({count})'\n\
         [kernel]\nsource = 'kernel.cl'\nentry = 'run'\nglobal = [256]\n{kernel_keys}\n\
         [[kernel.argument]]\nname = 'y'\ntype = 'f32'\nlength = 256\nfill = 'i + 1'\noutput = true\n{more}"
    )
}

/// A problem that runs `script` in a shell, with the value of `X` as `$0` and the project's folder as `$1`.
pub(crate) fn scripted(count: usize, script: &str, more: &str) -> String {
    format!(
        "[space.parameters]\nX = 'range({count})'\n[timing]\nlaunches = 1\n\
         [command]\nrun = ['sh', '-c', '''{}''', '{{X}}', '{{problem_folder}}']\n{more}",
        script.replace('{', "{{").replace('}', "}}")
    )
}

impl Project {
    /// A project whose builds PoCL keeps from one run of the tests to the next.
    pub(crate) fn live() -> Self {
        let mut project = Self::new();
        project.variables.push((
            "POCL_CACHE_DIR",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("pocl"),
        ));
        project
    }

    pub(crate) fn without_opencl() -> Self {
        let mut project = Self::new();
        fs::create_dir(project.root.join("no-drivers")).unwrap();
        project
            .variables
            .push(("OCL_ICD_VENDORS", project.root.join("no-drivers")));
        project
    }

    #[track_caller]
    pub(crate) fn json(&self, arguments: &str) -> Json {
        serde_json::from_str(&self.succeed(&format!("{arguments} --json"))).unwrap()
    }

    #[track_caller]
    pub(crate) fn rows(&self, folder: &str) -> Vec<Line> {
        lines(&self.succeed(&format!("export {folder}")))
    }

    /// The status and log of each variant of `problem.toml`, evaluated one after another by the same workers.
    #[track_caller]
    pub(crate) fn outcomes(&self) -> Vec<(String, String)> {
        self.write(
            "all.toml",
            "in_flight = 1\n[[problem]]\nfile = 'problem.toml'\n[[strategy]]\nuse = 'exhaustive'",
        );
        self.succeed("run all.toml --out out --restart");
        let results = tunelab::records::journal::Results::read(&self.root.join("out")).unwrap();
        let rows = results
            .problems()
            .flat_map(|problem| &problem.rows)
            .sorted_by_key(|row| row.values.clone());
        rows.map(|row| {
            (
                row.measurement.status.to_string(),
                row.measurement.log.clone(),
            )
        })
        .collect()
    }

    pub(crate) fn start(&self, arguments: &str) -> Child {
        let mut command = self.command(env!("CARGO_BIN_EXE_tunelab"));
        command
            .args(shlex::split(arguments).unwrap())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// How many lines of the journal in `out` have this text.
    pub(crate) fn journalled(&self, text: &str) -> usize {
        let journal = fs::read_to_string(self.root.join("out/journal.jsonl")).unwrap_or_default();
        journal.lines().filter(|line| line.contains(text)).count()
    }

    /// Makes a named pipe.
    #[track_caller]
    pub(crate) fn make_pipe(&self, path: &Path) {
        let status = self.command("mkfifo").arg(path).status().unwrap();
        assert!(status.success());
    }

    /// How many scratch folders this project's commands have in their temporary folder.
    pub(crate) fn scratch_folders(&self) -> usize {
        let entries = fs::read_dir(self.root.parent().unwrap()).unwrap().flatten();
        let folders = entries.filter(|entry| entry.path().is_dir());
        folders
            .filter(|folder| folder.file_name().to_string_lossy().starts_with("tunelab-"))
            .count()
    }

    /// The living processes that this project's commands have started, directly or not.
    pub(crate) fn processes(&self) -> usize {
        let mark = format!("TMPDIR={}\0", self.root.parent().unwrap().display());
        let environments = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .flat_map(|entry| fs::read(entry.path().join("environ")));
        environments
            .filter(|bytes| String::from_utf8_lossy(bytes).contains(&mark))
            .count()
    }
}

pub(crate) fn statuses(outcomes: &[(String, String)]) -> String {
    outcomes.iter().map(|(status, _)| status).join(" ")
}

/// The patience only keeps a broken test from hanging.
#[track_caller]
pub(crate) fn wait_until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(300),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}
