//! Winners as C definitions.

use std::io::Write;

use itertools::Itertools;
use tunelab_space::Value;

use super::error::ExportError;
use crate::journal::results::Results;

struct Define {
    name: String,
    value: String,
}

/// Writes each problem's winner as `#define <PROBLEM>_<PARAMETER>_VAL <value>`, in upper case.
///
/// A problem's name is left out up to its last `/` if that leaves all names distinct, so that
/// `membench/read` gives `READ_GS_VAL`.
pub fn write_header(results: &Results, mut output: impl Write) -> Result<(), ExportError> {
    let definitions = definitions(results)?;
    let names = definitions.iter().map(|definition| &definition.name);
    if let Some(name) = names.duplicates().next() {
        return Err(ExportError::Unfit(format!(
            "two definitions would be named {name}; rename a problem or parameter"
        )));
    }
    writeln!(output, "/* The best configurations that tunelab found. */")?;
    for problem in results.problems() {
        let objective = format!("{}: {}", problem.plan.name, problem.plan.objective);
        let comment = objective.replace(|c: char| c == '*' || c.is_control(), "_");
        writeln!(output, "/* {comment} */")?;
    }
    writeln!(output, "#pragma once\n")?;
    for Define { name, value } in definitions {
        writeln!(output, "#define {name} {value}")?;
    }
    output.flush()?;
    Ok(())
}

fn definitions(results: &Results) -> Result<Vec<Define>, ExportError> {
    let can_shorten = results
        .problems()
        .map(|problem| identifier(last_part(&problem.plan.name)))
        .all_unique();
    let mut definitions = Vec::new();
    for problem in results.problems() {
        let name = &problem.plan.name;
        let mut prefix = identifier(if can_shorten { last_part(name) } else { name });
        if !prefix.starts_with(|c: char| c.is_ascii_alphabetic()) {
            prefix.insert(0, 'P');
        }
        let Some((winner, _)) = results.winner(problem) else {
            return Err(ExportError::Unfit(format!(
                "no configuration of problem `{name}` worked"
            )));
        };
        for (parameter, value) in problem.assignment(winner) {
            definitions.push(Define {
                name: format!("{prefix}_{}_VAL", identifier(&parameter)),
                value: literal(&value),
            });
        }
    }
    Ok(definitions)
}

fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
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
    if let Some(number) = value.as_int() {
        return number.to_string();
    }
    if let Some(text) = value.as_str()
        && !is_word(text)
    {
        return format!("\"{}\"", text.bytes().map(escape).join(""));
    }
    value.to_string()
}

fn is_word(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    !text.is_empty() && text.bytes().all(is_plain)
}

fn escape(byte: u8) -> String {
    let is_printable = (b' '..=b'~').contains(&byte);
    if is_printable && !b"\"\\?".contains(&byte) {
        char::from(byte).to_string()
    } else {
        format!("\\{byte:03o}")
    }
}
