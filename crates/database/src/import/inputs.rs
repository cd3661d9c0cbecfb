//! Tells the kinds of input apart, and reads each.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use itertools::Itertools;
use tunelab_formats::ReadOptions;
use tunelab_records::journal::Results;
use tunelab_records::{Cause, read_text};

use super::batch::Batch;
use super::tuner;
use crate::table::{KernelKey, KernelTable};
use crate::{Error, clblast};

/// The bytes at the start of a file from which CLBlast's formats are told from others.
const TELLING_BYTES: u64 = 8192;

/// What an import has to say of one input.
#[derive(Debug)]
pub enum ImportNotice {
    /// A file of CLBlast is skipped, since it has no results or tables.
    Skipped(Error),
    /// A table has been read.
    Table(tunelab_records::TableReading),
}

enum InputKind {
    ResultFolder,
    ClblastHeader,
    ClblastTuner,
    Database,
    Recording,
}

impl InputKind {
    fn of(path: &Path) -> io::Result<Self> {
        if path.is_dir() {
            return Ok(Self::ResultFolder);
        }
        let start = start_of(path)?;
        let extension = path.extension().unwrap_or_default();
        let is_named_as_header = ["hpp", "h", "cpp"].iter().any(|known| extension == *known);
        let reads_as_header = ["DatabaseEntry", "Precision::", "kDeviceType"]
            .iter()
            .any(|word| start.contains(word));
        Ok(if is_named_as_header || reads_as_header {
            Self::ClblastHeader
        } else if start.contains("\"kernel_family\"") {
            Self::ClblastTuner
        } else if start.contains("\"tunelab-database\"") {
            Self::Database
        } else {
            Self::Recording
        })
    }
}

/// A table from one of CLBlast's headers.
pub(super) struct HeaderTable<'a> {
    pub(super) path: &'a Path,
    pub(super) kernel: KernelKey,
    pub(super) table: KernelTable,
}

/// What has been read, each with the path that an error is to name.
#[derive(Default)]
pub(super) struct ReadInputs<'a> {
    pub(super) batches: Vec<(&'a Path, Batch)>,
    pub(super) from_tuners: Vec<(&'a Path, Batch)>,
    pub(super) tables: Vec<HeaderTable<'a>>,
}

impl<'a> ReadInputs<'a> {
    pub(super) fn read(
        &mut self,
        path: &'a Path,
        options: &ReadOptions,
        listen: impl FnOnce(ImportNotice),
    ) -> Result<(), Error> {
        let unfit = |cause: &str| Error::Unfit(cause.to_owned()).in_file(path);
        match InputKind::of(path).map_err(|error| Error::Read(error).in_file(path))? {
            InputKind::ResultFolder => {
                let batches = Batch::from_results(&Results::read(path)?).collect_vec();
                if batches.is_empty() {
                    return Err(unfit("the folder has no measurements yet"));
                }
                for batch in batches {
                    let wanted = options.objective_over(batch.objective.clone());
                    if !wanted.is_ok_and(|wanted| wanted == batch.objective) {
                        return Err(unfit(&format!(
                            "a result folder keeps its own objective, which is to {}; another can be chosen only for a recording",
                            batch.objective
                        )));
                    }
                    self.batches.push((path, batch));
                }
            }
            InputKind::ClblastHeader => match clblast::read_tables(&read_text(path)?) {
                Ok(tables) => {
                    for (kernel, table) in tables {
                        self.tables.push(HeaderTable {
                            path,
                            kernel,
                            table,
                        });
                    }
                }
                Err(empty @ Error::NoTable(_)) => {
                    listen(ImportNotice::Skipped(empty.in_file(path)))
                }
                Err(error) => return Err(error.in_file(path)),
            },
            InputKind::ClblastTuner => match tuner::read(path) {
                Ok(batch) => self.from_tuners.push((path, batch)),
                // A tuner writes its file even if no configuration worked.
                Err(Error::Record(error)) if matches!(error.cause, Cause::NoMeasurements) => {
                    listen(ImportNotice::Skipped(error.into()))
                }
                Err(error) => return Err(error),
            },
            InputKind::Database => {
                return Err(unfit("this is a database; take it in with `db merge`"));
            }
            InputKind::Recording => {
                let recording = tunelab_formats::read_recording(path, options)?;
                self.batches.push((path, Batch::from(&recording)));
                if let Some(table) = recording.table {
                    listen(ImportNotice::Table(table));
                }
            }
        }
        Ok(())
    }
}

/// Only words in ASCII are looked for, so UTF-16 merely has to lose its zeros.
fn start_of(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(TELLING_BYTES)
        .read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).replace('\0', ""))
}
