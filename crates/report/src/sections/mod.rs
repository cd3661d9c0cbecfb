//! What a report says, apart from how it is written.

mod across;
mod against;
mod block;
mod caveats;
mod chosen_options;
mod citations;
mod community;
mod convergence;
mod effects;
mod failures;
mod finals;
mod focus;
mod fronts;
mod marks;
mod matrix;
mod objective;
mod options;
mod origin;
mod pairwise;
mod profiles;
mod ranking;
mod search;
mod shortened;
mod sizes;
mod spaces;
mod spending;
mod standings;
mod targets;
mod winner;

pub(crate) use against::{Against, against_each};
pub(crate) use block::PageBlock;
pub(crate) use caveats::caveats;
pub(crate) use chosen_options::chosen_options_text;
pub(crate) use community::community_scores;
pub(crate) use focus::focus_text;
pub(crate) use marks::{mark_origins, origin_note};
pub(crate) use profiles::profile_tables;
pub(crate) use ranking::{fronts_verdict, ranked, ranking_table, verdict, winner};
pub(crate) use spaces::{survey_blocks, survey_tables};
pub(crate) use standings::Standings;

use crate::study::Study;

pub(crate) const SPACES_TITLE: &str = "How hard the spaces are";

pub(crate) struct ReportSection {
    pub(crate) title: &'static str,
    pub(crate) blocks: Vec<PageBlock>,
}

/// The sections of a report that have something to say.
pub(crate) fn sections(study: &Study) -> Vec<ReportSection> {
    let is_tuning = study.results.plan().is_tuning;
    let mut sections = if is_tuning
        && study
            .problems
            .iter()
            .any(|problem| problem.results.plan.has_many_sizes())
    {
        vec![
            ("Sizes", sizes::blocks(study)),
            ("Convergence", convergence::blocks(study)),
        ]
    } else if is_tuning {
        let result = match study.problems.first() {
            Some(problem) if problem.has_front() => ("Front", fronts::of_tuning(study, problem)),
            _ => ("Winner", winner::blocks(study)),
        };
        vec![
            result,
            ("Convergence", search::blocks(study)),
            ("Parameters", effects::blocks(study)),
        ]
    } else {
        vec![
            ("Under study", focus::blocks(study)),
            ("Ranking", ranking::blocks(study)),
            ("Among known strategies", standings::blocks(study)),
            ("Chosen options", chosen_options::blocks(study)),
            ("Options", options::blocks(study)),
            ("Convergence", convergence::blocks(study)),
            ("Fronts", fronts::blocks(study)),
            ("Sizes", sizes::blocks(study)),
            ("Final results", finals::blocks(study)),
            ("Across problems", across::blocks(study)),
            ("Pairwise tests", pairwise::blocks(study)),
            ("Reaching a target", targets::blocks(study)),
            ("Profiles", profiles::blocks(study)),
            ("Community score", community::blocks(study)),
            (SPACES_TITLE, spaces::blocks(study)),
        ]
    };
    sections.extend([
        ("Failures", failures::blocks(study)),
        ("Where time went", spending::blocks(study)),
    ]);
    for (_, blocks) in &mut sections {
        marks::mark(study, blocks);
    }
    sections.retain(|(_, blocks)| !blocks.is_empty());
    // A section of text alone says why its method was not used.
    let has_results = |blocks: &[PageBlock]| {
        !blocks
            .iter()
            .all(|block| matches!(block, PageBlock::Text(_)))
    };
    let used = sections.iter().filter(|(_, blocks)| has_results(blocks));
    let titles: Vec<_> = used.map(|(title, _)| *title).collect();
    let mut last = origin::blocks(study);
    let cited = citations::bibtex(study, &titles);
    if !cited.is_empty() {
        last.push(PageBlock::Folded(
            "BibTeX for the data and methods".to_owned(),
            vec![PageBlock::References(cited)],
        ));
    }
    sections.push(("Repeating this", last));
    sections
        .into_iter()
        .map(|(title, blocks)| ReportSection { title, blocks })
        .collect()
}
