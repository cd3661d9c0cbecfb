//! Each strategy against each other, problem by problem.

use itertools::Itertools;

use super::block::PageBlock;
use crate::figure::{Canvas, Figure, Shades, Tile, triangle};
use crate::statistics::{LEVEL, RankTest};
use crate::study::{Duel, StudiedProblem, Study};
use crate::table::{Cell, ReportTable, row};
use crate::words::{counted, listed};

/// A problem on which at least two strategies have runs.
struct TestedProblem<'a> {
    /// Its place in the study.
    place: usize,
    problem: &'a StudiedProblem<'a>,
    duels: &'a [Duel],
}

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let mut tested = Vec::new();
    for (place, problem) in study.problems.iter().enumerate() {
        let duels = problem.duels();
        if !duels.is_empty() {
            tested.push(TestedProblem {
                place,
                problem,
                duels,
            });
        }
    }
    let each = PageBlock::Figures(tested.iter().map(|one| effects(study, one)).collect());
    let mut blocks = match tested.len() {
        0 => return Vec::new(),
        1 => vec![each],
        _ => vec![
            PageBlock::Figures(vec![wins(study, &tested)]),
            PageBlock::Folded("Each problem".to_owned(), vec![each]),
        ],
    };
    let powerless = tested
        .iter()
        .filter(|one| is_powerless(one.problem, one.duels));
    let powerless = listed(powerless.map(|one| one.problem.name()));
    if !powerless.is_empty() {
        blocks.push(PageBlock::Text(format!(
            "There are too few repeats for even the clearest difference to be significant on {powerless}."
        )));
    }
    blocks.push(PageBlock::folded_if_long(
        "The numbers",
        table(study, &tested),
    ));
    blocks
}

fn table(study: &Study, tested: &[TestedProblem]) -> ReportTable {
    let mut rows = Vec::new();
    for TestedProblem { problem, duels, .. } in tested {
        for duel in *duels {
            let is_paired =
                problem.entries[duel.first].is_paired_with(&problem.entries[duel.second]);
            rows.push(row![
                problem.name(),
                study.name(duel.first),
                study.name(duel.second),
                Cell::score(duel.test.effect),
                RankTest::magnitude_of(duel.test.effect),
                Cell::PValue(duel.test.p_value),
                Cell::PValue(duel.adjusted),
                if is_paired {
                    "Wilcoxon"
                } else {
                    "Mann-Whitney"
                }
            ]);
        }
    }
    let caption = format!(
        "Two-sided {} on the runs' AUC, with Holm's correction within each problem. Vargha and Delaney's A is the \
         chance that a run of the first beats one of the second.",
        tests(study)
    );
    let headings = [
        "Problem", "First", "Second", "A", "Effect", "p", "Holm p", "Test",
    ];
    let mut table = ReportTable::new("pairwise", caption, headings, rows);
    table.unprinted = 1;
    table
}

fn tests(study: &Study) -> &'static str {
    if study.has_pairs() {
        "Mann-Whitney tests, or Wilcoxon's where seeds are shared,"
    } else {
        "Mann-Whitney tests"
    }
}

/// Whether even distinct values that do not overlap would fail every test.
fn is_powerless(problem: &StudiedProblem, duels: &[Duel]) -> bool {
    duels.iter().all(|duel| {
        let sample = |strategy: usize, sign: f64| {
            (1..=problem.entries[strategy].runs.len())
                .map(|run| sign * run as f64)
                .collect_vec()
        };
        let [first, second] = [sample(duel.first, 1.0), sample(duel.second, -1.0)];
        let clearest = if problem.entries[duel.first].is_paired_with(&problem.entries[duel.second])
        {
            RankTest::wilcoxon(&first, &second)
        } else {
            RankTest::mann_whitney(&first, &second)
        };
        duel.adjusted >= LEVEL && clearest.p_value * duels.len() as f64 >= LEVEL
    })
}

fn pairs(study: &Study, tile: impl Fn(usize, usize) -> Option<Tile>) -> Canvas {
    let drawn = study.drawn();
    let labels = drawn.iter().map(|&strategy| study.short(strategy));
    triangle(
        study.size(),
        &labels.collect_vec(),
        Shades::BALANCE,
        |first, second| tile(drawn[first], drawn[second]),
    )
}

fn effects(study: &Study, tested: &TestedProblem) -> Figure {
    let problem = tested.problem;
    let drawing = pairs(study, |first, second| {
        let duel = problem.duel(first, second)?;
        let test = duel.test;
        let shade = match (duel.is_decided(), test.favours_first) {
            (false, _) => 0.5,
            (true, true) => 1.0,
            (true, false) => 0.0,
        };
        Some(Tile {
            text: format!("{:.0}", (100.0 * test.effect).min(99.0)),
            shade,
        })
    });
    let caption = format!(
        "{}: how often, in percent up to 99, a run of the strategy above a tile beats one of the strategy beside \
         it (Vargha and Delaney's A). Dark tiles are significant after Holm's correction.{}",
        problem.name(),
        study.undrawn()
    );
    Figure::new("pairwise", caption, drawing).of_problem(problem.name(), tested.place)
}

fn wins(study: &Study, tested: &[TestedProblem]) -> Figure {
    let problems = tested.len();
    let wins_by_pair = tested
        .iter()
        .flat_map(|one| one.duels)
        .filter(|duel| duel.is_decided())
        .counts_by(|duel| {
            if duel.test.favours_first {
                (duel.first, duel.second)
            } else {
                (duel.second, duel.first)
            }
        });
    let wins_over = |winner, loser| wins_by_pair.get(&(winner, loser)).copied().unwrap_or(0);
    let drawing = pairs(study, |first, second| {
        let wins = wins_over(first, second);
        let losses = wins_over(second, first);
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
        "A tile such as 3:1 means that, of {}, the strategy above it is significantly better on 3 and the one \
         beside it on 1. A dot means no significant difference. These are {} on AUC at the 5% level, with Holm's \
         correction.{}",
        counted(problems, "problem"),
        tests(study),
        study.undrawn()
    );
    Figure::new("wins", caption, drawing)
}
