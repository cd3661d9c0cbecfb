//! Winners as C definitions.

use std::io::Write;

use itertools::Itertools;
use tunelab_records::journal::{Check, Pick, ProblemResults, Results};
use tunelab_space::{Assignment, Value, describe};

use super::error::ExportError;

/// Where this is defined, the header leaves the kernel's own names to the program that includes it.
const OPT_OUT: &str = "TUNELAB_PREFIXED_ONLY";

struct Winner<'a> {
    problem: &'a ProblemResults,
    caution: Option<&'static str>,
    prefix: String,
    values: Assignment,
}

/// Writes each problem's winner under the names that its kernel reads, and as `<PROBLEM>_<PARAMETER>_VAL`.
///
/// A problem's name is left out up to its last `/` if that leaves all names distinct, so that
/// `membench/read` gives `READ_GS_VAL`. Of several problems, `TUNELAB_USE_<PROBLEM>` chooses the one whose own
/// names are defined.
pub fn write_header(results: &Results, output: impl Write) -> Result<(), ExportError> {
    write_picked_header(results, None, output)
}

/// The same, where `pick` chooses from the front of each problem.
pub fn write_picked_header(
    results: &Results,
    pick: Option<&str>,
    mut output: impl Write,
) -> Result<(), ExportError> {
    let winners = winners(results, pick)?;
    let names = winners.iter().flat_map(|winner| {
        winner
            .values
            .keys()
            .map(|parameter| winner.prefixed(parameter))
    });
    if let Some(name) = names.duplicates().next() {
        return Err(ExportError::Unfit(format!(
            "two definitions would be named {name}; rename a problem or parameter"
        )));
    }
    writeln!(output, "/* The best configurations that tunelab found. */")?;
    writeln!(output, "#pragma once")?;
    for winner in &winners {
        writeln!(output, "\n{}", winner.comments())?;
        for (parameter, value) in &winner.values {
            writeln!(
                output,
                "#define {} {}",
                winner.prefixed(parameter),
                literal(value)
            )?;
        }
        if winners.len() == 1 {
            writeln!(output, "#ifndef {OPT_OUT}")?;
        } else {
            writeln!(output, "#ifdef TUNELAB_USE_{}", winner.prefix)?;
        }
        for (parameter, value) in &winner.values {
            writeln!(output, "{}", as_kernel_reads(parameter, value))?;
        }
        writeln!(output, "#endif")?;
    }
    output.flush()?;
    Ok(())
}

fn chosen<'a>(
    results: &'a Results,
    problem: &'a ProblemResults,
    pick: Option<&str>,
) -> Result<Option<&'a [Value]>, ExportError> {
    let objective = &problem.plan.objective;
    let Some(pick) = pick else {
        if objective.has_front() {
            let name = &problem.plan.name;
            let cause =
                format!("`{name}` has a front and no one winner; choose from it with --pick");
            return Err(ExportError::Unfit(cause));
        }
        return Ok(results.winner(problem).map(|(values, _)| values));
    };
    let picked = Pick::new(objective, pick).and_then(|pick| pick.among(&results.front(problem)));
    let picked = picked.map_err(|error| ExportError::Unfit(error.to_string()))?;
    Ok(picked.map(|member| member.values))
}

/// A size at which nothing works does not keep the others out.
fn sizes_to_define<'a>(results: &Results, whole: &'a ProblemResults) -> Vec<&'a ProblemResults> {
    let won = whole
        .parts
        .iter()
        .filter(|part| results.best(part).is_some())
        .collect_vec();
    if won.is_empty() { vec![whole] } else { won }
}

fn winners<'a>(results: &'a Results, pick: Option<&str>) -> Result<Vec<Winner<'a>>, ExportError> {
    let can_shorten = results
        .single_sizes()
        .map(|problem| identifier(last_part(&problem.plan.name)))
        .all_unique();
    let mut winners = Vec::new();
    for problem in results
        .problems()
        .flat_map(|whole| sizes_to_define(results, whole))
    {
        let name = &problem.plan.name;
        let mut prefix = identifier(if can_shorten { last_part(name) } else { name });
        if !prefix.starts_with(|c: char| c.is_ascii_alphabetic()) {
            prefix.insert(0, 'P');
        }
        let Some(values) = chosen(results, problem, pick)? else {
            return Err(ExportError::Unfit(format!(
                "no configuration of problem `{name}` worked"
            )));
        };
        let parameters = problem.plan.parameters.iter().zip(values);
        let values = parameters
            .flat_map(|(parameter, value)| parameter.definitions(value))
            .collect();
        winners.push(Winner {
            caution: results.caution(problem),
            problem,
            prefix,
            values,
        });
    }
    Ok(winners)
}

impl Winner<'_> {
    fn prefixed(&self, parameter: &str) -> String {
        format!("{}_{}_VAL", self.prefix, identifier(parameter))
    }

    /// What it is the best for.
    fn comments(&self) -> String {
        let plan = &self.problem.plan;
        let provenance = &plan.provenance;
        let mut lines = vec![format!("{}: {}", plan.name, plan.objective)];
        if !provenance.device.name.is_empty() {
            lines.push(format!("device: {}", provenance.device));
        }
        if !provenance.size.is_empty() {
            lines.push(format!("size: {}", provenance.size.iter().join("x")));
        }
        if !provenance.constants.is_empty() {
            lines.push(format!("constants: {}", describe(&provenance.constants)));
        }
        if let check @ (Check::Nothing | Check::VariantsAgree) = self.problem.check() {
            lines.push(check.to_string());
        }
        lines.extend(self.caution.map(str::to_owned));
        lines.extend(
            self.problem
                .doubts
                .iter()
                .map(|doubt| format!("warning: {doubt}")),
        );
        lines.iter().map(|line| comment(line)).join("\n")
    }
}

fn comment(text: &str) -> String {
    format!(
        "/* {} */",
        text.replace(|c: char| c == '*' || c.is_control(), "_")
    )
}

/// A kernel gets a string as bare text. What could reach beyond its own definition is left out.
fn as_kernel_reads(name: &str, value: &Value) -> String {
    let text = value.as_str().map_or_else(|| literal(value), str::to_owned);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " _+-*/%<>=!&|^~()[].,:".contains(c);
    let stays_text =
        text.chars().all(is_plain) && !["/*", "//", "%:"].iter().any(|mark| text.contains(mark));
    let is_name =
        is_word(name) && !name.starts_with(|c: char| c.is_ascii_digit()) && name != "defined";
    if stays_text && is_name {
        format!("#define {name} {text}")
    } else {
        comment(&format!("{name} cannot be defined safely"))
    }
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
