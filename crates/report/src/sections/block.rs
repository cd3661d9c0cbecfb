//! The pieces that a section is made of.

use crate::figure::Figure;
use crate::table::ReportTable;

pub(crate) enum PageBlock {
    /// The one thing to take away.
    Verdict(String),
    Text(String),
    /// Things to know before trusting the figures.
    Caveats(Vec<String>),
    Table(ReportTable),
    /// BibTeX entries.
    References(String),
    /// Figures that stand side by side.
    Figures(Vec<Figure>),
    /// Detail that the page shows on request, under this title.
    Folded(String, Vec<PageBlock>),
}

impl PageBlock {
    pub(super) fn folded_if_long(title: &str, table: ReportTable) -> Self {
        const SHORT: usize = 12;
        if table.rows.len() > SHORT {
            Self::Folded(title.to_owned(), vec![Self::Table(table)])
        } else {
            Self::Table(table)
        }
    }
}
