//! The text of a database: JSON lines in a fixed order, one measurement to a line.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::device::{Device, Layer, Scope};
use crate::table::{Kernel, Origin, Outcome, Section, Setting, Table};
use crate::value::{Value, Values};
use crate::{Database, Error, Needs, OnRevision, is_default};

const FORMAT: &str = "tunelab-database";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Signature {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Heading {
    Kernel {
        name: String,
        #[serde(default, skip_serializing_if = "is_default")]
        precision: String,
        parameters: Vec<String>,
        #[serde(default, skip_serializing_if = "is_default")]
        origin: Origin,
    },
    Imported {
        layer: Layer,
        device: Device,
        values: Values,
        #[serde(default, skip_serializing_if = "is_default")]
        needs: Option<Needs>,
    },
    Measured {
        device: Device,
        #[serde(default, skip_serializing_if = "is_default")]
        size: Vec<u64>,
        objective: String,
        #[serde(default, skip_serializing_if = "is_default")]
        maximise: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        constants: BTreeMap<String, Value>,
        #[serde(default, skip_serializing_if = "is_default")]
        winners: BTreeSet<Values>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "a row: values, result and, if known, needs")]
struct Row(
    Values,
    Outcome,
    #[serde(default, skip_serializing_if = "is_default")] Option<Needs>,
);

impl fmt::Display for Database {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_line(
            out,
            "",
            &Signature {
                format: FORMAT.to_owned(),
                version: VERSION,
            },
        )?;
        for (kernel, table) in self.tables() {
            let Kernel { name, precision } = kernel.clone();
            let (parameters, origin) = (table.parameters.clone(), table.origin.clone());
            write_line(
                out,
                "\n",
                &Heading::Kernel {
                    name,
                    precision,
                    parameters,
                    origin,
                },
            )?;
            let needs = |values: &Values| table.needs.get(values).cloned();
            for (Scope { device, layer }, rows) in &table.imported {
                for values in rows.iter().cloned() {
                    let (layer, device, needs) = (*layer, device.clone(), needs(&values));
                    write_line(
                        out,
                        "  ",
                        &Heading::Imported {
                            layer,
                            device,
                            values,
                            needs,
                        },
                    )?;
                }
            }
            for (setting, section) in &table.sections {
                let Setting { device, size } = setting.clone();
                let Section {
                    objective,
                    maximise,
                    constants,
                    winners,
                    rows,
                } = section.clone();
                write_line(
                    out,
                    "  ",
                    &Heading::Measured {
                        device,
                        size,
                        objective,
                        maximise,
                        constants,
                        winners,
                    },
                )?;
                for (values, outcome) in rows {
                    let needs = needs(&values);
                    write_line(out, "    ", &Row(values, outcome, needs))?;
                }
            }
        }
        Ok(())
    }
}

fn write_line(out: &mut fmt::Formatter<'_>, indent: &str, line: &impl Serialize) -> fmt::Result {
    writeln!(
        out,
        "{indent}{}",
        serde_json::to_string(line).map_err(|_| fmt::Error)?
    )
}

impl FromStr for Database {
    type Err = Error;

    /// An empty text is an empty database.
    fn from_str(text: &str) -> Result<Self, Error> {
        let lines = text
            .trim_start_matches('\u{feff}')
            .lines()
            .map(str::trim)
            .zip(1..);
        let mut lines = lines.filter(|(line, _)| !line.is_empty()).peekable();
        if let Some((line, number)) = lines.next() {
            check_signature(line).map_err(|cause| Error::Malformed(number, cause))?;
        }
        let mut database = Self::default();
        let mut reader: Option<TableReader> = None;
        while let Some((line, number)) = lines.next() {
            let malformed = |cause| Error::Malformed(number, cause);
            if line.starts_with('[') {
                return Err(malformed("this row follows no `measured` line".to_owned()));
            }
            match (parse(line).map_err(malformed)?, &mut reader) {
                (
                    Heading::Kernel {
                        name,
                        precision,
                        parameters,
                        origin,
                    },
                    reader,
                ) => {
                    let (table, order) = Table::sorting(&parameters).map_err(malformed)?;
                    let (kernel, table) = (Kernel { name, precision }, Table { origin, ..table });
                    let finished = reader.replace(TableReader {
                        line: number,
                        kernel,
                        table,
                        order,
                    });
                    finished.map_or(Ok(()), |finished| finished.add_to(&mut database))?;
                }
                (_, None) => return Err(malformed("a `kernel` line must come first".to_owned())),
                (
                    Heading::Imported {
                        layer,
                        device,
                        values,
                        needs,
                    },
                    Some(reader),
                ) => {
                    let values = reader.take(&values, needs).map_err(malformed)?;
                    reader
                        .table
                        .imported
                        .entry(Scope { device, layer })
                        .or_default()
                        .push(values);
                }
                (
                    Heading::Measured {
                        device,
                        size,
                        objective,
                        maximise,
                        constants,
                        winners,
                    },
                    Some(reader),
                ) => {
                    let winners = winners.iter().map(|values| reader.take(values, None));
                    let winners = winners.collect::<Result<_, _>>().map_err(malformed)?;
                    let mut section = Section {
                        objective,
                        maximise,
                        constants,
                        winners,
                        rows: BTreeMap::new(),
                    };
                    while let Some((line, number)) =
                        lines.next_if(|(line, _)| line.starts_with('['))
                    {
                        reader
                            .read_row(line, &mut section)
                            .map_err(|cause| Error::Malformed(number, cause))?;
                    }
                    reader
                        .table
                        .add_section(Setting { device, size }, section)
                        .map_err(malformed)?;
                }
            }
        }
        reader.map_or(Ok(()), |last| last.add_to(&mut database))?;
        Ok(database)
    }
}

fn check_signature(line: &str) -> Result<(), String> {
    match parse::<Signature>(line)
        .ok()
        .filter(|signature| signature.format == FORMAT)
    {
        Some(Signature {
            version: VERSION, ..
        }) => Ok(()),
        Some(Signature { version, .. }) => {
            Err(format!("format version {version} needs another tunelab"))
        }
        None => Err(
            "this is not a tunelab database; `db import` and `db add` read other files".to_owned(),
        ),
    }
}

fn parse<T: DeserializeOwned>(line: &str) -> Result<T, String> {
    serde_json::from_str(line)
        .map_err(|error| error.to_string().replace(" at line 1 column", " at column"))
}

struct TableReader {
    line: usize,
    kernel: Kernel,
    table: Table,
    /// For each of the table's parameters, its place in the file's rows.
    order: Vec<usize>,
}

impl TableReader {
    /// Puts a row's values in the table's order, and notes their needs.
    fn take(&mut self, values: &[Value], needs: Option<Needs>) -> Result<Values, String> {
        self.table.check_width(values)?;
        let values: Values = self
            .order
            .iter()
            .map(|&place| values[place].clone())
            .collect();
        needs
            .into_iter()
            .for_each(|needs| self.table.add_needs(values.clone(), needs));
        Ok(values)
    }

    fn read_row(&mut self, line: &str, section: &mut Section) -> Result<(), String> {
        let Row(values, outcome, needs) = parse(line)?;
        outcome.check()?;
        self.take(&values, needs)
            .map(|values| section.record(values, outcome))
    }

    fn add_to(self, database: &mut Database) -> Result<(), Error> {
        let added = database.add_table(self.kernel, self.table, OnRevision::Refuse);
        added.map_err(|error| {
            Error::Malformed(
                self.line,
                format!("this kernel is listed twice, and {error}"),
            )
        })
    }
}
