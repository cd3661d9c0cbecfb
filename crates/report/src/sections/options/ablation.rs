//! How each arm differs from the default.

use itertools::Itertools;

use super::family::Family;
use crate::figure::Figure;
use crate::sections::against::{Against, HEADINGS, METHOD, drawing, each_against};
use crate::sections::block::PageBlock;
use crate::table::{Cell, ReportTable, row};

/// With more arms than this, a figure would be higher than a page.
const MOST_DRAWN: usize = 48;

pub(super) fn blocks(family: &Family) -> Vec<PageBlock> {
    let Some(base) = family.base else {
        return vec![PageBlock::Text(format!(
            "There is no ablation of {}, because no strategy here has its default options. Add their values to \
             the sweep.",
            family.name
        ))];
    };
    let arms = family.arms.iter().copied().filter(|&arm| arm != base);
    let lines = each_against(family.study, &arms.collect_vec(), base);
    if lines.is_empty() {
        return Vec::new();
    }
    let mut blocks = vec![PageBlock::folded_if_long(
        "Each arm against the default",
        table(family, base, &lines),
    )];
    if lines.len() <= MOST_DRAWN {
        blocks.push(PageBlock::Figures(vec![figure(family, base, &lines)]));
    }
    blocks
}

/// The options that an arm sets, with their values.
fn change(family: &Family, arm: usize) -> String {
    let plan = family.study.strategies[arm].plan;
    let varied = plan.arm.iter().flat_map(|arm| &arm.varied);
    varied
        .map(|option| format!("{option} = {}", family.value(arm, option)))
        .join(", ")
}

fn default(family: &Family, base: usize) -> String {
    let values = family
        .options
        .iter()
        .map(|option| (option, family.value(base, option)));
    let mut settings = values.map(|(option, value)| match value.as_str() {
        "" => format!("{option} unset"),
        _ => format!("{option} = {value}"),
    });
    format!("Against {}.", settings.join(", "))
}

fn table(family: &Family, base: usize, lines: &[Against]) -> ReportTable {
    let keys = if family.is_sweep {
        family
            .options
            .iter()
            .map(|option| option.as_str())
            .collect()
    } else {
        vec!["Change"]
    };
    let rows = lines.iter().map(|line| {
        let arm = line.other;
        let about = if family.is_sweep {
            keys.iter()
                .map(|option| Cell::from(family.value(arm, option)))
                .collect()
        } else {
            row![change(family, arm)]
        };
        [about, line.cells(), row![family.study.name(arm)]].concat()
    });
    let caption = format!(
        "The AUC of each arm of {} less that of its default. {METHOD}",
        family.name
    );
    let headings = [&keys[..], &HEADINGS, &["Strategy"]].concat();
    let mut table = ReportTable::new(format!("ablation-{}", family.stem), caption, headings, rows);
    table.keys = Some(keys.len());
    table.unprinted = 1;
    table.notes.push(default(family, base));
    table
}

fn figure(family: &Family, base: usize, lines: &[Against]) -> Figure {
    let study = family.study;
    let label = |line: &Against| {
        if family.is_sweep {
            study.short(line.other).to_owned()
        } else {
            change(family, line.other)
        }
    };
    let labels = lines.iter().map(label).collect_vec();
    let rows = labels.iter().map(String::as_str).zip(lines);
    let caption = format!(
        "What each change does to the AUC of {}, with 95% intervals across runs.",
        family.name
    );
    let mut figure = Figure::new(
        format!("ablation-{}", family.stem),
        caption,
        drawing(study, "Change in AUC", rows),
    );
    figure.add_note(&default(family, base));
    figure
}
