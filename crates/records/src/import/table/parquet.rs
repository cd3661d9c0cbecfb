//! Parquet files, through polars.

use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};

use itertools::Itertools;
use polars::io::parquet::read::{_internal::to_deserializer, FileMetadata};
use polars::prelude::{
    AnyValue, ArrowDataType, ArrowField, ParquetReader, PolarsError, PolarsResult, SerReader,
    Series,
};
use tunelab_space::Value;

use super::columns::{Column, ColumnTable, TableFault};
use super::optuna;
use crate::place::FilePlace;

pub(super) fn parse(bytes: &[u8]) -> Result<ColumnTable, TableFault> {
    let damaged = |cause: String| TableFault {
        place: None,
        cause: format!("this Parquet file is damaged or cut short: {cause}"),
    };
    // polars panics on some damage.
    match catch_unwind(AssertUnwindSafe(|| read_table(bytes))) {
        Ok(table) => table.map_err(|error| damaged(error.to_string())),
        Err(_) => Err(damaged("it cannot be decoded".to_owned())),
    }
}

fn read_table(bytes: &[u8]) -> PolarsResult<ColumnTable> {
    let mut reader = ParquetReader::new(Cursor::new(bytes));
    let schema = reader.schema()?;
    let metadata = reader.get_metadata()?;
    let rows = metadata
        .row_groups
        .iter()
        .map(|group| group.num_rows())
        .sum();
    let mut columns = Vec::new();
    for field in schema.iter_values() {
        let dtype = if optuna::holds_constraints(&field.name) {
            list_type(&field.dtype).or_else(|| plain_type(&field.dtype))
        } else {
            plain_type(&field.dtype)
        };
        let Some(dtype) = dtype else {
            columns.push(unreadable_column(&field.name, rows));
            continue;
        };
        let plain_field = ArrowField::new(field.name.clone(), dtype, field.is_nullable);
        let cells = read_cells(bytes, metadata, plain_field)?;
        if cells.len() != rows {
            return Err(PolarsError::ComputeError(
                format!("column `{}` lacks rows", field.name).into(),
            ));
        }
        columns.push(Column::new(&field.name, cells));
    }
    Ok(ColumnTable {
        columns,
        places: (1..=rows).map(FilePlace::Row).collect(),
        ..ColumnTable::default()
    })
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

/// The type to decode a column as. Narrow integers are widened, since each type of polars costs build time.
fn plain_type(stored: &ArrowDataType) -> Option<ArrowDataType> {
    use ArrowDataType::*;
    match stored {
        Int8 | Int16 | UInt8 | UInt16 => Some(Int32),
        Null | Boolean | Int32 | Int64 | UInt32 | UInt64 | Float32 | Float64 => {
            Some(stored.clone())
        }
        Utf8 | LargeUtf8 | Utf8View => Some(Utf8View),
        Dictionary(_, values, _) => plain_type(values),
        _ => None,
    }
}

/// The type to decode a column of lists as.
fn list_type(stored: &ArrowDataType) -> Option<ArrowDataType> {
    let (ArrowDataType::List(item) | ArrowDataType::LargeList(item)) = stored else {
        return None;
    };
    let item = ArrowField::new(
        item.name.clone(),
        plain_type(&item.dtype)?,
        item.is_nullable,
    );
    Some(ArrowDataType::LargeList(Box::new(item)))
}

fn read_cells(
    bytes: &[u8],
    metadata: &FileMetadata,
    field: ArrowField,
) -> PolarsResult<Vec<Option<Value>>> {
    let mut cells = Vec::new();
    for group in &metadata.row_groups {
        let mut chunks = Vec::new();
        for chunk in group
            .columns_under_root_iter(&field.name)
            .into_iter()
            .flatten()
        {
            let range = chunk.byte_range();
            let content = bytes.get(range.start as usize..range.end as usize);
            let content = content
                .ok_or_else(|| PolarsError::ComputeError("a column lies beyond its end".into()))?;
            chunks.push((chunk, content.to_vec().into()));
        }
        let (arrays, _) = to_deserializer(chunks, field.clone(), None)?;
        for array in arrays {
            let series = Series::from_arrow(field.name.clone(), array)?;
            cells.extend(series.iter().map(cell));
        }
    }
    Ok(cells)
}

fn cell(value: AnyValue<'_>) -> Option<Value> {
    match value {
        AnyValue::Null => None,
        AnyValue::Boolean(flag) => Some(flag.into()),
        AnyValue::String(text) => Some(text.into()),
        // The shortest text of an `f32` is the number that was meant: 0.1, not 0.10000000149.
        AnyValue::Float32(number) => float_cell(number.to_string().parse().ok()?),
        AnyValue::Float64(number) => float_cell(number),
        AnyValue::List(items) => Some(list_cell(&items)),
        integer => Some(Value::from_text(&integer.to_string())),
    }
}

/// A list as the text that a CSV table has for it.
fn list_cell(items: &Series) -> Value {
    let items = items.rechunk();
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
