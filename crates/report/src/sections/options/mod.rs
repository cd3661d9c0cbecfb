//! What sweeps and ablations say about a strategy's options.

mod ablation;
mod family;
mod grid;

use family::Family;

use super::block::PageBlock;
use crate::statistics::Mean;
use crate::study::{Study, Trace};
use crate::table::{Cell, ReportTable, row};

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let mut blocks = Vec::new();
    for family in Family::all(study) {
        if family.is_grid() {
            blocks.extend(grid::blocks(&family));
        } else if family.is_sweep {
            blocks.push(PageBlock::Text(format!(
                "Not every combination of the options of {} has runs here, so their effects cannot be told apart.",
                family.name
            )));
        }
        blocks.push(PageBlock::folded_if_long("Each arm", arms_table(&family)));
        blocks.extend(ablation::blocks(&family));
    }
    blocks
}

/// Best first, with the default among them.
fn arms_table(family: &Family) -> ReportTable {
    let study = family.study;
    let is_shown =
        |strategy: &usize| family.arms.contains(strategy) || family.base == Some(*strategy);
    let rows = (0..study.started).filter(is_shown).map(|arm| {
        let values = family
            .options
            .iter()
            .map(|option| Cell::from(family.value(arm, option)));
        let last = study.pooled(arm, |_, entry| entry.mean(Trace::last));
        let scores = row![
            study.area(arm).map(Mean::estimate),
            last.map(Mean::estimate),
            study.name(arm)
        ];
        values.chain(scores).collect()
    });
    let options = family.options.iter().map(|option| option.as_str());
    let caption = format!(
        "Each arm of {}, with 95% intervals across runs. The first is chosen by these runs, which so flatter it.",
        family.name
    );
    let headings = options.chain(["AUC", "Final", "Strategy"]);
    let mut table = ReportTable::new(format!("arms-{}", family.stem), caption, headings, rows);
    table.keys = Some(family.options.len());
    table.unprinted = 1;
    table
}
