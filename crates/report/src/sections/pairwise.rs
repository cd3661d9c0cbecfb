//! Each strategy against each other, problem by problem.

use itertools::Itertools;

use super::Block;
use crate::figure::{Canvas, Figure, Shades, Tile, triangle};
use crate::statistics::{LEVEL, MannWhitney};
use crate::study::{Duel, Problem, Study};
use crate::table::{Cell, Table, row};
use crate::words::{counted, listed};

pub(super) fn blocks(study: &Study) -> Vec<Block> {
    let tested = study
        .problems
        .iter()
        .enumerate()
        .map(|(place, problem)| (place, problem, problem.duels()));
    let tested = tested.filter(|(.., duels)| !duels.is_empty()).collect_vec();
    let each = tested
        .iter()
        .map(|(place, problem, duels)| effects(study, problem, *place, duels))
        .collect_vec();
    let mut blocks = match tested.len() {
        0 => return Vec::new(),
        1 => vec![Block::Figures(each)],
        count => vec![
            Block::Figures(vec![wins(
                study,
                count,
                tested.iter().flat_map(|(.., duels)| duels),
            )]),
            Block::Folded("Each problem".to_owned(), vec![Block::Figures(each)]),
        ],
    };
    let powerless = tested
        .iter()
        .filter(|(_, problem, duels)| is_powerless(problem, duels));
    let powerless = listed(powerless.map(|(_, problem, _)| problem.name()));
    if !powerless.is_empty() {
        blocks.push(Block::Text(format!(
            "There are too few repeats for even the clearest difference to be significant on {powerless}."
        )));
    }
    let rows = tested.iter().flat_map(|(_, problem, duels)| {
        duels.iter().map(
            |&Duel {
                 first,
                 second,
                 test,
                 adjusted,
             }| {
                let (effect, p, adjusted) = (
                    Cell::score(test.effect),
                    Cell::PValue(test.p_value),
                    Cell::PValue(adjusted),
                );
                row![
                    problem.name(),
                    study.label(first),
                    study.label(second),
                    effect,
                    test.magnitude(),
                    p,
                    adjusted
                ]
            },
        )
    });
    let caption = "Two-sided Mann-Whitney tests on the runs' AUC, with Holm's correction within each problem. \
                   Vargha and Delaney's A is the chance that a run of the first beats one of the second.";
    let table = Table::new(
        "pairwise",
        caption,
        ["Problem", "First", "Second", "A", "Effect", "p", "Holm p"],
        rows,
    );
    blocks.push(Block::folded_if_long("The numbers", table));
    blocks
}

/// Whether even distinct values that do not overlap would fail every test.
fn is_powerless(problem: &Problem, duels: &[Duel]) -> bool {
    duels.iter().all(|duel| {
        let sample = |strategy: usize, sign: f64| {
            (1..=problem.entries[strategy].runs.len())
                .map(|run| sign * run as f64)
                .collect_vec()
        };
        let clearest = MannWhitney::new(&sample(duel.first, 1.0), &sample(duel.second, -1.0));
        duel.adjusted >= LEVEL && clearest.p_value * duels.len() as f64 >= LEVEL
    })
}

fn pairs(study: &Study, tile: impl Fn(usize, usize) -> Option<Tile>) -> Canvas {
    triangle(
        &(0..study.drawn())
            .map(|strategy| study.label(strategy))
            .collect_vec(),
        Shades::BALANCE,
        tile,
    )
}

fn effects(study: &Study, problem: &Problem, place: usize, duels: &[Duel]) -> Figure {
    let by_pair = duels
        .iter()
        .into_group_map_by(|duel| (duel.first, duel.second));
    let drawing = pairs(study, |first, second| {
        let Duel { test, adjusted, .. } = by_pair.get(&(first, second))?.first()?;
        let shade = if *adjusted < LEVEL {
            0.5 + (test.effect - 0.5).signum() * 0.5
        } else {
            0.5
        };
        Some(Tile {
            text: format!("{:.0}", (100.0 * test.effect).min(99.0)),
            shade,
        })
    });
    let caption = format!(
        "{}: how often, in percent up to 99, a run of the strategy above a tile beats one of the strategy to its \
         right (Vargha and Delaney's A). Dark tiles are significant after Holm's correction.{}",
        problem.name(),
        study.undrawn()
    );
    Figure::new("pairwise", caption, drawing).of_problem(problem.name(), place)
}

fn wins<'a>(study: &Study, problems: usize, duels: impl Iterator<Item = &'a Duel>) -> Figure {
    let significant = duels.filter(|duel| duel.adjusted < LEVEL);
    let counts = significant.counts_by(|duel| (duel.first, duel.second, duel.test.effect > 0.5));
    let drawing = pairs(study, |first, second| {
        let [wins, losses] =
            [true, false].map(|won| counts.get(&(first, second, won)).copied().unwrap_or(0));
        let text = if wins + losses == 0 {
            "·".to_owned()
        } else {
            format!("{wins}:{losses}")
        };
        Some(Tile {
            text,
            shade: 0.5 + 0.5 * (wins as f64 - losses as f64) / problems as f64,
        })
    });
    let caption = format!(
        "Wins:losses of the strategy above a tile against the one to its right, on {} (Mann-Whitney tests on AUC \
         with Holm's correction, 5% level). A dot means neither.{}",
        counted(problems, "problem"),
        study.undrawn()
    );
    Figure::new("wins", caption, drawing)
}
