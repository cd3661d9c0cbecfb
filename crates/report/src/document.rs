//! A finished report, whose page, tables and figures are rendered on request.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tunelab_records::journal::FigureSettings;

use crate::error::{ReportError, write_file};
use crate::figure::FigureSize;
use crate::page::page;
use crate::sections::{PageBlock, ReportSection};
use crate::table::{ReportTable, row};

/// The space between the two columns of a paper.
const GUTTER: f64 = 10.0;

/// All that a report shows.
pub struct Document {
    title: String,
    subtitle: String,
    settings: FigureSettings,
    sections: Vec<ReportSection>,
    /// The tables that are not on the page.
    appendix: Vec<ReportTable>,
    /// These are for programs only, and are written as CSV alone.
    data: Vec<ReportTable>,
}

impl Document {
    pub(crate) fn new(
        title: String,
        subtitle: String,
        settings: FigureSettings,
        sections: Vec<ReportSection>,
    ) -> Self {
        let findings = all_blocks(&sections).filter_map(|block| match block {
            PageBlock::Verdict(text) => Some(row![&**text]),
            _ => None,
        });
        let findings = ReportTable::new(
            "findings",
            "What the report concludes.",
            ["Finding"],
            findings,
        );
        let appendix = Vec::from_iter((!findings.rows.is_empty()).then_some(findings));
        Self {
            title,
            subtitle,
            settings,
            sections,
            appendix,
            data: Vec::new(),
        }
    }

    pub(crate) fn with_tables(mut self, notes: ReportTable, data: Vec<ReportTable>) -> Self {
        self.appendix.push(notes);
        self.data = data;
        self
    }

    /// The page, which needs no other file.
    pub fn html(&self) -> String {
        page(&self.title, &self.subtitle, &self.sections)
    }

    /// Every table.
    pub fn tables(&self) -> impl Iterator<Item = &ReportTable> {
        self.tables_for_people().chain(&self.data)
    }

    /// The table with this name, such as `ranking` or `runs`.
    pub fn table(&self, name: &str) -> Option<&ReportTable> {
        self.tables().find(|table| table.name == name)
    }

    /// Each figure's name, and the figure as SVG.
    pub fn figures(&self) -> Vec<(String, String)> {
        let mut figures = Vec::new();
        for block in all_blocks(&self.sections) {
            if let PageBlock::Figures(side_by_side) = block {
                figures.extend(side_by_side);
            }
        }
        let rendered = figures.into_par_iter().map(|figure| {
            let mut figure = figure.clone();
            if self.settings.captions {
                figure.add_note(&figure.caption.clone());
            }
            (figure.name.clone(), figure.to_svg())
        });
        rendered.collect()
    }

    pub(crate) fn write_html(&self, folder: &Path) -> Result<PathBuf, ReportError> {
        let path = folder.join("report.html");
        write_bytes(&path, || Ok(self.html()))?;
        Ok(path)
    }

    pub(crate) fn write_tables(&self, folder: &Path) -> Result<PathBuf, ReportError> {
        let folder = folder.join("tables");
        for table in self.tables() {
            write_file(&folder.join(format!("{}.csv", table.name)), |file| {
                table.write_csv(file)
            })?;
        }
        for block in all_blocks(&self.sections) {
            if let PageBlock::References(entries) = block {
                write_bytes(&folder.join("references.bib"), || Ok(entries))?;
            }
        }
        let width = FigureSize::from(&self.settings).width;
        for table in self.tables_for_people() {
            let path = |ending: &str| folder.join(format!("{}{ending}", table.name));
            let table = table.abridged();
            write_bytes(&path(".md"), || Ok(table.to_markdown()))?;
            write_bytes(&path(".tex"), || Ok(table.to_latex(width)))?;
            // One that is too wide for a column gets a version for two. An earlier report's must not keep its numbers.
            let wide = path(".wide.tex");
            if table.is_stacked_at(width) || wide.exists() {
                write_bytes(&wide, || Ok(table.to_latex(2.0 * width + GUTTER)))?;
            }
        }
        Ok(folder)
    }

    pub(crate) fn write_figures(&self, folder: &Path) -> Result<(), ReportError> {
        self.figures().par_iter().try_for_each(|(name, svg)| {
            let path = folder.join("figures").join(name);
            #[cfg(feature = "pdf")]
            write_bytes(&path.with_extension("pdf"), || crate::pdf_of(svg))?;
            write_bytes(&path.with_extension("svg"), || Ok(svg))
        })
    }

    fn tables_for_people(&self) -> impl Iterator<Item = &ReportTable> {
        let on_page = all_blocks(&self.sections).filter_map(|block| match block {
            PageBlock::Table(table) => Some(table),
            _ => None,
        });
        on_page.chain(&self.appendix)
    }
}

fn write_bytes<B: AsRef<[u8]>>(
    path: &Path,
    make: impl FnOnce() -> io::Result<B>,
) -> Result<(), ReportError> {
    write_file(path, |mut file| file.write_all(make()?.as_ref()))
}

fn all_blocks(sections: &[ReportSection]) -> impl Iterator<Item = &PageBlock> {
    sections
        .iter()
        .flat_map(|section| unfolded(&section.blocks))
}

fn unfolded(blocks: &[PageBlock]) -> Vec<&PageBlock> {
    let mut all = Vec::new();
    for block in blocks {
        match block {
            PageBlock::Folded(_, inner) => all.extend(unfolded(inner)),
            _ => all.push(block),
        }
    }
    all
}
