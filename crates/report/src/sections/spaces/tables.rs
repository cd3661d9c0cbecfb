//! The tables about recorded spaces.

use itertools::Itertools;

use crate::landscape::{MARGINS, MOST_TOGETHER, QUANTILES, Survey};
use crate::table::{Cell, ReportTable, row};

/// The last ones can be empty.
pub(crate) fn survey_tables(survey: &Survey) -> [ReportTable; 5] {
    [overview, descents, quantiles, importance, transfer].map(|table| table(survey))
}

fn overview(survey: &Survey) -> ReportTable {
    let rows = survey.landscapes.iter().map(|space| {
        let failed = Cell::Share(space.failed as f64 / space.configurations as f64);
        let mut row = row![&*space.name, space.configurations, failed];
        row.extend(
            space
                .near_optimum
                .iter()
                .map(|near| Cell::Share(near.share)),
        );
        row
    });
    let mut headings = ["Problem", "Size", "Failed"].map(String::from).to_vec();
    headings.extend(MARGINS.map(|percent| format!("Within {percent}%")));
    let caption = "The share of all configurations that fail, and that are near the optimum.";
    ReportTable::new("space", caption, headings, rows)
}

fn descents(survey: &Survey) -> ReportTable {
    let rows = survey.landscapes.iter().map(|space| {
        let mut row = row![&*space.name, space.local_optima];
        row.extend(
            space
                .near_optimum
                .iter()
                .map(|near| Cell::Share(near.descent)),
        );
        row
    });
    let mut headings = ["Problem", "Local optima"].map(String::from).to_vec();
    headings.extend(MARGINS.map(|percent| format!("Ends within {percent}%")));
    let caption = "The chance that a descent from a random configuration ends near the optimum. It takes the \
                   best change of one parameter for as long as that improves the result.";
    ReportTable::new("space-descents", caption, headings, rows)
}

fn quantiles(survey: &Survey) -> ReportTable {
    let working = survey
        .landscapes
        .iter()
        .filter(|space| space.optimum.is_some());
    let rows = working.map(|space| {
        let mut row = row![&*space.name, space.optimum];
        row.extend(
            space
                .quantiles
                .iter()
                .map(|quantile| Cell::from(quantile.value)),
        );
        row
    });
    let mut headings = ["Problem", "Optimum"].map(String::from).to_vec();
    headings.extend(QUANTILES.map(|percent| format!("{percent}%")));
    let caption =
        "Quantiles of the objective among the configurations that work. Times are in milliseconds.";
    ReportTable::new("space-results", caption, headings, rows)
}

fn importance(survey: &Survey) -> ReportTable {
    let mut rows = Vec::new();
    for space in &survey.landscapes {
        for part in space.importance.iter().chain(&space.interactions) {
            rows.push(row![
                &*space.name,
                part.parameters.join(" and "),
                Cell::score(part.share)
            ]);
        }
    }
    let caption = "The share of the variance in quality that each parameter explains alone, and that the \
                   strongest pairs explain beyond their own two effects. Under constraints the shares overlap.";
    ReportTable::new(
        "space-importance",
        caption,
        ["Problem", "Parameters", "Share"],
        rows,
    )
}

fn transfer(survey: &Survey) -> ReportTable {
    let rows = survey
        .transfers
        .iter()
        .flatten()
        .sorted_by_key(|pair| &pair.from)
        .map(|pair| {
            let correlation = pair.correlation.map(Cell::score);
            row![
                &*pair.from,
                &*pair.to,
                pair.shared,
                correlation,
                pair.winner.map(Cell::score)
            ]
        });
    let caption = format!(
        "Between recordings with the same parameters (the first {MOST_TOGETHER} at most): Spearman's correlation \
         of the configurations that work in both, and the quality that the first's winner has in the second."
    );
    let headings = ["From", "To", "Shared", "Correlation", "Winner"];
    ReportTable::new("space-transfer", caption, headings, rows)
}
