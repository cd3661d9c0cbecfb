//! The analysis of recordings on their own, without any runs.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use tunelab_records::journal::FigureSettings;
use tunelab_records::{Provenance, Recording};

use crate::ReportError;
use crate::document::Document;
use crate::figure::FigureSize;
use crate::landscape::{Survey, Terrain};
use crate::sections::{
    ReportSection, SPACES_TITLE, mark_origins, origin_note, survey_blocks, survey_tables,
};
use crate::words::listed;

/// How hard some recordings are to search, and how much they have in common.
pub struct SpaceReport<'a> {
    survey: Survey,
    names: Vec<&'a str>,
    origins: Vec<&'a Provenance>,
}

impl<'a> SpaceReport<'a> {
    /// Analyses recordings, each under a name of its own.
    pub fn new(recordings: &'a [(String, Recording)]) -> Self {
        let terrains = recordings
            .iter()
            .map(|(name, recording)| Terrain::of_recording(name, recording));
        Self {
            survey: Survey::of(&terrains.collect_vec()),
            names: recordings.iter().map(|(name, _)| name.as_str()).collect(),
            origins: recordings
                .iter()
                .map(|(_, recording)| &recording.provenance)
                .collect(),
        }
    }

    /// Its tables and notes as plain text.
    pub fn to_text(&self) -> String {
        let mut parts = Vec::new();
        for table in survey_tables(&self.survey) {
            if !table.rows.is_empty() {
                parts.push(format!("{}\n{}\n", table.caption, table.to_plain()));
            }
        }
        for note in self.notes() {
            parts.push(format!("note: {note}\n"));
        }
        parts.join("\n")
    }

    /// The same for programs.
    pub fn to_json(&self) -> serde_json::Value {
        let mut content = serde_json::json!(self.survey);
        content["notes"] = self.notes().into();
        content
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(origin_note(&self.origins));
        if self.names.len() > 1 && self.survey.transfers.is_empty() {
            notes.push(
                "No two recordings have the same parameters, so none are compared.".to_owned(),
            );
        }
        notes
    }

    /// Writes `report.html` with its tables and figures, and returns the page's path.
    pub fn write_all(&self, folder: &Path) -> Result<PathBuf, ReportError> {
        let settings = FigureSettings::default();
        let places = (0..self.names.len()).collect_vec();
        let mut blocks = survey_blocks(&self.survey, &places, FigureSize::from(&settings));
        mark_origins(&self.origins, &mut blocks);
        let sections = vec![ReportSection {
            title: SPACES_TITLE,
            blocks,
        }];
        let credits = self.origins.iter().map(|origin| origin.credit.trim());
        let credits = credits
            .filter(|credit| !credit.is_empty())
            .unique()
            .join(" · ");
        let document = Document::new(listed(&self.names), credits, settings, sections);
        document.write_tables(folder)?;
        document.write_figures(folder)?;
        document.write_html(folder)
    }
}
