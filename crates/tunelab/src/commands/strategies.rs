//! `tunelab strategies`.

use std::io::Write;

use clap::Args;
use itertools::Itertools;
use serde_json::json;
use tunelab_eval::Environment;
use tunelab_strategies::{Factory, OptionInfo};

use crate::error::CommandError;
use crate::output::write_json;

/// Lists the strategies with their options
#[derive(Args)]
pub(super) struct Strategies {
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

impl Strategies {
    pub(super) fn execute(
        self,
        environment: &Environment,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        if self.json {
            let strategies = environment.registry.iter().map(as_json).collect_vec();
            return Ok(write_json(output, &strategies)?);
        }
        for factory in environment.registry.iter() {
            writeln!(output, "{}\n    {}", factory.name(), factory.summary())?;
            for option in factory.options() {
                writeln!(
                    output,
                    "    {}: {} = {}",
                    option.name, option.type_name, option.default
                )?;
                writeln!(output, "        {}", option.doc)?;
            }
        }
        Ok(())
    }
}

fn as_json(factory: &Factory) -> serde_json::Value {
    json!({
        "name": factory.name(),
        "summary": factory.summary(),
        "revision": factory.revision(),
        "options": factory.options().iter().map(option_as_json).collect_vec(),
    })
}

fn option_as_json(option: &OptionInfo) -> serde_json::Value {
    json!({
        "name": option.name,
        "type": option.type_name,
        "default": option.default,
        "doc": option.doc,
    })
}
