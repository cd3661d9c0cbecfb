//! What several strategies share.

pub(crate) mod axes;
mod cube;
pub(crate) mod history;
mod moves;
pub(crate) mod patience;
pub(crate) mod population;
