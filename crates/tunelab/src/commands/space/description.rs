//! What `tunelab space` says about a space, as text and as JSON.

use std::io::{self, Write};

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;
use serde_json::value::RawValue;
use tunelab_space::{Assignment, BigUint, Explanation, Parameter, Space, Value, describe};
use tunelab_strategies::Generator;

use super::recorded::Recorded;
use crate::output::columns;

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
        (self.combinations, self.valid) =
            (count(Some(&space.combinations())), count(space.count()));
        self.samples = (0..samples)
            .map(|_| space.assignment(&space.sample(generator)))
            .collect();
    }

    pub(super) fn explain(&mut self, explanation: Explanation) {
        let Explanation {
            combinations,
            valid,
            removals,
            unused,
            conflict,
            ..
        } = explanation;
        (self.combinations, self.valid) = (count(Some(&combinations)), count(valid.as_ref()));
        let rules = removals.into_iter().map(|removal| RuleRemoval {
            removes_in_turn: count(removal.in_turn.as_ref()),
            removes_alone: count(removal.only.as_ref()),
            rule: removal.rule,
        });
        self.explained = Some(Explained {
            rules: rules.collect(),
            unused: by_name(&unused),
            conflict,
        });
    }

    pub(super) fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        let listing = |parameters: &IndexMap<String, Vec<Value>>| {
            columns(parameters.iter().map(|(name, values)| {
                let rest =
                    (values.len() > SHOWN_VALUES).then(|| format!("… {} in all", values.len()));
                [
                    name.clone(),
                    values
                        .iter()
                        .take(SHOWN_VALUES)
                        .map(Value::to_string)
                        .chain(rest)
                        .join(" "),
                ]
            }))
        };
        let counts = [
            ("combinations", digits(&self.combinations)),
            ("valid", digits(&self.valid)),
        ];
        let facts = counts
            .into_iter()
            .chain(self.recorded.iter().flat_map(Recorded::facts));
        let mut parts = vec![
            listing(&self.parameters),
            columns(facts.map(|(name, text)| [name.to_owned(), text])),
        ];
        if let Some(Explained {
            rules,
            unused,
            conflict,
        }) = &self.explained
        {
            let headings = ["removes in turn", "it alone removes", "rule"].map(String::from);
            let rows = rules.iter().map(|rule| {
                [
                    digits(&rule.removes_in_turn),
                    digits(&rule.removes_alone),
                    rule.rule.clone(),
                ]
            });
            parts.extend((!rules.is_empty()).then(|| columns([headings].into_iter().chain(rows))));
            parts.extend(
                (!unused.is_empty())
                    .then(|| format!("Values that never occur:\n{}", listing(unused))),
            );
            parts.extend(
                (!conflict.is_empty())
                    .then(|| format!("Together these leave nothing:\n{}", conflict.join("\n"))),
            );
        }
        parts.push(self.samples.iter().map(describe).join("\n"));
        writeln!(
            output,
            "{}",
            parts.iter().filter(|part| !part.is_empty()).join("\n\n")
        )
    }
}
