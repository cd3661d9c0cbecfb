//! Strategies that are other programs: a user's own, or those of Kernel Tuner and Optuna.

mod child;
mod strategy;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use itertools::Itertools;
use tunelab_device::internal::Scratch;
use tunelab_device::{Stop, WorkerCommand};
use tunelab_records::{hash_bytes, hash_file};
use tunelab_strategies::{Factory, OptionValues};

use crate::{Environment, Error};
use strategy::ChildStrategy;

/// The packages whose strategies are named `PACKAGE:NAME`.
pub(crate) const PEERS: [&str; 2] = ["kernel_tuner", "optuna"];

const MODULES: [(&str, &str); 2] = [
    (
        "tunelab_strategy.py",
        include_str!("../../python/tunelab_strategy.py"),
    ),
    (
        "tunelab_peers.py",
        include_str!("../../python/tunelab_peers.py"),
    ),
];

/// How to start a strategy's process.
struct Program {
    words: Vec<String>,
    folder: PathBuf,
    /// Holds [`MODULES`].
    modules: Scratch,
    worker: WorkerCommand,
    stop: Stop,
}

impl Program {
    fn new(words: Vec<String>, folder: &Path, environment: &Environment) -> Result<Self, Error> {
        let modules = Scratch::new("python")?;
        MODULES
            .iter()
            .try_for_each(|(name, text)| std::fs::write(modules.path().join(name), text))?;
        let (worker, stop) = (environment.worker.clone(), environment.stop.clone());
        Ok(Self {
            words,
            folder: std::path::absolute(folder.join("."))?,
            modules,
            worker,
            stop,
        })
    }

    fn command(&self) -> Command {
        let program = &self.words[0];
        let mut command = Command::new(if program.contains('/') {
            self.folder.join(program)
        } else {
            program.into()
        });
        let mut path = self.modules.path().as_os_str().to_owned();
        path.extend(
            std::env::var_os("PYTHONPATH")
                .iter()
                .flat_map(|known| [":".as_ref(), known.as_os_str()]),
        );
        // Runs already share the cores, and threads or hashing would make a seeded run differ from itself.
        let repeatable = [("OMP_NUM_THREADS", "1"), ("PYTHONHASHSEED", "0")];
        command
            .args(&self.words[1..])
            .current_dir(&self.folder)
            .env("PYTHONPATH", path)
            .envs(repeatable);
        command
    }

    fn into_factory(self, name: &str, build: String) -> Factory {
        let program = Arc::new(self);
        let create =
            move |setup: &_, options: OptionValues| ChildStrategy::start(&program, setup, options);
        Factory::new(name, "Another program.", create).with_build(build)
    }
}

/// A user's program, started in `folder`. Its build is the hash of its words and of the files that they name.
pub(crate) fn program(
    words: &[String],
    folder: &Path,
    environment: &Environment,
) -> Result<Factory, Error> {
    let first = words.first().ok_or(Error::Invalid(
        "a `command` needs at least a program".to_owned(),
    ))?;
    which::which_in(
        first,
        std::env::var_os("PATH"),
        std::path::absolute(folder.join("."))?,
    )
    .map_err(|error| Error::Invalid(format!("`{first}` cannot be started: {error}")))?;
    let files = words
        .iter()
        .map(|word| folder.join(word))
        .filter(|path| path.is_file());
    let hashes: Vec<String> = files.map(|path| hash_file(&path)).try_collect()?;
    let build = format!("{:.16}", hash_bytes(words.iter().chain(&hashes).join("\n")));
    Ok(Program::new(words.to_vec(), folder, environment)?.into_factory("command", build))
}

/// The strategy `name` of an installed Python package. Its build holds the package's version.
pub(crate) fn peer(package: &str, name: &str, environment: &Environment) -> Result<Factory, Error> {
    let python = std::env::var("TUNELAB_PYTHON").unwrap_or("python3".to_owned());
    let words = [&python, "-m", "tunelab_peers", package, name].map(String::from);
    let program = Program::new(words.into(), Path::new(""), environment)?;
    let answer = program.command().arg("--version").output();
    let answer = answer.map_err(|error| {
        Error::Invalid(format!(
            "`{python}` cannot be started: {error}; set TUNELAB_PYTHON"
        ))
    })?;
    if !answer.status.success() {
        return Err(Error::Invalid(
            String::from_utf8_lossy(&answer.stderr).trim().to_owned(),
        ));
    }
    let adapter = hash_bytes(MODULES.map(|(_, text)| text).concat());
    let build = format!(
        "{} {adapter:.8}",
        String::from_utf8_lossy(&answer.stdout).trim()
    );
    Ok(program.into_factory(&format!("{package}:{name}"), build))
}
