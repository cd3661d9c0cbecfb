//! `tunelab new`.

mod origin;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use origin::CrateOrigin;
use tunelab_eval::Environment;
use tunelab_records::Cause;

use crate::error::CommandError;

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../../../templates/", $name))
    };
}
const RECORDING_PATH: &str = "recordings/sgemm-h100.json.gz";
const RECORDING: &[u8] = include_bytes!("../../../templates/sgemm-h100.json.gz");

/// Rust's keywords, and the names that Cargo keeps for itself.
const RESERVED: &str = "abstract alloc as async await become box break build const continue core crate deps do dyn else \
    enum examples extern false final fn for gen if impl in incremental let loop macro match mod move mut override \
    priv pub ref return self static std struct super test trait true try type typeof unsafe unsized use virtual \
    where while yield";

/// Writes a working example of an experiment, a problem or a strategy
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab new experiment && tunelab run quickstart.toml
  tunelab new problem blur && tunelab tune blur.toml
  tunelab new strategy my-search && cd my-search && cargo test")]
pub(super) struct New {
    #[command(subcommand)]
    kind: Template,
}

#[derive(Subcommand)]
enum Template {
    /// Writes NAME.toml, a comparison of five strategies, and a recording for the tutorials
    Experiment {
        #[arg(default_value = "quickstart", value_parser = name)]
        name: String,
    },
    /// Writes NAME.toml and NAME.cl, a working problem to turn into your own
    Problem {
        #[arg(default_value = "saxpy", value_parser = name)]
        name: String,
    },
    /// Writes the crate ./NAME, with a strategy, a command line that has it, an experiment and a test
    Strategy {
        #[arg(value_parser = name)]
        name: String,
        /// A checkout of tunelab, a folder of its unpacked crates, or a git URL [default: what this program was built from]
        #[arg(long, value_name = "PATH_OR_GIT_URL")]
        from: Option<String>,
    },
}

fn name(text: &str) -> Result<String, &'static str> {
    let is_plain = text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let is_name = is_plain && text.starts_with(|c: char| c.is_ascii_alphabetic());
    if !is_name {
        return Err("a name starts with a letter, and has only letters, digits, `-` and `_`");
    }
    Ok(text.to_owned())
}

struct NewFile {
    path: PathBuf,
    content: Vec<u8>,
}

fn file(path: impl Into<PathBuf>, content: impl Into<Vec<u8>>) -> NewFile {
    NewFile {
        path: path.into(),
        content: content.into(),
    }
}

/// The files to write, and the command that uses them.
struct Starter {
    files: Vec<NewFile>,
    next_command: String,
}

impl New {
    pub(super) fn execute(
        self,
        environment: &Environment,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        let starter = match self.kind {
            Template::Experiment { name } => experiment(&name),
            Template::Problem { name } => problem(&name),
            Template::Strategy { name, from } => strategy(&name, from.as_deref(), environment)?,
        };
        write_all(&starter.files)?;
        for file in &starter.files {
            writeln!(output, "wrote {}", file.path.display())?;
        }
        Ok(writeln!(output, "next: {}", starter.next_command)?)
    }
}

fn experiment(name: &str) -> Starter {
    Starter {
        files: vec![
            file(format!("{name}.toml"), template!("quickstart.toml")),
            file(RECORDING_PATH, RECORDING),
        ],
        next_command: format!("tunelab run {name}.toml"),
    }
}

fn problem(name: &str) -> Starter {
    let kernel = name.replace('-', "_");
    let source_file = format!("{name}.cl");
    // The null character holds the file's place, so that the new name is not renamed in turn.
    let problem = template!("saxpy.toml")
        .replace("saxpy.cl", "\0")
        .replace("saxpy", &kernel)
        .replace('\0', &source_file);
    let source = template!("saxpy.cl").replace("saxpy", &kernel);
    Starter {
        files: vec![
            file(format!("{name}.toml"), problem),
            file(source_file, source),
        ],
        next_command: format!("tunelab tune {name}.toml"),
    }
}

fn strategy(
    name: &str,
    from: Option<&str>,
    environment: &Environment,
) -> Result<Starter, CommandError> {
    let library = name.replace('-', "_");
    let is_reserved = RESERVED.split(' ').any(|word| word == library);
    if environment.registry.get(name).is_ok() || name.starts_with("tunelab") || is_reserved {
        return Err(CommandError::BadInput(format!(
            "the name `{name}` is taken by tunelab, Rust or Cargo; choose another"
        )));
    }
    let origin = CrateOrigin::new(from)?;
    let renamed = |text: &str| {
        text.replace("hill_climb", "\0")
            .replace("hill-climb", name)
            .replace('\0', &library)
    };
    // The origin comes last, since its path may hold the template's name.
    let manifest = |template: &str, dependency: &str| {
        let (head, rest) = template.split_once("ORIGIN").unwrap_or_default();
        renamed(head) + &origin.dependency(dependency) + &renamed(rest)
    };
    let mut files = vec![
        file(
            "Cargo.toml",
            manifest(template!("strategy/manifest.toml"), "tunelab-search") + &origin.patches(),
        ),
        file(
            "cli/Cargo.toml",
            manifest(template!("strategy/cli-manifest.toml"), "tunelab"),
        ),
        file("src/lib.rs", renamed(template!("strategy/lib.rs"))),
        file("cli/src/main.rs", renamed(template!("strategy/main.rs"))),
        file(
            "tests/conformance.rs",
            renamed(template!("strategy/conformance.rs")),
        ),
        file(
            "experiment.toml",
            renamed(template!("strategy/experiment.toml")),
        ),
        file(RECORDING_PATH, RECORDING),
        file(".gitignore", "/target\n/results\n"),
    ];
    if let Some(lock) = origin.lock_file() {
        files.push(file("Cargo.lock", lock));
    }
    for file in &mut files {
        file.path = Path::new(name).join(&file.path);
    }
    let next_command =
        format!("cd {name} && cargo test && cargo run --release -- run experiment.toml");
    Ok(Starter {
        files,
        next_command,
    })
}

/// Writes nothing if any of the files is already there with other content.
fn write_all(files: &[NewFile]) -> Result<(), CommandError> {
    for NewFile { path, content } in files {
        let is_same = || fs::read(path).is_ok_and(|old| old == *content);
        if path.exists() && !is_same() {
            return Err(CommandError::BadInput(format!(
                "{} already exists; choose another name",
                path.display()
            )));
        }
    }
    for NewFile { path, content } in files {
        let unwritable = |error| Cause::Write(error).in_file(path);
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).map_err(unwritable)?;
        }
        fs::write(path, content).map_err(unwritable)?;
    }
    Ok(())
}
