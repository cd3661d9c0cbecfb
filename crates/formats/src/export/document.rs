//! Writes a JSON object whose last key holds many items, one to a line.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value as Json;

/// Writes `header`, with an array of `items` under `key`.
pub(super) fn write_with_array(
    header: &Json,
    key: &str,
    items: impl Iterator<Item = impl Serialize>,
    mut output: impl Write,
) -> io::Result<()> {
    write_start(header, &mut output)?;
    write!(output, "\"{key}\": [")?;
    let mut separator = "";
    for item in items {
        writeln!(output, "{separator}")?;
        serde_json::to_writer(&mut output, &item)?;
        separator = ",";
    }
    write!(output, "]\n}}")?;
    output.flush()
}

/// Writes `header`, with an object of named `items` under `key`.
pub(super) fn write_with_object(
    header: &Json,
    key: &str,
    items: impl Iterator<Item = (String, impl Serialize)>,
    mut output: impl Write,
) -> io::Result<()> {
    write_start(header, &mut output)?;
    write!(output, "\"{key}\": {{")?;
    let mut separator = "";
    for (name, item) in items {
        write!(output, "{separator}\n{}: ", Json::from(name))?;
        serde_json::to_writer(&mut output, &item)?;
        separator = ",";
    }
    // Kernel Tuner takes a cache that does not end in exactly this way for an unfinished one.
    write!(output, "}}\n}}")?;
    output.flush()
}

fn write_start(header: &Json, output: &mut impl Write) -> io::Result<()> {
    writeln!(output, "{{")?;
    if let Json::Object(fields) = header {
        for (name, value) in fields {
            writeln!(output, "\"{name}\": {value},")?;
        }
    }
    Ok(())
}
