//! A report, and the files that it is written to.

use std::io::Write;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use tunelab_records::journal::Results;

use crate::error::write_file;
use crate::page::page;
use crate::sections::{Block, Section, caveats, ranking_table, sections, verdict};
use crate::study::Study;
use crate::table::{Table, row};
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
        lines.extend(
            caveats(&self.study)
                .iter()
                .map(|caveat| format!("note: {caveat}")),
        );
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

    fn write_tables_of(&self, sections: &[Section], folder: &Path) -> Result<PathBuf, ReportError> {
        let folder = folder.join("tables");
        let notes = caveats(&self.study).into_iter().map(|caveat| row![caveat]);
        let notes = Table::new(
            "notes",
            "What to know before trusting the other tables.",
            ["Note"],
            notes,
        );
        let blocks = sections
            .iter()
            .flat_map(|section| unfolded(&section.blocks));
        let tables = blocks.filter_map(|block| {
            if let Block::Table(table) = block {
                Some(table)
            } else {
                None
            }
        });
        for table in tables.chain([&notes]) {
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

    fn write_page(&self, sections: &[Section], folder: &Path) -> Result<PathBuf, ReportError> {
        let plan = self.study.results.plan();
        let facts = if plan.is_tuning {
            vec![format!(
                "Tuned with {}",
                plan.strategies
                    .iter()
                    .map(|strategy| &strategy.label)
                    .join(", ")
            )]
        } else {
            let strategies = counted(self.study.strategies.len(), "strategy").replace("ys", "ies");
            vec![
                strategies,
                counted(self.study.problems.len(), "problem"),
                counted(plan.repeats, "repeat"),
            ]
        };
        let selected = self
            .selection
            .describe()
            .map(|selected| format!("selected by {selected}"));
        let subtitle = facts
            .into_iter()
            .chain([format!("seed {}", plan.seed)])
            .chain(selected)
            .join(" · ");
        let path = folder.join("report.html");
        write_text(&path, &page(&plan.name, &subtitle, sections))?;
        Ok(path)
    }
}

fn write_text(path: &Path, text: &str) -> Result<(), ReportError> {
    write_file(path, |mut file| file.write_all(text.as_bytes()))
}

fn write_figures(sections: &[Section], folder: &Path) -> Result<(), ReportError> {
    let blocks = sections
        .iter()
        .flat_map(|section| unfolded(&section.blocks));
    let figures = blocks.flat_map(|block| {
        if let Block::Figures(figures) = block {
            &figures[..]
        } else {
            &[]
        }
    });
    figures
        .collect_vec()
        .into_par_iter()
        .try_for_each(|figure| {
            let path = folder.join("figures").join(&figure.name);
            write_text(&path.with_extension("svg"), &figure.to_svg())?;
            write_file(&path.with_extension("pdf"), |mut file| {
                file.write_all(&figure.to_pdf()?)
            })
        })
}

fn unfolded(blocks: &[Block]) -> Vec<&Block> {
    let mut all = Vec::new();
    for block in blocks {
        match block {
            Block::Folded(_, inner) => all.extend(unfolded(inner)),
            _ => all.push(block),
        }
    }
    all
}
