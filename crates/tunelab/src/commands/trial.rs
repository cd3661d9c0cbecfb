//! `tunelab try`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use serde_json::json;
use tunelab_eval::{Inspection, Problem, Request};
use tunelab_records::journal::Check;
use tunelab_records::{Cause, Measurement, Status};
use tunelab_report::number;
use tunelab_space::{Assignment, Space, Value, describe};

use crate::arguments::{Reading, TargetArguments, named_value};
use crate::error::CommandError;
use crate::output::{HeadedLines, describe_problem, notify, write_json};
use crate::terminal::Terminal;

/// Runs one variant and shows its build, launches, timings and first wrong elements
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab try saxpy.toml
  tunelab try saxpy.toml BS=128 WPT=4 --dump debug")]
pub(super) struct Try {
    /// A problem file, a T1 file or a recording
    problem: PathBuf,
    /// Values of parameters. The other parameters come from the default configuration, or else from any valid one
    #[arg(value_name = "NAME=VALUE", value_parser = named_value)]
    values: Vec<(String, Value)>,
    /// Writes the variant's source there, and each buffer before and after the first launch as .npy
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    /// Prints the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetArguments,
    #[command(flatten)]
    reading: Reading,
}

impl Try {
    pub(super) fn execute(
        self,
        mut terminal: Terminal,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        self.target.apply(&mut terminal.caller.environment)?;
        let (environment, options) = (&terminal.caller.environment, self.reading.options()?);
        let problem = Problem::read(&self.problem, &options, environment)?;
        tunelab_tasks::check_settings(environment, [&problem])?;
        tunelab_tasks::check_reading(&options, problem.plan().replayed)?;
        terminal.caller.notify_of_tables([&problem]);
        for warning in &problem.plan().warnings {
            notify(format!("warning: {warning}"));
        }
        let given: Assignment = self.values.into_iter().collect();
        let mut values = match &problem.plan().default {
            Some(default) => default.clone(),
            None => completion(problem.space(), &given),
        };
        values.extend(given);
        if let Some(folder) = &self.dump {
            std::fs::create_dir_all(folder).map_err(|error| Cause::Write(error).in_file(folder))?;
        }
        let mut trial = Inspection::default();
        trial.dump = self.dump;
        let mut request = Request::new(&values);
        request.trial = Some(&trial);
        let measured = problem.evaluate(&request).map_err(|error| match error {
            tunelab_eval::Error::Invalid(cause) => {
                CommandError::BadInput(format!("{}: {cause}", describe(&values)))
            }
            other => other.into(),
        })?;

        if self.json {
            let mut content = json!(measured);
            content["status"] = json!(measured.status);
            content["configuration"] = json!(values);
            write_json(output, &content)?;
        } else {
            writeln!(output, "{}", as_text(&problem, &values, trial, &measured))?;
        }
        match measured.status {
            Status::Ok => Ok(()),
            status => Err(CommandError::Other(format!(
                "the variant failed with status `{status}`"
            ))),
        }
    }
}

fn as_text(
    problem: &Problem,
    values: &Assignment,
    trial: Inspection,
    measured: &Measurement,
) -> HeadedLines {
    let mut lines = HeadedLines::default();
    let mut add = |heading: &str, text: &str| lines.add_unless_empty(heading, text.trim_end());
    let plan = problem.plan();
    let is_compared = measured.agrees || measured.status == Status::Differs;
    add(
        "problem",
        &describe_problem(
            plan,
            if is_compared && !plan.verified {
                Check::Unknown
            } else {
                plan.check()
            },
        ),
    );
    add("variant", &describe(values));
    for (heading, note) in trial.into_notes() {
        add(&heading, &note);
    }
    add("status", &measured.status.to_string());
    if measured.status == Status::Ok {
        let unmet = problem.plan().objective.unmet(measured);
        add("misses", unmet.unwrap_or_default());
    }
    if measured.agrees {
        add("outputs", "agree with those of the baseline");
    }
    add("log", &measured.log);
    let launches = measured.samples.iter().copied().map(number).join(" ");
    add("launches", &launches);
    if let Some(time) = measured.get("time") {
        add("time", &format!("{} ms", number(time)));
    }
    for (name, value) in measured.metrics.iter() {
        add(name, &number(value));
    }
    lines
}

/// A valid configuration that has as many of the given values as possible.
fn completion(space: &Space, given: &Assignment) -> Assignment {
    let differs = |parameter: usize, position: u32| {
        let parameter = &space.parameters()[parameter];
        given
            .get(parameter.name())
            .is_some_and(|value| parameter.position(value) != Some(position))
    };
    let nearest = space
        .by_cost(|parameter, position| differs(parameter, position).into())
        .next();
    let configuration = nearest.unwrap_or_else(|| space.repair(&vec![0; space.parameters().len()]));
    space.assignment(&configuration)
}
