//! Fits the results of CLBlast's tuners to its tables.

use std::path::Path;

use itertools::{Itertools, iproduct};
use tunelab_formats::ReadOptions;

use super::batch::Batch;
use super::needs;
use crate::Error;
use crate::section::RowResult;
use crate::table::KernelKey;

/// The most rows that two stages are multiplied into. CLBlast's have 36.
const MAX_JOINED_ROWS: usize = 100_000;

/// The results under the name of their table, `XgemmDirect` for `xgemm_direct_2`, and without `PRECISION`.
pub(super) fn read(path: &Path) -> Result<Batch, Error> {
    let mut options = ReadOptions::default();
    options.keep_best_duplicate = true;
    let mut batch = Batch::from(&tunelab_formats::read_recording(path, &options)?);
    // Its rows are about to change, and then the best of them wins.
    batch.winner = None;
    if let Some(column) = batch.parameters.iter().position(|name| name == "PRECISION") {
        batch.parameters.remove(column);
        for (values, _) in &mut batch.rows {
            values.remove(column);
        }
    }
    let provenance = &mut batch.provenance;
    let kernel = KernelKey {
        name: table_name(&provenance.kernel),
        precision: provenance.precision.clone(),
    };
    provenance.usage = needs::of_clblast(&kernel, &batch.parameters);
    provenance.kernel = kernel.name;
    Ok(batch)
}

/// Kernels that run one after the other, as `Xdot`'s two do, are tuned apart but share a table. Their times add up.
pub(super) fn join_stages(batches: Vec<(&Path, Batch)>) -> Vec<(&Path, Batch)> {
    let mut joined: Vec<(&Path, Batch)> = Vec::new();
    for (path, batch) in batches {
        match joined
            .iter_mut()
            .find(|(_, earlier)| are_stages(earlier, &batch))
        {
            Some((_, earlier)) => append_stage(earlier, batch),
            None => joined.push((path, batch)),
        }
    }
    joined
}

fn are_stages(first: &Batch, second: &Batch) -> bool {
    let mut parameters = first.parameters.iter().chain(&second.parameters);
    let joined_rows = first.rows.len() * second.rows.len();
    first.provenance == second.provenance
        && parameters.all_unique()
        && joined_rows <= MAX_JOINED_ROWS
}

/// Pairs each row of `batch` with each of `stage`.
fn append_stage(batch: &mut Batch, stage: Batch) {
    let mut rows = Vec::new();
    for ((ours, first), (theirs, second)) in iproduct!(&batch.rows, &stage.rows) {
        let outcome = match (first, second) {
            (RowResult::Worked(first), RowResult::Worked(second)) => {
                RowResult::Worked(first + second)
            }
            (RowResult::Failed(_), _) => first.clone(),
            (_, RowResult::Failed(_)) => second.clone(),
        };
        rows.push(([&ours[..], theirs].concat(), outcome));
    }
    batch.rows = rows;
    batch.parameters.extend(stage.parameters);
}

fn table_name(family: &str) -> String {
    let mut name = String::new();
    for word in family.split('_') {
        let is_number = word.parse::<u32>().is_ok();
        let mut letters = word.chars();
        if !is_number && let Some(initial) = letters.next() {
            name.push(initial.to_ascii_uppercase());
            name.extend(letters);
        }
    }
    name
}
