//! `tunelab space`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;
use serde_json::value::RawValue;
use tunelab_eval::{Environment, Problem, ProblemFile};
use tunelab_records::{Objective, Provenance, Recording, Status, median};
use tunelab_space::{Assignment, BigUint, Explanation, Parameter, Space, Value, describe};
use tunelab_strategies::Generator;

use crate::arguments::{Reading, Target};
use crate::error::Failure;
use crate::output::{columns, describe_tally, quantity, tally, write_json};

/// The most values of one parameter that the text shows.
const SHOWN_VALUES: usize = 24;
const UNCOUNTED: &str = "too entangled to count";

/// Describes, counts and samples the space of a problem file, a T1 file or a recording
#[derive(Args)]
#[command(
    after_help = "Without --device, a device's limits apply only if the file reads facts about the device.

Examples:
  tunelab space gemm.toml --explain --device gpu
  tunelab space cache.json.gz --json --sample 10"
)]
pub(super) struct DescribeSpace {
    /// A problem file, a T1 file or a recording
    file: PathBuf,
    /// Draws so many valid configurations, uniformly and independently
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    sample: u32,
    /// The seed of the samples
    #[arg(long, value_name = "K", default_value_t = 0)]
    seed: u64,
    /// Shows what each constraint, ignore item and limit removes, and the values that never occur
    #[arg(long)]
    explain: bool,
    /// Prints JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    reading: Reading,
}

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
struct Description {
    parameters: IndexMap<String, Vec<Value>>,
    combinations: Count,
    valid: Count,
    #[serde(flatten)]
    explained: Option<Explained>,
    #[serde(flatten)]
    recorded: Option<Recorded>,
    samples: Vec<Assignment>,
}

#[derive(Serialize)]
struct Explained {
    rules: Vec<Removal>,
    unused: IndexMap<String, Vec<Value>>,
    conflict: Vec<String>,
}

#[derive(Serialize)]
struct Removal {
    rule: String,
    removes_in_turn: Count,
    removes_alone: Count,
}

#[derive(Serialize)]
struct Recorded {
    objective: Objective,
    optimum: Option<f64>,
    best: Option<Assignment>,
    median: Option<f64>,
    statuses: IndexMap<Status, usize>,
    /// The share of all combinations of values that has a row.
    coverage: f64,
    provenance: Provenance,
}

impl DescribeSpace {
    pub(super) fn execute(
        self,
        mut environment: Environment,
        output: &mut dyn Write,
    ) -> Result<(), Failure> {
        self.target.apply(&mut environment);
        let mut description = Description::default();
        let space = match Problem::read_recording(&self.file, &self.reading.options())? {
            Some(recording) => {
                description.recorded = Some(Recorded::new(&recording));
                Ok(recording.space().clone())
            }
            None => {
                let file = ProblemFile::read(&self.file)?;
                if self.explain {
                    description.explain(file.explain(&environment)?);
                }
                file.space(&environment)
            }
        };
        // An empty space is an error, but its explanation is what the user needs.
        match &space {
            Ok(space) => description.describe(space, self.sample, self.seed),
            Err(_) if self.explain => {}
            Err(_) => return Ok(space.map(drop)?),
        }
        if self.json {
            write_json(output, &description)
        } else {
            description.write(output)
        }?;
        Ok(space.map(drop)?)
    }
}

impl Description {
    fn describe(&mut self, space: &Space, samples: u32, seed: u64) {
        let generator = &mut Generator::new(seed);
        self.parameters = by_name(space.parameters());
        (self.combinations, self.valid) =
            (count(Some(&space.combinations())), count(space.count()));
        self.samples = (0..samples)
            .map(|_| space.assignment(&space.sample(generator)))
            .collect();
    }

    fn explain(&mut self, explanation: Explanation) {
        let Explanation {
            combinations,
            valid,
            removals,
            unused,
            conflict,
            ..
        } = explanation;
        (self.combinations, self.valid) = (count(Some(&combinations)), count(valid.as_ref()));
        let rules = removals.into_iter().map(|removal| Removal {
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

    fn write(&self, output: &mut dyn Write) -> io::Result<()> {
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

impl Recorded {
    fn new(recording: &Recording) -> Self {
        let (space, objective, ranked) = (
            recording.space(),
            recording.objective(),
            recording.ranked_values(),
        );
        let optimum = ranked.first().copied();
        let best = recording
            .rows()
            .iter()
            .find(|(_, measured)| optimum.is_some() && objective.value(measured) == optimum);
        let combinations: f64 = space
            .parameters()
            .iter()
            .map(|parameter| parameter.values().len() as f64)
            .product();
        Self {
            objective: objective.clone(),
            optimum,
            best: best.map(|(configuration, _)| space.assignment(configuration)),
            median: median(ranked),
            statuses: tally(recording.rows().iter().map(|(_, measured)| measured))
                .into_iter()
                .collect(),
            coverage: recording.rows().len() as f64 / combinations,
            provenance: recording.provenance.clone(),
        }
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let value = |value: Option<f64>| {
            value
                .map(|value| quantity(value, &self.objective))
                .unwrap_or_default()
        };
        let Provenance {
            kernel,
            device,
            command,
            credit,
            synthetic,
            partial,
            ..
        } = &self.provenance;
        let marks = [(*synthetic, "synthetic"), (*partial, "partial")]
            .into_iter()
            .filter(|(is_set, _)| *is_set);
        let mut facts = vec![
            (
                "coverage",
                format!(
                    "{:.3}% of the combinations have a row",
                    100.0 * self.coverage
                ),
            ),
            (
                "statuses",
                describe_tally(&self.statuses.clone().into_iter().collect_vec()),
            ),
            ("objective", self.objective.to_string()),
            ("optimum", value(self.optimum)),
            ("at", self.best.as_ref().map(describe).unwrap_or_default()),
            ("median", value(self.median)),
            ("kernel", kernel.clone()),
            (
                "device",
                if device.name.is_empty() {
                    String::new()
                } else {
                    device.to_string()
                },
            ),
            ("command", command.clone()),
            ("credit", credit.clone()),
            ("marked", marks.map(|(_, mark)| mark).join(", ")),
        ];
        facts.retain(|(_, text)| !text.is_empty());
        facts
    }
}
