//! Writes tables in the syntax that CLBlast has today.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::names::{DEFAULT, DEFAULT_NAME, PRECISIONS, TYPES};
use crate::answers::{Answers, Node, ScopeAnswers};
use crate::c_header::literal;
use crate::database::Answered;
use crate::matching::CLBLAST_NAME_BYTES;
use crate::table::KernelKey;
use crate::{Database, Error, Layer, Value};

/// The length of CLBlast's `Params`.
const VALUES: usize = 16;

/// A vendor or an architecture. The one that stands for all sorts last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum GroupName<'a> {
    Named(&'a str),
    All,
}

impl<'a> GroupName<'a> {
    fn new(stored: &'a str) -> Self {
        if stored.is_empty() {
            Self::All
        } else {
            Self::Named(stored)
        }
    }

    fn literal(self) -> String {
        match self {
            Self::Named(name) => literal(name),
            Self::All => literal(DEFAULT),
        }
    }
}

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

fn entry(kernel: &KernelKey, answered: &Answered, size: &[u64]) -> Result<String, String> {
    let parameters = &answered.table.parameters;
    let answers = answered.answers();
    let (_, precision) = PRECISIONS
        .iter()
        .find(|(stored, _)| *stored == kernel.precision)
        .ok_or("its precisions are 16, 32, 64, 3232 and 6464")?;
    if parameters.len() > VALUES {
        return Err(format!(
            "it takes at most {VALUES} parameters, not {}",
            parameters.len()
        ));
    }
    if let Err(count) = answers.check_dimensions(size) {
        return Err(format!(
            "its sizes have {count} dimensions, not {}",
            size.len()
        ));
    }
    let vendors = vendors(answers, parameters, size)?;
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
        vendors
    ))
}

/// The rows of an entry, grouped by vendor and type and then by architecture.
fn vendors(answers: &Answers, parameters: &[String], size: &[u64]) -> Result<String, String> {
    let mut vendors = BTreeMap::<_, BTreeMap<_, String>>::new();
    for (node, known) in answers.nodes() {
        let device = &node.scope.device;
        let kind = TYPES
            .iter()
            .find(|(stored, _)| *stored == device.kind)
            .map_or("All", |(_, name)| name);
        let vendor = GroupName::new(&device.vendor);
        let architecture = GroupName::new(&device.architecture);
        let architectures = vendors.entry((vendor, kind)).or_default();
        let rows = architectures.entry(architecture).or_default();
        for entry in entries_of(known, size) {
            let values = params(&answers.entries[entry].values, parameters)?;
            *rows += &format!("          {{ {}, Params{{ {values} }} }},\n", name(node));
        }
    }
    let mut text = String::new();
    for ((vendor, kind), architectures) in vendors {
        let vendor = vendor.literal();
        text += &format!("    {{\n      kDeviceType{kind}, {vendor}, {{\n");
        for (architecture, rows) in architectures {
            let architecture = architecture.literal();
            text += &format!("        {{ {architecture}, {{\n{rows}        }} }},\n");
        }
        text += "      }\n    },\n";
    }
    Ok(text)
}

/// The answer. Where that is an imported row, any that its table repeats for the same name are kept too.
fn entries_of(node: &ScopeAnswers, size: &[u64]) -> Vec<usize> {
    // CLBlast pads its matrices to fit any configuration.
    match node.choose(size, |_| true, |_| true) {
        Some(chosen) if chosen.choice.evidence.is_some() => vec![chosen.choice.entry],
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
    let mut padded = node.scope.device.name.clone().into_bytes();
    padded.resize(CLBLAST_NAME_BYTES, b' ');
    format!("Name{{{}}}", literal(padded))
}

fn params(values: &[Value], parameters: &[String]) -> Result<String, String> {
    let mut numbers = [0; VALUES];
    for (number, (value, name)) in numbers.iter_mut().zip(values.iter().zip(parameters)) {
        let Some(whole @ 0..) = value.as_int() else {
            return Err(format!("`{name}` is {value}, not a whole number from 0 up"));
        };
        *number = whole;
    }
    Ok(numbers.iter().join(", "))
}
