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
            return Ok(write_json(
                output,
                &environment.registry.iter().map(as_json).collect_vec(),
            )?);
        }
        for factory in environment.registry.iter() {
            writeln!(output, "{}\n    {}", factory.name(), factory.summary())?;
            for OptionInfo {
                name,
                type_name,
                doc,
                default,
                ..
            } in factory.options()
            {
                writeln!(output, "    {name}: {type_name} = {default}\n        {doc}")?;
            }
        }
        Ok(())
    }
}

fn as_json(factory: &Factory) -> serde_json::Value {
    let options = factory.options().into_iter().map(
        |OptionInfo {
             name,
             type_name,
             doc,
             default,
             ..
         }| { json!({ "name": name, "type": type_name, "default": default, "doc": doc }) },
    );
    json!({ "name": factory.name(), "summary": factory.summary(), "revision": factory.revision(), "options": options.collect_vec() })
}
