//! What the shards of one experiment, or folders that are joined, must agree in, and what may differ.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use itertools::Itertools;
use serde_json::Value;

use super::plan::{Plan, ProblemPlan, Shard, StrategyPlan};
use super::problem_results::ProblemResults;
use super::results::Results;
use crate::text::hash_bytes;

/// The values that the shards have had for each thing that may differ.
#[derive(Default)]
pub(super) struct LooseFacts {
    values: BTreeMap<FactKey, BTreeSet<String>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FactKey {
    /// Where it stands among a plan's facts, since each live problem has facts of the same kinds.
    position: usize,
    kind: &'static str,
}

impl LooseFacts {
    pub(super) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub(super) fn add(&mut self, plan: &Plan) {
        let facts = take_loose_facts(&mut plan.clone());
        for (position, (kind, value)) in facts.into_iter().enumerate() {
            let key = FactKey { position, kind };
            self.values.entry(key).or_default().insert(value);
        }
    }

    /// A sentence for each thing that did differ.
    pub(super) fn mixtures(&self) -> Vec<String> {
        let mut mixtures = Vec::new();
        for (FactKey { kind, .. }, values) in &self.values {
            if values.len() > 1 {
                let values = values.iter().join(" | ");
                mixtures.push(format!("the shards ran with different {kind}: {values}"));
            }
        }
        mixtures.into_iter().unique().collect()
    }
}

/// Takes out of a plan what may differ between the shards of one experiment, as kinds with their values.
fn take_loose_facts(plan: &mut Plan) -> Vec<(&'static str, String)> {
    let mut facts = vec![
        ("executables", take(&mut plan.build)),
        (
            "versions of the experiment file",
            take(&mut plan.source_hash),
        ),
        ("processors", take(&mut plan.processor)),
    ];
    for problem in plan.problems.iter_mut().filter(|problem| !problem.replayed) {
        facts.push(("drivers", take(&mut problem.provenance.device.driver)));
        let in_flight = take(&mut problem.in_flight);
        facts.push(("numbers of evaluations in flight", in_flight.to_string()));
        let inputs = take(&mut problem.inputs).into_values().join("");
        facts.push(("programs or files", format!("{:.8}", hash_bytes(inputs))));
        // It holds the shard's number.
        problem.provenance.command.clear();
    }
    facts
}

pub(super) fn has_recording(problem: &ProblemResults) -> bool {
    problem.plan.replayed && !problem.rows.is_empty()
}

/// Names the first recording that a shard has otherwise than those merged so far.
pub(super) fn recording_difference(shard: &Results, merged: &Results) -> Option<String> {
    for problem in shard.problems().filter(|problem| has_recording(problem)) {
        if let Some(known) = merged.problem(&problem.plan.name)
            && !known.rows.is_empty()
            && known.rows != problem.rows
        {
            return Some(format!("the recording of `{}`", problem.plan.name));
        }
    }
    None
}

/// Names the first thing in which two shards' plans differ but must not.
pub(super) fn plan_difference(found: &Plan, expected: &Plan) -> Option<String> {
    first_difference("", &comparable(found), &comparable(expected))
}

/// Names the first thing that makes the runs on two problems of one name incomparable.
pub(super) fn problem_difference(one: &ProblemResults, other: &ProblemResults) -> Option<String> {
    let essence = |plan: &ProblemPlan| {
        let mut plan = plan.clone();
        plan.tags.clear();
        plan.warnings.clear();
        plan.provenance.command.clear();
        plan.provenance.credit.clear();
        serde_json::json!(plan)
    };
    // Runs refer to rows by their numbers, and one file can be read in several ways.
    let has_other_rows = has_recording(one) && has_recording(other) && one.rows != other.rows;
    if has_other_rows {
        return Some("its recording".to_owned());
    }
    first_difference("", &essence(&one.plan), &essence(&other.plan))
}

/// Names the first thing that makes two strategies of one label different methods.
pub(super) fn strategy_difference(one: &StrategyPlan, other: &StrategyPlan) -> Option<String> {
    let essence = |plan: &StrategyPlan| {
        serde_json::json!({
            "method": plan.name,
            "option": plan.options,
            "revision": plan.revision,
            "build": plan.build,
            "priors": plan.priors,
        })
    };
    first_difference("", &essence(one), &essence(other))
}

/// What the shards of one experiment must agree in.
fn comparable(plan: &Plan) -> Value {
    let mut common = Plan {
        shard: None,
        ..plan.clone()
    };
    take_loose_facts(&mut common);
    // They name files by the paths with which each shard was started.
    for problem in &mut common.problems {
        problem.warnings.clear();
    }
    serde_json::json!({
        "the number of shards": plan.shard.map(Shard::count),
        "the experiment's": common,
    })
}

/// The place and the two values of the first thing that differs.
fn first_difference(place: &str, found: &Value, expected: &Value) -> Option<String> {
    if found == expected {
        return None;
    }
    let inside = |name: &str, found, expected| {
        first_difference(format!("{place} {name}").trim(), found, expected)
    };
    match (found, expected) {
        (Value::Object(one), Value::Object(other)) => {
            let mut keys = one.keys().chain(other.keys());
            keys.find_map(|key| inside(key, &found[key], &expected[key]))
        }
        (Value::Array(one), Value::Array(other)) => {
            if one.len() != other.len() {
                return Some(format!("{place}: {} against {}", one.len(), other.len()));
            }
            let mut pairs = one.iter().zip(other);
            pairs.find_map(|(found, expected)| inside(&name_of(expected), found, expected))
        }
        _ => Some(format!("{place}: {found} against {expected}")),
    }
}

/// What a strategy, a problem or a parameter is called. Other items have no name.
fn name_of(item: &Value) -> String {
    match item["label"].as_str().or(item["name"].as_str()) {
        Some(name) => format!("`{name}`"),
        None => String::new(),
    }
}
