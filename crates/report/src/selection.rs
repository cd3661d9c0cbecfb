//! Which problems and strategies a report is about.

use std::collections::HashSet;

use itertools::Itertools;
use tunelab_records::hash_bytes;
use tunelab_records::journal::{Plan, ProblemPlan, names_matching};

use crate::ReportError;
use crate::words::safe_letters;

/// A part of an experiment. An empty list selects everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// Only problems that have one of these tags.
    pub tags: Vec<String>,
    /// Only problems that have one of these names, or match one as a pattern with `*` and `?`.
    pub problems: Vec<String>,
    /// Only strategies that have one of these labels, are in a sweep of that name, or match one as a pattern.
    pub labels: Vec<String>,
    /// The label of the strategy under study, or a pattern that only it matches, in place of the experiment's.
    pub focus: Option<String>,
}

impl Selection {
    /// The names of the selected problems.
    pub(crate) fn problems_in<'a>(&self, plan: &'a Plan) -> HashSet<&'a str> {
        selected(&self.problems, &self.tagged_names(plan))
    }

    /// The selected labels.
    pub(crate) fn labels_in<'a>(&self, plan: &'a Plan) -> HashSet<&'a str> {
        selected(&self.labels, &labels(plan))
    }

    /// The label of the strategy under study, which is empty if there is none.
    pub(crate) fn focus_in<'a>(&self, plan: &'a Plan) -> &'a str {
        let Some(word) = &self.focus else {
            return &plan.focus;
        };
        let labels = self.labels_in(plan).into_iter().collect_vec();
        names_matching(word, &labels).pop().unwrap_or_default()
    }

    fn tagged_names<'a>(&self, plan: &'a Plan) -> Vec<&'a str> {
        let has_tag = |problem: &&ProblemPlan| {
            self.tags.is_empty() || problem.tags.iter().any(|tag| self.tags.contains(tag))
        };
        plan.problems
            .iter()
            .filter(has_tag)
            .map(|problem| &*problem.name)
            .collect()
    }

    /// Refuses a word that selects nothing, which is most likely misspelt.
    pub(crate) fn check(&self, plan: &Plan) -> Result<(), ReportError> {
        let is_among = |word: &str, known: &[&str]| known.contains(&word);
        let is_matched = |word: &str, known: &[&str]| !names_matching(word, known).is_empty();
        let tags = plan.problems.iter().flat_map(|problem| &problem.tags);
        let tags = tags.map(String::as_str).unique().collect_vec();
        all_known("tag", &self.tags, &tags, is_among)?;
        let mut labels = labels(plan);
        all_known("label", &self.labels, &labels, is_matched)?;
        let chosen = self.labels_in(plan);
        labels.retain(|label| chosen.contains(label));
        let is_single = |word: &str, known: &[&str]| names_matching(word, known).len() == 1;
        all_known(
            "single selected label",
            self.focus.as_slice(),
            &labels,
            is_single,
        )?;
        let kind = if self.tags.is_empty() {
            "problem"
        } else {
            "so tagged problem"
        };
        all_known(kind, &self.problems, &self.tagged_names(plan), is_matched)
    }

    /// A name for a folder that differs between selections, unless everything is selected.
    pub fn name(&self) -> Option<String> {
        let words = [&self.tags, &self.problems, &self.labels]
            .into_iter()
            .flatten()
            .chain(&self.focus)
            .join("_");
        let hash = hash_bytes(self.describe()?.as_bytes());
        Some(format!("{}-{hash:.6}", safe_letters(&words)))
    }

    /// What is selected, unless it is everything.
    pub(crate) fn describe(&self) -> Option<String> {
        let lists = [
            ("tags", &self.tags[..]),
            ("problems", &self.problems),
            ("labels", &self.labels),
            ("focus", self.focus.as_slice()),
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

fn labels(plan: &Plan) -> Vec<&str> {
    plan.strategies
        .iter()
        .map(|strategy| &*strategy.label)
        .collect()
}

fn selected<'a>(words: &[String], names: &[&'a str]) -> HashSet<&'a str> {
    if words.is_empty() {
        return names.iter().copied().collect();
    }
    words
        .iter()
        .flat_map(|word| names_matching(word, names))
        .collect()
}

fn all_known(
    kind: &'static str,
    wanted: &[String],
    known: &[&str],
    is_known: impl Fn(&str, &[&str]) -> bool,
) -> Result<(), ReportError> {
    match wanted.iter().find(|word| !is_known(word, known)) {
        Some(word) => Err(ReportError::Unknown {
            kind,
            word: word.clone(),
            known: known.iter().map(ToString::to_string).collect(),
        }),
        None => Ok(()),
    }
}
