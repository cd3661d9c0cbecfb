//! The checks on a problem's cheaper sizes.

use itertools::Itertools;
use tunelab_space::{Assignment, describe, suggestion};

use crate::error::Error;

/// Each size sets up a problem of its own.
const MAX_SIZES: usize = 64;

/// Refuses sizes that do not change some of the problem's `own` values, each of which is a `kind`.
pub(crate) fn check_cheaper(
    sizes: &[Assignment],
    own: &Assignment,
    kind: &str,
) -> Result<(), Error> {
    let refuse = |cause: String| Err(Error::Invalid(cause));
    if sizes.len() > MAX_SIZES {
        return refuse(format!(
            "`cheaper` has {} sizes, and can have {MAX_SIZES}",
            sizes.len()
        ));
    }
    if let Some(name) = sizes
        .iter()
        .flat_map(Assignment::keys)
        .find(|name| !own.contains_key(*name))
    {
        let hint = suggestion(name, own.keys().map(String::as_str));
        return refuse(format!("`cheaper` has `{name}`, which is no {kind}{hint}"));
    }
    if let Some(size) = sizes
        .iter()
        .find(|size| size.iter().all(|(name, value)| own[name] == *value))
    {
        return refuse(format!(
            "`cheaper` has the problem's own size ({})",
            describe(size)
        ));
    }
    match sizes
        .iter()
        .tuple_combinations()
        .find(|(one, other)| one == other)
    {
        Some((size, _)) => refuse(format!("`cheaper` has the size ({}) twice", describe(size))),
        None => Ok(()),
    }
}
