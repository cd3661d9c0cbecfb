//! How the runs' final results are spread.

use super::block::PageBlock;
use crate::figure::{Figure, boxes};
use crate::statistics::BoxSummary;
use crate::study::{StudiedProblem, Study, Trace};
use crate::words::counted;

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let mut each = Vec::new();
    for (place, problem) in study.problems.iter().enumerate() {
        let figure = figure(study, &[problem], problem.name(), problem.measure());
        each.extend(figure.map(|figure| figure.of_problem(problem.name(), place)));
    }
    let common: Vec<_> = study.common().collect();
    let subject = format!("All runs on {}", counted(common.len(), "problem"));
    match figure(study, &common, &subject, study.measure()) {
        _ if each.is_empty() => Vec::new(),
        Some(overall) if common.len() > 1 => vec![
            PageBlock::Figures(vec![overall]),
            PageBlock::Folded("Each problem".to_owned(), vec![PageBlock::Figures(each)]),
        ],
        _ => vec![PageBlock::Figures(each)],
    }
}

fn figure(
    study: &Study,
    problems: &[&StudiedProblem],
    subject: &str,
    measure: &str,
) -> Option<Figure> {
    let mut rows = Vec::new();
    for strategy in study.drawn() {
        let traces = problems
            .iter()
            .flat_map(|problem| &problem.entries[strategy].traces);
        if let Some(summary) = BoxSummary::of(traces.map(Trace::last)) {
            rows.push((study.short(strategy), (summary, study.style(strategy))));
        }
    }
    rows.first()?;
    let caption = format!(
        "{subject}: the median and quartiles of the final results. Whiskers reach up to 1.5 boxes further, and dots \
         are the runs beyond.{}",
        study.undrawn()
    );
    Some(Figure::new(
        "finals",
        caption,
        boxes(study.size(), &format!("Final {measure}"), &rows),
    ))
}
