//! Reads CLBlast's tables: today's, those of September 2017, and the earlier ones without architectures.

use itertools::Itertools;

use super::syntax::{Content, Item, initialisers};
use super::{DEFAULT, DEFAULT_NAME, PRECISIONS, TYPES};
use crate::Error;
use crate::device::{Device, Layer, Scope};
use crate::table::{Kernel, Table};
use crate::value::{Kind, Value};

pub(crate) fn read_tables(text: &str) -> Result<Vec<(Kernel, Table)>, Error> {
    let entries = initialisers(text)?;
    let last_line = text.lines().count().max(1);
    // Every table has four parts and names its precision. A text with just one of the two is a damaged table.
    if !text.contains("Precision::k") && entries.iter().all(|entry| entry.parts::<4>("").is_err()) {
        return Err(Error::NoTable(last_line));
    }
    if entries.is_empty() {
        return Err(Error::Malformed(
            last_line,
            "the file ends without a CLBlast table".into(),
        ));
    }
    entries.iter().map(read_entry).collect()
}

fn read_entry(entry: &Item<'_>) -> Result<(Kernel, Table), Error> {
    let [name, precision, parameters, vendors] =
        entry.parts("kernel, precision, parameters and vendors")?;
    let precision = precision.constant("Precision::k", &PRECISIONS)?;
    let names: Vec<String> = parameters
        .list()?
        .iter()
        .map(|name| name.text().map(str::to_owned))
        .try_collect()?;
    let (mut table, order) = Table::sorting(&names).map_err(|cause| parameters.fault(cause))?;
    for vendor in vendors.list()? {
        let [kind, name, groups] = vendor.parts("type, vendor and architectures")?;
        let (kind, vendor) = (kind.constant("kDeviceType", &TYPES)?, name.field()?);
        for group in groups.list()? {
            let [architecture, rows] = group.parts("an architecture and its devices")?;
            let (architecture, rows) = match rows.list()? {
                [
                    Item {
                        content: Content::Word(_),
                        ..
                    },
                    ..,
                ] => (String::new(), std::slice::from_ref(group)),
                rows => (architecture.field()?, rows),
            };
            for row in rows {
                let [name, values] = row.parts("a device and its values")?;
                let family = (kind.clone(), vendor.clone(), architecture.clone());
                table
                    .imported
                    .entry(scope(family, name)?)
                    .or_default()
                    .push(values.values(&order)?);
            }
        }
    }
    Ok((
        Kernel {
            name: name.text()?.to_owned(),
            precision,
        },
        table,
    ))
}

fn scope(
    (kind, vendor, architecture): (String, String, String),
    name: &Item<'_>,
) -> Result<Scope, Error> {
    let name = match &name.content {
        Content::Word(DEFAULT_NAME) => DEFAULT,
        Content::List(_) => name.parts::<1>("a name")?[0].text()?.trim_end(),
        _ => name.text()?.trim_end(),
    };
    let layer = match () {
        () if name != DEFAULT => Layer::Device,
        () if !architecture.is_empty() => Layer::Architecture,
        () if !vendor.is_empty() || !kind.is_empty() => Layer::Vendor,
        () => Layer::Global,
    };
    let name = if layer == Layer::Device {
        name.to_owned()
    } else {
        String::new()
    };
    Ok(Scope {
        device: Device {
            kind,
            vendor,
            architecture,
            name,
        },
        layer,
    })
}

impl Item<'_> {
    fn fault(&self, cause: impl Into<String>) -> Error {
        Error::Malformed(self.line, cause.into())
    }

    fn unexpected(&self, wanted: &str) -> Error {
        let found = match &self.content {
            Content::Word(word) => format!("`{word}`"),
            Content::Text(text) => format!("{text:?}"),
            Content::List(items) => format!("a list of {}", items.len()),
        };
        self.fault(format!("expected {wanted}, found {found}"))
    }

    fn list(&self) -> Result<&[Self], Error> {
        if let Content::List(items) = &self.content {
            Ok(items)
        } else {
            Err(self.unexpected("a list"))
        }
    }

    fn parts<const N: usize>(&self, wanted: &str) -> Result<&[Self; N], Error> {
        self.list()
            .ok()
            .and_then(|items| items.try_into().ok())
            .ok_or_else(|| self.unexpected(wanted))
    }

    fn text(&self) -> Result<&str, Error> {
        if let Content::Text(text) = &self.content {
            Ok(text)
        } else {
            Err(self.unexpected("a string"))
        }
    }

    /// A vendor or an architecture, which is empty if it stands for all.
    fn field(&self) -> Result<String, Error> {
        self.text()
            .map(|text| if text == DEFAULT { "" } else { text }.to_owned())
    }

    fn constant(&self, prefix: &str, known: &[(&str, &str)]) -> Result<String, Error> {
        let name = if let Content::Word(word) = self.content {
            word.rsplit_once(prefix)
        } else {
            None
        };
        let found = known
            .iter()
            .find(|(_, known)| name.is_some_and(|(_, name)| name == *known));
        let wanted = || {
            format!(
                "one of {}",
                known
                    .iter()
                    .map(|(_, name)| format!("{prefix}{name}"))
                    .join(", ")
            )
        };
        found
            .map(|(stored, _)| (*stored).to_owned())
            .ok_or_else(|| self.unexpected(&wanted()))
    }

    /// The values at the places in `order`. Zeros may follow them.
    fn values(&self, order: &[usize]) -> Result<Vec<Value>, Error> {
        let number = |item: &Self| {
            let number = if let Content::Word(word) = item.content {
                word.parse().ok()
            } else {
                None
            };
            number
                .filter(|number: &i64| *number >= 0)
                .ok_or_else(|| item.unexpected("a whole number from 0 up"))
        };
        let numbers: Vec<i64> = self.list()?.iter().map(number).try_collect()?;
        if numbers
            .get(order.len()..)
            .is_none_or(|padding| padding.iter().any(|&number| number != 0))
        {
            return Err(self.fault(format!(
                "{} values stand for {} parameters",
                numbers.len(),
                order.len()
            )));
        }
        Ok(order
            .iter()
            .map(|&place| Value(Kind::Int(numbers[place])))
            .collect())
    }
}
