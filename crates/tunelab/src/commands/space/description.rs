//! What `tunelab space` says about a space, as text and as JSON.

use std::io::{self, Write};

use itertools::Itertools;
use serde::{Serialize, Serializer};
use serde_json::json;
use serde_json::value::RawValue;
use tunelab_space::{Assignment, BigUint, Explanation, Parameter, Space, describe};
use tunelab_strategies::Generator;

use super::recorded::Recorded;
use crate::output::{HeadedLines, columns};

/// The most values of one parameter that the text shows.
const SHOWN_VALUES: usize = 24;

const UNCOUNTED: &str = "too entangled to count";

/// An exact count of any size, or none where it is unknown.
type Count = Option<Box<RawValue>>;

fn count(number: Option<&BigUint>) -> Count {
    RawValue::from_string(number?.to_string()).ok()
}

fn digits(count: &Count) -> String {
    count
        .as_ref()
        .map_or(UNCOUNTED, |count| count.get())
        .to_owned()
}

/// Each name has its values, or for a long range or permutation what a journal holds of it.
fn by_name<S: Serializer>(parameters: &[Parameter], serializer: S) -> Result<S::Ok, S::Error> {
    let described = |parameter: &Parameter| match parameter.is_long() {
        true => json!(parameter),
        false => json!(parameter.values()),
    };
    serializer.collect_map(parameters.iter().map(|each| (each.name(), described(each))))
}

#[derive(Default, Serialize)]
pub(super) struct Description {
    #[serde(serialize_with = "by_name")]
    parameters: Vec<Parameter>,
    combinations: Count,
    valid: Count,
    #[serde(flatten)]
    explained: Option<Explained>,
    #[serde(flatten)]
    pub(super) recorded: Option<Recorded>,
    samples: Vec<Assignment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) analysis: Option<serde_json::Value>,
}

#[derive(Serialize)]
struct Explained {
    rules: Vec<RuleRemoval>,
    #[serde(serialize_with = "by_name")]
    unused: Vec<Parameter>,
    conflict: Vec<String>,
}

#[derive(Serialize)]
struct RuleRemoval {
    rule: String,
    removes_in_turn: Count,
    removes_alone: Count,
}

impl Description {
    pub(super) fn describe(&mut self, space: &Space, samples: u32, seed: u64) {
        let generator = &mut Generator::new(seed);
        self.parameters = space.parameters().to_vec();
        self.combinations = count(Some(&space.combinations()));
        self.valid = count(space.count());
        self.samples = (0..samples)
            .map(|_| space.assignment(&space.sample(generator)))
            .collect();
    }

    pub(super) fn explain(&mut self, explanation: Explanation) {
        self.combinations = count(Some(&explanation.combinations));
        self.valid = count(explanation.valid.as_ref());
        let rules = explanation.removals.into_iter().map(|removal| RuleRemoval {
            removes_in_turn: count(removal.in_turn.as_ref()),
            removes_alone: count(removal.only.as_ref()),
            rule: removal.rule,
        });
        self.explained = Some(Explained {
            rules: rules.collect(),
            unused: explanation.unused,
            conflict: explanation.conflict,
        });
    }

    pub(super) fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        let mut facts = HeadedLines::default();
        facts.add("combinations", digits(&self.combinations));
        facts.add("valid", digits(&self.valid));
        if let Some(recorded) = &self.recorded {
            recorded.add_to(&mut facts);
        }
        let mut paragraphs = vec![listing(&self.parameters), facts.to_string()];
        if let Some(explained) = &self.explained {
            paragraphs.extend(explained.paragraphs());
        }
        paragraphs.push(self.samples.iter().map(describe).join("\n"));
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        writeln!(output, "{}", paragraphs.join("\n\n"))
    }
}

impl Explained {
    fn paragraphs(&self) -> Vec<String> {
        let mut paragraphs = Vec::new();
        if !self.rules.is_empty() {
            let mut rows = vec![
                [
                    "removed after the rules above",
                    "removed by no other rule",
                    "rule",
                ]
                .map(String::from),
            ];
            for removal in &self.rules {
                rows.push([
                    digits(&removal.removes_in_turn),
                    digits(&removal.removes_alone),
                    removal.rule.clone(),
                ]);
            }
            paragraphs.push(columns(rows));
        }
        if !self.unused.is_empty() {
            let unused = listing(&self.unused);
            paragraphs.push(format!("Values that never occur:\n{unused}"));
        }
        if !self.conflict.is_empty() {
            let rules = self.conflict.join("\n");
            paragraphs.push(format!("Together these leave nothing:\n{rules}"));
        }
        paragraphs
    }
}

/// A line for each parameter, with its first values.
fn listing(parameters: &[Parameter]) -> String {
    let mut lines = HeadedLines::default();
    for parameter in parameters {
        let values = parameter.active_values();
        let count = values.len();
        let mut text = match (parameter.range(), parameter.orders()) {
            (Some(range), _) if count > SHOWN_VALUES => {
                let scale = if range.is_log() { ", logarithmic" } else { "" };
                format!(
                    "{} to {}{scale}, {count} in all",
                    values[0],
                    values[count - 1]
                )
            }
            (_, Some(orders)) => format!("{count} orders of {}", orders.items().iter().join(", ")),
            _ if count > SHOWN_VALUES => {
                format!(
                    "{} … {count} in all",
                    values[..SHOWN_VALUES].iter().join(" ")
                )
            }
            _ => values.iter().join(" "),
        };
        if parameter.inactive_position().is_some() {
            text += ", or inactive";
        }
        lines.add(parameter.name(), text);
    }
    lines.to_string()
}
