//! How hard a recorded space is to search.

mod descent;
mod importance;
mod summary;
mod survey;
mod terrain;
#[cfg(test)]
mod tests;
mod transfer;

pub(crate) use summary::{Landscape, MARGINS, QUANTILES};
pub(crate) use survey::{MOST_TOGETHER, Survey};
pub(crate) use terrain::Terrain;
pub(crate) use transfer::Transfer;
