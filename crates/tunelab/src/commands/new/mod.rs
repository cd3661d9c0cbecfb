//! `tunelab new`.

mod origin;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use tunelab_eval::Environment;
use tunelab_records::Cause;

use crate::error::CommandError;
use origin::CrateOrigin;

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../../../templates/", $name))
    };
}
const RECORDING: (&str, &[u8]) = (
    "recordings/sgemm-h100.json.gz",
    include_bytes!("../../../templates/sgemm-h100.json.gz"),
);

/// Rust's keywords, and the names that Cargo keeps for itself.
const RESERVED: &str = "abstract alloc as async await become box break build const continue core crate deps do dyn else \
    enum examples extern false final fn for gen if impl in incremental let loop macro match mod move mut override \
    priv pub ref return self static std struct super test trait true try type typeof unsafe unsized use virtual \
    where while yield";

/// Writes the files to start an experiment, a problem or a strategy from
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
    /// Writes NAME.toml, a comparison of five strategies, with the recording that it replays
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
    is_name
        .then(|| text.to_owned())
        .ok_or("a name starts with a letter, and has only letters, digits, `-` and `_`")
}

type Files = Vec<(PathBuf, Vec<u8>)>;

fn file(path: impl Into<PathBuf>, content: impl Into<Vec<u8>>) -> (PathBuf, Vec<u8>) {
    (path.into(), content.into())
}

impl New {
    pub(super) fn execute(
        self,
        environment: &Environment,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        let (files, next) = match self.kind {
            Template::Experiment { name } => {
                let experiment = file(format!("{name}.toml"), template!("quickstart.toml"));
                (
                    vec![experiment, file(RECORDING.0, RECORDING.1)],
                    format!("tunelab run {name}.toml"),
                )
            }
            Template::Problem { name } => {
                let renamed = |text: &str| {
                    text.replace("saxpy.cl", "\0")
                        .replace("saxpy", &name.replace('-', "_"))
                };
                let problem = renamed(template!("saxpy.toml")).replace('\0', &format!("{name}.cl"));
                let files = vec![
                    file(format!("{name}.toml"), problem),
                    file(format!("{name}.cl"), renamed(template!("saxpy.cl"))),
                ];
                (files, format!("tunelab tune {name}.toml"))
            }
            Template::Strategy { name, from } => {
                let next = format!(
                    "cd {name} && cargo test && cargo run --release -- run experiment.toml"
                );
                (strategy(&name, from.as_deref(), environment)?, next)
            }
        };
        write_all(&files)?;
        files
            .iter()
            .try_for_each(|(path, _)| writeln!(output, "wrote {}", path.display()))?;
        Ok(writeln!(output, "next: {next}")?)
    }
}

fn strategy(
    name: &str,
    from: Option<&str>,
    environment: &Environment,
) -> Result<Files, CommandError> {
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
    let (head, rest) = template!("strategy/manifest.toml")
        .split_once("TUNELAB")
        .unwrap_or_default();
    let rest = rest.replace("STRATEGIES", &origin.dependency("tunelab-strategies"));
    let mut files = vec![
        file(
            "Cargo.toml",
            renamed(head) + &origin.dependency("tunelab") + &rest + &origin.patches(),
        ),
        file("src/lib.rs", renamed(template!("strategy/lib.rs"))),
        file("src/main.rs", renamed(template!("strategy/main.rs"))),
        file(
            "tests/conformance.rs",
            renamed(template!("strategy/conformance.rs")),
        ),
        file(
            "experiment.toml",
            renamed(template!("strategy/experiment.toml")),
        ),
        file(RECORDING.0, RECORDING.1),
        file(".gitignore", "/target\n/results\n"),
    ];
    files.extend(origin.lock_file().map(|lock| file("Cargo.lock", lock)));
    Ok(files
        .into_iter()
        .map(|(path, content)| (Path::new(name).join(path), content))
        .collect())
}

/// Writes nothing if any of the files is already there with other content.
fn write_all(files: &Files) -> Result<(), CommandError> {
    if let Some((path, _)) = files
        .iter()
        .find(|(path, new)| path.exists() && fs::read(path).ok().as_ref() != Some(new))
    {
        return Err(CommandError::BadInput(format!(
            "{} already exists; choose another name",
            path.display()
        )));
    }
    for (path, content) in files {
        let written = path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(path, content));
        written.map_err(|error| Cause::Write(error).in_file(path))?;
    }
    Ok(())
}
