//! Reads a list of sizes with their weights.

use itertools::Itertools;
use tunelab_records::Size;
use tunelab_space::{Assignment, describe};

use crate::error::Error;

/// Each size is a problem of its own, with a result for every evaluation.
const MAX_SIZES: usize = 1024;
const WEIGHT: &str = "weight";

/// Takes each size's `weight`, which is 1 by default, out of its values.
pub(crate) fn weighted(listed: &[Assignment]) -> Result<Vec<Size>, Error> {
    let weigh = |given: &Assignment| {
        let mut values = given.clone();
        let weight = values
            .shift_remove(WEIGHT)
            .map_or(Some(1.0), |weight| weight.as_float());
        Size::weighted(values, weight.unwrap_or(f64::NAN))
    };
    let sizes = listed.iter().map(weigh).collect_vec();
    check(&sizes)?;
    Ok(sizes)
}

pub(super) fn check(sizes: &[Size]) -> Result<(), Error> {
    let refuse = |cause: String| Err(Error::Invalid(format!("`sizes` {cause}")));
    if !(1..=MAX_SIZES).contains(&sizes.len()) {
        return refuse(format!(
            "has {} sizes, and can have 1 to {MAX_SIZES}",
            sizes.len()
        ));
    }
    for size in sizes {
        if size.values.is_empty() {
            return refuse("has a size without values".to_owned());
        }
        if !size
            .weight
            .is_some_and(|weight| weight > 0.0 && weight <= 1e100)
        {
            return refuse(format!(
                "needs a number above 0 as the `{WEIGHT}` of ({})",
                describe(&size.values)
            ));
        }
    }
    let in_order = |size: &&Size| size.values.clone().into_iter().sorted().collect_vec();
    match sizes.iter().duplicates_by(in_order).next() {
        Some(size) => refuse(format!("has the size ({}) twice", describe(&size.values))),
        None => Ok(()),
    }
}
