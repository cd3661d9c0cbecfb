//! Takes in result folders, recordings and CLBlast's files.

mod batch;
mod inputs;
mod labels;
mod needs;
mod residual;
mod size_rules;
mod stored;
mod tuner;

use std::path::PathBuf;

pub use batch::Batch;
pub use inputs::ImportNotice;
use inputs::{HeaderTable, ReadInputs};
pub use labels::Labels;
pub(crate) use stored::{from_stored, stored_device};
use tunelab_formats::ReadOptions;
use tunelab_space::Assignment;

use crate::table::KernelTable;
use crate::{Database, Error, OnRevision};

impl Database {
    /// A database of result folders, recordings, and CLBlast's tuner results and header tables.
    ///
    /// Inputs of different revisions are refused unless `on_revision` says to mix them.
    pub fn import(
        paths: &[PathBuf],
        labels: &Labels,
        options: &ReadOptions,
        on_revision: OnRevision,
        mut listen: impl FnMut(ImportNotice),
    ) -> Result<Self, Error> {
        let mut inputs = ReadInputs::default();
        for path in paths {
            inputs.read(path, options, &mut listen)?;
        }
        let ReadInputs {
            mut batches,
            from_tuners,
            mut tables,
        } = inputs;
        batches.extend(tuner::join_stages(from_tuners));
        let provenances = batches.iter_mut().map(|(_, batch)| &mut batch.provenance);
        labels.apply(provenances.collect())?;
        let kernels = tables.iter_mut().map(|header| &mut header.kernel);
        labels.apply_to_kernels(kernels.collect())?;

        let on_revision = on_revision.among_inputs();
        let mut database = Self::default();
        for HeaderTable {
            path,
            kernel,
            mut table,
        } in tables
        {
            let usage = match &labels.usage {
                Some(usage) => usage.clone(),
                None => needs::of_clblast(&kernel, &table.parameters),
            };
            let in_file = |error: Error| error.in_file(path);
            needs::work_out(&mut table, &usage, &Assignment::default()).map_err(in_file)?;
            database
                .add_table(kernel, table, on_revision)
                .map_err(in_file)?;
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
        let mut excerpt = KernelTable {
            parameters: held.parameters.clone(),
            origin: held.origin.clone(),
            ..KernelTable::default()
        };
        // Only its own section can clash with the batch, and any one with a size can stand for the others.
        let sized = held
            .sections
            .keys()
            .find(|setting| !setting.size.is_empty());
        for setting in table.sections.keys().chain(sized) {
            if let Some(section) = held.sections.get(setting) {
                excerpt.sections.insert(setting.clone(), section.clone());
            }
        }
        let mut rehearsal = Self::default();
        rehearsal.tables.insert(kernel.clone(), excerpt.into());
        rehearsal.add_table(kernel, table, OnRevision::Refuse)
    }

    /// This database with a batch of measurements. Adding the same ones again changes nothing.
    pub fn add(mut self, batch: Batch, on_revision: OnRevision) -> Result<Self, Error> {
        let (kernel, table) = batch.into_table()?;
        self.add_table(kernel, table, on_revision)?;
        Ok(self)
    }
}
