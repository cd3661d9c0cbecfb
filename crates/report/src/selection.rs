//! Which problems and strategies a report is about.

use itertools::Itertools;
use tunelab_records::hash_bytes;
use tunelab_records::journal::{Plan, ProblemPlan, StrategyPlan};

use crate::ReportError;
use crate::words::safe_letters;

/// A part of an experiment. An empty list selects everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selection {
    /// Only problems that have one of these tags.
    pub tags: Vec<String>,
    /// Only problems that have one of these names.
    pub problems: Vec<String>,
    /// Only strategies that have one of these labels.
    pub labels: Vec<String>,
}

impl Selection {
    pub(crate) fn has_problem(&self, problem: &ProblemPlan) -> bool {
        (self.tags.is_empty() || problem.tags.iter().any(|tag| self.tags.contains(tag)))
            && (self.problems.is_empty() || self.problems.contains(&problem.name))
    }

    pub(crate) fn has_strategy(&self, strategy: &StrategyPlan) -> bool {
        self.labels.is_empty() || self.labels.contains(&strategy.label)
    }

    /// Refuses a word that selects nothing, which is most likely misspelt.
    pub(crate) fn check(&self, plan: &Plan) -> Result<(), ReportError> {
        let tags = plan.problems.iter().flat_map(|problem| &problem.tags);
        all_known("tag", &self.tags, tags.unique().collect())?;
        all_known(
            "label",
            &self.labels,
            plan.strategies
                .iter()
                .map(|strategy| &strategy.label)
                .collect(),
        )?;
        let tagged = Self {
            problems: Vec::new(),
            ..self.clone()
        };
        let names = plan
            .problems
            .iter()
            .filter(|problem| tagged.has_problem(problem))
            .map(|problem| &problem.name);
        all_known(
            if self.tags.is_empty() {
                "problem"
            } else {
                "so tagged problem"
            },
            &self.problems,
            names.collect(),
        )
    }

    /// A name for a folder that differs between selections, unless everything is selected.
    pub fn name(&self) -> Option<String> {
        let words = [&self.tags, &self.problems, &self.labels]
            .into_iter()
            .flatten()
            .join("_");
        let hash = hash_bytes(self.describe()?.as_bytes());
        Some(format!("{}-{hash:.6}", safe_letters(&words)))
    }

    /// What is selected, unless it is everything.
    pub(crate) fn describe(&self) -> Option<String> {
        let parts = [
            ("tags", &self.tags),
            ("problems", &self.problems),
            ("labels", &self.labels),
        ];
        let parts = parts.iter().filter(|(_, words)| !words.is_empty());
        Some(
            parts
                .map(|(kind, words)| format!("{kind} {}", words.join(", ")))
                .join("; "),
        )
        .filter(|text| !text.is_empty())
    }
}

fn all_known(
    kind: &'static str,
    wanted: &[String],
    known: Vec<&String>,
) -> Result<(), ReportError> {
    match wanted.iter().find(|word| !known.contains(word)) {
        Some(word) => Err(ReportError::Unknown {
            kind,
            word: word.clone(),
            known: known.into_iter().cloned().collect(),
        }),
        None => Ok(()),
    }
}
