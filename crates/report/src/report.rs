//! A report, and the files that it is written to.

use std::io::Write;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use tunelab_records::journal::Results;

use crate::error::write_file;
use crate::page::page;
use crate::sections::{PageBlock, ReportSection, caveats, ranking_table, sections, verdict};
use crate::study::Study;
use crate::table::{ReportTable, row};
use crate::words::{counted, printable};
use crate::{ReportError, Selection};

/// The analysis of a result folder, which may be unfinished.
#[derive(Debug)]
pub struct Report<'a> {
    study: Study<'a>,
    selection: Selection,
}

impl<'a> Report<'a> {
    /// Analyses the selected part of the results.
    pub fn new(results: &'a Results, selection: Selection) -> Result<Self, ReportError> {
        selection.check(results.plan())?;
        Ok(Self {
            study: Study::new(results, &selection),
            selection,
        })
    }

    pub(crate) fn of_all(results: &'a Results) -> Self {
        Self {
            study: Study::new(results, &Selection::default()),
            selection: Selection::default(),
        }
    }

    /// The strategies as plain text, best first, with who won and what to know before trusting that.
    pub fn ranking(&self) -> String {
        let legend = format!(
            "AUC: mean {} over the budget. Final: at its end. [95% interval]",
            self.study.measure()
        );
        let mut lines = vec![
            ranking_table(&self.study).to_plain(),
            String::new(),
            legend,
            printable(&verdict(&self.study)),
        ];
        for caveat in caveats(&self.study) {
            lines.push(format!("note: {caveat}"));
        }
        lines.join("\n") + "\n"
    }

    /// Writes `report.html` into `folder`, and returns its path.
    pub fn write_html(&self, folder: &Path) -> Result<PathBuf, ReportError> {
        self.write_page(&sections(&self.study), folder)
    }

    /// Writes each table as CSV, Markdown and LaTeX into `folder/tables`, and returns that path.
    pub fn write_tables(&self, folder: &Path) -> Result<PathBuf, ReportError> {
        self.write_tables_of(&sections(&self.study), folder)
    }

    /// Writes `report.html`, its tables, and its figures as SVG and PDF, and returns the page's path.
    ///
    /// With the feature `parquet`, it also writes all of the folder's evaluations to `evaluations.parquet`.
    pub fn write_all(&self, folder: &Path) -> Result<PathBuf, ReportError> {
        let (page, evaluations) = rayon::join(
            || {
                let sections = sections(&self.study);
                self.write_tables_of(&sections, folder)?;
                write_figures(&sections, folder)?;
                self.write_page(&sections, folder)
            },
            || self.write_evaluations(folder),
        );
        evaluations.and(page)
    }

    fn write_tables_of(
        &self,
        sections: &[ReportSection],
        folder: &Path,
    ) -> Result<PathBuf, ReportError> {
        let folder = folder.join("tables");
        let notes = caveats(&self.study).into_iter().map(|caveat| row![caveat]);
        let notes = ReportTable::new(
            "notes",
            "What to know before trusting the other tables.",
            ["Note"],
            notes,
        );
        let mut tables = Vec::new();
        for block in all_blocks(sections) {
            if let PageBlock::Table(table) = block {
                tables.push(table);
            }
        }
        tables.push(&notes);
        for table in tables {
            let path = folder.join(&table.name);
            write_file(&path.with_extension("csv"), |file| table.write_csv(file))?;
            write_text(&path.with_extension("md"), &table.to_markdown())?;
            write_text(&path.with_extension("tex"), &table.to_latex())?;
        }
        Ok(folder)
    }

    fn write_evaluations(&self, _folder: &Path) -> Result<(), ReportError> {
        #[cfg(feature = "parquet")]
        write_file(&_folder.join("evaluations.parquet"), |file| {
            crate::write_parquet(self.study.results, file)
        })?;
        Ok(())
    }

    fn write_page(
        &self,
        sections: &[ReportSection],
        folder: &Path,
    ) -> Result<PathBuf, ReportError> {
        let title = &self.study.results.plan().name;
        let path = folder.join("report.html");
        write_text(&path, &page(title, &self.subtitle(), sections))?;
        Ok(path)
    }

    fn subtitle(&self) -> String {
        let plan = self.study.results.plan();
        let mut facts = Vec::new();
        if plan.is_tuning {
            let mut labels = plan.strategies.iter().map(|strategy| &strategy.label);
            facts.push(format!("Tuned with {}", labels.join(", ")));
        } else {
            facts.push(counted(self.study.strategies.len(), "strategy").replace("ys", "ies"));
            facts.push(counted(self.study.problems.len(), "problem"));
            facts.push(counted(plan.repeats, "repeat"));
        }
        facts.push(format!("seed {}", plan.seed));
        if let Some(selected) = self.selection.describe() {
            facts.push(format!("selected by {selected}"));
        }
        facts.join(" · ")
    }
}

fn write_text(path: &Path, text: &str) -> Result<(), ReportError> {
    write_file(path, |mut file| file.write_all(text.as_bytes()))
}

fn write_figures(sections: &[ReportSection], folder: &Path) -> Result<(), ReportError> {
    let mut figures = Vec::new();
    for block in all_blocks(sections) {
        if let PageBlock::Figures(side_by_side) = block {
            figures.extend(side_by_side);
        }
    }
    figures.into_par_iter().try_for_each(|figure| {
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
