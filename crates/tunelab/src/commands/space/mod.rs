//! `tunelab space`.

mod description;
mod recorded;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use tunelab_eval::{Environment, Problem, ProblemFile};

use crate::arguments::{Reading, TargetArguments};
use crate::error::CommandError;
use crate::output::write_json;
use description::Description;
use recorded::Recorded;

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
    target: TargetArguments,
    #[command(flatten)]
    reading: Reading,
}

impl DescribeSpace {
    pub(super) fn execute(
        self,
        mut environment: Environment,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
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

    fn print(&self, description: &Description, output: &mut dyn Write) -> io::Result<()> {
        if self.json {
            write_json(output, description)
        } else {
            description.write(output)
        }
    }
}
