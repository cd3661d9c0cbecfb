//! A Parquet file, written a row group at a time.

use std::io::{self, Write};
use std::sync::Arc;

use itertools::Itertools;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use tunelab_records::journal::Plan;

use super::column::Column;

/// With a smaller dictionary, the writer would soon spell every configuration out.
const DICTIONARY_BYTES: usize = 64 << 20;

/// Writes `groups`, which all have the columns of `model`, with the plan as the metadata `tunelab.plan`.
pub(super) fn write_groups(
    model: &[Column],
    groups: impl Iterator<Item = Vec<Column>>,
    plan: &Plan,
    mut output: impl Write,
) -> io::Result<()> {
    // The library wants an output that it can send to another thread, so it writes to memory first.
    let mut file = begin(model, serde_json::to_string(plan)?)?;
    for columns in groups {
        let mut group = file.next_row_group()?;
        for column in columns {
            column.write(&mut group)?;
        }
        group.close()?;
        output.write_all(&std::mem::take(file.inner_mut()))?;
    }
    output.write_all(&file.into_inner()?)?;
    output.flush()
}

fn begin(model: &[Column], plan: String) -> Result<SerializedFileWriter<Vec<u8>>, ParquetError> {
    let fields = model.iter().map(|column| column.field().map(Arc::new));
    let schema = Type::group_type_builder("root")
        .with_fields(fields.try_collect()?)
        .build()?;
    let mut properties = WriterProperties::builder()
        .set_created_by("tunelab".to_owned())
        .set_key_value_metadata(Some(vec![KeyValue::new("tunelab.plan".to_owned(), plan)]))
        .set_compression(Compression::LZ4_RAW)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_dictionary_enabled(false)
        .set_dictionary_page_size_limit(DICTIONARY_BYTES);
    for column in model.iter().filter(|column| column.has_texts()) {
        properties = properties.set_column_dictionary_enabled(column.name().into(), true);
    }
    SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into())
}
