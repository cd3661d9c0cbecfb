//! The user's own arguments for `sbatch`, in any spelling that it takes.

use crate::error::CommandError;

/// The short options without a value, which others may follow in the same word, as in `-Hv`.
const SWITCHES: [char; 8] = ['H', 'h', 'O', 'Q', 's', 'V', 'v', 'W'];

/// An option of `sbatch` that takes a value.
struct SlurmOption {
    long: &'static str,
    /// The shortest abbreviation that means no other option.
    shortest: &'static str,
    short: char,
}

const ARRAY: SlurmOption = SlurmOption {
    long: "--array",
    shortest: "--ar",
    short: 'a',
};
const JOB_NAME: SlurmOption = SlurmOption {
    long: "--job-name",
    shortest: "--j",
    short: 'J',
};

/// An option, as it stands in a word.
struct OptionInWord<'a> {
    /// The switches before it in the same word, with their dash.
    switches: Option<&'a str>,
    /// Otherwise the next word is the value.
    has_value: bool,
}

impl SlurmOption {
    fn find_in<'a>(&self, word: &'a str) -> Option<OptionInWord<'a>> {
        if word.starts_with("--") {
            let name = word.split_once('=').map_or(word, |(name, _)| name);
            let is_meant = name.starts_with(self.shortest) && self.long.starts_with(name);
            return is_meant.then_some(OptionInWord {
                switches: None,
                has_value: name != word,
            });
        }
        let rest = word.strip_prefix('-')?.trim_start_matches(SWITCHES);
        let value = rest.strip_prefix(self.short)?;
        let before = &word[..word.len() - rest.len()];
        Some(OptionInWord {
            switches: (before != "-").then_some(before),
            has_value: !value.is_empty(),
        })
    }
}

/// Refuses what would hide the jobs from the next `submit`.
pub(super) fn check(words: &[String]) -> Result<(), CommandError> {
    match words.iter().find(|word| JOB_NAME.find_in(word).is_some()) {
        Some(word) => Err(CommandError::BadInput(format!(
            "--sbatch={word} would rename the jobs, but `submit` finds a folder's queued jobs by their name; \
             label them with --sbatch=--comment=TEXT"
        ))),
        None => Ok(()),
    }
}

/// The words for a job that must run once.
pub(super) fn without_array(words: &[String]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let Some(array) = ARRAY.find_in(word) else {
            kept.push(word.clone());
            continue;
        };
        if let Some(switches) = array.switches {
            kept.push(switches.to_owned());
        }
        if !array.has_value {
            words.next();
        }
    }
    kept
}
