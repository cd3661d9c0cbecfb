//! Streams a JSON file, and tells its format from its keys.

use std::fmt;
use std::io::{BufReader, Read};
use std::path::Path;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use tunelab_records::journal::Row;
use tunelab_records::{Cause, Provenance, RecordError};

use super::fields::{JsonObject, field};
use super::python_json::PythonJson;
use super::{cache, clblast, ktt, t4};
use crate::collector::Collector;
use crate::keys::{RECORDING_FORMAT, RECORDING_VERSION};
use crate::read_options::{ReadOptions, TimeUnit};

#[derive(Clone, Copy, PartialEq)]
enum JsonFormat {
    Own,
    Cache,
    T4,
    Clblast,
    Ktt,
}

#[derive(Default)]
struct JsonDocument {
    /// Every top-level key but the one that holds the rows.
    header: JsonObject,
    format: Option<JsonFormat>,
    /// The parameters' names, for formats that declare them.
    names: Option<Vec<String>>,
    /// Entries that come before those names.
    early: Vec<JsonObject>,
    /// Whether a key that holds rows was met, be it without any.
    has_rows_key: bool,
    t4_units: t4::Units,
    given_unit: Option<TimeUnit>,
    collector: Collector,
}

pub(super) fn read(
    path: &Path,
    text: impl Read,
    options: &ReadOptions,
) -> Result<Collector, RecordError> {
    let mut document = JsonDocument {
        given_unit: options.time_unit,
        ..JsonDocument::default()
    };
    let text = BufReader::with_capacity(1 << 16, PythonJson::new(text));
    let mut parser = serde_json::Deserializer::from_reader(text);
    let outcome = parser
        .deserialize_map(&mut document)
        .and_then(|()| parser.end());
    if let Some(version) = document.own_version()
        && version > RECORDING_VERSION
    {
        return Err(Cause::Version(version).in_file(path));
    }
    if let Err(error) = outcome {
        // Kernel Tuner closes its cache only when tuning ends.
        let is_open_cache = error.is_eof() && document.format == Some(JsonFormat::Cache);
        if !is_open_cache {
            return Err(describe_error(path, error));
        }
        document.collector.provenance.partial = true;
    }
    document.finish().map_err(|cause| cause.in_file(path))
}

pub(super) fn describe_error(path: &Path, error: serde_json::Error) -> RecordError {
    if error.is_io() {
        return Cause::Read(error.into()).in_file(path);
    }
    let hint = if error.is_eof() {
        "the file is cut short: "
    } else {
        ""
    };
    Cause::Content(format!("{hint}{error}")).at(path, Some(error.line()))
}

fn add_own_row(
    collector: &mut Collector,
    names: &[String],
    entry: JsonObject,
) -> Result<(), String> {
    let row = Row::deserialize(Json::Object(entry)).map_err(|error| error.to_string())?;
    if row.values.len() != names.len() {
        return Err(format!(
            "this row has {} values for {} parameters",
            row.values.len(),
            names.len()
        ));
    }
    let values = names.iter().map(String::as_str).zip(row.values);
    collector.push(values, row.measurement)
}

/// Takes in what any format can say about its data.
fn read_marks(provenance: &mut Provenance, marks: &JsonObject) -> Result<(), String> {
    provenance.synthetic |= field(marks, "synthetic")?.unwrap_or(false);
    provenance.partial |= field(marks, "partial")?.unwrap_or(false);
    if let Some(credit) = field(marks, "credit")? {
        provenance.credit = credit;
    }
    Ok(())
}

impl JsonDocument {
    /// The version of a recording in tunelab's own format.
    fn own_version(&self) -> Option<u64> {
        if self.header.get("format")? != RECORDING_FORMAT {
            return None;
        }
        self.header.get("version")?.as_u64()
    }

