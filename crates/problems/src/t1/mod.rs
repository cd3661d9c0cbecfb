//! Translates T1, the field's format for tuning inputs, into the keys of a problem file.

mod data;
mod document;
mod kernel;

use std::path::Path;

use document::{Document, items};
use itertools::Itertools;
use kernel::KernelSpecification;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};
use tunelab_records::{Cause, RecordError};
use tunelab_space::Assignment;

use crate::keys::ProblemSpec;
use crate::place::{Lines, Place};

/// A T1 file as a problem file.
pub(crate) struct Translation {
    pub(crate) spec: ProblemSpec,
    pub(crate) place: Place,
    /// Why its kernel cannot be run. Its space can be used all the same.
    pub(crate) obstacle: Option<String>,
}

pub(crate) fn translate(path: &Path, text: &str) -> Result<Translation, RecordError> {
    let invalid = |cause: String, line| {
        Cause::Content(format!("not a valid T1 file: {cause}")).at(path, line)
    };
    let document: Document = serde_json::from_str(text)
        .map_err(|error| invalid(error.to_string(), Some(error.line())))?;
    let parameters = &document.configuration_space.tuning_parameters;
    if let Some(name) = parameters
        .iter()
        .map(|parameter| &parameter.name)
        .duplicates()
        .next()
    {
        return Err(invalid(
            format!("parameter `{name}` is declared twice"),
            line_of(name, text),
        ));
    }
    let name = document.general["BenchmarkName"]
        .as_str()
        .map(|name| name.replace(['{', '}'], ""));
    let mut keys = json!({ "name": name, "space": space_keys(&document) });
    let kernel = KernelSpecification {
        json: &document.kernel_specification,
        parameters,
        folder: path.parent().unwrap_or(path),
    };
    let translated = kernel.add_keys(&mut keys);
    let mut spec =
        ProblemSpec::deserialize(keys).map_err(|error| invalid(error.to_string(), None))?;
    let obstacle = translated.and_then(|()| kernel.complete(&mut spec)).err();
    Ok(Translation {
        spec,
        place: Place::root(path, lines(&document, text)),
        obstacle,
    })
}

fn space_keys(document: &Document) -> Json {
    let space = &document.configuration_space;
    let mut values = Map::new();
    let mut defaults = Map::new();
    for parameter in &space.tuning_parameters {
        values.insert(parameter.name.clone(), parameter.values.clone());
        defaults.insert(parameter.name.clone(), parameter.default.clone());
    }
    let has_all = defaults.values().all(|default| !default.is_null());
    let default = Assignment::deserialize(Json::from(defaults))
        .ok()
        .filter(|_| has_all);
    json!({
        "parameters": values,
        "constraints": space.conditions.iter().map(|condition| &condition.expression).collect_vec(),
        "default": default,
    })
}

/// The line that each key of the translation comes from, as far as a search for its text can tell.
fn lines(document: &Document, text: &str) -> Lines {
    let mut lines = Lines::new();
    let mut note = |keys: &[&str], written: &str| {
        if let Some(line) = line_of(written, text) {
            lines.insert(keys.iter().map(|&key| key.to_owned()).collect(), line);
        }
    };
    note(&["space"], "ConfigurationSpace");
    note(&["kernel"], "KernelSpecification");
    note(&["kernel", "entry"], "KernelName");
    note(&["reference"], "ReferenceArguments");
    for parameter in &document.configuration_space.tuning_parameters {
        let is_unique = |values: &&str| text.matches(&json!(values).to_string()).count() == 1;
        let written = parameter
            .values
            .as_str()
            .filter(is_unique)
            .unwrap_or(&parameter.name);
        note(&["space", "parameters", &parameter.name], written);
    }
    for (number, condition) in document.configuration_space.conditions.iter().enumerate() {
        note(
            &["space", "constraints", &number.to_string()],
            &condition.expression,
        );
    }
    for (number, argument) in items(&document.kernel_specification["Arguments"])
        .iter()
        .enumerate()
    {
        let written = argument["Name"].as_str().unwrap_or("Arguments");
        note(&["kernel", "argument", &number.to_string()], written);
    }
    lines
}

/// The first line that has this string.
fn line_of(string: &str, text: &str) -> Option<usize> {
    let offset = text.find(&json!(string).to_string())?;
    Some(1 + text[..offset].matches('\n').count())
}
