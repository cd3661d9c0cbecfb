//! Arguments that several commands take.

use clap::Args;
use itertools::Itertools;
use tunelab_eval::Environment;
use tunelab_formats::{DecimalMark, ReadOptions, TimeUnit};
use tunelab_records::Objective;
use tunelab_space::{Assignment, Value};

use crate::error::CommandError;

/// Reads `NAME=VALUE`.
pub(crate) fn named_value(text: &str) -> Result<(String, Value), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), Value::from_text(value.trim())))
}

/// Reads `NAME=VALUE,NAME=VALUE`.
pub(crate) fn named_values(text: &str) -> Result<Assignment, String> {
    let mut values = Assignment::new();
    for item in text.split(',') {
        let (name, value) = named_value(item)?;
        if values.insert(name.clone(), value).is_some() {
            return Err(format!(
                "`{name}` has two values; repeat the flag for each size"
            ));
        }
    }
    Ok(values)
}

/// What a problem file is applied to.
#[derive(Args)]
pub(crate) struct TargetArguments {
    /// The device to use: its index in `tunelab devices`, its type, or a part of its name. Give several with commas, or `all`
    /// [default: the first GPU, else the first device]
    #[arg(long, value_name = "D")]
    pub(crate) device: Option<String>,
    /// Replaces a constant of the problem file, or a parameter's values: `BS=64` or `'BS=[64, 128]'`. For a recording, it keeps only the rows with these values
    #[arg(long, value_name = "NAME=VALUE", value_parser = named_value)]
    pub(crate) set: Vec<(String, Value)>,
    /// Times every variant exactly N times [default: until its time is precise enough]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    launches: Option<u32>,
    /// Without a reference, variants' outputs are compared with each other. These buffers may differ, as partial sums do
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    exempt: Vec<String>,
}

impl TargetArguments {
    pub(crate) fn apply(&self, environment: &mut Environment) -> Result<(), CommandError> {
        if let Some(name) = self.set.iter().map(|(name, _)| name).duplicates().next() {
            return Err(CommandError::BadInput(format!(
                "--set gives `{name}` twice; for several values, write a list such as '{name}=[1,2]'"
            )));
        }
        if let Some(device) = &self.device {
            environment.device = Some(device.clone());
        }
        if let Some(launches) = self.launches {
            environment.launches = Some(launches as usize);
        }
        environment.exempt.extend(self.exempt.iter().cloned());
        environment.overrides.extend(self.set.iter().cloned());
        Ok(())
    }
}

/// How a recording or a problem file is read.
#[derive(Args)]
pub(crate) struct Reading {
    /// The result to minimise: `time`, a metric, a column or an expression of these; may be repeated
    #[arg(long, alias = "minimize", value_name = "NAME")]
    minimise: Vec<String>,
    /// The result to maximise; may be repeated
    #[arg(long, alias = "maximize", value_name = "NAME")]
    maximise: Vec<String>,
    /// A bound that results must meet, such as 'energy < 200'; may be repeated
    #[arg(long, value_name = "EXPRESSION")]
    require: Vec<String>,
    /// The columns of a table that are parameters
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    parameters: Vec<String>,
    /// Where a recording has conflicting rows for one configuration, keeps the best
    #[arg(long)]
    keep_best_duplicate: bool,
    /// The decimal mark of a CSV table: `point` or `comma`. The other one may then separate thousands
    #[arg(long, value_name = "MARK")]
    decimal: Option<DecimalMark>,
    /// The unit of a recording's times, where it states no known one: `s`, `ms`, `us` or `ns`
    #[arg(long, value_name = "UNIT")]
    time_unit: Option<TimeUnit>,
}

impl Reading {
    pub(crate) fn is_given(&self) -> bool {
        !self.minimise.is_empty()
            || !self.maximise.is_empty()
            || !self.require.is_empty()
            || !self.parameters.is_empty()
            || self.keep_best_duplicate
            || self.decimal.is_some()
            || self.time_unit.is_some()
    }

    pub(crate) fn options(&self) -> Result<ReadOptions, CommandError> {
        let mut options = ReadOptions::default();
        options.objective =
            Objective::named(&self.minimise, &self.maximise).map_err(CommandError::bad_input)?;
        options.require = self.require.clone();
        options.parameters = self.parameters.clone();
        options.keep_best_duplicate = self.keep_best_duplicate;
        options.decimal = self.decimal;
        options.time_unit = self.time_unit;
        Ok(options)
    }
}
