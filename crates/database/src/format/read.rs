//! Reads a database from text.

use std::iter::Peekable;
use std::str::FromStr;

use serde::de::DeserializeOwned;

use super::lines::{FORMAT, Heading, RowLine, SignatureLine, VERSION};
use crate::device::Scope;
use crate::section::{Confirmed, Section, Setting};
use crate::table::{KernelKey, KernelTable};
use crate::value::{Value, Values};
use crate::{Database, Error, Needs, OnRevision};

#[derive(Clone, Copy)]
struct NumberedLine<'a> {
    text: &'a str,
    /// Counted from 1.
    number: usize,
}

impl NumberedLine<'_> {
    fn is_row(&self) -> bool {
        self.text.starts_with('[')
    }

    fn fault(self, cause: impl Into<String>) -> Error {
        Error::Malformed(self.number, cause.into())
    }

    fn parse<T: DeserializeOwned>(self) -> Result<T, Error> {
        serde_json::from_str(self.text).map_err(|error| {
            let cause = error.to_string();
            self.fault(cause.replace(" at line 1 column", " at column"))
        })
    }
}

impl FromStr for Database {
    type Err = Error;

    /// An empty text is an empty database.
    fn from_str(text: &str) -> Result<Self, Error> {
        let mut lines = text
            .trim_start_matches('\u{feff}')
            .lines()
            .map(str::trim)
            .zip(1..)
            .map(|(text, number)| NumberedLine { text, number })
            .filter(|line| !line.text.is_empty())
            .peekable();
        if let Some(first) = lines.next() {
            check_signature(first)?;
        }
        let mut reader = DatabaseReader::default();
        while let Some(line) = lines.next() {
            reader.read_heading(line, &mut lines)?;
        }
        reader.finish_table()?;
        Ok(reader.database)
    }
}

fn check_signature(line: NumberedLine<'_>) -> Result<(), Error> {
    let version = match line.parse::<SignatureLine>() {
        Ok(signature) if signature.format == FORMAT => signature.version,
        _ => {
            return Err(line.fault(
                "this is not a tunelab database; `db import` and `db add` read other files",
            ));
        }
    };
    if !(1..=VERSION).contains(&version) {
        return Err(line.fault(format!("format version {version} needs another tunelab")));
    }
    Ok(())
}

#[derive(Default)]
struct DatabaseReader {
    database: Database,
    /// The table of the last `kernel` line.
    current: Option<TableReader>,
}

impl DatabaseReader {
    /// Reads a heading, and takes the rows that belong to it from `rest`.
    fn read_heading<'a>(
        &mut self,
        line: NumberedLine<'a>,
        rest: &mut Peekable<impl Iterator<Item = NumberedLine<'a>>>,
    ) -> Result<(), Error> {
        if line.is_row() {
            return Err(line.fault("this row follows no `measured` line"));
        }
        match line.parse()? {
            Heading::Kernel {
                name,
                precision,
                parameters,
                origin,
            } => {
                let (mut table, order) =
                    KernelTable::sorting(&parameters).map_err(|cause| line.fault(cause))?;
                table.origin = origin;
                self.finish_table()?;
                self.current = Some(TableReader {
                    line: line.number,
                    kernel: KernelKey { name, precision },
                    table,
                    order,
                });
            }
            Heading::Imported {
                layer,
                device,
                values,
                needs,
            } => {
                let reader = self.table_of(line)?;
                let values = reader.take(line, &values, needs)?;
                let scope = Scope { device, layer };
                reader.table.imported.entry(scope).or_default().push(values);
            }
            Heading::Measured {
                device,
                size,
                objective,
                maximise,
                constants,
                winners,
                confirmed,
            } => {
                let reader = self.table_of(line)?;
                let winners = winners
                    .iter()
                    .map(|values| Ok((reader.take(line, values, None)?, confirmed)))
                    .collect::<Result<_, Error>>()?;
                let mut section = Section {
                    objective,
                    maximise,
                    constants,
                    winners,
                    ..Section::default()
                };
                while let Some(row) = rest.next_if(NumberedLine::is_row) {
                    reader.read_row(row, &mut section, confirmed)?;
                }
                let added = reader.table.add_section(Setting { device, size }, section);
                added.map_err(|cause| line.fault(cause))?;
            }
        }
        Ok(())
    }

    fn table_of(&mut self, line: NumberedLine<'_>) -> Result<&mut TableReader, Error> {
        self.current
            .as_mut()
            .ok_or_else(|| line.fault("a `kernel` line must come first"))
    }

    fn finish_table(&mut self) -> Result<(), Error> {
        let Some(finished) = self.current.take() else {
            return Ok(());
        };
        self.database
            .add_table(finished.kernel, finished.table, OnRevision::Refuse)
            .map_err(|error| {
                let cause = format!("this kernel is listed twice, and {error}");
                Error::Malformed(finished.line, cause)
            })
    }
}

struct TableReader {
    /// The number of its `kernel` line.
    line: usize,
    kernel: KernelKey,
    table: KernelTable,
    /// For each of the table's parameters, its place in the file's rows.
    order: Vec<usize>,
}

impl TableReader {
    /// Puts a line's values in the table's order, and notes their needs.
    fn take(
        &mut self,
        line: NumberedLine<'_>,
        values: &[Value],
        needs: Option<Needs>,
    ) -> Result<Values, Error> {
        self.table
            .check_width(values)
            .map_err(|cause| line.fault(cause))?;
        let values: Values = self
            .order
            .iter()
            .map(|&place| values[place].clone())
            .collect();
        if let Some(needs) = needs {
            self.table.add_needs(values.clone(), needs);
        }
        Ok(values)
    }

    fn read_row(
        &mut self,
        line: NumberedLine<'_>,
        section: &mut Section,
        confirmed: Confirmed,
    ) -> Result<(), Error> {
        let RowLine(values, outcome, needs, conditions) = line.parse()?;
        outcome.check().map_err(|cause| line.fault(cause))?;
        let values = self.take(line, &values, needs)?;
        if let Some(conditions) = conditions {
            self.table.add_conditions(values.clone(), conditions);
        }
        section.record(values, outcome, confirmed);
        Ok(())
    }
}
