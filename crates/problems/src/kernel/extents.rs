//! The sizes of a launch, in work-items as OpenCL counts or in blocks as CUDA does.

use itertools::Itertools;
use tunelab_device::Fault;
use tunelab_records::{RecordError, Status};
use tunelab_space::Assignment;

use crate::dialect::Dialect;
use crate::formula::{Formula, Unlaunchable};
use crate::keys::StageSpec;
use crate::place::Place;

/// The most threads in a block that tunelab chooses. So many fit however many registers each has.
const CHOSEN_THREADS: usize = 256;
/// CUDA allows fewer threads along the third dimension.
const MAX_DEPTH: usize = 64;

pub(super) struct Extents {
    /// `global` or `grid`.
    whole: Vec<Formula>,
    counts_groups: bool,
    /// `local` or `block`.
    group: Vec<Formula>,
    dialect: Dialect,
}

/// The work-items of one launch along each dimension.
pub(super) struct WorkItems {
    pub(super) global: Vec<usize>,
    /// Empty if the driver chooses.
    pub(super) local: Vec<usize>,
}

impl Extents {
    pub(super) fn new(
        spec: &StageSpec,
        dialect: Dialect,
        scope: &Assignment,
        place: &Place,
    ) -> Result<Self, RecordError> {
        place.at("grid").require(
            spec.grid.is_empty() || spec.global.is_empty(),
            "`grid` counts blocks and `global` counts work-items; give one of them",
        )?;
        place.at("block").require(
            spec.block.is_empty() || spec.local.is_empty(),
            "`block` and `local` mean the same; give one of them",
        )?;
        let counts_groups = !spec.grid.is_empty();
        let (whole_key, whole) = if counts_groups {
            ("grid", &spec.grid)
        } else {
            ("global", &spec.global)
        };
        let group_key = if spec.local.is_empty() {
            "block"
        } else {
            "local"
        };
        let group = spec.group();
        place.at(whole_key).require(
            (1..=3).contains(&whole.len()),
            format!("`{whole_key}` needs one, two or three sizes"),
        )?;
        if counts_groups {
            place.at(group_key).require(
                (1..=3).contains(&group.len()),
                "a `grid` needs a `block` of one, two or three sizes",
            )?;
        } else {
            place.at(group_key).require(
                group.is_empty() || group.len() == whole.len(),
                format!("`{group_key}` needs as many sizes as `global`"),
            )?;
        }
        Ok(Self {
            whole: Formula::list(whole, scope, &place.at(whole_key))?,
            counts_groups,
            group: Formula::list(group, scope, &place.at(group_key))?,
            dialect,
        })
    }

    pub(super) fn work_items(&self, scope: &Assignment) -> Result<WorkItems, Unlaunchable> {
        let mut global = Formula::sizes(&self.whole, scope)?;
        let mut local = Formula::sizes(&self.group, scope)?;
        if self.counts_groups {
            let dimensions = global.len().max(local.len());
            global.resize(dimensions, 1);
            local.resize(dimensions, 1);
            for (size, side) in global.iter_mut().zip(&local) {
                let too_large =
                    || Fault::new(Status::Limit, "the grid has too many threads to count");
                *size = size.checked_mul(*side).ok_or_else(too_large)?;
            }
        } else if local.is_empty() && self.dialect.traits().needs_block {
            local = dividing_block(&global);
        }
        Ok(WorkItems { global, local })
    }

    pub(super) fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.whole.iter().chain(&self.group)
    }

    pub(super) fn fingerprint(&self) -> String {
        let unit = if self.counts_groups { "grid " } else { "" };
        format!(
            "{unit}[{}] [{}]",
            self.whole.iter().join(", "),
            self.group.iter().join(", ")
        )
    }
}

/// A block with which exactly the threads of `global` run, as with an OpenCL driver's own choice.
fn dividing_block(global: &[usize]) -> Vec<usize> {
    let mut room = CHOSEN_THREADS;
    let mut block = Vec::new();
    for (size, most) in global
        .iter()
        .zip([CHOSEN_THREADS, CHOSEN_THREADS, MAX_DEPTH])
    {
        let side = (1..=room.min(most)).rfind(|side| size.is_multiple_of(*side));
        let side = side.unwrap_or(1);
        room /= side;
        block.push(side);
    }
    block
}
