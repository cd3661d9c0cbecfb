//! A researcher's folder, and the commands run in it.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use itertools::Itertools;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

pub(crate) type Line = HashMap<String, String>;

pub(crate) const TWO_STRATEGIES: &str =
    "[[strategy]]\nuse = 'random'\n[[strategy]]\nuse = 'annealing'\n";

pub(crate) struct Project {
    pub(crate) root: PathBuf,
    /// Variables that each command gets.
    pub(crate) variables: Vec<(&'static str, PathBuf)>,
    _directory: TempDir,
}

impl Project {
    /// Its path holds all that a shell, a glob or Slurm could take for something else.
    pub(crate) fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let root = directory.path().join("it's a \"study\" $HOME [*] 100%j");
        fs::create_dir(&root).unwrap();
        // With a lock of its own, a test that hangs a variant keeps no other test waiting.
        let variables = ["TMPDIR", "TUNELAB_LOCK_DIR"]
            .map(|name| (name, directory.path().to_owned()))
            .to_vec();
        Self {
            root,
            variables,
            _directory: directory,
        }
    }

    pub(crate) fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    /// Writes a noisy bowl of 400 configurations, of which a twentieth fail.
    pub(crate) fn record(&self, name: &str, seed: u64) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut rows = itertools::iproduct!(0..20, 0..20).map(|(x, y): (i32, i32)| {
            let time = (1.0 + f64::from((x - 7).pow(2) + (y - 12).pow(2)) / 50.0)
                * random.random_range(1.0..1.5);
            let cost = random.random_range(500..1500);
            match random.random_bool(0.05) {
                true => format!("{x},{y},compile,,{cost},\n"),
                false => format!("{x},{y},ok,{time},{cost},{}\n", 100.0 / time),
            }
        });
        self.write(
            name,
            format!("x,y,status,time,compile_time,GFLOP/s\n{}", rows.join("")),
        );
    }

    /// A command that sees no Slurm but that of the project's own variables.
    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
            .env("SLURM_CONF", "/dev/null")
            .envs(self.variables.iter().cloned());
        command
    }

    /// The exit status, standard output and standard error of tunelab with these arguments.
    pub(crate) fn call(&self, arguments: &str) -> (i32, String, String) {
        let words = shlex::split(arguments).unwrap();
        let output = self
            .command(env!("CARGO_BIN_EXE_tunelab"))
            .args(words)
            .output()
            .unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        (output.status.code().unwrap(), out, err)
    }

    #[track_caller]
    pub(crate) fn succeed(&self, arguments: &str) -> String {
        let (status, out, err) = self.call(arguments);
        assert_eq!(status, 0, "{arguments}: {err}");
        out
    }

    /// The message for a bad file or argument.
    #[track_caller]
    pub(crate) fn refuse(&self, arguments: &str) -> String {
        let (status, out, err) = self.call(arguments);
        assert_eq!(status, 2, "{arguments}: {out}{err}");
        err
    }

    pub(crate) fn table(&self, folder: &str, name: &str) -> Vec<Line> {
        lines(&self.read(&format!("{folder}/tables/{name}.csv")))
    }
}

pub(crate) fn lines(csv: &str) -> Vec<Line> {
    csv::Reader::from_reader(csv.as_bytes())
        .into_deserialize()
        .try_collect()
        .unwrap()
}

pub(crate) fn column<'a>(lines: &'a [Line], heading: &str) -> Vec<&'a str> {
    lines.iter().map(|line| line[heading].as_str()).collect()
}

/// Says that a test goes without a tool. `scripts/test` installs them all, so there it fails.
#[track_caller]
pub(crate) fn skip_without(tool: &str) {
    assert!(
        std::env::var_os("TUNELAB_REQUIRE_TOOLS").is_none(),
        "this test needs {tool}"
    );
    eprintln!("skipped: this test needs {tool}");
}

#[track_caller]
pub(crate) fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "`{phrase}` is not in:\n{text}");
    }
}
