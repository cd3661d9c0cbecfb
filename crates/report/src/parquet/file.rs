//! A Parquet file, written a row group at a time.

use std::io::{self, BufWriter, Write};

use polars_parquet::parquet::error::ParquetError;
use polars_parquet::parquet::fallible_streaming_iterator::convert;
use polars_parquet::parquet::metadata::{KeyValue, SchemaDescriptor};
use polars_parquet::parquet::schema::types::ParquetType;
use polars_parquet::parquet::write::{
    DynIter, DynStreamingIterator, FileWriter, Version, WriteOptions,
};
use tunelab_records::journal::Plan;

use super::column::EncodedColumn;

/// So many rows, in columns.
pub(super) struct RowGroup {
    pub(super) rows: usize,
    pub(super) columns: Vec<EncodedColumn>,
}

/// Writes `groups`, which all have the columns of `model`, with the plan as the metadata `tunelab.plan`.
pub(super) fn write_groups(
    model: &RowGroup,
    groups: impl Iterator<Item = io::Result<RowGroup>>,
    plan: &Plan,
    output: impl Write,
) -> io::Result<()> {
    let metadata = KeyValue {
        key: "tunelab.plan".to_owned(),
        value: Some(serde_json::to_string(plan)?),
    };
    let fields = model
        .columns
        .iter()
        .map(|column| ParquetType::PrimitiveType(column.field.clone()));
    let schema = SchemaDescriptor::new("root".into(), fields.collect());
    let options = WriteOptions {
        write_statistics: false,
        version: Version::V1,
    };
    let mut output = Watched {
        inner: BufWriter::new(output),
        failure: None,
    };
    let write = || {
        let mut file = FileWriter::new(&mut output, schema, options, Some("tunelab".to_owned()));
        for group in groups {
            let RowGroup { rows, columns } = group?;
            let chunks = columns.iter().map(|column| {
                let pages = convert(column.pages.iter().map(Ok));
                Ok(DynStreamingIterator::new(pages))
            });
            file.write::<ParquetError>(rows as u64, DynIter::new(chunks))?;
        }
        file.end(Some(vec![metadata]))
    };
    match write() {
        Ok(_) => output.flush(),
        Err(error) => Err(output.failure.unwrap_or_else(|| io::Error::other(error))),
    }
}

/// Keeps a failure's kind, which the library turns into text, so that callers can tell a closed pipe.
struct Watched<W> {
    inner: W,
    failure: Option<io::Error>,
}

impl<W> Watched<W> {
    fn note(&mut self, error: io::Error) -> io::Error {
        let kind = error.kind();
        self.failure = Some(error);
        kind.into()
    }
}

impl<W: Write> Write for Watched<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes).map_err(|error| self.note(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush().map_err(|error| self.note(error))
    }
}
