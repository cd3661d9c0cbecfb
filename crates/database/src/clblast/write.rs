//! Writes tables in the syntax that CLBlast has today.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{DEFAULT, DEFAULT_NAME, PRECISIONS, TYPES};
use crate::answers::Node;
use crate::c_header::literal;
use crate::database::Answered;
use crate::matching::CLBLAST_NAME_BYTES;
use crate::table::Kernel;
use crate::{Database, Error, Layer, Value};

/// The length of CLBlast's `Params`.
const VALUES: usize = 16;

/// Sorts what stands for all, which is empty, last.
type Field<'a> = (bool, &'a str);

impl Database {
    /// A CLBlast header with one entry for each kernel and precision.
    ///
    /// CLBlast knows no sizes, so each row is the answer for `size`, or for all sizes if that is empty.
    pub fn to_clblast(&self, size: &[u64]) -> Result<String, Error> {
        if self.is_empty() {
            return Err(Error::Unfit("there is nothing to export".to_owned()));
        }
        let entries = self.tables.iter().map(|(kernel, answered)| {
            entry(kernel, answered, size)
                .map_err(|cause| Error::Unfit(format!("{kernel} does not fit CLBlast: {cause}")))
        });
        let entries: Vec<String> = entries.try_collect()?;
        Ok(format!(
            "// Written by `tunelab db export --format clblast`.\n\nnamespace clblast {{\nnamespace database {{\n\n\
             {}\n}} // namespace database\n}} // namespace clblast\n",
            entries.join("\n")
        ))
    }
}

fn entry(kernel: &Kernel, answered: &Answered, size: &[u64]) -> Result<String, String> {
    let (parameters, answers) = (&answered.table.parameters, answered.answers());
    let precision = PRECISIONS
        .iter()
        .find(|(stored, _)| *stored == kernel.precision);
    let (_, precision) = precision.ok_or("its precisions are 16, 32, 64, 3232 and 6464")?;
    if parameters.len() > VALUES {
        return Err(format!(
            "it takes at most {VALUES} parameters, not {}",
            parameters.len()
        ));
    }
    if let Some(count) = answers
        .dimensions
        .filter(|&count| ![0, count].contains(&size.len()))
    {
        return Err(format!(
            "its sizes have {count} dimensions, not {}",
            size.len()
        ));
    }
    let mut vendors = BTreeMap::<(Field<'_>, &str), BTreeMap<Field<'_>, String>>::new();
    for node in &answers.nodes {
        let device = &node.scope.device;
        let kind = TYPES
            .iter()
            .find(|(stored, _)| *stored == device.kind)
            .map_or("All", |(_, name)| name);
        let [vendor, architecture] =
            [&device.vendor, &device.architecture].map(|text| (text.is_empty(), &**text));
        let rows = vendors
            .entry((vendor, kind))
            .or_default()
            .entry(architecture)
            .or_default();
        for entry in entries_of(node, size) {
            let values = params(&answers.entries[entry].values, parameters)?;
            *rows += &format!("          {{ {}, Params{{ {values} }} }},\n", name(node));
        }
    }
    let field = |(is_default, text): Field<'_>| literal(if is_default { DEFAULT } else { text });
    let vendors = vendors.into_iter().map(|((vendor, kind), architectures)| {
        let groups = architectures
            .into_iter()
            .map(|(name, rows)| format!("        {{ {}, {{\n{rows}        }} }},\n", field(name)));
        format!(
            "    {{\n      kDeviceType{kind}, {}, {{\n{}      }}\n    }},\n",
            field(vendor),
            groups.format("")
        )
    });
    let identifier = kernel
        .name
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let initial = if identifier.starts_with(|c: char| c.is_ascii_alphabetic()) {
        ""
    } else {
        "Kernel"
    };
    Ok(format!(
        "const DatabaseEntry {initial}{identifier}{precision} = {{\n  {}, Precision::k{precision}, {{{}}}, {{\n{}  }}\n}};\n",
        literal(&kernel.name),
        parameters.iter().map(literal).join(", "),
        vendors.format("")
    ))
}

/// The answer. Where that is an imported row, any that its table repeats for the same name are kept too.
fn entries_of(node: &Node, size: &[u64]) -> Vec<usize> {
    match node.choose(size, |_| true) {
        Some((choice, _)) if choice.evidence.is_some() => vec![choice.entry],
        _ => node
            .ranking
            .iter()
            .filter(|choice| choice.evidence.is_none())
            .map(|choice| choice.entry)
            .collect(),
    }
}

fn name(node: &Node) -> String {
    if node.scope.layer != Layer::Device {
        return format!(
            "{DEFAULT_NAME:width$}",
            width = CLBLAST_NAME_BYTES + r#"Name{""}"#.len()
        );
    }
    let padded = node
        .scope
        .device
        .name
        .bytes()
        .chain(std::iter::repeat(b' '))
        .take(CLBLAST_NAME_BYTES);
    format!("Name{{{}}}", literal(padded.collect_vec()))
}

fn params(values: &[Value], parameters: &[String]) -> Result<String, String> {
    let numbers = values.iter().zip(parameters).map(|(value, name)| {
        value
            .as_int()
            .filter(|number| *number >= 0)
            .ok_or(format!("`{name}` is {value}, not a whole number from 0 up"))
    });
    let numbers: Vec<i64> = numbers.try_collect()?;
    Ok(numbers.into_iter().pad_using(VALUES, |_| 0).join(", "))
}
