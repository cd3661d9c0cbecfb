//! BibTeX for the data, the strategies and the statistics that a report used.

use itertools::Itertools;

use crate::study::Study;

/// An entry's last field says what it is cited for: a strategy, a peer's package, a section, or `data:` and a part of a credit.
const REFERENCES: &str = include_str!("references.bib");
const SUBJECTS: &str = "  keywords = {";

/// `sections` are the titles of those that the report has.
pub(super) fn bibtex(study: &Study, sections: &[&str]) -> String {
    let names = study.strategies.iter().map(|entrant| &*entrant.plan.name);
    let packages = names.clone().filter_map(|name| name.split(':').next());
    let used = names
        .chain(packages)
        .chain(sections.iter().copied())
        .collect_vec();
    let is_used = |subject: &str| match subject.strip_prefix("data:") {
        Some(words) => study
            .problems
            .iter()
            .any(|problem| problem.results.plan.provenance.credit.contains(words)),
        None => used.contains(&subject),
    };
    let cited = REFERENCES.split("\n\n").filter_map(|entry| {
        let (fields, rest) = entry.split_once(SUBJECTS)?;
        let (subjects, _) = rest.split_once('}')?;
        subjects
            .split("; ")
            .any(is_used)
            .then(|| format!("{fields}}}\n"))
    });
    cited.collect_vec().join("\n")
}
