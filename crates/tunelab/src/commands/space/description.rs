//! What `tunelab space` says about a space, as text and as JSON.

use std::io::{self, Write};

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;
use serde_json::value::RawValue;
use tunelab_space::{Assignment, BigUint, Explanation, Parameter, Space, Value, describe};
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

fn by_name(parameters: &[Parameter]) -> IndexMap<String, Vec<Value>> {
    parameters
        .iter()
        .map(|parameter| (parameter.name().to_owned(), parameter.values().to_vec()))
        .collect()
}

#[derive(Default, Serialize)]
pub(super) struct Description {
    parameters: IndexMap<String, Vec<Value>>,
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
    unused: IndexMap<String, Vec<Value>>,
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
        self.parameters = by_name(space.parameters());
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
            unused: by_name(&explanation.unused),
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
            let mut rows = vec![["removes in turn", "it alone removes", "rule"].map(String::from)];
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
fn listing(parameters: &IndexMap<String, Vec<Value>>) -> String {
    let mut lines = HeadedLines::default();
    for (name, values) in parameters {
        let mut text = values.iter().take(SHOWN_VALUES).join(" ");
        if values.len() > SHOWN_VALUES {
            text += &format!(" … {} in all", values.len());
        }
        lines.add(name, text);
    }
    lines.to_string()
}
