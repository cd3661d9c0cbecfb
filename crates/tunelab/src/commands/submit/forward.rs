//! The flags of `tunelab run`, as `submit` takes them.
//!
//! They come from `run`'s own definition, and one that no list here names is refused. So none is ever lost.

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};

use crate::commands::run::RunExperiment;

/// What `submit` works out anew for each shard.
const REWRITTEN: [&str; 2] = ["experiment", "out"];
/// What every submitted shard gets as it was given.
const SETTINGS: [&str; 6] = ["jobs", "device", "set", "launches", "exempt", "reuse"];
/// Likewise, but these make work even for a finished shard.
const REWORK: [&str; 3] = ["redo", "retry", "restart"];

pub(super) struct Forwarded {
    pub(super) run: RunExperiment,
    /// The flags for each shard's command.
    pub(super) words: Vec<String>,
    /// Whether finished shards must run too.
    pub(super) is_rework: bool,
}

fn is_taken(flag: &Arg) -> bool {
    let id = flag.get_id().as_str();
    REWRITTEN.contains(&id) || SETTINGS.contains(&id) || REWORK.contains(&id)
}

fn flags_of_run() -> Command {
    RunExperiment::augment_args(Command::new("run"))
}

/// The words that repeat a flag as it was given.
fn words_of(flag: &Arg, name: &str, matches: &ArgMatches) -> Result<Vec<String>, clap::Error> {
    if !flag.get_action().takes_values() {
        return Ok(vec![format!("--{name}")]);
    }
    let mut words = Vec::new();
    let values = matches.get_raw(flag.get_id().as_str());
    for value in values.into_iter().flatten() {
        let value = value
            .to_str()
            .ok_or_else(|| clap::Error::new(ErrorKind::InvalidUtf8))?;
        words.push(format!("--{name}={value}"));
    }
    Ok(words)
}

impl FromArgMatches for Forwarded {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut words = Vec::new();
        let mut is_rework = false;
        for flag in flags_of_run().get_arguments() {
            let id = flag.get_id().as_str();
            let is_given = matches.value_source(id) == Some(ValueSource::CommandLine);
            if !is_given || REWRITTEN.contains(&id) {
                continue;
            }
            let name = flag.get_long().unwrap_or(id);
            if !is_taken(flag) {
                let cause = format!(
                    "`submit` cannot pass --{name} on to the shards; it is for `tunelab run`"
                );
                return Err(clap::Error::raw(ErrorKind::ArgumentConflict, cause));
            }
            words.extend(words_of(flag, name, matches)?);
            is_rework |= REWORK.contains(&id);
        }
        Ok(Self {
            run: RunExperiment::from_arg_matches(matches)?,
            words,
            is_rework,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl Args for Forwarded {
    fn augment_args(mut command: Command) -> Command {
        for flag in flags_of_run().get_arguments() {
            command = command.arg(flag.clone().display_order(None).hide(!is_taken(flag)));
        }
        let out =
            "The result folder, which all nodes must reach [default: results/ and the file's stem]";
        command
            .mut_arg("out", |flag| flag.help(out))
            .mut_arg("jobs", |flag| {
                flag.alias("cpus").help("The cores of each shard")
            })
            .mut_arg("restart", |flag| {
                flag.help("Starts from scratch. The old journals of the folder and its shards are kept under other names")
            })
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The flag with a value that `run` accepts.
    fn example(flag: &Arg) -> String {
        let name = flag.get_long().unwrap();
        let mut values = ["", "=7", "=A=-1", "=1/2", "=crash"]
            .map(String::from)
            .to_vec();
        values.extend(
            flag.get_possible_values()
                .iter()
                .map(|value| format!("={}", value.get_name())),
        );
        let mut words = values.iter().map(|value| format!("--{name}{value}"));
        let word = words.find(|word| {
            flags_of_run()
                .try_get_matches_from(["run", "x.toml", word])
                .is_ok()
        });
        word.unwrap_or_else(|| panic!("this test needs a value for --{name}"))
    }

    #[test]
    fn every_flag_of_run_is_forwarded_or_refused_by_name() {
        let mut refused = Vec::new();
        for flag in flags_of_run().get_arguments() {
            let Some(name) = flag.get_long().filter(|name| *name != "out") else {
                continue;
            };
            let word = example(flag);
            let submit = Forwarded::augment_args(Command::new("submit"));
            match Forwarded::from_arg_matches(&submit.get_matches_from(["submit", "x.toml", &word]))
            {
                Ok(forwarded) => assert_eq!(forwarded.words, [word]),
                Err(error) => {
                    assert!(error.to_string().contains(&format!("--{name} ")), "{error}");
                    refused.push(name.to_owned());
                }
            }
        }
        assert!(refused.contains(&"shard".to_owned()));
        assert!(!refused.contains(&"launches".to_owned()));
    }
}
