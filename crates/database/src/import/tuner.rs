//! Fits the results of CLBlast's tuners to its tables.

use std::path::Path;

use itertools::{Itertools, iproduct};
use tunelab_records::{ReadOptions, Recording};

use super::{Batch, needs};
use crate::Error;
use crate::table::{Kernel, Outcome};

/// The most rows that two stages are multiplied into. CLBlast's have 36.
const MAX_JOINED_ROWS: usize = 100_000;

/// The results under the name of their table, `XgemmDirect` for `xgemm_direct_2`, and without `PRECISION`.
pub(super) fn read(path: &Path) -> Result<Batch, Error> {
    let mut options = ReadOptions::default();
    options.keep_best_duplicate = true;
    let mut batch = Batch::from(&Recording::read(path, &options)?);
    if let Some(column) = batch.parameters.iter().position(|name| name == "PRECISION") {
        batch.parameters.remove(column);
        batch
            .rows
            .iter_mut()
            .for_each(|(values, _)| drop(values.remove(column)));
    }
    let provenance = &mut batch.provenance;
    let words = provenance
        .kernel
        .split('_')
        .filter(|word| word.parse::<u32>().is_err());
    let letters = words.flat_map(|word| {
        word.char_indices()
            .map(|(i, c)| if i == 0 { c.to_ascii_uppercase() } else { c })
    });
    let kernel = Kernel {
        name: letters.collect(),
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
        let is_other_stage = |earlier: &Batch| {
            earlier.provenance == batch.provenance
                && earlier
                    .parameters
                    .iter()
                    .chain(&batch.parameters)
                    .all_unique()
                && earlier.rows.len() * batch.rows.len() <= MAX_JOINED_ROWS
        };
        let Some((_, earlier)) = joined
            .iter_mut()
            .find(|(_, earlier)| is_other_stage(earlier))
        else {
            joined.push((path, batch));
            continue;
        };
        let rows =
            iproduct!(&earlier.rows, &batch.rows).map(|((ours, first), (theirs, second))| {
                let outcome = match (first, second) {
                    (Outcome::Worked(first), Outcome::Worked(second)) => {
                        Outcome::Worked(first + second)
                    }
                    (failed @ Outcome::Failed(_), _) | (_, failed) => failed.clone(),
                };
                ([&ours[..], theirs].concat(), outcome)
            });
        earlier.rows = rows.collect();
        earlier.parameters.extend(batch.parameters);
    }
    joined
}
