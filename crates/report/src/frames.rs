//! Results as data frames of `polars`, with the columns of the CSV files.

use itertools::Itertools;
use polars::prelude::{Column, DataFrame, PolarsError, PolarsResult};
use tunelab_records::evaluations::{
    ReplayColumn, evaluations as rows_of, has_requests, metric_columns,
};
use tunelab_records::journal::Results;

use crate::columns::{TypedColumn, of_evaluations, of_table};
use crate::document::Document;
use crate::report::Report;

/// The tables of a result folder, which may be unfinished. Its runs are scored once, when this is made.
pub struct Frames<'a> {
    results: &'a Results,
    document: Document,
}

impl<'a> Frames<'a> {
    /// Scores all strategies on all problems.
    pub fn new(results: &'a Results) -> Self {
        Self {
            results,
            document: Report::of_all(results).document(),
        }
    }

    /// A row for each evaluation.
    pub fn evaluations(&self) -> PolarsResult<DataFrame> {
        let rows = rows_of(self.results).collect_vec();
        let columns = of_evaluations(
            &rows,
            &metric_columns(self.results),
            has_requests(self.results),
            &ReplayColumn::of(self.results),
        );
        DataFrame::new(rows.len(), columns)
    }

    /// A row for each run, with its scores.
    pub fn runs(&self) -> PolarsResult<DataFrame> {
        self.table("runs")
    }

    /// The strategies from the best down, with intervals.
    pub fn ranking(&self) -> PolarsResult<DataFrame> {
        self.table("ranking")
    }

    /// Any table of the report, such as `scores` or `pairwise`.
    pub fn table(&self, name: &str) -> PolarsResult<DataFrame> {
        let Some(table) = self.document.table(name) else {
            let known = self.document.tables().map(|table| table.name()).join(", ");
            return Err(PolarsError::NoData(
                format!("there is no table `{name}`; there are {known}").into(),
            ));
        };
        DataFrame::new(table.rows.len(), of_table(table, &table.rows))
    }
}

impl TypedColumn for Column {
    fn numbers(name: &str, values: impl Iterator<Item = Option<f64>>) -> Self {
        Self::new(name.into(), values.collect_vec())
    }

    fn counts(name: &str, values: impl Iterator<Item = Option<i64>>) -> Self {
        Self::new(name.into(), values.collect_vec())
    }

    fn flags(name: &str, values: impl Iterator<Item = Option<bool>>) -> Self {
        Self::new(name.into(), values.collect_vec())
    }

    fn texts<'a>(name: &str, values: impl Iterator<Item = Option<&'a str>>) -> Self {
        Self::new(name.into(), values.collect_vec())
    }
}
