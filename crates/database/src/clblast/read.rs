//! Reads CLBlast's tables: today's, those of September 2017, and the earlier ones without architectures.

use itertools::Itertools;

use super::names::{DEFAULT, DEFAULT_NAME, PRECISIONS, TYPES};
use super::syntax::{Content, Item, initialisers};
use crate::Error;
use crate::device::{Device, Layer, Scope};
use crate::table::{KernelKey, KernelTable};
use crate::value::{Value, ValueKind};

pub(crate) fn read_tables(text: &str) -> Result<Vec<(KernelKey, KernelTable)>, Error> {
    let entries = initialisers(text)?;
    let last_line = text.lines().count().max(1);
    // Every table has four parts and names its precision. A text with just one of the two is a damaged table.
    let names_a_precision = text.contains("Precision::k");
    let has_four_parts = entries.iter().any(|entry| entry.parts::<4>("").is_ok());
    if !names_a_precision && !has_four_parts {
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

fn read_entry(entry: &Item<'_>) -> Result<(KernelKey, KernelTable), Error> {
    let [name, precision, parameters, vendors] =
        entry.parts("kernel, precision, parameters and vendors")?;
    let precision = precision.constant("Precision::k", &PRECISIONS)?;
    let names: Vec<String> = parameters
        .list()?
        .iter()
        .map(|name| name.text().map(str::to_owned))
        .try_collect()?;
    let (mut table, order) =
        KernelTable::sorting(&names).map_err(|cause| parameters.fault(cause))?;
    for vendor in vendors.list()? {
        read_vendor(vendor, &order, &mut table)?;
    }
    let kernel = KernelKey {
        name: name.text()?.to_owned(),
        precision,
    };
    Ok((kernel, table))
}

/// Adds a vendor's rows to `table`, whose parameters have the places `order` in them.
fn read_vendor(vendor: &Item<'_>, order: &[usize], table: &mut KernelTable) -> Result<(), Error> {
    let [kind, name, groups] = vendor.parts("type, vendor and architectures")?;
    let mut family = Device {
        kind: kind.constant("kDeviceType", &TYPES)?,
        vendor: name.field()?,
        ..Device::default()
    };
    for group in groups.list()? {
        let [architecture, rows] = group.parts("an architecture and its devices")?;
        let mut rows = rows.list()?;
        // The earliest tables have no architectures, so what looks like a group is a row of numbers.
        if rows.first().is_some_and(|first| first.word().is_some()) {
            family.architecture = String::new();
            rows = std::slice::from_ref(group);
        } else {
            family.architecture = architecture.field()?;
        }
        for row in rows {
            let [name, values] = row.parts("a device and its values")?;
            let scope = scope(family.clone(), name)?;
            let values = values.values(order)?;
            table.imported.entry(scope).or_default().push(values);
        }
    }
    Ok(())
}

/// `device` has all but its name.
fn scope(mut device: Device, name: &Item<'_>) -> Result<Scope, Error> {
    let name = match &name.content {
        Content::Word(DEFAULT_NAME) => DEFAULT,
        Content::List(_) => name.parts::<1>("a name")?[0].text()?.trim_end(),
        _ => name.text()?.trim_end(),
    };
    let layer = if name != DEFAULT {
        device.name = name.to_owned();
        Layer::Device
    } else if !device.architecture.is_empty() {
        Layer::Architecture
    } else if !device.vendor.is_empty() || !device.kind.is_empty() {
        Layer::Vendor
    } else {
        Layer::Global
    };
    Ok(Scope { device, layer })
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
        match self.text()? {
            DEFAULT => Ok(String::new()),
            text => Ok(text.to_owned()),
        }
    }

    fn word(&self) -> Option<&str> {
        match self.content {
            Content::Word(word) => Some(word),
            _ => None,
        }
    }

    /// What we store for a constant that is `prefix` followed by one of the `known` names.
    fn constant(&self, prefix: &str, known: &[(&str, &str)]) -> Result<String, Error> {
        if let Some(word) = self.word()
            && let Some((_, found)) = word.rsplit_once(prefix)
            && let Some((stored, _)) = known.iter().find(|(_, name)| *name == found)
        {
            return Ok((*stored).to_owned());
        }
        let mut constants = known.iter().map(|(_, name)| format!("{prefix}{name}"));
        Err(self.unexpected(&format!("one of {}", constants.join(", "))))
    }

    fn whole_number(&self) -> Result<i64, Error> {
        match self.word().map(str::parse) {
            Some(Ok(number @ 0..)) => Ok(number),
            _ => Err(self.unexpected("a whole number from 0 up")),
        }
    }

    /// The values at the places in `order`. Zeros may follow them.
    fn values(&self, order: &[usize]) -> Result<Vec<Value>, Error> {
        let numbers: Vec<i64> = self.list()?.iter().map(Self::whole_number).try_collect()?;
        let mut padding = numbers.iter().skip(order.len());
        if numbers.len() < order.len() || padding.any(|&number| number != 0) {
            return Err(self.fault(format!(
                "{} values stand for {} parameters",
                numbers.len(),
                order.len()
            )));
        }
        Ok(order
            .iter()
            .map(|&place| Value(ValueKind::Int(numbers[place])))
            .collect())
    }
}
