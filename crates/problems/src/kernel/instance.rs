//! A program for one configuration.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::json;
use tunelab_device::{Launch, SourceCode};
use tunelab_space::Assignment;

use super::arguments::Declared;
use super::source::Sources;
use super::stage::Stage;
use crate::dialect::Dialect;

/// A kernel or its reference, for one configuration.
pub struct Instance<'a> {
    /// The name and the text of each definition.
    pub definitions: Vec<(String, String)>,
    /// The definitions and the source.
    pub text: String,
    /// The options that the problem file gives.
    pub options: String,
    /// The stages that run. Their arguments have yet to be fitted to what the compiled kernels take.
    pub launches: Vec<Launch>,
    /// Where each launch comes from.
    pub(super) origins: Vec<Origin<'a>>,
    /// The variables that are filled before each launch.
    pub(super) symbols: Vec<Filled<'a>>,
    /// The hash of what a generator wrote.
    pub(super) generated_hash: Option<String>,
    pub(super) scope: Assignment,
    pub(super) sources: &'a Sources,
    pub(super) dialect: Dialect,
}

pub(super) struct Origin<'a> {
    pub(super) stage: &'a Stage,
    /// The names of the arguments that it is given.
    pub(super) arguments: Vec<String>,
    /// Those of them that are numbers or expressions.
    pub(super) literals: Vec<String>,
}

/// A variable of the program, and what it is filled with.
pub(super) struct Filled<'a> {
    pub(super) symbol: &'a str,
    pub(super) declared: &'a Declared,
    pub(super) bytes: usize,
}

impl Instance<'_> {
    /// What the compiler gets.
    pub fn code(&self) -> std::io::Result<SourceCode> {
        Ok(SourceCode {
            text: self.text.clone(),
            options: format!("{}{}", self.options, self.sources.include_options),
            folder: self.sources.folder()?,
        })
    }

    /// The names of the variables that are filled.
    pub fn symbols(&self) -> Vec<String> {
        self.symbols
            .iter()
            .map(|filled| filled.symbol.to_owned())
            .collect()
    }

    /// The names of the launches that are timed.
    pub fn timed_stages(&self) -> Vec<&str> {
        let stages = self.origins.iter().map(|origin| origin.stage);
        stages
            .filter(|stage| stage.timed)
            .map(|stage| stage.name.as_str())
            .collect()
    }

    /// What another program needs to compile and launch it.
    pub fn recipe(&self) -> serde_json::Value {
        let definitions: IndexMap<_, _> = self.definitions.iter().cloned().collect();
        let symbols: IndexMap<_, _> = self
            .symbols
            .iter()
            .map(|filled| (filled.symbol, &filled.declared.name))
            .collect();
        let mut launches = Vec::new();
        for (launch, origin) in self.launches.iter().zip(&self.origins) {
            let local = Some(&launch.local).filter(|local| !local.is_empty());
            let as_passed = |name: &String| match origin.stage.literal(name, &self.scope) {
                Ok(number) if origin.literals.contains(name) => json!(number),
                _ => json!(name),
            };
            launches.push(json!({
                "entry": launch.entry,
                "global": launch.global,
                "local": local,
                "grid": launch.grid(),
                "block": local,
                "shared_memory": launch.shared_bytes,
                "arguments": origin.arguments.iter().map(as_passed).collect::<Vec<_>>(),
                "timed": launch.timed,
            }));
        }
        json!({
            "language": self.dialect.traits().name.to_lowercase(),
            "definitions": definitions,
            "options": self.options.split_whitespace().collect::<Vec<_>>(),
            "include": self.sources.folders,
            "symbols": symbols,
            "launches": launches,
        })
    }

    /// Writes the source, and all that it includes, into a folder.
    pub fn dump(&self, folder: &Path) -> std::io::Result<()> {
        let name = format!("source.{}", self.dialect.traits().ending);
        std::fs::write(folder.join(name), &self.text)?;
        self.sources.write_copies(folder)
    }
}
