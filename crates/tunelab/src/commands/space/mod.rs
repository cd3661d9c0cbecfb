//! `tunelab space`.

mod analysis;
mod description;
mod recorded;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use analysis::Analysis;
use clap::Args;
use description::Description;
use recorded::Recorded;
use tunelab_eval::{Environment, Problem, ProblemFile};
use tunelab_records::{Recording, slice};
use tunelab_report::SpaceReport;

use crate::arguments::{Reading, TargetArguments};
use crate::error::CommandError;
use crate::output::{notify, write_json};
use crate::terminal::Terminal;

/// Describes, counts and samples the space of a problem file, a T1 file or a recording
#[derive(Args)]
#[command(
    after_help = "Without --device, a device's limits apply only if the file reads facts about the device.

Examples:
  tunelab space gemm.toml --explain --device gpu
  tunelab space cache.json.gz --json --sample 10
  tunelab space gemm-a100.json.gz gemm-h100.json.gz --analyse --out results/gemm-space"
)]
pub(super) struct DescribeSpace {
    /// A problem file, a T1 file or a recording
    file: PathBuf,
    #[command(flatten)]
    analysis: Analysis,
    /// Keeps only the rows of a recording for which this expression is true
    #[arg(long = "constraint", value_name = "EXPRESSION")]
    constraints: Vec<String>,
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
    target: TargetArguments,
    #[command(flatten)]
    reading: Reading,
}

impl DescribeSpace {
    pub(super) fn execute(
        self,
        mut terminal: Terminal,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        self.target.apply(&mut terminal.caller.environment)?;
        let environment = &terminal.caller.environment;
        if self.analysis.analyse {
            return self.analyse(environment, output);
        }
        let mut description = Description::default();
        let space = match self.recording(&self.file, environment)? {
            Some(recording) => {
                description.recorded = Some(Recorded::new(&recording));
                Ok(recording.space().clone())
            }
            None if !self.constraints.is_empty() => {
                return Err(CommandError::bad_input(
                    "--constraint is for recordings; a problem file has its own",
                ));
            }
            None => {
                let file = ProblemFile::read(&self.file)?;
                if self.explain {
                    description.explain(file.explain(environment)?);
                }
                file.space(environment)
            }
        };
        if let Ok(space) = &space {
            description.describe(space, self.sample, self.seed);
        }
        // An empty space is an error, but its explanation is what the user needs.
        if space.is_ok() || self.explain {
            self.print(&description, output)?;
        }
        space?;
        Ok(())
    }

    /// As much of a recording as the flags keep, or nothing for a problem file.
    fn recording(
        &self,
        path: &Path,
        environment: &Environment,
    ) -> Result<Option<Recording>, CommandError> {
        let options = self.reading.options()?;
        let whole = Problem::read_recording(path, &options)?;
        tunelab_tasks::check_reading(&options, whole.is_some())?;
        if let Some(recording) = &whole {
            tunelab_tasks::check_settings(environment, [])?;
            recording.table.iter().for_each(notify);
        }
        if self.target.set.is_empty() && self.constraints.is_empty() {
            return Ok(whole);
        }
        let set = self.target.set.iter().cloned().collect();
        let part = whole.map(|whole| slice(&whole, &set, &self.constraints));
        part.transpose()
            .map_err(|error| CommandError::BadInput(format!("{}: {error}", path.display())))
    }

    /// Describes the first recording, and analyses all.
    fn analyse(
        &self,
        environment: &Environment,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        let recordings = self
            .analysis
            .read(&self.file, |path| self.recording(path, environment))?;
        let report = SpaceReport::new(&recordings);
        if let Some(folder) = &self.analysis.out {
            notify(format!("report: {}", report.write_all(folder)?.display()));
        }
        let (_, first) = &recordings[0];
        let mut description = Description::default();
        description.recorded = Some(Recorded::new(first));
        description.describe(first.space(), self.sample, self.seed);
        description.analysis = Some(report.to_json());
        self.print(&description, output)?;
        if !self.json {
            write!(output, "\n{}", report.to_text())?;
        }
        Ok(())
    }

    fn print(&self, description: &Description, output: &mut dyn Write) -> io::Result<()> {
        if self.json {
            write_json(output, description)
        } else {
            description.write(output)
        }
    }
}
