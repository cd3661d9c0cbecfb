//! A report, and the files that it is written to.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use tunelab_records::journal::Results;

use crate::document::Document;
use crate::json::ranking_json;
use crate::runs::runs_table;
use crate::sections::{
    Standings, caveats, chosen_options_text, community_scores, focus_text, fronts_verdict,
    profile_tables, ranking_table, sections, verdict,
};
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

    /// Analyses all strategies on all problems.
    pub fn of_all(results: &'a Results) -> Self {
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
        let mut lines = focus_text(&self.study);
        lines.extend([
            ranking_table(&self.study).to_plain(),
            String::new(),
            legend,
            printable(&verdict(&self.study)),
        ]);
        if let Some(fronts) = &self.study.fronts_apart {
            lines.extend([
                "\nOn the problems with several objectives:".to_owned(),
                ranking_table(fronts).to_plain(),
                String::new(),
                printable(&fronts_verdict(fronts)),
            ]);
        }
        if let Some(standings) = Standings::of(&self.study)
            && let Some(verdict) = standings.verdict()
        {
            lines.extend([
                "\nAmong known strategies:".to_owned(),
                standings.table().to_plain(),
                String::new(),
                printable(&verdict),
            ]);
        }
        let scores = community_scores(&self.study);
        if !scores.is_empty() {
            let mut each = scores.iter().map(|(strategy, score)| {
                format!("{} {:.3}", self.study.name(*strategy), score.value)
            });
            lines.push(printable(&format!(
                "Community score, where 0 is random search and 1 the optimum: {}.",
                each.join(", ")
            )));
        }
        lines.extend(chosen_options_text(&self.study));
        for caveat in caveats(&self.study) {
            lines.push(format!("note: {caveat}"));
        }
        lines.join("\n") + "\n"
    }

    /// The same for programs. Its `winner` is null unless one strategy is significantly ahead of all others.
    pub fn ranking_json(&self) -> serde_json::Value {
        ranking_json(&self.study)
    }

    /// Writes `report.html` into `folder`, and returns its path.
    pub fn write_html(&self, folder: &Path) -> Result<PathBuf, ReportError> {
        self.page().write_html(folder)
    }

    /// Writes each table as CSV, Markdown and LaTeX into `folder/tables`, and returns that path.
    pub fn write_tables(&self, folder: &Path) -> Result<PathBuf, ReportError> {
        self.document().write_tables(folder)
    }

    /// Writes `report.html`, its tables, and its figures as SVG and, with the feature `pdf`, as PDF, and returns the page's path.
    ///
    /// With the feature `parquet`, it also writes `runs.parquet`, and all of the folder's evaluations to
    /// `evaluations.parquet`.
    pub fn write_all(&self, folder: &Path) -> Result<PathBuf, ReportError> {
        let (page, evaluations) = rayon::join(
            || {
                let document = self.document();
                document.write_tables(folder)?;
                document.write_figures(folder)?;
                document.write_html(folder)
            },
            || self.write_parquet_files(folder),
        );
        evaluations.and(page)
    }

    /// All that it shows, apart from the results.
    pub fn document(&self) -> Document {
        let notes = caveats(&self.study).into_iter().map(|caveat| row![caveat]);
        let notes = ReportTable::new(
            "notes",
            "What to know before trusting the other tables.",
            ["Note"],
            notes,
        );
        let data = [runs_table(&self.study)]
            .into_iter()
            .chain(profile_tables(&self.study));
        self.page().with_tables(notes, data.collect())
    }

    fn page(&self) -> Document {
        let plan = self.study.results.plan();
        Document::new(
            plan.name.clone(),
            self.subtitle(),
            plan.figures.clone(),
            sections(&self.study),
        )
    }

    #[cfg(feature = "parquet")]
    fn write_parquet_files(&self, folder: &Path) -> Result<(), ReportError> {
        let results = self.study.results;
        crate::error::write_file(&folder.join("runs.parquet"), |file| {
            crate::parquet::write_table(&runs_table(&self.study), results.plan(), file)
        })?;
        crate::error::write_file(&folder.join("evaluations.parquet"), |file| {
            crate::write_parquet(results, file)
        })
    }

    #[cfg(not(feature = "parquet"))]
    fn write_parquet_files(&self, _: &Path) -> Result<(), ReportError> {
        Ok(())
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
