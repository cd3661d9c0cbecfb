//! `tunelab export`.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use itertools::Itertools;
use tunelab_formats::export::{
    to_recording, write_cache, write_csv, write_picked_header, write_recording, write_t4,
};
use tunelab_records::Recording;
use tunelab_records::journal::{ProblemResults, Results};
use tunelab_space::suggestion;

use crate::arguments::Reading;
use crate::destination::write_to;
use crate::error::CommandError;

/// Writes results in a format that other programs read
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab export results/quickstart --format csv > evaluations.csv
  tunelab export results/gemm --format recording --output gemm-h100.json.gz
  tunelab export cache.json --format t4 --output results.T4.json")]
pub(super) struct ExportResults {
    /// A result folder; or a recording, to convert it to `recording`, `t4` or `cache`
    #[arg(value_name = "DIR")]
    source: PathBuf,
    /// What to write [default: `parquet` or `header` for a file that ends in .parquet or .h, otherwise `csv`]
    #[arg(long, ignore_case = true)]
    format: Option<ResultFormat>,
    /// The file to write, gzipped if its name ends in .gz [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The problem to write, for formats that hold only one
    #[arg(long, value_name = "NAME")]
    problem: Option<String>,
    /// For a header with several objectives, picks one result: the best in this objective, or the lowest in this expression of them
    #[arg(long, value_name = "EXPRESSION")]
    pick: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, ValueEnum)]
enum ResultFormat {
    /// One row for each evaluation
    Csv,
    /// The same, typed and compressed
    #[cfg(feature = "parquet")]
    Parquet,
    /// One problem's measurements, for tunelab to replay
    Recording,
    /// The same in the T4 format
    T4,
    /// The same as a cache that Kernel Tuner replays
    #[value(alias = "kernel-tuner")]
    Cache,
    /// Each problem's winner as C definitions
    #[value(alias = "c")]
    Header,
}

impl ExportResults {
    pub(super) fn execute(self, output: &mut dyn Write) -> Result<(), CommandError> {
        if self.source.is_dir() && self.reading.is_given() {
            return Err(CommandError::bad_input(
                "a result folder keeps its own objective and parameters; they can be chosen only for a recording",
            ));
        }
        let format = match self.format {
            Some(format) => format,
            None => self.implied_format()?,
        };
        if self.pick.is_some() && !matches!(format, ResultFormat::Header) {
            return Err(CommandError::bad_input(
                "--pick is for a header; other formats keep every result",
            ));
        }
        #[cfg(feature = "parquet")]
        if matches!(format, ResultFormat::Parquet)
            && self.output.is_none()
            && std::io::IsTerminal::is_terminal(&std::io::stdout())
        {
            return Err(CommandError::bad_input(
                "Parquet is not text; name a file with --output",
            ));
        }
        write_to(self.output.as_deref(), output, |output| {
            self.write(format, output)
        })
    }

    fn implied_format(&self) -> Result<ResultFormat, CommandError> {
        let Some(path) = &self.output else {
            return Ok(ResultFormat::Csv);
        };
        let name = path.to_string_lossy().to_lowercase();
        let parts = name.trim_end_matches(".gz").rsplit_once('.');
        match parts.map(|(_, extension)| extension) {
            Some("h") => Ok(ResultFormat::Header),
            Some(extension @ ("parquet" | "json")) => ResultFormat::from_str(extension, true)
                .map_err(|_| {
                    CommandError::BadInput(format!(
                        "say with --format what to write to a .{extension} file"
                    ))
                }),
            _ => Ok(ResultFormat::Csv),
        }
    }

    fn write(&self, format: ResultFormat, output: &mut dyn Write) -> Result<(), CommandError> {
        match format {
            ResultFormat::Csv => write_csv(&self.results()?, output)?,
            #[cfg(feature = "parquet")]
            ResultFormat::Parquet => tunelab_report::write_parquet(&self.results()?, output)?,
            ResultFormat::Recording => write_recording(&self.recording()?, output)?,
            ResultFormat::T4 => write_t4(&self.recording()?, output)?,
            ResultFormat::Cache => match write_cache(&self.recording()?, output) {
                Err(unfit) if unfit.kind() == ErrorKind::InvalidData => {
                    return Err(CommandError::bad_input(unfit));
                }
                written => written?,
            },
            ResultFormat::Header => {
                write_picked_header(&self.results()?, self.pick.as_deref(), output)?
            }
        }
        Ok(())
    }

    fn results(&self) -> Result<Results, CommandError> {
        if self.source.is_file() {
            return Err(CommandError::BadInput(format!(
                "{} is a file, and this format is written from a whole result folder; \
                 `tunelab tune FILE --strategy exhaustive` makes one of a recording",
                self.source.display()
            )));
        }
        if self.problem.is_some() {
            return Err(CommandError::bad_input(
                "this format is written from a whole result folder, with all its problems",
            ));
        }
        Ok(Results::read(&self.source)?)
    }

    fn recording(&self) -> Result<Recording, CommandError> {
        if self.source.is_file() {
            let recording =
                tunelab_formats::read_recording(&self.source, &self.reading.options()?)?;
            recording.table.iter().for_each(crate::output::notify);
            return Ok(recording);
        }
        let results = Results::read(&self.source)?;
        let problem = self.chosen_problem(&results)?;
        Ok(to_recording(&results, problem)?)
    }

    /// The problem that was named, or else the only one.
    fn chosen_problem<'a>(&self, results: &'a Results) -> Result<&'a ProblemResults, CommandError> {
        let mut names = results.problems().map(|problem| problem.plan.name.as_str());
        let Some(name) = &self.problem else {
            return results.problems().exactly_one().map_err(|_| {
                CommandError::BadInput(format!(
                    "this format holds one problem; name one with --problem: {}",
                    names.join(", ")
                ))
            });
        };
        let all = results
            .problems()
            .flat_map(|whole| whole.parts.iter().chain([whole]));
        let named = all.filter(|problem| problem.plan.name == *name);
        named.exactly_one().map_err(|_| {
            CommandError::BadInput(format!(
                "unknown problem `{name}`{}",
                suggestion(name, names)
            ))
        })
    }
}
