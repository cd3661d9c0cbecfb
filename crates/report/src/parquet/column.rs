//! One column of one row group.

use std::io::Write;

use parquet::basic::{LogicalType, Repetition, Type as PhysicalType};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::writer::SerializedRowGroupWriter;
use parquet::schema::types::Type;
use rustc_hash::FxHashMap;

use crate::columns::TypedColumn;

/// Values that are ready to be written. Any of them may be missing.
pub(super) struct Column {
    name: String,
    /// 1 for each row that has a value, and 0 for the others.
    levels: Vec<i16>,
    present: Values,
}

enum Values {
    Numbers(Vec<f64>),
    Counts(Vec<i64>),
    Flags(Vec<bool>),
    Texts(Vec<ByteArray>),
}

impl TypedColumn for Column {
    fn numbers(name: &str, values: impl Iterator<Item = Option<f64>>) -> Self {
        Self::new(name, values, Values::Numbers)
    }

    fn counts(name: &str, values: impl Iterator<Item = Option<i64>>) -> Self {
        Self::new(name, values, Values::Counts)
    }

    fn flags(name: &str, values: impl Iterator<Item = Option<bool>>) -> Self {
        Self::new(name, values, Values::Flags)
    }

    /// Equal texts share their bytes, which is what makes millions of configurations cheap.
    fn texts<'a>(name: &str, values: impl Iterator<Item = Option<&'a str>>) -> Self {
        let mut known = FxHashMap::<&str, ByteArray>::default();
        let mut shared = |text: &'a str| known.entry(text).or_insert_with(|| text.into()).clone();
        Self::new(
            name,
            values.map(|text| text.map(&mut shared)),
            Values::Texts,
        )
    }
}

impl Column {
    fn new<T>(
        name: &str,
        values: impl Iterator<Item = Option<T>>,
        wrap: fn(Vec<T>) -> Values,
    ) -> Self {
        let mut levels = Vec::with_capacity(values.size_hint().0);
        let mut present = Vec::with_capacity(values.size_hint().0);
        for value in values {
            levels.push(value.is_some().into());
            present.extend(value);
        }
        Self {
            name: name.to_owned(),
            levels,
            present: wrap(present),
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn has_texts(&self) -> bool {
        matches!(self.present, Values::Texts(_))
    }

    pub(super) fn field(&self) -> Result<Type, ParquetError> {
        let physical = match self.present {
            Values::Numbers(_) => PhysicalType::DOUBLE,
            Values::Counts(_) => PhysicalType::INT64,
            Values::Flags(_) => PhysicalType::BOOLEAN,
            Values::Texts(_) => PhysicalType::BYTE_ARRAY,
        };
        Type::primitive_type_builder(&self.name, physical)
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type(self.has_texts().then_some(LogicalType::String))
            .build()
    }

    /// Writes it as the group's next column.
    pub(super) fn write(
        &self,
        group: &mut SerializedRowGroupWriter<'_, impl Write + Send>,
    ) -> Result<(), ParquetError> {
        let unknown = || ParquetError::General(format!("there is no column `{}`", self.name));
        let mut writer = group.next_column()?.ok_or_else(unknown)?;
        let levels = Some(self.levels.as_slice());
        match &self.present {
            Values::Numbers(all) => writer.typed::<DoubleType>().write_batch(all, levels, None),
            Values::Counts(all) => writer.typed::<Int64Type>().write_batch(all, levels, None),
            Values::Flags(all) => writer.typed::<BoolType>().write_batch(all, levels, None),
            Values::Texts(all) => writer
                .typed::<ByteArrayType>()
                .write_batch(all, levels, None),
        }?;
        writer.close()
    }
}
