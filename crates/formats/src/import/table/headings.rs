//! Headings of times, with their units.

use itertools::Itertools;

use crate::read_options::TimeUnit;

/// A heading such as `Time (us)`, `time in ms` or `compile_time_s`.
pub(super) struct TimeHeading {
    /// Without the unit, in lower case, with underscores between words.
    pub(super) name: String,
    pub(super) unit: StatedUnit,
}

pub(super) enum StatedUnit {
    Unstated,
    Known(TimeUnit),
    Unknown(String),
}

/// What a `µ` becomes in the wrong encoding.
const GARBLED: [char; 3] = [char::REPLACEMENT_CHARACTER, '?', 'â'];

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric() && !GARBLED.contains(&c))
        .filter(|word| !word.is_empty())
        .collect()
}

impl TimeHeading {
    pub(super) fn parse(heading: &str) -> Self {
        let lower = heading.to_lowercase();
        if let Some(rest) = lower.strip_suffix([')', ']'])
            && let Some((name, unit)) = rest.split_once(['(', '['])
        {
            let unit = unit.trim().trim_start_matches("in ");
            let unit = match unit.parse() {
                Ok(known) => StatedUnit::Known(known),
                Err(_) => StatedUnit::Unknown(unit.to_owned()),
            };
            return Self {
                name: words(name).join("_"),
                unit,
            };
        }
        let mut words = words(&lower);
        let unit = match words[..] {
            [_, .., last] if last.contains(GARBLED) => StatedUnit::Unknown(last.to_owned()),
            [_, .., last] => last.parse().map_or(StatedUnit::Unstated, StatedUnit::Known),
            _ => StatedUnit::Unstated,
        };
        if !matches!(unit, StatedUnit::Unstated) {
            words.pop();
            words.pop_if(|word| *word == "in");
        }
        Self {
            name: words.iter().join("_"),
            unit,
        }
    }

    /// Whether this is the time beyond doubt.
    pub(super) fn is_time(&self) -> bool {
        ["time", "runtime"].contains(&&*self.name) && !matches!(self.unit, StatedUnit::Unknown(_))
    }

    /// Whether this is the time if no other column is. KTT's tables call it a duration.
    pub(super) fn may_be_time(&self) -> bool {
        ["time", "runtime", "computation_duration", "kernel_duration"].contains(&&*self.name)
    }
}

/// Whether a column with this heading can hold the objective.
pub(super) fn may_hold(heading: &str, objective: &str) -> bool {
    if objective == "time" {
        TimeHeading::parse(heading).may_be_time()
    } else {
        heading.to_lowercase() == objective.to_lowercase()
    }
}
