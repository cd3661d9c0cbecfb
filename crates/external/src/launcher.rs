//! How a strategy's process is started.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use tunelab_device::{Scratch, Stop, WorkerCommand};

/// The Python modules that every such process can import, by their file names.
const MODULES: [(&str, &str); 4] = [
    (
        "tunelab_opentuner.py",
        include_str!("../python/tunelab_opentuner.py"),
    ),
    ("tunelab_smac.py", include_str!("../python/tunelab_smac.py")),
    (
        "tunelab_strategy.py",
        include_str!("../python/tunelab_strategy.py"),
    ),
    (
        "tunelab_peers.py",
        include_str!("../python/tunelab_peers.py"),
    ),
];

/// What a strategy's process needs of the program that starts it.
#[derive(Clone)]
pub struct Host {
    /// A worker guards each process, so that none outlives the host.
    pub worker: WorkerCommand,
    /// Ends all waiting for the processes.
    pub stop: Stop,
}

/// The interpreter for strategies that need an installed package.
pub(crate) fn python() -> String {
    std::env::var("TUNELAB_PYTHON").unwrap_or("python3".to_owned())
}

pub(crate) struct Launcher {
    /// At least one.
    words: Vec<String>,
    folder: PathBuf,
    /// Holds [`MODULES`].
    modules: Scratch,
    pub(crate) host: Host,
}

impl Launcher {
    pub(crate) fn new(words: Vec<String>, folder: &Path, host: Host) -> io::Result<Self> {
        let modules = Scratch::new("python")?;
        for (name, text) in MODULES {
            std::fs::write(modules.path().join(name), text)?;
        }
        let folder = std::path::absolute(folder.join("."))?;
        Ok(Self {
            words,
            folder,
            modules,
            host,
        })
    }

    pub(crate) fn program(&self) -> &str {
        &self.words[0]
    }

    pub(crate) fn command(&self) -> Command {
        let program = self.program();
        let is_path = program.contains('/');
        let mut command = Command::new(if is_path {
            self.folder.join(program)
        } else {
            program.into()
        });
        let mut python_path = self.modules.path().as_os_str().to_owned();
        if let Some(known) = std::env::var_os("PYTHONPATH") {
            python_path.push(":");
            python_path.push(known);
        }
        // Runs already share the cores, and threads or hashing would make a seeded run differ from itself.
        let repeatable = [("OMP_NUM_THREADS", "1"), ("PYTHONHASHSEED", "0")];
        command
            .args(&self.words[1..])
            .current_dir(&self.folder)
            .env("PYTHONPATH", python_path)
            .envs(repeatable);
        command
    }
}
