//! Parquet files.

use std::panic::{AssertUnwindSafe, catch_unwind};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use itertools::Itertools;
use parquet::basic::{ConvertedType, LogicalType, Repetition, Type as PhysicalType};
use parquet::errors::ParquetError;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::{Type, TypePtr};
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{MessageHeaderRef, MessageRef, TypeRef};
use tunelab_space::Value;

use super::columns::{Column, ColumnTable, TableFault};
use super::optuna;
use crate::place::FilePlace;

/// What stands before the message in Arrow's description of the columns: a mark and a length.
const MESSAGE_PREFIX: usize = 8;

pub(super) fn parse(bytes: &[u8]) -> Result<ColumnTable, TableFault> {
    let damaged = |cause: String| TableFault {
        place: None,
        cause: format!("this Parquet file is damaged or cut short: {cause}"),
    };
    // The library panics on some damage.
    match catch_unwind(AssertUnwindSafe(|| read_table(bytes))) {
        Ok(table) => table.map_err(|error| damaged(error.to_string())),
        Err(_) => Err(damaged("it cannot be decoded".to_owned())),
    }
}

fn read_table(bytes: &[u8]) -> Result<ColumnTable, ParquetError> {
    let reader = SerializedFileReader::new(Bytes::copy_from_slice(bytes))?;
    let metadata = reader.metadata().file_metadata();
    let durations = durations(metadata).unwrap_or_default();
    let fields = metadata.schema().get_fields();
    let mut read = Vec::new();
    for field in fields {
        let is_read = is_readable(field) && !durations.iter().any(|name| name == field.name());
        read.push(is_read.then(|| read_cells(&reader, field)).transpose()?);
    }
    let rows = read.iter().flatten().next().map_or(0, Vec::len);
    let mut columns = Vec::new();
    for (field, cells) in fields.iter().zip(read) {
        let name = field.name();
        columns.push(match cells {
            Some(cells) if cells.len() == rows => Column::new(name, cells),
            Some(_) => return Err(ParquetError::General(format!("column `{name}` lacks rows"))),
            None => unreadable_column(name, rows),
        });
    }
    Ok(ColumnTable {
        columns,
        places: (1..=rows).map(FilePlace::Row).collect(),
        ..ColumnTable::default()
    })
}

/// The columns that hold spans of time. Parquet stores them as plain integers, and only the
/// description that Arrow's writers add tells that they have a unit of their own.
fn durations(metadata: &FileMetaData) -> Option<Vec<String>> {
    let mut entries = metadata.key_value_metadata()?.iter();
    let entry = entries.find(|entry| entry.key == "ARROW:schema")?;
    let bytes = BASE64_STANDARD.decode(entry.value.as_ref()?).ok()?;
    let message = MessageRef::read_as_root(bytes.get(MESSAGE_PREFIX..)?).ok()?;
    let MessageHeaderRef::Schema(schema) = message.header().ok()?? else {
        return None;
    };
    let mut names = Vec::new();
    for field in schema.fields().ok()??.iter().flatten() {
        if let Ok(Some(TypeRef::Duration(_))) = field.type_() {
            names.push(field.name().ok()??.to_owned());
        }
    }
    Some(names)
}

/// A blank column, which is an error only if it is used.
fn unreadable_column(heading: &str, rows: usize) -> Column {
    let cause = format!(
        "column `{heading}` holds neither numbers, truth values nor text; convert it, or leave it out of \
         --parameters"
    );
    let mut column = Column::new(heading, vec![None; rows]);
    column.doubt = Some(TableFault { place: None, cause });
    column
}

fn is_readable(field: &Type) -> bool {
    let info = field.get_basic_info();
    if field.is_group() {
        return info.converted_type() == ConvertedType::LIST
            && optuna::holds_constraints(field.name());
    }
    let is_bare = info.converted_type() == ConvertedType::NONE && info.logical_type_ref().is_none();
    let is_integer = matches!(
        info.converted_type(),
        ConvertedType::INT_8
            | ConvertedType::INT_16
            | ConvertedType::INT_32
            | ConvertedType::INT_64
            | ConvertedType::UINT_8
            | ConvertedType::UINT_16
            | ConvertedType::UINT_32
            | ConvertedType::UINT_64
    );
    let is_blank = info.logical_type_ref() == Some(&LogicalType::Unknown);
    let is_plain = match field.get_physical_type() {
        PhysicalType::BYTE_ARRAY => matches!(
            info.converted_type(),
            ConvertedType::UTF8 | ConvertedType::ENUM
        ),
        PhysicalType::INT96 | PhysicalType::FIXED_LEN_BYTE_ARRAY => false,
        _ => is_bare || is_integer || is_blank,
    };
    is_plain && info.repetition() != Repetition::REPEATED
}

fn read_cells(
    reader: &impl FileReader,
    field: &TypePtr,
) -> Result<Vec<Option<Value>>, ParquetError> {
    let root = reader.metadata().file_metadata().schema().name();
    let alone = Type::group_type_builder(root).with_fields(vec![field.clone()]);
    let rows = reader.get_row_iter(Some(alone.build()?))?;
    rows.map_ok(|row| cell(row.get_column_iter().next()?.1))
        .collect()
}

fn cell(field: &Field) -> Option<Value> {
    match field {
        Field::Null => None,
        Field::Bool(flag) => Some((*flag).into()),
        Field::Str(text) => Some(text.as_str().into()),
        // The shortest text of an `f32` is the number that was meant: 0.1, not 0.10000000149.
        Field::Float(number) => float_cell(number.to_string().parse().ok()?),
        Field::Double(number) => float_cell(*number),
        Field::ListInternal(list) => Some(list_cell(list.elements())),
        integer => Some(Value::from_text(&integer.to_string())),
    }
}

/// A list as the text that a CSV table has for it.
fn list_cell(items: &[Field]) -> Value {
    let mut texts = items
        .iter()
        .map(|item| cell(item).unwrap_or_else(|| "nan".into()));
    format!("[{}]", texts.join(", ")).into()
}

/// NaN stands for a blank.
fn float_cell(number: f64) -> Option<Value> {
    if number.is_nan() {
        None
    } else {
        Some(number.into())
    }
}
