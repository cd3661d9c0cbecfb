//! How hard the recorded spaces are.

mod figures;
mod tables;

use figures::{distribution_figure, importance_figure, transfer_figures};
use itertools::Itertools;
use rayon::prelude::*;
pub(crate) use tables::survey_tables;

use super::block::PageBlock;
use crate::figure::{Figure, FigureSize};
use crate::landscape::{Survey, Terrain};
use crate::study::Study;

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let (places, terrains): (Vec<_>, Vec<_>) = (study.problems.par_iter().enumerate())
        .filter(|(_, problem)| problem.results.plan.replayed && !problem.results.rows.is_empty())
        .filter(|(_, problem)| {
            !problem.results.plan.objective.has_front() && !problem.results.plan.has_many_sizes()
        })
        .map(|(place, problem)| (place, Terrain::of_problem(problem.results)))
        .unzip();
    if terrains.is_empty() {
        return Vec::new();
    }
    survey_blocks(&Survey::of(&terrains), &places, study.size())
}

/// `places` are those of the recordings among all problems.
pub(crate) fn survey_blocks(survey: &Survey, places: &[usize], size: FigureSize) -> Vec<PageBlock> {
    let mut together = vec![distribution_figure(survey, size)];
    for (number, group) in survey.transfers.iter().enumerate() {
        together.extend(transfer_figures(group, number, size));
    }
    let together = together.into_iter().map(Figure::without_runs).collect_vec();
    let mut each = Vec::new();
    for (landscape, &place) in survey.landscapes.iter().zip(places) {
        each.extend(importance_figure(landscape, place, size));
    }
    let [overview, descents, others @ ..] = survey_tables(survey);
    let mut details = vec![PageBlock::Figures(each)];
    for table in others {
        if !table.rows.is_empty() {
            details.push(PageBlock::Table(table));
        }
    }
    vec![
        PageBlock::Table(overview),
        PageBlock::Table(descents),
        PageBlock::Figures(together),
        PageBlock::Folded("Results, parameters and siblings".to_owned(), details),
    ]
}
