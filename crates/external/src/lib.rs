//! Strategies that are other programs: a user's own, or those of Kernel Tuner, OpenTuner, Optuna and SMAC3.
//!
//! This crate serves the other crates of the same release of tunelab, and can change with any release.

mod child;
mod class;
mod error;
mod launcher;
mod strategy;

use std::path::Path;

pub use class::{Card, Guest, class};
pub use error::ExternalError;
pub use launcher::Host;
use launcher::{Launcher, python};
use strategy::ChildStrategy;
use tunelab_records::{hash_bytes, hash_file};
use tunelab_search::{Factory, OptionValues, Setup};

/// The packages whose strategies are named `PACKAGE:NAME`.
pub const PEERS: [&str; 4] = ["kernel_tuner", "opentuner", "optuna", "smac"];

/// The peers' strategies that take several objectives.
const FOR_SEVERAL: [&str; 6] = [
    "kernel_tuner:nsga2",
    "kernel_tuner:nsga3",
    "optuna:gp",
    "optuna:nsga2",
    "optuna:random",
    "optuna:tpe",
];

/// What follows a peer's version in its build. Result folders hold it, so it changes only with an adapter that
/// makes a peer search in another way.
const ADAPTER: &str = "04dc8c22";

/// A user's program, started in `folder`. Its build is the hash of its words and of the files that they name.
pub fn program(words: &[String], folder: &Path, host: Host) -> Result<Factory, ExternalError> {
    let Some(first) = words.first() else {
        return Err(ExternalError::Unusable(
            "a `command` needs at least a program".to_owned(),
        ));
    };
    let absolute = std::path::absolute(folder.join("."))?;
    if let Err(error) = which::which_in(first, std::env::var_os("PATH"), absolute) {
        return Err(ExternalError::Unusable(format!(
            "`{first}` cannot be started: {error}"
        )));
    }
    let mut ingredients = words.to_vec();
    for word in words {
        let path = folder.join(word);
        if path.is_file() {
            ingredients.push(hash_file(&path)?);
        }
    }
    let build = format!("{:.16}", hash_bytes(ingredients.join("\n")));
    Ok(factory(
        "command",
        build,
        Launcher::new(words.to_vec(), folder, host)?,
    ))
}

/// The strategy `name` of an installed Python package. Its build holds the package's version.
pub fn peer(package: &str, name: &str, host: Host) -> Result<Factory, ExternalError> {
    let python = python();
    let words = [&python, "-m", "tunelab_peers", package, name].map(String::from);
    let launcher = Launcher::new(words.into(), Path::new(""), host)?;
    let answer = launcher
        .command()
        .arg("--version")
        .output()
        .map_err(|error| {
            ExternalError::Unusable(format!(
                "`{python}` cannot be started: {error}; set TUNELAB_PYTHON"
            ))
        })?;
    if !answer.status.success() {
        let complaint = String::from_utf8_lossy(&answer.stderr);
        return Err(ExternalError::Unusable(complaint.trim().to_owned()));
    }
    let version = String::from_utf8_lossy(&answer.stdout);
    let build = format!("{} {ADAPTER}", version.trim());
    let factory = factory(&format!("{package}:{name}"), build, launcher);
    if FOR_SEVERAL.contains(&factory.name()) {
        return Ok(factory.for_several_objectives());
    }
    Ok(factory)
}

fn factory(name: &str, build: String, launcher: Launcher) -> Factory {
    let create =
        move |setup: &Setup, options: OptionValues| ChildStrategy::start(&launcher, setup, options);
    Factory::new(name, "Another program.", create).with_build(build)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_of(words: &[&str], folder: &Path) -> Result<String, ExternalError> {
        let host = Host {
            worker: Default::default(),
            stop: Default::default(),
        };
        let words: Vec<_> = words.iter().map(ToString::to_string).collect();
        Ok(program(&words, folder, host)?.build().unwrap().to_owned())
    }

    #[test]
    fn a_programs_build_follows_its_words_and_the_files_that_they_name() {
        let folder = tempfile::tempdir().unwrap();
        let build = |script: &str, words: &[&str]| {
            std::fs::write(folder.path().join("search.sh"), script).unwrap();
            build_of(words, folder.path()).unwrap()
        };
        let first = build("one", &["sh", "search.sh"]);
        assert_eq!(first, build("one", &["sh", "search.sh"]));
        assert_ne!(first, build("other", &["sh", "search.sh"]));
        assert_ne!(first, build("one", &["sh", "search.sh", "--quick"]));
    }

    #[test]
    fn a_program_that_is_not_there_is_named() {
        let error = build_of(&["./absent"], Path::new("/")).unwrap_err();
        assert!(error.to_string().contains("`./absent` cannot be started"));
        assert!(build_of(&[], Path::new("/")).is_err());
    }
}