    fn add(&mut self, format: JsonFormat, entry: JsonObject) -> Result<(), String> {
        self.format = Some(format);
        match (format, &self.names) {
            (JsonFormat::T4, _) => t4::add(&mut self.collector, &mut self.t4_units, &entry),
            (JsonFormat::Ktt, _) => ktt::add(&mut self.collector, entry),
            (JsonFormat::Clblast, _) => clblast::add(&mut self.collector, &entry),
            (JsonFormat::Cache, Some(names)) => cache::add(&mut self.collector, names, entry),
            (JsonFormat::Own, Some(names)) => add_own_row(&mut self.collector, names, entry),
            (_, None) => {
                self.early.push(entry);
                Ok(())
            }
        }
    }

    fn finish(mut self) -> Result<Collector, Cause> {
        if self.header.contains_key("ConfigurationSpace") {
            return Err(Cause::OnlyASpace);
        }
        if self.format.is_none() && self.has_rows_key {
            return Err(Cause::NoMeasurements);
        }
        let format = self.format.ok_or_else(|| {
            let cause = "there are no measurements under `cache` (Kernel Tuner), `results` (T4, CLBlast), \
                         `Results` (KTT) or `rows`";
            Cause::Content(cause.to_owned())
        })?;
        self.add_early_entries(format).map_err(Cause::Content)?;
        self.read_header(format).map_err(Cause::Content)?;
        Ok(self.collector)
    }

    fn add_early_entries(&mut self, format: JsonFormat) -> Result<(), String> {
        if self.names.is_none() && !self.early.is_empty() {
            let declared = self.header.get("tune_params").and_then(Json::as_object);
            let declared =
                declared.ok_or("the parameters are not named, as by `tune_params_keys`")?;
            self.names = Some(declared.keys().cloned().collect());
        }
        for (number, entry) in std::mem::take(&mut self.early).into_iter().enumerate() {
            self.add(format, entry)
                .map_err(|cause| format!("row {}: {cause}", number + 1))?;
        }
        Ok(())
    }

    fn read_header(&mut self, format: JsonFormat) -> Result<(), String> {
        match format {
            JsonFormat::Own => {
                self.collector.objective = field(&self.header, "objective")?;
                self.collector.provenance = field(&self.header, "provenance")?.unwrap_or_default();
            }
            JsonFormat::Cache => cache::describe(&mut self.collector, &self.header)?,
            JsonFormat::T4 => t4::describe(
                &mut self.collector,
                &self.t4_units,
                &self.header,
                self.given_unit,
            )?,
            JsonFormat::Ktt => ktt::describe(&mut self.collector, &self.header, self.given_unit)?,
            JsonFormat::Clblast => clblast::describe(&mut self.collector, &self.header),
        }
        let provenance = &mut self.collector.provenance;
        if let Some(Json::Object(metadata)) = self.header.get("metadata") {
            read_marks(provenance, metadata)?;
        }
        read_marks(provenance, &self.header)
    }
}

impl<'de> Visitor<'de> for &mut JsonDocument {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "cache" | "results" | "Results" | "rows" => {
                    self.has_rows_key = true;
                    map.next_value_seed(Entries {
                        document: self,
                        key: &key,
                    })?;
                }
                "tune_params_keys" | "parameter_names" => self.names = Some(map.next_value()?),
                _ => {
                    self.header.insert(key, map.next_value()?);
                }
            }
        }
        Ok(())
    }
}

/// Hands over the entries of an array or object one at a time.
struct Entries<'a> {
    document: &'a mut JsonDocument,
    key: &'a str,
}

impl Entries<'_> {
    fn add<E: de::Error>(&mut self, entry: JsonObject) -> Result<(), E> {
        let format = match self.key {
            "cache" => JsonFormat::Cache,
            "rows" => JsonFormat::Own,
            "Results" => JsonFormat::Ktt,
            _ if clblast::is_result(&entry) => JsonFormat::Clblast,
            _ => JsonFormat::T4,
        };
        self.document.add(format, entry).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for Entries<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Entries<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the measurements under `{}`", self.key)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some((IgnoredAny, entry)) = map.next_entry()? {
            self.add(entry)?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(entry) = items.next_element()? {
            self.add(entry)?;
        }
        Ok(())
    }
}
