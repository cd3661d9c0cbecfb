//! What a report says, apart from how it is written.

mod across;
mod caveats;
mod community;
mod convergence;
mod failures;
mod marks;
mod origin;
mod pairwise;
mod ranking;
mod spending;
mod targets;
mod tuning;

use crate::figure::Figure;
use crate::study::Study;
use crate::table::Table;
pub(crate) use caveats::caveats;
pub(crate) use ranking::{ranking_table, verdict};

pub(crate) enum Block {
    /// The one thing to take away.
    Verdict(String),
    Text(String),
    /// Things to know before trusting the figures.
    Caveats(Vec<String>),
    Table(Table),
    /// Figures that stand side by side.
    Figures(Vec<Figure>),
    /// Detail that the page shows on request, under this title.
    Folded(String, Vec<Block>),
}

impl Block {
    fn folded_if_long(title: &str, table: Table) -> Self {
        const SHORT: usize = 12;
        if table.rows.len() > SHORT {
            Self::Folded(title.to_owned(), vec![Self::Table(table)])
        } else {
            Self::Table(table)
        }
    }
}

pub(crate) struct Section {
    pub(crate) title: &'static str,
    pub(crate) blocks: Vec<Block>,
}

/// The sections of a report that have something to say.
pub(crate) fn sections(study: &Study) -> Vec<Section> {
    let mut sections = if study.results.plan().is_tuning {
        vec![
            ("Winner", tuning::winner(study)),
            ("Convergence", tuning::convergence(study)),
            ("Parameters", tuning::effects(study)),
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
    sections
        .iter_mut()
        .for_each(|(_, blocks)| marks::mark(study, blocks));
    sections.push(("Repeating this", origin::blocks(study)));
    let filled = sections
        .into_iter()
        .filter(|(_, blocks)| !blocks.is_empty());
    filled
        .map(|(title, blocks)| Section { title, blocks })
        .collect()
}
