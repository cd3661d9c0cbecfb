//! Writes the tables and figures of sections, each to files of its own.

use std::io::Write;
use std::path::Path;

use rayon::prelude::*;
use tunelab_records::journal::FigureSettings;

use crate::ReportError;
use crate::error::write_file;
use crate::figure::FigureSize;
use crate::sections::{PageBlock, ReportSection};
use crate::table::{ReportTable, row};

/// The space between the two columns of a paper.
const GUTTER: f64 = 10.0;

pub(crate) fn write_text(path: &Path, text: &str) -> Result<(), ReportError> {
    write_file(path, |mut file| file.write_all(text.as_bytes()))
}

pub(crate) fn write_tables(
    sections: &[ReportSection],
    settings: &FigureSettings,
    folder: &Path,
) -> Result<(), ReportError> {
    let mut findings = Vec::new();
    for block in all_blocks(sections) {
        match block {
            PageBlock::Table(table) => write_table(table, settings, folder)?,
            PageBlock::Verdict(text) => findings.push(row![&**text]),
            _ => {}
        }
    }
    if findings.is_empty() {
        return Ok(());
    }
    let table = ReportTable::new(
        "findings",
        "What the report concludes.",
        ["Finding"],
        findings,
    );
    write_table(&table, settings, folder)
}

/// Writes CSV, Markdown and LaTeX. A table that is too wide for one column also gets a version for two.
pub(crate) fn write_table(
    table: &ReportTable,
    settings: &FigureSettings,
    folder: &Path,
) -> Result<(), ReportError> {
    let path = |ending: &str| {
        folder
            .join("tables")
            .join(format!("{}{ending}", table.name))
    };
    let width = FigureSize::from(settings).width;
    write_file(&path(".csv"), |file| table.write_csv(file))?;
    let table = table.abridged();
    write_text(&path(".md"), &table.to_markdown())?;
    write_text(&path(".tex"), &table.to_latex(width))?;
    // One that an earlier report left must not keep its old numbers.
    let wide = path(".wide.tex");
    if table.is_stacked_at(width) || wide.exists() {
        write_text(&wide, &table.to_latex(2.0 * width + GUTTER))?;
    }
    Ok(())
}

pub(crate) fn write_figures(
    sections: &[ReportSection],
    settings: &FigureSettings,
    folder: &Path,
) -> Result<(), ReportError> {
    let mut figures = Vec::new();
    for block in all_blocks(sections) {
        if let PageBlock::Figures(side_by_side) = block {
            figures.extend(side_by_side);
        }
    }
    figures.into_par_iter().try_for_each(|figure| {
        let mut figure = figure.clone();
        if settings.captions {
            figure.add_note(&figure.caption.clone());
        }
        let path = folder.join("figures").join(&figure.name);
        write_text(&path.with_extension("svg"), &figure.to_svg())?;
        write_file(&path.with_extension("pdf"), |mut file| {
            file.write_all(&figure.to_pdf()?)
        })
    })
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
