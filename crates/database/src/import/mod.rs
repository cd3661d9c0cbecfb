//! Takes in result folders, recordings and CLBlast's files.

mod batch;
mod labels;
mod needs;
mod tuner;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tunelab_records::journal::Results;
use tunelab_records::{Cause, ReadOptions, Recording, read_text};

use crate::table::{Kernel, Table};
use crate::{Database, Error, OnRevision, clblast};
pub use batch::Batch;
pub(crate) use batch::{from_stored, stored_device};
pub use labels::Labels;

/// The bytes at the start of a file from which CLBlast's formats are told from others.
const TELLING_BYTES: u64 = 8192;

#[derive(Default)]
struct Inputs<'a> {
    batches: Vec<(&'a Path, Batch)>,
    from_tuners: Vec<(&'a Path, Batch)>,
    tables: Vec<(&'a Path, Kernel, Table)>,
}

impl Database {
    /// A database of result folders, recordings, and CLBlast's tuner results and header tables.
    ///
    /// Inputs of different revisions are refused unless `on_revision` says to mix them.
    pub fn import(
        paths: &[PathBuf],
        labels: &Labels,
        options: &ReadOptions,
        on_revision: OnRevision,
    ) -> Result<Self, Error> {
        Self::import_skipping(paths, labels, options, on_revision, Err)
    }

    /// As [`import`](Self::import), but a file of CLBlast without results or tables is skipped if `on_empty`,
    /// which gets its error, returns `Ok`.
    pub fn import_skipping(
        paths: &[PathBuf],
        labels: &Labels,
        options: &ReadOptions,
        on_revision: OnRevision,
        mut on_empty: impl FnMut(Error) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let mut inputs = Inputs::default();
        for path in paths {
            inputs.read(path, options, &mut on_empty)?;
        }
        let Inputs {
            mut batches,
            from_tuners,
            mut tables,
        } = inputs;
        batches.extend(tuner::join_stages(from_tuners));
        labels.apply(
            batches
                .iter_mut()
                .map(|(_, batch)| &mut batch.provenance)
                .collect(),
        )?;
        labels.apply_to_kernels(tables.iter_mut().map(|(_, kernel, _)| kernel).collect())?;

        let on_revision = on_revision.among_inputs();
        let mut database = Self::default();
        for (path, kernel, mut table) in tables {
            let usage = labels
                .usage
                .clone()
                .unwrap_or_else(|| needs::of_clblast(&kernel, &table.parameters));
            let added = needs::work_out(&mut table, &usage, &Default::default());
            added
                .and_then(|()| database.add_table(kernel, table, on_revision))
                .map_err(|e| e.in_file(path))?;
        }
        for (path, batch) in batches {
            database = database
                .add(batch, on_revision)
                .map_err(|error| error.in_file(path))?;
        }
        Ok(database)
    }

    /// Fails if [`add`](Self::add) would refuse the batch, which lets a caller find out before measuring.
    pub fn check(&self, batch: &Batch) -> Result<(), Error> {
        let (kernel, table) = batch.clone().into_table()?;
        let Some(held) = self.tables.get(&kernel).map(|held| &held.table) else {
            return Ok(());
        };
        // Only its own section can clash with the batch, and any one with a size can stand for the others.
        let own = table
            .sections
            .keys()
            .filter_map(|setting| held.sections.get_key_value(setting));
        let sections = own.chain(
            held.sections
                .iter()
                .find(|(setting, _)| !setting.size.is_empty()),
        );
        let excerpt = Table {
            parameters: held.parameters.clone(),
            origin: held.origin.clone(),
            sections: sections
                .map(|(setting, section)| (setting.clone(), section.clone()))
                .collect(),
            ..Table::default()
        };
        Self {
            tables: [(kernel.clone(), excerpt.into())].into(),
        }
        .add_table(kernel, table, OnRevision::Refuse)
    }

    /// This database with a batch of measurements. Adding the same ones again changes nothing.
    pub fn add(mut self, batch: Batch, on_revision: OnRevision) -> Result<Self, Error> {
        let (kernel, table) = batch.into_table()?;
        self.add_table(kernel, table, on_revision).map(|()| self)
    }
}

impl<'a> Inputs<'a> {
    fn read(
        &mut self,
        path: &'a Path,
        options: &ReadOptions,
        on_empty: impl FnOnce(Error) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if path.is_dir() {
            let batches = Batch::from_results(&Results::read(path)?)
                .map(|batch| (path, batch))
                .collect_vec();
            if batches.is_empty() {
                return Err(
                    Error::Unfit("the folder has no measurements yet".to_owned()).in_file(path),
                );
            }
            self.batches.extend(batches);
            return Ok(());
        }
        let start = start_of(path).map_err(|error| Error::Read(error).in_file(path))?;
        let is_header = path
            .extension()
            .is_some_and(|extension| ["hpp", "h", "cpp"].iter().any(|known| extension == *known));
        if is_header
            || ["DatabaseEntry", "Precision::", "kDeviceType"]
                .iter()
                .any(|word| start.contains(word))
        {
            let tables = match clblast::read_tables(&read_text(path)?) {
                Err(empty @ Error::NoTable(_)) => return on_empty(empty.in_file(path)),
                tables => tables.map_err(|error| error.in_file(path))?,
            };
            self.tables.extend(
                tables
                    .into_iter()
                    .map(|(kernel, table)| (path, kernel, table)),
            );
        } else if start.contains("\"kernel_family\"") {
            match tuner::read(path) {
                // A tuner writes its file even if no configuration worked.
                Err(Error::Record(error)) if matches!(error.cause, Cause::NoMeasurements) => {
                    on_empty(error.into())?
                }
                batch => self.from_tuners.push((path, batch?)),
            }
        } else if start.contains("\"tunelab-database\"") {
            return Err(
                Error::Unfit("this is a database; take it in with `db merge`".to_owned())
                    .in_file(path),
            );
        } else {
            self.batches
                .push((path, Batch::from(&Recording::read(path, options)?)));
        }
        Ok(())
    }
}

/// Only words in ASCII are looked for, so UTF-16 merely has to lose its zeros.
fn start_of(path: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(TELLING_BYTES)
        .read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).replace('\0', ""))
}
