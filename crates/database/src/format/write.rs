//! Writes a database as text.

use std::fmt;

use serde::Serialize;

use super::lines::{FORMAT, Heading, RowLine, SignatureLine, VERSION};
use crate::Database;
use crate::section::{Section, Setting};
use crate::table::{KernelKey, KernelTable};

impl fmt::Display for Database {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain =
            |table: &KernelTable| table.conditions.is_empty() && table.origin.backend.is_empty();
        let is_first_version = self.tables().all(|(_, table)| is_plain(table));
        let signature = SignatureLine {
            format: FORMAT.to_owned(),
            version: if is_first_version { 1 } else { VERSION },
        };
        write_line(out, "", &signature)?;
        for (kernel, table) in self.tables() {
            write_table(out, kernel, table)?;
        }
        Ok(())
    }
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
        write_section(out, table, setting, section)?;
    }
    Ok(())
}

fn write_section(
    out: &mut fmt::Formatter<'_>,
    table: &KernelTable,
    setting: &Setting,
    section: &Section,
) -> fmt::Result {
    let heading = Heading::Measured {
        device: setting.device.clone(),
        size: setting.size.clone(),
        objective: section.objective.clone(),
        maximise: section.maximise,
        constants: section.constants.clone(),
        winners: section.winners.clone(),
    };
    write_line(out, "  ", &heading)?;
    for (values, outcome) in &section.rows {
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
