//! What a report says, apart from how it is written.

mod across;
mod block;
mod caveats;
mod community;
mod convergence;
mod effects;
mod failures;
mod marks;
mod objective;
mod origin;
mod pairwise;
mod ranking;
mod search;
mod spending;
mod targets;
mod winner;

use crate::study::Study;
pub(crate) use block::PageBlock;
pub(crate) use caveats::caveats;
pub(crate) use ranking::{ranking_table, verdict};

pub(crate) struct ReportSection {
    pub(crate) title: &'static str,
    pub(crate) blocks: Vec<PageBlock>,
}

/// The sections of a report that have something to say.
pub(crate) fn sections(study: &Study) -> Vec<ReportSection> {
    let mut sections = if study.results.plan().is_tuning {
        vec![
            ("Winner", winner::blocks(study)),
            ("Convergence", search::blocks(study)),
            ("Parameters", effects::blocks(study)),
        ]
    } else {
        vec![
            ("Ranking", ranking::blocks(study)),
            ("Convergence", convergence::blocks(study)),
            ("Across problems", across::blocks(study)),
            ("Pairwise tests", pairwise::blocks(study)),
            ("Reaching a target", targets::blocks(study)),
            ("Community score", community::blocks(study)),
        ]
    };
    sections.extend([
        ("Failures", failures::blocks(study)),
        ("Where time went", spending::blocks(study)),
    ]);
    for (_, blocks) in &mut sections {
        marks::mark(study, blocks);
    }
    sections.push(("Repeating this", origin::blocks(study)));
    let filled = sections
        .into_iter()
        .filter(|(_, blocks)| !blocks.is_empty());
    filled
        .map(|(title, blocks)| ReportSection { title, blocks })
        .collect()
}
