//! What each option of a whole sweep does, alone and in pairs.

use itertools::Itertools;

use super::family::Family;
use crate::figure::{Figure, HeatMap, Shades, Tile, intervals};
use crate::sections::block::PageBlock;
use crate::statistics::Mean;
use crate::study::Term;
use crate::table::{Cell, ReportTable, row};
use crate::words::file_stem;

/// Pairs are drawn among so many of the first options.
const MOST_PAIRED: usize = 6;

/// The arms that have one value of an option.
struct Level<'a> {
    option: &'a str,
    value: String,
    area: Mean,
    /// Their AUC less that of all arms.
    effect: Mean,
}

pub(super) fn blocks(family: &Family) -> Vec<PageBlock> {
    let varied = family.options.iter().map(|option| option.as_str());
    let varied = varied
        .filter(|option| family.levels(option).len() > 1)
        .collect_vec();
    let levels = varied
        .iter()
        .flat_map(|option| levels(family, option))
        .collect_vec();
    if levels.is_empty() {
        return Vec::new();
    }
    let mut figures = vec![effects_figure(family, &levels)];
    for (first, second) in varied
        .into_iter()
        .take(MOST_PAIRED)
        .enumerate()
        .tuple_combinations()
    {
        figures.push(pair_figure(family, first, second));
    }
    vec![
        PageBlock::Table(effects_table(family, &levels)),
        PageBlock::Figures(figures),
    ]
}

/// The terms of the mean of some arms, times `sign`.
fn mean_of(arms: &[usize], sign: f64) -> Vec<Term> {
    arms.iter()
        .map(|&arm| (arm, sign / arms.len() as f64))
        .collect()
}

fn levels<'a>(family: &Family, option: &'a str) -> Vec<Level<'a>> {
    let study = family.study;
    let level = |(value, arms): (String, Vec<usize>)| {
        Some(Level {
            option,
            value,
            area: study.contrast(&mean_of(&arms, 1.0))?,
            effect: study.contrast(&[mean_of(&arms, 1.0), mean_of(&family.arms, -1.0)].concat())?,
        })
    };
    family
        .levels(option)
        .into_iter()
        .filter_map(level)
        .collect()
}

fn caption(family: &Family) -> String {
    format!(
        "The effect of each value of an option of {}: the mean AUC of the arms that have it less that of all arms, \
         with 95% intervals across runs.",
        family.name
    )
}

fn effects_table(family: &Family, levels: &[Level]) -> ReportTable {
    let rows = levels.iter().map(|level| {
        let effect = Cell::Difference(level.effect.unbounded_estimate());
        row![level.option, &*level.value, level.area.estimate(), effect]
    });
    let name = format!("effects-{}", family.stem);
    ReportTable::new(
        name,
        caption(family),
        ["Option", "Value", "AUC", "Effect"],
        rows,
    )
}

fn effects_figure(family: &Family, levels: &[Level]) -> Figure {
    let labels = levels
        .iter()
        .map(|level| format!("{} = {}", level.option, level.value))
        .collect_vec();
    let effects = levels.iter().map(|level| level.effect.unbounded_estimate());
    let rows = labels.iter().map(String::as_str).zip(effects).collect_vec();
    let drawing = intervals(
        family.study.size(),
        "Effect on AUC",
        &rows,
        Some(("the mean of all arms", 0.0)),
    );
    Figure::new(format!("effects-{}", family.stem), caption(family), drawing)
}

/// Each option comes with its place among them.
fn pair_figure(family: &Family, down: (usize, &str), across: (usize, &str)) -> Figure {
    let [rows, columns] = [down, across].map(|(_, option)| family.levels(option));
    let area = |one: &Vec<usize>, other: &Vec<usize>| {
        let arms = one
            .iter()
            .copied()
            .filter(|arm| other.contains(arm))
            .collect_vec();
        Some(family.study.contrast(&mean_of(&arms, 1.0))?.value)
    };
    let areas = rows.values().map(|row| {
        columns
            .values()
            .map(|column| area(row, column))
            .collect_vec()
    });
    let areas = areas.collect_vec();
    let (low, high) = areas
        .iter()
        .flatten()
        .flatten()
        .copied()
        .minmax()
        .into_option()
        .unwrap_or_default();
    let tile = |area: &Option<f64>| {
        area.map(|area| Tile {
            text: format!("{area:.3}"),
            shade: if high > low {
                (area - low) / (high - low)
            } else {
                0.5
            },
        })
    };
    let map = HeatMap {
        rows: rows
            .keys()
            .map(|value| format!("{} = {value}", down.1))
            .collect(),
        columns: columns
            .keys()
            .map(|value| format!("{} = {value}", across.1))
            .collect(),
        tiles: areas
            .iter()
            .map(|row| row.iter().map(tile).collect())
            .collect(),
        shades: Shades::AMOUNT,
    };
    let [first, second] = [down, across].map(|(place, option)| file_stem(option, place));
    let caption = format!(
        "The mean AUC of {} at each pair of values. Darker is higher.",
        family.name
    );
    Figure::new(
        format!("pair-{}-{first}-{second}", family.stem),
        caption,
        map.draw(family.study.size()),
    )
}
