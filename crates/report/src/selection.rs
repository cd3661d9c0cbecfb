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
        let is_named = self.problems.is_empty() || self.problems.contains(&problem.name);
        is_named && self.has_tag_of(problem)
    }

    fn has_tag_of(&self, problem: &ProblemPlan) -> bool {
        self.tags.is_empty() || problem.tags.iter().any(|tag| self.tags.contains(tag))
    }

    pub(crate) fn has_strategy(&self, strategy: &StrategyPlan) -> bool {
        self.labels.is_empty() || self.labels.contains(&strategy.label)
    }

    /// Refuses a word that selects nothing, which is most likely misspelt.
    pub(crate) fn check(&self, plan: &Plan) -> Result<(), ReportError> {
        let tags = plan.problems.iter().flat_map(|problem| &problem.tags);
        all_known("tag", &self.tags, tags.unique().collect())?;
        let labels = plan.strategies.iter().map(|strategy| &strategy.label);
        all_known("label", &self.labels, labels.collect())?;
        let names = plan
            .problems
            .iter()
            .filter(|problem| self.has_tag_of(problem))
            .map(|problem| &problem.name);
        let kind = if self.tags.is_empty() {
            "problem"
        } else {
            "so tagged problem"
        };
        all_known(kind, &self.problems, names.collect())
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
        let lists = [
            ("tags", &self.tags),
            ("problems", &self.problems),
            ("labels", &self.labels),
        ];
        let mut parts = Vec::new();
        for (kind, words) in lists {
            if !words.is_empty() {
                parts.push(format!("{kind} {}", words.join(", ")));
            }
        }
        if parts.is_empty() {
            None
        } else {
            Some(parts.join("; "))
        }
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
