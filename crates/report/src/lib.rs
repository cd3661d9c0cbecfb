//! Statistics, tables and plots from a tunelab result folder.

#[cfg(any(feature = "parquet", feature = "polars"))]
mod columns;
mod community;
mod document;
mod error;
mod figure;
#[cfg(feature = "polars")]
mod frames;
mod json;
mod landscape;
mod name;
mod page;
#[cfg(feature = "parquet")]
mod parquet;
mod report;
mod runs;
mod sections;
mod selection;
mod space_report;
mod statistics;
mod stored_scores;
mod study;
mod table;
mod words;

use std::path::{Path, PathBuf};

pub use document::Document;
pub use error::ReportError;
#[cfg(feature = "pdf")]
pub use figure::pdf::pdf_of;
#[cfg(feature = "polars")]
pub use frames::Frames;
#[cfg(feature = "polars")]
pub use polars;
pub use report::Report;
pub use selection::Selection;
pub use space_report::SpaceReport;
pub use study::random_search_auc;
pub use table::ReportTable;
use tunelab_records::journal::Results;
pub use words::{number, quantity};

#[cfg(feature = "parquet")]
pub use crate::parquet::write_parquet;

/// The ranking of all strategies on all problems as plain text: see [`Report::ranking`].
pub fn ranking(results: &Results) -> String {
    Report::of_all(results).ranking()
}

/// Writes `report.html` on all strategies and problems into `folder`, and returns its path.
pub fn write_html(results: &Results, folder: &Path) -> Result<PathBuf, ReportError> {
    Report::of_all(results).write_html(folder)
}
pub use stored_scores::StoredScore;
