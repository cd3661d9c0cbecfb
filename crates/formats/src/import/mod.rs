//! Reads measurements in any supported format.

mod cache;
mod clblast;
mod cost;
mod fields;
mod json;
mod ktt;
mod python_json;
mod t4;
mod table;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use tunelab_records::{Cause, RecordError, Recording, decode};

use crate::collector::Collector;
use crate::read_options::ReadOptions;

/// The bytes at the start of a text from which its format is told.
const TELLING_BYTES: u64 = 4096;
const PARQUET_MAGIC: &[u8] = b"PAR1\x15";

/// Reads a tunelab recording, a Kernel Tuner cache, T4, KTT's or CLBlast's JSON, or a table, gzipped or not.
///
/// A table is CSV, a JSON list of objects or, with the feature `parquet`, Parquet. The format is told from
/// the content.
pub fn read_recording(path: &Path, options: &ReadOptions) -> Result<Recording, RecordError> {
    let unreadable = |error| Cause::Read(error).in_file(path);
    let mut bytes = BufReader::new(open(path).map_err(unreadable)?);
    let start = bytes.fill_buf().map_err(unreadable)?;
    let mut collector = if start.starts_with(PARQUET_MAGIC) {
        table::read_parquet(path, bytes, options)?
    } else {
        read_text(path, decode(bytes), options)?
    };
    if collector.measurements.is_empty() {
        return Err(Cause::NoMeasurements.in_file(path));
    }
    let roles = std::mem::take(&mut collector.roles);
    let mut recording = collector
        .finish(options)
        .map_err(|cause| Cause::Content(cause).in_file(path))?;
    recording.table = (!roles.is_empty()).then(|| tunelab_records::TableReading {
        path: path.to_owned(),
        roles,
    });
    Ok(recording)
}

fn read_text(
    path: &Path,
    mut text: impl Read,
    options: &ReadOptions,
) -> Result<Collector, RecordError> {
    let mut start = Vec::new();
    text.by_ref()
        .take(TELLING_BYTES)
        .read_to_end(&mut start)
        .map_err(|error| Cause::Read(error).in_file(path))?;
    let text = start.chain(text);
    let mut signs = start
        .iter()
        .copied()
        .filter(|byte| !byte.is_ascii_whitespace());
    match (signs.next(), signs.next()) {
        (None, _) => Err(Cause::Content("the file is empty".to_owned()).in_file(path)),
        (Some(b'{'), _) => json::read(path, text, options),
        (Some(b'['), Some(b'{' | b'[' | b']')) => table::read_list(path, text, options),
        _ => table::read_csv(path, text, options),
    }
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
    let mut file = BufReader::new(File::open(path)?);
    if file.fill_buf()?.starts_with(&GZIP_MAGIC) {
        return Ok(Box::new(Archive(MultiGzDecoder::new(file))));
    }
    Ok(Box::new(file))
}

/// Words a decoder's errors for users, and keeps a cut archive from passing as an unfinished file.
struct Archive<R>(R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            let fault = if error.kind() == io::ErrorKind::UnexpectedEof {
                "cut short"
            } else {
                "damaged"
            };
            io::Error::other(format!("the gzip archive is {fault} ({error})"))
        })
    }
}
