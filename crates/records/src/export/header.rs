//! Winners as C definitions.

use std::io::Write;

use itertools::Itertools;
use tunelab_space::Value;

use super::error::ExportError;
use crate::journal::results::Results;

/// Writes each problem's winner as `#define <PROBLEM>_<PARAMETER>_VAL <value>`, in upper case.
///
/// A problem's name is left out up to its last `/` if that leaves all names distinct, so that
/// `membench/read` gives `READ_GS_VAL`.
pub fn write_header(results: &Results, mut output: impl Write) -> Result<(), ExportError> {
    let last_part = |name: &str| identifier(name.rsplit('/').next().unwrap_or(name));
    let can_shorten = results
        .problems()
        .map(|problem| last_part(&problem.plan.name))
        .all_unique();
    let mut definitions = Vec::new();
    for problem in results.problems() {
        let name = &problem.plan.name;
        let prefix = if can_shorten {
            last_part(name)
        } else {
            identifier(name)
        };
        let prefix = if prefix.starts_with(|c: char| c.is_ascii_alphabetic()) {
            prefix
        } else {
            format!("P{prefix}")
        };
        let (winner, _) = (results.winner(problem)).ok_or_else(|| {
            ExportError::Unfit(format!("no configuration of problem `{name}` worked"))
        })?;
        let winner = problem.assignment(winner);
        definitions.extend(
            winner.iter().map(|(name, value)| {
                (format!("{prefix}_{}_VAL", identifier(name)), literal(value))
            }),
        );
    }
    if let Some(name) = definitions.iter().map(|(name, _)| name).duplicates().next() {
        return Err(ExportError::Unfit(format!(
            "two definitions would be named {name}; rename a problem or parameter"
        )));
    }
    writeln!(output, "/* The best configurations that tunelab found. */")?;
    for problem in results.problems() {
        let objective = format!("{}: {}", problem.plan.name, problem.plan.objective);
        writeln!(
            output,
            "/* {} */",
            objective.replace(|c: char| c == '*' || c.is_control(), "_")
        )?;
    }
    writeln!(output, "#pragma once\n")?;
    definitions
        .iter()
        .try_for_each(|(name, value)| writeln!(output, "#define {name} {value}"))?;
    Ok(output.flush()?)
}

fn identifier(name: &str) -> String {
    name.chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() {
                c.to_ascii_uppercase()
            } else {
                '_'
            }
        })
        .collect()
}

/// A word such as `float4` stays a word, as the kernel got it. Any other string is quoted.
fn literal(value: &Value) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    match (value.as_int(), value.as_str()) {
        (Some(number), _) => number.to_string(),
        (_, Some(text)) if text.is_empty() || !text.bytes().all(is_plain) => {
            let escape = |byte: u8| match byte {
                b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
                _ => format!("\\{byte:03o}"),
            };
            format!("\"{}\"", text.bytes().map(escape).join(""))
        }
        _ => value.to_string(),
    }
}
