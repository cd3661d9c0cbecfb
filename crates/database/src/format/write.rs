//! Writes a database as text.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::lines::{FORMAT, Heading, RowLine, SignatureLine, VERSION};
use crate::Database;
use crate::section::{Confirmed, Section, Setting};
use crate::table::{KernelKey, KernelTable};

impl fmt::Display for Database {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = self.tables().map(|(_, table)| least_version(table)).max();
        let signature = SignatureLine {
            format: FORMAT.to_owned(),
            version: version.unwrap_or(1),
        };
        write_line(out, "", &signature)?;
        for (kernel, table) in self.tables() {
            write_table(out, kernel, table)?;
        }
        Ok(())
    }
}

fn least_version(table: &KernelTable) -> u64 {
    if table
        .sections
        .values()
        .flat_map(batches)
        .any(|confirmed| confirmed.is_some())
    {
        VERSION
    } else if table.conditions.is_empty() && table.origin.backend.is_empty() {
        1
    } else {
        2
    }
}

/// The times at which a section's winners and rows were confirmed. Each gets a heading of its own.
fn batches(section: &Section) -> BTreeSet<Confirmed> {
    let of_rows = section.rows.keys().map(|values| section.date_of(values));
    let mut batches: BTreeSet<_> = section.winners.values().copied().chain(of_rows).collect();
    if batches.is_empty() {
        batches.insert(None);
    }
    batches
}

fn write_table(
    out: &mut fmt::Formatter<'_>,
    kernel: &KernelKey,
    table: &KernelTable,
) -> fmt::Result {
    let heading = Heading::Kernel {
        name: kernel.name.clone(),
        precision: kernel.precision.clone(),
        parameters: table.parameters.clone(),
        origin: table.origin.clone(),
    };
    write_line(out, "\n", &heading)?;
    for (scope, rows) in &table.imported {
        for values in rows {
            let imported = Heading::Imported {
                layer: scope.layer,
                device: scope.device.clone(),
                values: values.clone(),
                needs: table.needs.get(values).cloned(),
            };
            write_line(out, "  ", &imported)?;
        }
    }
    for (setting, section) in &table.sections {
        for confirmed in batches(section) {
            write_batch(out, table, setting, section, confirmed)?;
        }
    }
    Ok(())
}

fn write_batch(
    out: &mut fmt::Formatter<'_>,
    table: &KernelTable,
    setting: &Setting,
    section: &Section,
    confirmed: Confirmed,
) -> fmt::Result {
    let winners = section
        .winners
        .iter()
        .filter(|(_, time)| **time == confirmed);
    let heading = Heading::Measured {
        device: setting.device.clone(),
        size: setting.size.clone(),
        objective: section.objective.clone(),
        maximise: section.maximise,
        constants: section.constants.clone(),
        winners: winners.map(|(values, _)| values.clone()).collect(),
        confirmed,
    };
    write_line(out, "  ", &heading)?;
    let rows = section.rows.iter();
    for (values, outcome) in rows.filter(|(values, _)| section.date_of(values) == confirmed) {
        let needs = table.needs.get(values).cloned();
        match table.conditions.get(values) {
            Some(conditions) => write_line(out, "    ", &(values, outcome, needs, conditions))?,
            None => write_line(
                out,
                "    ",
                &RowLine(values.clone(), outcome.clone(), needs, None),
            )?,
        }
    }
    Ok(())
}

fn write_line(out: &mut fmt::Formatter<'_>, indent: &str, line: &impl Serialize) -> fmt::Result {
    let json = serde_json::to_string(line).map_err(|_| fmt::Error)?;
    writeln!(out, "{indent}{json}")
}
